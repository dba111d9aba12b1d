//! The marks of a list's items.

use super::style::Style;
use crate::content::numeral;
use scraper::ElementRef;

pub(super) struct ListMarks {
    /// As Word names it.
    format: &'static str,
    next: i64,
    step: i64,
}

impl ListMarks {
    pub fn new(list: ElementRef<'_>, style: &Style) -> Self {
        let is_numbered = list.value().name() == "ol";
        let by_attribute = match list.attr("type") {
            _ if !is_numbered => "bullet",
            Some("a") => "lowerLetter",
            Some("A") => "upperLetter",
            Some("i") => "lowerRoman",
            Some("I") => "upperRoman",
            _ => "decimal",
        };
        let is_reversed = is_numbered && list.attr("reversed").is_some();
        let first = if is_reversed {
            list.child_elements().count() as i64
        } else {
            1
        };
        Self {
            format: format_of(style).unwrap_or(by_attribute),
            next: number_at(list, "start").unwrap_or(first),
            step: if is_reversed { -1 } else { 1 },
        }
    }

    pub fn next(&mut self, item: ElementRef<'_>, style: &Style) -> Option<String> {
        let number = number_at(item, "value").unwrap_or(self.next);
        self.next = number.saturating_add(self.step);
        match (
            format_of(style).unwrap_or(self.format),
            u32::try_from(number),
        ) {
            ("none", _) => None,
            ("bullet", _) => Some("•".to_owned()),
            (format, Ok(number @ 1..)) => Some(numeral(number, format) + "."),
            _ => Some(format!("{number}.")),
        }
    }
}

fn number_at(element: ElementRef<'_>, attribute: &str) -> Option<i64> {
    element.attr(attribute)?.trim().parse().ok()
}

fn format_of(style: &Style) -> Option<&'static str> {
    style
        .last_of(&["list-style", "list-style-type"])?
        .split(' ')
        .find_map(|kind| match kind {
            "none" => Some("none"),
            "disc" | "circle" | "square" => Some("bullet"),
            "decimal" => Some("decimal"),
            "lower-alpha" | "lower-latin" => Some("lowerLetter"),
            "upper-alpha" | "upper-latin" => Some("upperLetter"),
            "lower-roman" => Some("lowerRoman"),
            "upper-roman" => Some("upperRoman"),
            _ => None,
        })
}
