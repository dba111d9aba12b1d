//! What an answer has at the places that choices hold for.

use super::Choices;
use crate::read::{NodeKind, Outline};
use crate::report::{EACH, ParseError, Violation, ViolationKind, excerpt, push_segment};
use std::collections::HashMap;

/// Each search for the nearest values is a pass over the whole list.
const MAX_SEARCHES: usize = 16;

/// A value of the answer that some choices hold for.
pub(crate) struct ChoiceSite<'c> {
    pub choices: &'c Choices,
    pub node: u32,
    pub path: String,
}

/// The spots below a value that is itself at `steps` of the answer.
pub(crate) fn sites<'c>(
    all: &'c [Choices],
    outline: &Outline<'_>,
    at: &[String],
) -> Vec<ChoiceSite<'c>> {
    let mut sites = Vec::new();
    for choices in all {
        let Some((lead, steps)) = choices.steps.split_at_checked(at.len()) else {
            continue;
        };
        if !lead.iter().zip(at).all(|(step, key)| leads_to(step, key)) {
            continue;
        }
        let mut found = vec![(Outline::ROOT, String::new())];
        for step in steps {
            found = below(outline, &found, step);
        }
        let site = |(node, path)| ChoiceSite {
            choices,
            node,
            path,
        };
        sites.extend(found.into_iter().map(site));
    }
    sites
}

fn leads_to(step: &str, key: &str) -> bool {
    step == EACH || step == key
}

fn below(outline: &Outline<'_>, values: &[(u32, String)], step: &str) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    for (node, path) in values {
        for (key, part) in outline.parts(*node) {
            if leads_to(step, &key) {
                let mut path = path.clone();
                push_segment(&mut path, &key);
                found.push((part, path));
            }
        }
    }
    found
}

impl<'c> ChoiceSite<'c> {
    pub fn is_chosen(&self, outline: &Outline<'_>) -> bool {
        outline.kind(self.node) == NodeKind::String && self.is_allowed(outline)
    }

    /// Whether it is a string of the list, or something else that is for the type to judge.
    pub fn is_allowed(&self, outline: &Outline<'_>) -> bool {
        match outline.kind(self.node) {
            NodeKind::String => self.choices.list.has(&outline.tree().text(self.node)),
            NodeKind::Null => true,
            _ => self.choices.has_other_forms,
        }
    }

    /// The value of the list that it is another spelling of. `bare` is what was written for it in a
    /// format without quotes, where `None` reads as `null`.
    pub fn respelling(&self, outline: &Outline<'_>, bare: Option<&str>) -> Option<&'c str> {
        let list = &self.choices.list;
        match outline.kind(self.node) {
            NodeKind::String if !self.is_allowed(outline) => {
                list.spelling_of(&outline.tree().text(self.node))
            }
            NodeKind::Null => list.spelling_of(bare.filter(|word| !matches!(*word, "" | "null"))?),
            _ => None,
        }
    }
}

/// The violation of each spot that is not allowed, with its node.
pub(crate) fn faults(sites: &[ChoiceSite<'_>], outline: &Outline<'_>) -> Vec<(u32, Violation)> {
    let mut searched = HashMap::new();
    let mut faults = Vec::new();
    let refused = sites.iter().filter(|site| !site.is_allowed(outline));
    for site in refused.take(ParseError::MAX_VIOLATIONS) {
        let found = outline.written(site.node);
        let key = (&site.choices.pointer, found);
        let list = &site.choices.list;
        if searched.len() < MAX_SEARCHES {
            let search = || list.expected(Some(found.trim_matches('"')));
            searched.entry(key).or_insert_with(search);
        }
        let expected = searched.get(&key).cloned();
        let expected = expected.unwrap_or_else(|| list.expected(None));
        let fault = Violation::mismatch(ViolationKind::NotAllowed, expected, excerpt(found, 100));
        faults.push((site.node, fault.at_path(&site.path)));
    }
    faults
}
