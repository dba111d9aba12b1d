//! Files of JSON Lines, whose faults name their line.

use crate::chat::{Error, ErrorKind};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::Path;

/// A row's `id`, which is a string or a number.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "`id` must be a string or a number")]
pub(crate) enum RowId {
    Text(String),
    Number(serde_json::Number),
}

impl Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

pub(crate) fn fault_at(place: impl Display, why: impl Display) -> Error {
    Error::new(ErrorKind::Config, format_args!("{place}: {why}"))
}

pub(crate) fn read_file(path: &Path) -> Result<String, Error> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| fault_at(&name, &error).with_source(error))?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        fault_at(format_args!("{name}, line {line}"), "it is not UTF-8")
    })
}

/// Each line of the file `name` that is not blank, with its number.
pub(crate) fn json_lines<'a, T: Deserialize<'a>>(
    name: &'a str,
    text: &'a str,
) -> impl Iterator<Item = Result<(usize, T), Error>> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let lines = lines.filter(|(_, line)| !line.trim().is_empty());
    lines.map(move |(number, line)| {
        let fault = |why: &dyn Display| fault_at(format_args!("{name}, line {number}"), why);
        // serde would also read an array as a struct.
        if !line.trim_start().starts_with('{') {
            return Err(fault(&"each line must be one JSON object"));
        }
        let parsed = serde_json::from_str(line).map_err(|error| {
            fault(
                &error
                    .to_string()
                    .replace(" at line 1 column ", " at column "),
            )
        })?;
        Ok((number, parsed))
    })
}
