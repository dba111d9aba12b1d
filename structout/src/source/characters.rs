//! The character classes that quote matching distinguishes.

use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CharClass {
    Digit,
    /// A letter of a script that puts spaces between words.
    Letter,
    /// A character of a script without spaces between words, such as Han or Thai.
    Unspaced,
    Other,
}

impl CharClass {
    pub fn of(c: char) -> Self {
        if c.is_ascii_alphabetic() {
            Self::Letter
        } else if is_unspaced(c) {
            Self::Unspaced
        } else if c.is_numeric() {
            Self::Digit
        } else if c.is_alphabetic() || is_combining_mark(c) {
            Self::Letter
        } else {
            Self::Other
        }
    }

    /// Whether a character of this class can continue a word.
    pub fn is_in_word(self) -> bool {
        matches!(self, Self::Digit | Self::Letter)
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0fff}' // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{2e80}'..='\u{2fdf}' // Han radicals
        | '\u{3005}'..='\u{3007}'
        | '\u{3040}'..='\u{312f}' // Kana, Bopomofo
        | '\u{3400}'..='\u{9fff}' // Han
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' // Narrow kana
        | '\u{20000}'..='\u{3ffff}'
    )
}

pub(super) fn is_hangul(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7ff}')
}

/// Whether `c` is a gap character, which folding removes. Whether a gap matters depends on its neighbours.
pub(super) fn is_gap(c: char) -> bool {
    is_blank(c) || is_dash(c) || is_markup(c)
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

pub(super) const SOFT_HYPHEN: char = '\u{ad}';

/// Whether `c` is a joiner, a direction mark or a similar invisible character that normalisation keeps.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c,
        SOFT_HYPHEN
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'
        | '\u{2066}'..='\u{2069}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{feff}'
    )
}

pub(super) fn is_hyphen(c: char) -> bool {
    matches!(c, '-' | '\u{2010}' | '\u{2011}')
}

/// Whether `c` can be the minus sign of a number.
pub(super) fn is_minus(c: char) -> bool {
    is_hyphen(c) || matches!(c, '\u{2012}' | '–' | '−' | '⁻' | '₋' | '﹣' | '－')
}

pub(super) fn is_dash(c: char) -> bool {
    is_minus(c) || matches!(c, '—' | '―')
}

pub(super) fn is_markup(c: char) -> bool {
    matches!(c, '*' | '_' | '`')
}

pub(super) fn is_line_end(c: char) -> bool {
    matches!(
        c,
        '\n' | '\r' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}'
    )
}

/// Whether `c` is a no-break or thin space, which joins the digit groups of a number.
pub(super) fn is_binding_space(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}')
}

pub(super) fn is_apostrophe(c: char) -> bool {
    matches!(
        c,
        '\'' | '‘' | '’' | '‚' | '‛' | '′' | 'ʼ' | '´' | '‹' | '›' | '＇'
    )
}

pub(super) fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„' | '‟' | '″' | '«' | '»' | '＂')
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '₠'..='\u{20c0}' | '＄' | '￥')
}

pub(super) fn is_fraction(c: char) -> bool {
    matches!(c, '¼'..='¾' | '⅐'..='⅞')
}

/// Whether `c` is a superscript or subscript digit.
pub(super) fn is_raised(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' | '₀'..='₉')
}

/// The ASCII digit for `c`, for the scripts whose digits are in common use.
pub(super) fn digit(c: char) -> Option<char> {
    const ZEROS: [char; 8] = ['0', '０', '٠', '۰', '०', '০', '๐', '၀'];
    if c.is_ascii() {
        return c.is_ascii_digit().then_some(c);
    }
    let value_from = |zero: &char| (c as u32).checked_sub(*zero as u32).filter(|n| *n < 10);
    char::from_digit(ZEROS.iter().find_map(value_from)?, 10)
}

pub(super) fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || (!c.is_ascii() && digit(c).is_some())
}

pub(super) fn is_superscript(c: char) -> bool {
    is_raised(c) && !('₀'..='₉').contains(&c)
}

pub(super) fn is_comma(c: char) -> bool {
    matches!(c, ',' | '，')
}

/// The most characters of a neighbouring word or numeral that are examined.
const MAX_RUN_CHARS: usize = 64;

/// The characters at the end of `text` for which `is_part` holds.
pub(super) fn run_at_end(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    let run = text
        .char_indices()
        .rev()
        .take(MAX_RUN_CHARS)
        .take_while(|(_, c)| is_part(*c));
    &text[run.last().map_or(text.len(), |(at, _)| at)..]
}

pub(super) fn run_at_start(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    let run = text.chars().take(MAX_RUN_CHARS).take_while(|c| is_part(*c));
    &text[..run.map(char::len_utf8).sum()]
}
