//! The declarations that hold for one element.

use super::css::{Declaration, FONT_PIXELS, pixels};

/// With the strongest last.
#[derive(Default)]
pub(super) struct Style(pub Vec<Declaration>);

impl Style {
    pub fn get(&self, property: &str) -> Option<&str> {
        self.last_of(&[property])
    }

    /// The value of whichever of some properties is strongest.
    pub fn last_of(&self, properties: &[&str]) -> Option<&str> {
        let strongest = self
            .0
            .iter()
            .rfind(|declaration| properties.contains(&&*declaration.property));
        strongest.map(|declaration| &*declaration.value)
    }

    /// In pixels. `None` for a percentage.
    pub fn length(&self, property: &str) -> Option<f32> {
        pixels(
            self.get(property).filter(|value| !value.ends_with('%'))?,
            FONT_PIXELS,
        )
    }

    /// The arguments of a function in a property's value, such as `scale(`. A percentage counts as its number.
    pub fn arguments(&self, property: &str, function: &str) -> Vec<f32> {
        let rest = self
            .get(property)
            .and_then(|value| value.split_once(function));
        let inside = rest
            .and_then(|(_, rest)| rest.split(')').next())
            .unwrap_or_default();
        inside
            .split([',', ' '])
            .filter_map(|argument| pixels(argument, 100.0))
            .collect()
    }

    /// Whether a margin or a padding leaves a gap at the left or the right.
    pub fn has_side_gap(&self) -> bool {
        let is_gap = |value: &str| pixels(value, FONT_PIXELS).is_some_and(|gap| gap >= 3.0);
        let sides = [
            "margin-left",
            "margin-right",
            "padding-left",
            "padding-right",
        ]
        .map(|side| self.get(side));
        let shorthands = ["margin", "padding"].map(|all| {
            self.get(all)
                .and_then(|value| value.split(' ').take(2).last())
        });
        sides.into_iter().chain(shorthands).flatten().any(is_gap)
    }
}
