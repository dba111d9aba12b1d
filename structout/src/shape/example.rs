//! Checks at compile time that a field's `example` is a valid value of the field.
//!
//! A constant cannot match a pattern, so the derive checks the patterns that it can see.

use super::{Enum, Field, Format, Kind, Number, Rules, Shape, Tagging, same_text};

const WRONG_TYPE: &str = "the example is no value of the field's type: write it as it is in JSON";
const WRONG_LENGTH: &str = "the example breaks the field's `len`: mend one of the two";

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Example {
    Bool(bool),
    Number(Number),
    Text(&'static str),
    List(&'static [Example]),
}

type Misfit = Option<&'static str>;

impl Example {
    pub const fn misfit(self, shape: &'static Shape, rules: &Rules) -> Misfit {
        match (&shape.body().kind, self) {
            (Kind::Any | Kind::Back { .. }, _) | (Kind::Bool, Self::Bool(_)) => None,
            (Kind::Option(inner), _) => self.misfit(inner, rules),
            (Kind::Wrapper { inner, .. }, _) => {
                self.misfit(inner.shape, &rules.and(Rules::or_none(inner.about.rules)))
            }
            (Kind::Integer { zero, .. }, Self::Number(number))
                if number.whole_size().is_none()
                    || (!*zero && number.compare(Number::ZERO).is_eq()) =>
            {
                Some(WRONG_TYPE)
            }
            (Kind::Integer { min, max, .. }, Self::Number(number)) => {
                number_misfit(number, &rules.and(&Rules::between(*min, *max)))
            }
            (Kind::Float | Kind::Decimal, Self::Number(number)) => number_misfit(number, rules),
            (Kind::Decimal, Self::Text(text)) if let Some(number) = Number::parse(text) => {
                number_misfit(number, rules)
            }
            (Kind::String, Self::Text(text)) => text_misfit(text, rules),
            (Kind::List(item), Self::List(items)) => list_misfit(items, item, rules),
            (Kind::Tuple(fields), Self::List(items)) => tuple_misfit(items, fields),
            (Kind::Enum(choice), _) if self.is_variant_of(choice) => None,
            _ => Some(WRONG_TYPE),
        }
    }

    const fn is_variant_of(self, choice: &Enum) -> bool {
        let mut variants = choice.variants;
        while let [variant, rest @ ..] = variants {
            let is_it = match (choice.tagging, self, variant.payload) {
                (Tagging::External, Self::Text(text), None) => same_text(text, variant.name),
                (Tagging::Untagged, _, Some(shape)) => self.misfit(shape, &Rules::NONE).is_none(),
                _ => false,
            };
            if is_it {
                return true;
            }
            variants = rest;
        }
        false
    }

    const fn is_among(self, mut others: &[Self]) -> bool {
        while let [other, rest @ ..] = others {
            if self.is_same(*other) {
                return true;
            }
            others = rest;
        }
        false
    }

    const fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left.compare(right).is_eq(),
            (Self::Text(left), Self::Text(right)) => same_text(left, right),
            (Self::List([left, lefts @ ..]), Self::List([right, rights @ ..])) => {
                left.is_same(*right) && Self::List(lefts).is_same(Self::List(rights))
            }
            (Self::List([]), Self::List([])) => true,
            _ => false,
        }
    }
}

const fn number_misfit(number: Number, rules: &Rules) -> Misfit {
    match rules.multiple_of {
        _ if !rules.admits(number) => {
            Some("the example is outside the field's range: mend one of the two")
        }
        Some(step) if !number.is_multiple_of(step) => {
            Some("the example breaks the field's `multiple_of`: mend one of the two")
        }
        _ => None,
    }
}

const fn text_misfit(text: &str, rules: &Rules) -> Misfit {
    let mut characters = 0;
    let mut at = 0;
    while at < text.len() {
        characters += text.is_char_boundary(at) as usize;
        at += 1;
    }
    let has_size = is_within(text.len(), (rules.min_size, rules.max_size));
    match rules.format {
        _ if !has_size || !is_within(characters, rules.len_bounds(true)) => Some(WRONG_LENGTH),
        Some(format) if !has_outline_of(text.as_bytes(), format.kind) => {
            Some("the example is not in the field's `format`: mend one of the two")
        }
        _ => None,
    }
}

const fn list_misfit(mut items: &[Example], shape: &'static Shape, rules: &Rules) -> Misfit {
    if !is_within(items.len(), rules.len_bounds(false)) {
        return Some(WRONG_LENGTH);
    }
    while let [item, rest @ ..] = items {
        if let Some(why) = item.misfit(shape, Rules::or_none(rules.items)) {
            return Some(why);
        }
        if rules.unique && item.is_among(rest) {
            return Some("the example has an item twice, and the field is `unique`: remove one");
        }
        items = rest;
    }
    None
}

const fn tuple_misfit(items: &[Example], fields: &[Field]) -> Misfit {
    match (items, fields) {
        ([], []) => None,
        ([item, items @ ..], [field, fields @ ..]) => {
            match item.misfit(field.shape, Rules::or_none(field.about.rules)) {
                None => tuple_misfit(items, fields),
                why => why,
            }
        }
        _ => Some(WRONG_TYPE),
    }
}

const fn is_within(count: usize, (min, max): (usize, usize)) -> bool {
    min <= count && count <= max
}

/// A rough check that the format's punctuation is in place. It never rejects a valid text.
const fn has_outline_of(text: &[u8], format: Format) -> bool {
    let has_no_space = count(text, b' ') == 0;
    match format {
        Format::Email => count(text, b'@') > 0 && !matches!(text, [b'@', ..] | [.., b'@']),
        Format::Uri => count(text, b':') > 0 && has_no_space && text[0].is_ascii_alphabetic(),
        Format::Uuid => text.len() == 36 && count(text, b'-') == 4,
        Format::Date => text.len() == 10 && starts_with_date(text),
        Format::DateTime => {
            let has_offset = matches!(
                text,
                [.., b'Z' | b'z'] | [.., b'+' | b'-', _, _, b':', _, _]
            );
            text.len() >= 20 && starts_with_date(text) && has_no_space && has_offset
        }
        Format::Ipv4 => count(text, b'.') == 3 && count(text, b':') == 0,
        Format::Ipv6 => count(text, b':') >= 2,
    }
}

const fn starts_with_date(text: &[u8]) -> bool {
    let [_, _, _, _, b'-', month @ .., b'-', tens, ones] = text.split_at(10).0 else {
        return false;
    };
    let is_month = matches!(month, [b'0', b'1'..=b'9'] | [b'1', b'0'..=b'2']);
    is_month
        && matches!(
            [*tens, *ones],
            [b'0'..=b'2', b'0'..=b'9'] | [b'3', b'0' | b'1']
        )
}

const fn count(mut text: &[u8], mark: u8) -> usize {
    let mut count = 0;
    while let [byte, rest @ ..] = text {
        count += (*byte == mark) as usize;
        text = rest;
    }
    count
}
