//! Patterns for integer map keys. JSON keys are strings, so a schema can bound them only with a pattern.

use super::Writer;
use crate::shape::Number;

/// Writes a pattern for the integers from `min` to `max`, as Rust prints them.
pub(super) const fn write_pattern(out: &mut Writer<'_>, min: i128, max: u128, zero: bool) {
    out.text("^(");
    if zero {
        out.text("0|");
    }
    up_to(out, max);
    if min < 0 {
        out.text("|-(");
        up_to(out, min.unsigned_abs());
        out.text(")");
    }
    out.text(")$");
}

/// Writes the alternatives for 1 to `limit`, which has at least three digits: numbers with fewer
/// digits, numbers that fall below `limit` at each digit in turn, and `limit` itself.
const fn up_to(out: &mut Writer<'_>, limit: u128) {
    let mut buffer = [0; 64];
    let digits = Number::whole(false, limit).spell(&mut buffer);
    out.text("[1-9][0-9]{0,");
    out.count(digits.len() - 2);
    out.text("}|");
    let mut at = 0;
    while at < digits.len() {
        let lowest = if at == 0 { b'1' } else { b'0' };
        if digits[at] > lowest {
            out.bytes(digits.split_at(at).0);
            out.bytes(&[b'[', lowest, b'-', digits[at] - 1, b']']);
            out.text("[0-9]{");
            out.count(digits.len() - at - 1);
            out.text("}|");
        }
        at += 1;
    }
    out.bytes(digits);
}
