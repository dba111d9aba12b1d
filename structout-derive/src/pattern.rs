//! Translates a pattern from JSON Schema's dialect (ECMA-262) to that of Rust's `regex`.

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_syntax::hir::{Hir, HirKind};
use std::iter::Peekable;
use std::str::Chars;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r\u{feff}\u{2028}\u{2029}\p{Zs}";

/// The limit on a pattern's size with its repetitions expanded. Matching time is proportional to that size.
const MAX_SIZE: usize = 100_000;

pub fn translate(pattern: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => out.push_str(&escape(&mut chars, false)?),
            '[' => class(&mut chars, &mut out)?,
            '.' => out.push_str(r"[^\n\r\u{2028}\u{2029}]"),
            '(' if chars.peek() == Some(&'?') => {
                let after_mark: String = chars.clone().skip(1).take(2).collect();
                group_kind(&after_mark)?;
                out.push(c);
            }
            _ => out.push(c),
        }
    }
    let hir = regex_syntax::parse(&out).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    })?;
    if size(&hir) > MAX_SIZE {
        return Err("its repetitions are too large: use `len` for a length".into());
    }
    Ok(out)
}

/// Translates a pattern written for Rust's `regex`, in which `\d` and `\w` cover all of Unicode.
/// Those classes are expanded, since the runtime has no Unicode tables. `None` unless the pattern
/// is also valid in JSON Schema.
pub fn from_rust(pattern: &str) -> Option<String> {
    translate(pattern).ok()?;
    let hir = regex_syntax::parse(pattern).ok()?;
    let has_word_boundary = hir.properties().look_set().contains_word_unicode();
    (!has_word_boundary).then(|| hir.to_string())
}

pub fn matches(translated: &str, text: &str) -> bool {
    let Ok(matcher) = PikeVM::new(translated) else {
        return true;
    };
    matcher.is_match(&mut matcher.create_cache(), text)
}

/// Checks the kind of a group. `next` is the text after `(?`.
fn group_kind(next: &str) -> Result<(), String> {
    match next.as_bytes() {
        [b'=' | b'!', ..] | [b'<', b'=' | b'!'] => {
            Err("look-around cannot be matched in linear time: use `check`".into())
        }
        [b':' | b'<', ..] => Ok(()),
        _ => Err("JSON Schema has no inline flags: spell the cases out, as in `[Aa]`".into()),
    }
}

fn class(chars: &mut Peekable<Chars<'_>>, out: &mut String) -> Result<(), String> {
    out.push('[');
    if chars.next_if_eq(&'^').is_some() {
        out.push('^');
    }
    if chars.peek() == Some(&']') {
        return Err("a class is empty: write `\\]` for the bracket itself".into());
    }
    let mut may_start_range = false;
    let mut in_range = false;
    loop {
        let c = chars.next().ok_or("a class is not closed: add `]`")?;
        let is_range = c == '-' && may_start_range && chars.peek() != Some(&']');
        let item = match c {
            ']' => break,
            '-' if is_range => "-".into(),
            '\\' => escape(chars, true)?,
            '[' if chars.peek() == Some(&':') => {
                return Err("JSON Schema has no POSIX classes: write `[a-z]`".into());
            }
            // Escape the rest, since Rust reads `[`, `&&`, `~~` and `--` in a class as set operations.
            _ => regex_syntax::escape(c.encode_utf8(&mut [0; 4])),
        };
        let belongs_to_range = is_range || in_range;
        let is_set = item.starts_with('[');
        may_start_range = !belongs_to_range && !is_set;
        in_range = is_range;
        out.push_str(&item);
    }
    out.push(']');
    Ok(())
}

fn escape(chars: &mut Peekable<Chars<'_>>, in_class: bool) -> Result<String, String> {
    let c = chars
        .next()
        .ok_or("it ends in a backslash: write `\\\\` for the character itself")?;
    let negation = if c.is_uppercase() { "^" } else { "" };
    let set = |members: &str| format!("[{negation}{members}]");
    Ok(match c {
        'd' | 'D' => set(DIGIT),
        'w' | 'W' => set(WORD),
        's' | 'S' => set(SPACE),
        'b' if in_class => r"\x08".into(),
        'b' | 'B' => format!(r"(?-u:\{c})"),
        '0' => r"\x00".into(),
        '1'..='9' | 'k' => {
            return Err("a back reference cannot be matched in linear time: use `check`".into());
        }
        'p' | 'P' | 'u' if chars.peek() == Some(&'{') => {
            let unclosed: String = chars.by_ref().take_while(|c| *c != '}').collect();
            format!("\\{c}{unclosed}}}")
        }
        'f' | 'n' | 'r' | 't' | 'v' | 'x' | 'u' => format!("\\{c}"),
        _ if c.is_alphanumeric() => {
            return Err(format!(
                "JSON Schema has no escape `\\{c}`: use `^` and `$` for the ends"
            ));
        }
        _ => regex_syntax::escape(c.encode_utf8(&mut [0; 4])),
    })
}

fn size(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(regex_syntax::hir::Class::Unicode(class)) => 1 + class.ranges().len() / 8,
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1);
            size(&repeat.sub).saturating_mul(copies as usize)
        }
        kind => kind.subs().iter().map(size).fold(1, usize::saturating_add),
    }
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn classes_keep_their_json_schema_meaning() {
        assert_eq!(translate(r"^\d+\/\w$").unwrap(), "^[0-9]+/[0-9A-Za-z_]$");
        assert_eq!(
            translate(r"[\w-.a-c&&[-]").unwrap(),
            r"[[0-9A-Za-z_]\-\.a-c\&\&\[\-]"
        );
    }

    #[test]
    fn what_json_schema_lacks_or_linear_time_forbids_is_refused() {
        for pattern in [
            "(?i)a",
            "(?=a)",
            r"(a)\1",
            r"\A",
            "[[:alpha:]]",
            "(a",
            "[a",
            "(a{1000}){1000}",
        ] {
            assert!(translate(pattern).is_err(), "{pattern}");
        }
    }
}
