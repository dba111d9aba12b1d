//! Patterns that vendors can compile.

use std::iter::Peekable;
use std::str::Chars;

/// The largest repetition count. llama.cpp writes a bounded repetition out in full, and a long one
/// crashes it.
pub(super) const MAX_GRAMMAR_REPEATS: f64 = 128.0;

/// Whether the pattern has no look-around and no back references.
pub(super) fn is_regular(pattern: &str) -> bool {
    let mut escapes = pattern.split('\\').skip(1);
    let has_reference = escapes.any(|rest| rest.starts_with(|c| matches!(c, '1'..='9' | 'k')));
    let looks_around = contains_any(pattern, &["(?=", "(?!", "(?<=", "(?<!"]);
    !has_reference && !looks_around
}

/// Whether the pattern is regular, with no word boundaries, Unicode classes or large repetition.
pub(super) fn is_simple(pattern: &str) -> bool {
    let has_rare_escape = contains_any(pattern, &["\\b", "\\B", "\\p", "\\P"]);
    is_regular(pattern) && !has_rare_escape && has_only_small_counts(pattern)
}

fn contains_any(pattern: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| pattern.contains(part))
}

fn has_only_small_counts(pattern: &str) -> bool {
    let after_braces = pattern.split('{').skip(1);
    let braced = after_braces.filter_map(|rest| rest.split_once('}'));
    let mut counts = braced.flat_map(|(counts, _)| counts.split(','));
    counts.all(|count| count.parse::<f64>().unwrap_or(0.0) <= MAX_GRAMMAR_REPEATS)
}

/// The pattern in the few constructs that llama.cpp is known to compile, if it can be put so.
/// Anything else may crash the server, or make it drop its whole grammar.
pub(super) fn for_llama(pattern: &str) -> Option<String> {
    let unanchored = pattern.strip_prefix('^')?.strip_suffix('$')?;
    let mut chars = unanchored.chars().peekable();
    let (body, _) = sequence(&mut chars, 0)?;
    let is_whole = chars.peek().is_none();
    is_whole.then(|| format!("^{body}$"))
}

type Cursor<'a> = Peekable<Chars<'a>>;

/// Terms up to a `|` or `)`, and whether any of them repeats.
fn sequence(chars: &mut Cursor<'_>, depth: usize) -> Option<(String, bool)> {
    let mut out = String::new();
    let mut repeats = false;
    while let Some(c) = chars.next_if(|c| !matches!(c, '|' | ')')) {
        let (atom, inner_repeats) = match c {
            '(' if depth < 8 => group(chars, depth + 1)?,
            '[' => (format!("[{}]", class(chars)?), false),
            '\\' => (format!("[{}]", escape(chars)?), false),
            _ if is_literal(c) || c == '-' => (c.to_string(), false),
            _ => return None,
        };
        let quantifier = quantifier(chars)?;
        let nests_repetition = inner_repeats && !matches!(&*quantifier, "" | "?");
        if nests_repetition {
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
    let mut branches = Vec::new();
    let mut repeats = false;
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
    let mut members = String::new();
    let mut has_hyphen = false;
    loop {
        match chars.next()? {
            ']' => {
                if has_hyphen {
                    members.push('-');
                }
                return (!members.is_empty()).then_some(members);
            }
            '-' if members.is_empty() || chars.peek() == Some(&']') => has_hyphen = true,
            '\\' => match &*escape(chars)? {
                "-" => has_hyphen = true,
                escaped => members.push_str(escaped),
            },
            first if is_literal_in_class(first) => {
                members.push(first);
                if let Some(last) = range_end(chars) {
                    let is_alphanumeric = (first..=last).all(|c| c.is_ascii_alphanumeric());
                    if !is_alphanumeric {
                        return None;
                    }
                    members.extend(['-', last]);
                }
            }
            _ => return None,
        }
    }
}

/// Takes the `-z` of a range such as `a-z`, if one follows.
fn range_end(chars: &mut Cursor<'_>) -> Option<char> {
    let mut ahead = chars.clone();
    ahead.next_if_eq(&'-')?;
    let last = ahead.next_if(|c| *c != ']')?;
    *chars = ahead;
    Some(last)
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
        Some('{') => counted_quantifier(chars),
        Some(sign) => Some(sign.to_string()),
        None => Some(String::new()),
    }
}

/// The rest of `{2}`, `{2,}` or `{2,5}`.
fn counted_quantifier(chars: &mut Cursor<'_>) -> Option<String> {
    let counts: String = chars.take_while(|c| *c != '}').collect();
    let (min, max) = counts.split_once(',').unwrap_or((&counts, &counts));
    let is_open_ended = max.is_empty();
    let has_small_end = is_small_count(max) && max != "0";
    let is_safe = is_small_count(min) && (is_open_ended || has_small_end);
    is_safe.then(|| format!("{{{counts}}}"))
}

fn is_small_count(count: &str) -> bool {
    let count = count.parse::<u8>();
    count.is_ok_and(|count| f64::from(count) <= MAX_GRAMMAR_REPEATS)
}

fn is_literal_in_class(c: char) -> bool {
    is_literal(c) || ".+*?()|$".contains(c)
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
