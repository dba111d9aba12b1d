//! The marks of numbered and bulleted paragraphs, which Word counts and does not store.

use crate::content::numeral;
use crate::office::xml::Element;
use std::collections::{HashMap, HashSet};

const LEVELS: usize = 9;

pub(super) struct Numbering<'n> {
    /// Each list, and the definition that it is an instance of.
    lists: HashMap<&'n str, (&'n Element, &'n Element)>,
    /// The last number at each level, by the definition's id.
    counters: HashMap<&'n str, [Option<u32>; LEVELS]>,
    /// The lists and levels whose own start has been applied.
    restarted: HashSet<(&'n str, usize)>,
}

impl<'n> Numbering<'n> {
    pub fn new(part: &'n Element) -> Self {
        let definitions = part
            .all("abstractNum")
            .filter_map(|own| Some((own.attribute("abstractNumId")?, own)));
        let definitions: HashMap<_, _> = definitions.collect();
        let list = |list: &'n Element| {
            Some((
                list.attribute("numId")?,
                (list, *definitions.get(list.value_of("abstractNumId")?)?),
            ))
        };
        Self {
            lists: part.all("num").filter_map(list).collect(),
            counters: HashMap::new(),
            restarted: HashSet::new(),
        }
    }

    /// Counts a paragraph with this `numPr`, and gives its mark.
    pub fn next_mark(&mut self, reference: &Element) -> Option<String> {
        let (&id, &(list, definition)) = self.lists.get_key_value(reference.value_of("numId")?)?;
        let depth = reference
            .value_of("ilvl")
            .map_or(Some(0), |depth| depth.parse().ok())
            .filter(|depth| *depth < LEVELS)?;
        let is_at = |depth: usize| {
            move |level: &&Element| level.attribute("ilvl") == Some(&depth.to_string())
        };
        let own = |depth| list.all("lvlOverride").find(is_at(depth));
        let level = |depth| {
            own(depth)
                .and_then(|own| own.child("lvl"))
                .or(definition.all("lvl").find(is_at(depth)))
        };
        let start = |depth| {
            level(depth)
                .and_then(|level| level.value_of("start")?.parse().ok())
                .unwrap_or(1)
        };
        let counters = self
            .counters
            .entry(definition.attribute("abstractNumId")?)
            .or_default();
        let restart = own(depth).and_then(|own| own.value_of("startOverride")?.parse().ok());
        let restart = restart.filter(|_| self.restarted.insert((id, depth)));
        counters[depth] = restart
            .or(counters[depth].map(|last| last.saturating_add(1)))
            .or(Some(start(depth)));
        counters[depth + 1..].fill(None);
        let format = |depth| {
            level(depth)
                .and_then(|level| level.value_of("numFmt"))
                .unwrap_or("decimal")
        };
        if format(depth) == "bullet" {
            return Some("•".to_owned());
        }
        let mut mark: String = level(depth)?
            .value_of("lvlText")?
            .chars()
            .take(100)
            .collect();
        for (depth, counter) in counters.iter().enumerate().take(depth + 1) {
            mark = mark.replace(
                &format!("%{}", depth + 1),
                &numeral(counter.unwrap_or(start(depth)), format(depth)),
            );
        }
        Some(mark).filter(|mark| !mark.is_empty())
    }
}
