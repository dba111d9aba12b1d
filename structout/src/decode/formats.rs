//! The `pattern` and `format` of strings.

use crate::shape::Format;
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
static UUID: LazyPattern = LazyPattern::new("^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$");
// chrono checks the calendar, but takes more spellings than RFC 3339 has.
static DATE: LazyPattern = LazyPattern::new("^[0-9]{4}-[0-9]{2}-[0-9]{2}$");
static DATE_TIME: LazyPattern =
    LazyPattern::new("^[0-9-]{10}[Tt][0-9:.]+([Zz]|[+-][0-9]{2}:[0-9]{2})$");

impl Format {
    pub(super) fn admits(self, text: &str) -> bool {
        match self {
            Self::Email => text.len() <= 254 && EMAIL.matches(text),
            Self::Uri => iri_string::types::UriStr::new(text).is_ok(),
            Self::Uuid => UUID.matches(text),
            Self::Date => DATE.matches(text) && text.parse::<chrono::NaiveDate>().is_ok(),
            Self::DateTime => is_date_time(text),
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
        }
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

fn is_date_time(text: &str) -> bool {
    if !DATE_TIME.matches(text) {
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
