//! The text that a cell shows.

use crate::colour::{Colour, MIN_TEXT_POINTS};
use calamine::{DataRef, Style};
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
    has_day: bool,
    has_time: bool,
    is_hidden: bool,
}

impl CellFormats {
    /// If the sheet `has_own_fills`, a cell with no fill need not be white.
    pub fn new(styles: &[Style], is_1904: bool, has_own_fills: bool) -> Self {
        let date_system = if is_1904 {
            DateSystem::Date1904
        } else {
            DateSystem::Date1900
        };
        Self {
            formats: styles
                .iter()
                .map(|style| CellFormat::new(style, has_own_fills))
                .collect(),
            options: FormatOptions {
                date_system,
                ..FormatOptions::default()
            },
        }
    }

    /// `None` if the cell has a value, and its style hides that.
    pub fn text_of(&self, value: &DataRef<'_>, style: usize) -> Option<String> {
        let general = CellFormat::default();
        let format = self.formats.get(style).unwrap_or(&general);
        let text = match value {
            DataRef::Empty => return Some(String::new()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                tidy(text)
            }
            DataRef::SharedString(text) => tidy(text),
            DataRef::Bool(value) => value.to_string().to_uppercase(),
            DataRef::Error(error) => error.to_string(),
            DataRef::Int(number) => self.number(*number as f64, format),
            DataRef::Float(number) => self.number(*number, format),
            DataRef::DateTime(time) => self.number(time.as_f64(), format),
        };
        (!format.is_hidden || text.is_empty()).then_some(text)
    }

    fn number(&self, number: f64, format: &CellFormat) -> String {
        // The order of a date's parts depends on where the file is opened, so it is written in one that is plain.
        let text = match (&format.number, format.has_day, format.has_time) {
            (_, true, false) => ssfmt::format(number, "yyyy-mm-dd", &self.options).ok(),
            (_, true, true) => ssfmt::format(number, "yyyy-mm-dd hh:mm:ss", &self.options).ok(),
            (own, ..) => own
                .as_ref()
                .and_then(|own| own.try_format(number, &self.options).ok()),
        };
        // Excel keeps 15 digits.
        let general = || {
            format!("{number:.14e}")
                .parse()
                .unwrap_or(number)
                .to_string()
        };
        text.map_or_else(general, |text| {
            Vec::from_iter(text.split_whitespace()).join(" ")
        })
    }
}

impl CellFormat {
    fn new(style: &Style, has_own_fills: bool) -> Self {
        let code = style
            .number_format
            .as_ref()
            .map_or("", |format| &format.format_code);
        let number = NumberFormat::parse(code)
            .ok()
            .filter(|_| !code.is_empty() && !code.eq_ignore_ascii_case("general"));
        let is_date = number.as_ref().is_some_and(NumberFormat::is_date_format);
        let letters =
            String::from_iter(code.split(['"', '[', ']']).step_by(2)).to_ascii_lowercase();
        Self {
            number,
            has_day: is_date && letters.contains('d') && letters.contains('y'),
            has_time: letters.contains('h'),
            is_hidden: code == ";;;" || !is_legible(style, has_own_fills),
        }
    }
}

fn is_legible(style: &Style, has_own_fills: bool) -> bool {
    let Some(font) = &style.font else { return true };
    let colour_of =
        |colour: calamine::Color| Colour::from_bytes([colour.red, colour.green, colour.blue]);
    let background = match style.fill.as_ref().filter(|fill| fill.is_visible()) {
        Some(fill) => fill
            .get_color()
            .filter(|_| fill.pattern == calamine::FillPattern::Solid)
            .map(colour_of),
        None => (!has_own_fills).then_some(Colour::WHITE),
    };
    let has_contrast = font
        .color
        .zip(background)
        .is_none_or(|(colour, behind)| colour_of(colour).shows_on(behind));
    has_contrast && font.size.is_none_or(|size| size >= MIN_TEXT_POINTS.into())
}

fn tidy(text: &str) -> String {
    let lines = text
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}
