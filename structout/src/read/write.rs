//! Writing JSON's arrays and objects. The alternate form has a space after each separator.

use super::tree::json_string;
use std::fmt::{Display, Formatter, Result};

pub(crate) fn write_json_array(f: &mut Formatter<'_>, items: &[impl Display]) -> Result {
    f.write_str("[")?;
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            separate(f, ",")?;
        }
        item.fmt(f)?;
    }
    f.write_str("]")
}

pub(crate) fn write_json_object(
    f: &mut Formatter<'_>,
    members: &[(String, impl Display)],
) -> Result {
    f.write_str("{")?;
    for (position, (key, value)) in members.iter().enumerate() {
        if position > 0 {
            separate(f, ",")?;
        }
        f.write_str(&json_string(key))?;
        separate(f, ":")?;
        value.fmt(f)?;
    }
    f.write_str("}")
}

fn separate(f: &mut Formatter<'_>, separator: &str) -> Result {
    f.write_str(separator)?;
    f.write_str(if f.alternate() { " " } else { "" })
}
