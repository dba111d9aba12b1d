//! Patterns that vendors can compile.

use super::keywords::MAX_GRAMMAR_REPEATS;
use std::iter::Peekable;
use std::str::Chars;

/// No look-around and no back references.
pub(super) fn is_regular(pattern: &str) -> bool {
    let has_reference = pattern
        .split('\\')
        .skip(1)
        .any(|rest| rest.starts_with(|c| matches!(c, '1'..='9' | 'k')));
    !has_reference
        && !["(?=", "(?!", "(?<=", "(?<!"]
            .iter()
            .any(|group| pattern.contains(group))
}

/// Regular, with no word boundaries and no large repetition.
pub(super) fn is_simple(pattern: &str) -> bool {
    let mut counts = pattern
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'))
        .flat_map(|(counts, _)| counts.split(','));
    is_regular(pattern)
        && !["\\b", "\\B", "\\p", "\\P"]
            .iter()
            .any(|escape| pattern.contains(escape))
        && counts.all(|count| count.parse::<f64>().unwrap_or(0.0) <= MAX_GRAMMAR_REPEATS)
}

/// The pattern in the few constructs that llama.cpp is known to compile, if it can be put so.
/// Anything else may crash the server, or make it drop its whole grammar.
pub(super) fn for_llama(pattern: &str) -> Option<String> {
    let mut chars = pattern
        .strip_prefix('^')?
        .strip_suffix('$')?
        .chars()
        .peekable();
    let (body, _) = sequence(&mut chars, 0)?;
    chars.peek().is_none().then(|| format!("^{body}$"))
}

type Cursor<'a> = Peekable<Chars<'a>>;

/// Terms up to a `|` or `)`, and whether any of them repeats.
fn sequence(chars: &mut Cursor<'_>, depth: usize) -> Option<(String, bool)> {
    let (mut out, mut repeats) = (String::new(), false);
    while let Some(c) = chars.next_if(|c| !matches!(c, '|' | ')')) {
        let (atom, inner_repeats) = match c {
            '(' if depth < 8 => group(chars, depth + 1)?,
            '[' => (format!("[{}]", class(chars)?), false),
            '\\' => (format!("[{}]", escape(chars)?), false),
            _ if is_literal(c) || c == '-' => (c.to_string(), false),
            _ => return None,
        };
        let quantifier = quantifier(chars)?;
        if inner_repeats && !matches!(&*quantifier, "" | "?") {
            return None;
        }
        repeats |= inner_repeats || !quantifier.is_empty();
        out.extend([atom, quantifier]);
    }
    (!out.is_empty()).then_some((out, repeats))
}

fn group(chars: &mut Cursor<'_>, depth: usize) -> Option<(String, bool)> {
    if chars.next_if_eq(&'?').is_some() {
        chars.next_if_eq(&':')?;
    }
    let (mut branches, mut repeats) = (Vec::new(), false);
    loop {
        let (branch, branch_repeats) = sequence(chars, depth)?;
        branches.push(branch);
        repeats |= branch_repeats;
        if chars.next()? == ')' {
            return Some((format!("({})", branches.join("|")), repeats));
        }
    }
}

/// The members of a class. The grammar writes raw JSON, so a class must not reach a quote or a
/// backslash, which rules out negation and ranges over punctuation.
fn class(chars: &mut Cursor<'_>) -> Option<String> {
    let (mut members, mut has_hyphen) = (String::new(), false);
    loop {
        match chars.next()? {
            ']' => {
                return Some(members + if has_hyphen { "-" } else { "" })
                    .filter(|members| !members.is_empty());
            }
            '-' if members.is_empty() || chars.peek() == Some(&']') => has_hyphen = true,
            '\\' => match &*escape(chars)? {
                "-" => has_hyphen = true,
                escaped => members.push_str(escaped),
            },
            first if is_literal(first) || ".+*?()|$".contains(first) => {
                members.push(first);
                let mut ahead = chars.clone();
                if let (Some('-'), Some(last)) = (ahead.next(), ahead.next().filter(|c| *c != ']'))
                {
                    (first..=last)
                        .all(|c| c.is_ascii_alphanumeric())
                        .then_some(())?;
                    members.extend(['-', last]);
                    *chars = ahead;
                }
            }
            _ => return None,
        }
    }
}

/// An escape, as the members of a class.
fn escape(chars: &mut Cursor<'_>) -> Option<String> {
    match chars.next()? {
        'd' => Some("0-9".into()),
        'w' => Some("0-9A-Za-z_".into()),
        c => ".+*?()|$/-".contains(c).then(|| c.to_string()),
    }
}

fn quantifier(chars: &mut Cursor<'_>) -> Option<String> {
    match chars.next_if(|c| matches!(c, '*' | '+' | '?' | '{')) {
        Some('{') => {
            let counts: String = chars.take_while(|c| *c != '}').collect();
            let (min, max) = counts.split_once(',').unwrap_or((&counts, &counts));
            let is_small = |count: &str| {
                count
                    .parse::<u8>()
                    .is_ok_and(|count| f64::from(count) <= MAX_GRAMMAR_REPEATS)
            };
            (is_small(min) && (max.is_empty() || (is_small(max) && max != "0")))
                .then(|| format!("{{{counts}}}"))
        }
        other => Some(other.map(String::from).unwrap_or_default()),
    }
}

fn is_literal(c: char) -> bool {
    c.is_ascii_alphanumeric() || " _:/@#,=%".contains(c)
}

#[cfg(test)]
mod tests {
    use super::for_llama;

    #[test]
    fn what_llama_cannot_compile_is_rewritten() {
        for (pattern, safe) in [
            (r"^INV-\d+$", "^INV-[0-9]+$"),
            (r"^(?:ab|c)\.[\w\-]{2,5}$", "^(ab|c)[.][0-9A-Za-z_-]{2,5}$"),
            (r"^-?[0-9]+(\.[0-9]+)?$", "^-?[0-9]+([.][0-9]+)?$"),
        ] {
            assert_eq!(for_llama(pattern).as_deref(), Some(safe));
        }
    }

    #[test]
    fn what_cannot_be_rewritten_is_not_sent() {
        for pattern in [
            "abc",
            "^a|b$",
            "^.*$",
            "^[^a]$",
            "^[ -~]$",
            "^(a*)*$",
            "^a{5000}$",
            "^a+?$",
            r"^\s$",
            "^(a|)$",
            r"^a\$",
        ] {
            assert_eq!(for_llama(pattern), None, "{pattern}");
        }
    }
}
