//! The text that a cell shows.

use crate::colour::{Colour, MIN_TEXT_POINTS};
use calamine::{DataRef, Font, Style};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

pub(super) struct CellFormats {
    /// By the style's id.
    formats: Vec<CellFormat>,
    options: FormatOptions,
}

#[derive(Default)]
struct CellFormat {
    /// `None` for `General`.
    number: Option<NumberFormat>,
    /// What stands before and after a text.
    around_text: [String; 2],
    is_struck: bool,
    is_hidden: bool,
    /// Whether it has no fill, and its text is too light for white.
    needs_fill: bool,
}

impl CellFormats {
    pub fn new(styles: &[Style], is_1904: bool) -> Self {
        let date_system = if is_1904 {
            DateSystem::Date1904
        } else {
            DateSystem::Date1900
        };
        Self {
            formats: styles.iter().map(CellFormat::new).collect(),
            options: FormatOptions {
                date_system,
                ..FormatOptions::default()
            },
        }
    }

    /// Whether a style hides its cell's value. A cell that `may_be_filled` otherwise need not be white.
    pub fn hides(&self, style: usize, may_be_filled: impl Fn() -> bool) -> bool {
        self.formats
            .get(style)
            .is_some_and(|format| format.is_hidden || (format.needs_fill && !may_be_filled()))
    }

    pub fn text_of(&self, value: &DataRef<'_>, style: usize) -> String {
        let general = CellFormat::default();
        let format = self.formats.get(style).unwrap_or(&general);
        let text = match value {
            DataRef::Empty => String::new(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                format.text(text)
            }
            DataRef::SharedString(text) => format.text(text),
            DataRef::Bool(value) => value.to_string().to_uppercase(),
            DataRef::Error(error) => error.to_string(),
            DataRef::Int(number) => format.number(*number as f64, &self.options),
            DataRef::Float(number) => format.number(*number, &self.options),
            DataRef::DateTime(time) => format.number(time.as_f64(), &self.options),
        };
        if format.is_struck && !text.is_empty() {
            format!("~~{text}~~")
        } else {
            text
        }
    }
}

impl CellFormat {
    fn new(style: &Style) -> Self {
        let code = style
            .number_format
            .as_ref()
            .map_or("", |format| &format.format_code);
        let colour_of =
            |colour: calamine::Color| Colour::from_bytes([colour.red, colour.green, colour.blue]);
        let ink = style
            .font
            .as_ref()
            .and_then(|font| font.color)
            .map(colour_of);
        let is_white_by_code = !code.contains(';') && code.to_ascii_lowercase().contains("[white]");
        let ink = if is_white_by_code {
            Some(Colour::WHITE)
        } else {
            ink
        };
        let fill = style.fill.as_ref().filter(|fill| fill.is_visible());
        let solid = fill
            .filter(|fill| fill.pattern == calamine::FillPattern::Solid)
            .and_then(|fill| fill.get_color());
        let is_lost_on = |behind: Colour| ink.is_some_and(|ink| !ink.shows_on(behind));
        let is_tiny = style
            .font
            .as_ref()
            .and_then(|font| font.size)
            .is_some_and(|size| size < MIN_TEXT_POINTS.into());
        Self {
            number: number_format(code),
            around_text: around_text(code),
            is_struck: style.font.as_ref().is_some_and(Font::has_strikethrough),
            is_hidden: code == ";;;" || is_tiny || solid.map(colour_of).is_some_and(is_lost_on),
            needs_fill: fill.is_none() && is_lost_on(Colour::WHITE),
        }
    }

    fn text(&self, text: &str) -> String {
        let lines = text
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty());
        match Vec::from_iter(lines).join("\n") {
            text if text.is_empty() => text,
            text => [&*self.around_text[0], &text, &self.around_text[1]]
                .concat()
                .trim()
                .to_owned(),
        }
    }

    fn number(&self, number: f64, options: &FormatOptions) -> String {
        // Excel rounds the decimal number, and 1.005 is a little less as a float.
        let nudged = if number.fract() == 0.0 {
            number
        } else {
            number * (1.0 + 2.0 * f64::EPSILON)
        };
        let Some(text) = self
            .number
            .as_ref()
            .and_then(|format| format.try_format(nudged, options).ok())
        else {
            // Excel keeps 15 digits.
            return format!("{number:.14e}")
                .parse()
                .unwrap_or(number)
                .to_string();
        };
        let is_zero = text.contains('0') && !text.contains(|c| ('1'..='9').contains(&c));
        let text = text.strip_prefix('-').filter(|_| is_zero).unwrap_or(&text);
        Vec::from_iter(text.split_whitespace()).join(" ")
    }
}

/// `None` for a number that is written in full.
fn number_format(code: &str) -> Option<NumberFormat> {
    let signs = String::from_iter(code.split(['"', '[', ']']).step_by(2)).to_ascii_lowercase();
    // A format that shows thousands or millions would drop most of the number.
    let is_scaled = signs.match_indices(',').any(|(at, _)| {
        signs[..at].ends_with(['0', '#']) && !signs[at + 1..].starts_with(['0', '#', '?'])
    });
    let format = NumberFormat::parse(code)
        .ok()
        .filter(|_| !matches!(&*signs, "" | "general" | "@") && !is_scaled)?;
    // The order of a date's parts depends on where the file is opened, so it is written in one that is plain.
    match (
        format.is_date_format() && signs.contains('d') && signs.contains('y'),
        signs.contains('h'),
    ) {
        (true, false) => NumberFormat::parse("yyyy-mm-dd").ok(),
        (true, true) => NumberFormat::parse("yyyy-mm-dd hh:mm:ss").ok(),
        (false, _) => Some(format),
    }
}

/// The quoted parts on each side of the `@` in a format such as `"INV-"@`.
fn around_text(code: &str) -> [String; 2] {
    let sides = code
        .rsplit(';')
        .next()
        .and_then(|section| section.split_once('@'));
    <[&str; 2]>::from(sides.unwrap_or_default())
        .map(|side| side.split('"').skip(1).step_by(2).collect())
}
