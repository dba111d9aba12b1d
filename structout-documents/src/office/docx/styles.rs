//! Word's styles, and the properties that a paragraph or a run has through them.

use crate::colour::{Colour, MIN_TEXT_POINTS};
use crate::office::xml::{Element, is_on};
use std::collections::HashMap;

/// How many styles a style may be based on.
const MAX_BASES: usize = 16;

pub(super) struct Styles<'s> {
    by_id: HashMap<&'s str, &'s Element>,
    default_paragraph: Option<&'s str>,
    default_run: Option<&'s Element>,
}

/// The sets of properties that hold for something, with the strongest first.
#[derive(Clone, Default)]
pub(super) struct Properties<'p>(Vec<&'p Element>);

/// The colour behind some text. `None` if it is not known.
pub(super) type Background = Option<Colour>;

impl<'s> Styles<'s> {
    pub fn new(part: &'s Element) -> Self {
        let is_default = |style: &&Element| {
            style.attribute("type") == Some("paragraph")
                && style.attribute("default").is_some_and(is_on)
        };
        Self {
            by_id: part
                .all("style")
                .filter_map(|style| Some((style.attribute("styleId")?, style)))
                .collect(),
            default_paragraph: part
                .all("style")
                .find(is_default)
                .and_then(|style| style.attribute("styleId")),
            default_run: part
                .child("docDefaults")
                .and_then(|defaults| defaults.child("rPrDefault")?.child("rPr")),
        }
    }

    /// A style, and those that it is based on.
    fn chain(&self, id: Option<&str>) -> impl Iterator<Item = &'s Element> + use<'_, 's> {
        let first = id.and_then(|id| self.by_id.get(id).copied());
        std::iter::successors(first, |style| {
            self.by_id.get(style.value_of("basedOn")?).copied()
        })
        .take(MAX_BASES)
    }

    fn of_paragraph(&self, paragraph: &Element) -> impl Iterator<Item = &'s Element> + use<'_, 's> {
        let id = paragraph
            .child("pPr")
            .and_then(|own| own.value_of("pStyle"));
        self.chain(id.or(self.default_paragraph))
    }

    pub fn paragraph_properties<'p>(&self, paragraph: &'p Element) -> Properties<'p>
    where
        's: 'p,
    {
        let inherited = self
            .of_paragraph(paragraph)
            .filter_map(|style| style.child("pPr"));
        Properties(
            paragraph
                .child("pPr")
                .into_iter()
                .chain(inherited)
                .collect(),
        )
    }

    pub fn run_properties<'p>(&self, run: &'p Element, paragraph: &Element) -> Properties<'p>
    where
        's: 'p,
    {
        let own = run.child("rPr");
        let styles = self
            .chain(own.and_then(|own| own.value_of("rStyle")))
            .chain(self.of_paragraph(paragraph));
        let inherited = styles
            .filter_map(|style| style.child("rPr"))
            .chain(self.default_run);
        Properties(own.into_iter().chain(inherited).collect())
    }

    pub fn heading_level(&self, paragraph: &Element) -> Option<usize> {
        let by_name = |style: &Element| match &*style.value_of("name")?.to_ascii_lowercase() {
            "title" => Some(1),
            name => name.strip_prefix("heading ")?.parse().ok(),
        };
        match self.paragraph_properties(paragraph).value_of("outlineLvl") {
            Some(level) => level
                .parse::<usize>()
                .ok()
                .filter(|level| *level < 9)
                .map(|level| level + 1),
            None => self.of_paragraph(paragraph).find_map(by_name),
        }
    }

    /// Whether a table's style shades some of its cells darkly. Which ones depends on much else.
    pub fn shades_cells(&self, table: &Element) -> bool {
        let id = table
            .child("tblPr")
            .and_then(|own| own.value_of("tblStyle"));
        let is_dark = |shading: &Element| {
            *shading.name == *"shd"
                && shaded(shading, Some(Colour::WHITE))
                    .is_none_or(|fill| fill.shows_on(Colour::WHITE))
        };
        self.chain(id).any(|style| style.has(&is_dark))
    }
}

impl<'p> Properties<'p> {
    pub fn get(&self, name: &str) -> Option<&'p Element> {
        self.0.iter().find_map(|set| set.child(name))
    }

    pub fn value_of(&self, name: &str) -> Option<&'p str> {
        self.get(name)?.attribute("val")
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(Element::is_on)
    }

    /// Whether a run with these properties can be seen.
    pub fn shows_on(&self, mut background: Background) -> bool {
        if let Some(shading) = self.get("shd") {
            background = shaded(shading, background);
        }
        match self.value_of("highlight") {
            None | Some("none") => {}
            Some("white") => background = Some(Colour::WHITE),
            Some("black") => background = Some(Colour::BLACK),
            Some(_) => background = None,
        }
        let colour = self.value_of("color").and_then(colour_of);
        let half_points = self
            .value_of("sz")
            .and_then(|size| size.parse::<f32>().ok());
        let has_contrast = colour
            .zip(background)
            .is_none_or(|(colour, background)| colour.shows_on(background));
        has_contrast
            && !self.is_on("vanish")
            && half_points.is_none_or(|size| size / 2.0 >= MIN_TEXT_POINTS)
    }
}

/// The background under a `shd` element.
pub(super) fn shaded(shading: &Element, behind: Background) -> Background {
    match shading.attribute("val") {
        Some("nil") => behind,
        Some("clear") | None => shading.attribute("fill").and_then(colour_of).or(behind),
        Some("solid") => shading.attribute("color").and_then(colour_of),
        Some(_) => None,
    }
}

/// `None` for `auto`.
pub(super) fn colour_of(hex: &str) -> Option<Colour> {
    let [_, red, green, blue] = u32::from_str_radix(hex.trim_start_matches('#'), 16)
        .ok()?
        .to_be_bytes();
    Some(Colour::from_bytes([red, green, blue]))
}
