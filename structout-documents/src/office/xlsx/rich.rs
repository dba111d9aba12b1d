//! Texts whose parts have formats of their own. `calamine` joins the parts, so that a struck 100 and a 90 read as 10090.

use crate::content::{Block, FlowingText};
use crate::office::xml::Element;
use std::collections::HashMap;

/// How such texts read, by the join of their parts.
#[derive(Default)]
pub(super) struct RichTexts(HashMap<String, RichText>);

pub(super) struct RichText {
    pub shown: String,
    pub has_hidden: bool,
}

impl RichTexts {
    /// Notes a shared or an inline string, if the format of a part changes how it reads.
    pub fn add(&mut self, string: &Element) {
        let parts = Vec::from_iter(string.all("r").map(Part::of));
        // White beside another colour cannot both be meant to be read, whatever lies behind.
        let has_colour = parts
            .iter()
            .any(|part| !part.is_white && !part.text.trim().is_empty());
        let has_hidden = has_colour
            && parts
                .iter()
                .any(|part| part.is_white && !part.text.trim().is_empty());
        if !has_hidden && !parts.iter().any(|part| part.is_struck || part.is_raised) {
            return;
        }
        let mut text = FlowingText::default();
        for part in parts.iter().filter(|part| !(has_hidden && part.is_white)) {
            if part.is_raised {
                text.separate("^");
            }
            text.push(part.text, part.is_struck);
        }
        if let Some(Block::Paragraph(line)) = text.finish().pop() {
            let joined = String::from_iter(parts.iter().map(|part| part.text));
            self.0.insert(
                joined.trim().to_owned(),
                RichText {
                    shown: line.text,
                    has_hidden,
                },
            );
        }
    }

    pub fn get(&self, joined: &str) -> Option<&RichText> {
        self.0.get(joined.trim())
    }
}

struct Part<'p> {
    text: &'p str,
    is_struck: bool,
    is_raised: bool,
    is_white: bool,
}

impl<'p> Part<'p> {
    fn of(run: &'p Element) -> Self {
        let property = |name| run.child("rPr")?.child(name);
        let is_white = |colour: &Element| {
            let is_theme_white =
                colour.attribute("theme") == Some("0") && colour.attribute("tint").is_none();
            is_theme_white
                || colour
                    .attribute("rgb")
                    .is_some_and(|rgb| rgb.to_ascii_uppercase().ends_with("FFFFFF"))
        };
        Self {
            text: run.child("t").map_or("", |text| &text.text),
            is_struck: property("strike").is_some_and(Element::is_on),
            is_raised: property("vertAlign").and_then(|own| own.attribute("val"))
                == Some("superscript"),
            is_white: property("color").is_some_and(is_white),
        }
    }
}
