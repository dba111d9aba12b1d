//! How an element's text looks, as far as that decides whether a person sees it.

use super::css::{FONT_PIXELS, pixels};
use super::style::Style;
use crate::colour::{Colour, MIN_TEXT_POINTS};
use scraper::ElementRef;

/// Text that is moved so many pixels left or up is off the page.
const OFF_PAGE_PIXELS: f32 = -900.0;

/// What an element passes on to those in it.
#[derive(Clone, Copy)]
pub(super) struct Look {
    /// With its opacity. `None` if it is not known.
    colour: Option<(Colour, f32)>,
    background: Option<Colour>,
    opacity: f32,
    font_pixels: f32,
    is_invisible: bool,
    pub is_struck: bool,
    pub is_verbatim: bool,
}

impl Look {
    pub const PAGE: Self = Self {
        colour: Some((Colour::BLACK, 1.0)),
        background: Some(Colour::WHITE),
        opacity: 1.0,
        font_pixels: FONT_PIXELS,
        is_invisible: false,
        is_struck: false,
        is_verbatim: false,
    };

    pub fn shows_text(&self) -> bool {
        let has_contrast = match (self.colour, self.background) {
            (Some((colour, opacity)), Some(behind)) => {
                colour.over(behind, opacity * self.opacity).shows_on(behind)
            }
            (colour, _) => colour.map_or(1.0, |(_, opacity)| opacity) * self.opacity > 0.05,
        };
        has_contrast && !self.is_invisible && self.font_pixels * 0.75 >= MIN_TEXT_POINTS
    }

    /// The look of a child. `None` if nothing in it can be seen, whatever its own children say.
    pub fn of_child(mut self, element: ElementRef<'_>, style: &Style) -> Option<Self> {
        if is_removed(element, style) {
            return None;
        }
        let name = element.value().name();
        let old_colour = match name {
            "font" => element.attr("color"),
            "body" => element.attr("text"),
            "a" => element.attr("href").map(|_| "blue"),
            _ => None,
        };
        if let Some(value) = style
            .get("color")
            .or(old_colour)
            .filter(|value| !matches!(*value, "inherit" | "currentcolor"))
        {
            self.colour = colour_of(value);
        }
        self.set_background(element, style);
        let font = style.last_of(&["font", "font-size"]).unwrap_or_default();
        // In `font`, a number with no unit is the weight.
        let is_size = |word: &&str| word.parse::<f32>().is_err() || word.parse() == Ok(0.0_f32);
        match font
            .split([' ', '/'])
            .filter(is_size)
            .find_map(|word| pixels(word, self.font_pixels))
        {
            Some(size) => self.font_pixels = size,
            None if !font.is_empty() && font != "inherit" => self.font_pixels = FONT_PIXELS,
            None => {}
        }
        // An animation ends with the element shown.
        if !is_animated(style) {
            let filter = style.arguments("filter", "opacity(").first().copied();
            let own = style.get("opacity").and_then(|value| pixels(value, 1.0));
            self.opacity *= own.unwrap_or(1.0).min(1.0) * filter.unwrap_or(1.0).min(1.0);
        }
        if let Some(value) = style.get("visibility").filter(|value| *value != "inherit") {
            self.is_invisible = value != "visible";
        }
        let is_struck = style
            .get("text-decoration")
            .is_some_and(|value| value.contains("line-through"));
        self.is_struck |= is_struck || matches!(name, "s" | "strike");
        self.is_verbatim |= matches!(name, "pre" | "textarea" | "xmp" | "listing");
        Some(self)
    }

    /// The look of what a closed `details` holds.
    pub fn folded_away(self) -> Self {
        Self {
            opacity: 0.0,
            ..self
        }
    }

    /// Notes that something of unknown colour lies behind the text.
    pub fn on_backdrop(self) -> Self {
        Self {
            background: None,
            ..self
        }
    }

    fn set_background(&mut self, element: ElementRef<'_>, style: &Style) {
        let fill = style.last_of(&["background", "background-color"]);
        if let Some(value) = fill.or(element.attr("bgcolor")) {
            let colour = colour_of(value).or_else(|| value.split(' ').find_map(colour_of));
            match (colour, self.background) {
                (Some((colour, opacity)), Some(behind)) => {
                    self.background = Some(colour.over(behind, opacity))
                }
                (Some((colour, opacity)), None) => {
                    self.background = (opacity > 0.95).then_some(colour)
                }
                (None, _) if value.contains("var(") => self.background = None,
                (None, _) => {}
            }
        }
        let image = style
            .last_of(&["background", "background-image"])
            .unwrap_or_default();
        let has_shadow = style.get("text-shadow").is_some_and(|shadow| {
            let shows = |(colour, opacity): (Colour, f32)| {
                self.background
                    .is_none_or(|behind| colour.over(behind, opacity).shows_on(behind))
            };
            shadow.contains('(')
                || shadow
                    .split(' ')
                    .filter(|word| pixels(word, 1.0).is_none())
                    .filter_map(colour_of)
                    .any(shows)
        });
        if has_shadow
            || is_over_picture(element, style)
            || image.contains("url(")
            || image.contains("gradient(")
            || element.attr("background").is_some()
        {
            self.background = None;
        }
        if style.last_of(&["background-clip", "-webkit-background-clip"]) == Some("text") {
            self.colour = None;
        }
    }
}

fn colour_of(value: &str) -> Option<(Colour, f32)> {
    let [red, green, blue, opacity] = csscolorparser::parse(value).ok()?.to_array();
    Some((Colour([red, green, blue]), opacity))
}

fn is_animated(style: &Style) -> bool {
    style
        .last_of(&["animation", "animation-name"])
        .is_some_and(|name| name != "none")
}

fn is_over_picture(element: ElementRef<'_>, style: &Style) -> bool {
    const NEAR_SIBLINGS: usize = 8;
    let is_picture = |sibling: ElementRef<'_>| {
        matches!(sibling.value().name(), "img" | "picture" | "video" | "svg")
    };
    let mut siblings = element
        .prev_siblings()
        .take(NEAR_SIBLINGS)
        .chain(element.next_siblings().take(NEAR_SIBLINGS));
    style.get("position") == Some("absolute")
        && siblings.any(|sibling| ElementRef::wrap(sibling).is_some_and(is_picture))
}

fn is_removed(element: ElementRef<'_>, style: &Style) -> bool {
    let is_closed = element.attr("hidden").is_some()
        || (element.value().name() == "dialog" && element.attr("open").is_none());
    let is_clipping = style
        .get("overflow")
        .is_some_and(|value| value != "visible");
    let mut sizes = ["width", "height", "max-width", "max-height"]
        .into_iter()
        .filter_map(|size| style.length(size));
    style.get("display") == Some("none")
        || style.get("content-visibility") == Some("hidden")
        || (is_closed && style.get("display").is_none())
        || (is_clipping && sizes.any(|pixels| pixels <= 1.0))
        || is_clipped(style)
        || (is_off_page(style) && !is_animated(style))
}

fn is_clipped(style: &Style) -> bool {
    let is_empty = |edges: &[f32]| matches!(edges, [top, right, bottom, left] if bottom - top <= 1.0 || right - left <= 1.0);
    is_empty(&style.arguments("clip", "rect("))
        || style.arguments("clip-path", "inset(").first() >= Some(&50.0)
}

fn is_off_page(style: &Style) -> bool {
    let towards_start = ["left", "top", "margin-left", "text-indent"]
        .into_iter()
        .filter_map(|offset| style.length(offset));
    let from_end = style.length("right").map(|pixels| -pixels / 2.0);
    let moved = ["translate(", "translatex(", "translatey("]
        .into_iter()
        .flat_map(|function| style.arguments("transform", function));
    let mut offsets = towards_start.chain(from_end).chain(moved);
    offsets.any(|pixels| pixels <= OFF_PAGE_PIXELS)
        || style.arguments("transform", "scale(").first() == Some(&0.0)
}
