//! The `pattern` and `format` of strings.

use crate::shape::{Format, FormatRule};
use chrono::Timelike;
use regex_automata::meta::{Config, Regex};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::OnceLock;

/// A pattern in Rust's syntax, which the derive has translated and checked.
#[doc(hidden)]
pub struct LazyPattern {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl LazyPattern {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        // The derive bounds a pattern's size.
        let compile = || {
            Regex::builder()
                .configure(Config::new().nfa_size_limit(None))
                .build(self.source)
                .ok()
        };
        let compiled = self.compiled.get_or_init(compile);
        compiled.as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

/// RFC 5321's mailbox.
static EMAIL: LazyPattern = LazyPattern::new(concat!(
    r#"^([A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+(\.[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+)*|"([ !#-\[\]-~]|\\[ -~])+")@"#,
    r"(([A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?\.)*[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?",
    r"|\[([0-9]{1,3}(\.[0-9]{1,3}){3}|IPv6:[0-9A-Fa-f:.]+)\])$",
));

impl Format {
    pub const fn rule(self) -> FormatRule {
        let admits: fn(&str) -> bool = match self {
            Self::Email => |text| text.len() <= 254 && EMAIL.matches(text),
            Self::Uri => |text| iri_string::types::UriStr::new(text).is_ok(),
            Self::Uuid => |text| has_groups(text, &[8, 4, 4, 4, 12], u8::is_ascii_hexdigit),
            Self::Date => is_date,
            Self::DateTime => is_date_time,
            Self::Ipv4 => |text| text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => |text| text.parse::<Ipv6Addr>().is_ok(),
        };
        FormatRule { kind: self, admits }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Email => "an email address",
            Self::Uri => "an absolute URI",
            Self::Uuid => "a UUID with hyphens",
            Self::Date => "a date as YYYY-MM-DD",
            Self::DateTime => "an RFC 3339 date and time, such as 2030-01-31T09:30:00Z",
            Self::Ipv4 => "an IPv4 address",
            Self::Ipv6 => "an IPv6 address",
        }
    }
}

/// Whether the text is groups of digits of these lengths, with a hyphen between each two.
fn has_groups(text: &str, lengths: &[usize], is_digit: fn(&u8) -> bool) -> bool {
    let has_lengths = text.split('-').map(str::len).eq(lengths.iter().copied());
    has_lengths && text.bytes().all(|byte| byte == b'-' || is_digit(&byte))
}

/// chrono checks the calendar, but takes more spellings than RFC 3339 has.
fn is_date(text: &str) -> bool {
    has_groups(text, &[4, 2, 2], u8::is_ascii_digit) && text.parse::<chrono::NaiveDate>().is_ok()
}

fn is_date_time(text: &str) -> bool {
    // chrono also takes a space for the `T`, and a minus sign for the hyphen of an offset.
    if !text.is_ascii() || text.contains(' ') {
        return false;
    }
    let Ok(time) = chrono::DateTime::parse_from_rfc3339(text) else {
        return false;
    };
    let utc = time.naive_utc().time();
    let is_leap_second = utc.nanosecond() >= 1_000_000_000;
    let is_last_minute = utc.hour() == 23 && utc.minute() == 59;
    !is_leap_second || is_last_minute
}
