//! The word lists used to classify prose, wrapper keys and tags.
//!
//! The closed lists, such as `OPENING` and `TAG`, are allowlists: a text is accepted only if all of
//! its words are listed, so an unknown word costs a second request and never gives a wrong value.
//! The [`cues`] are denylists: they make `parse` refuse sooner, and mark a table's row as doubtful
//! if it is labelled as a total.

/// The marker that a model writes, before its reason, when it has no answer.
pub(crate) const NO_ANSWER: &str = "NO_ANSWER";

/// Wrapper keys, tags and labels, which only announce the answer.
const WRAPPERS: &[&str] = &[
    "answer",
    "answers",
    "data",
    "final answer",
    "items",
    "json",
    "list",
    "output",
    "properties",
    "records",
    "response",
    "result",
    "results",
    "rows",
    "value",
    "values",
];

/// The phrases allowed, besides `WRAPPERS`, in an opening such as "Sure! Here is the JSON:".
const OPENING: &[&str] = &[
    "sure",
    "certainly",
    "of course",
    "okay",
    "ok",
    "here is",
    "here s",
    "here are",
    "here it is",
    "here they are",
    "here you go",
    "here you are",
    "below is",
    "the",
    "your",
    "final",
    "corrected",
    "extracted",
    "requested",
    "information",
    "object",
    "array",
    "table",
    "csv",
    "yaml",
    "is",
    "are",
    "in json format",
    "in csv format",
    "in yaml format",
    "as json",
    "as requested",
    "you asked for",
    "that you asked for",
    "you requested",
];

/// The words allowed, besides `WRAPPERS`, in the name of a tag or special token around an answer.
const TAG: &[&str] = &[
    "begin",
    "start",
    "end",
    "of",
    "im",
    "eot",
    "eos",
    "eom",
    "id",
    "s",
    "turn",
    "text",
    "sentence",
    "endoftext",
    "return",
    "message",
    "final",
    "solution",
    "box",
    "tool",
    "call",
    "csv",
    "yaml",
];

/// The words that mark a tag or special token as a reasoning delimiter.
const REASONING: &[&str] = &[
    "think",
    "thinking",
    "thought",
    "thoughts",
    "reason",
    "reasoning",
    "analysis",
    "reflection",
    "scratchpad",
    "monologue",
];

/// The languages of a code fence that holds data or text.
const DATA_LANGUAGES: &[&str] = &[
    "json",
    "jsonc",
    "json5",
    "jsonl",
    "ndjson",
    "yaml",
    "yml",
    "csv",
    "text",
    "txt",
    "plaintext",
    "markdown",
    "md",
];

/// The languages in which a value can be written as JSON, or nearly.
const CODE_LANGUAGES: &[&str] = &["javascript", "js", "typescript", "ts", "python", "py"];

const DECLARATIONS: &[&str] = &["const", "let", "var", "export"];

/// The conjunction that may precede a list's last item.
pub(crate) const CONJUNCTION: &str = "and ";

/// Words that keep their full stop at the end of a list.
const ABBREVIATIONS: &[&str] = &["Inc", "Ltd", "Co", "Corp", "Jr", "Sr", "Bros"];

pub(crate) fn is_wrapper(key: &str) -> bool {
    let letters = || key.chars().filter(|c| !matches!(c, ' ' | '_' | '-'));
    let is_it = |wrapper: &&str| {
        let wanted = wrapper.chars().filter(|c| *c != ' ');
        letters().map(|c| c.to_ascii_lowercase()).eq(wanted)
    };
    WRAPPERS.iter().any(is_it)
}

/// Whether `prose` consists only of listed opening phrases. `is_name` recognises the requested type's name.
pub(crate) fn is_opening(prose: &str, is_name: &dyn Fn(&str) -> bool) -> bool {
    const MAX_BYTES: usize = 200;
    let is_plain = |c: char| c.is_alphanumeric() || " \t,.!:：'’\"*#`_".contains(c);
    if prose.len() > MAX_BYTES || !prose.chars().all(is_plain) || prose.contains("..") {
        return false;
    }
    is_made_of(prose, OPENING, is_name)
}

/// Whether a tag's name consists only of listed words and the requested type's name.
pub(crate) fn is_answer_tag(name: &str, is_name: &dyn Fn(&str) -> bool) -> bool {
    is_name(name) || is_made_of(name, TAG, is_name)
}

/// The word in a tag's name that marks the tag as a reasoning delimiter, if there is one.
pub(crate) fn reasoning_word(name: &str) -> Option<&str> {
    words(name).find(|word| is_among(word, REASONING))
}

/// Whether a special token's name contains the word "end".
pub(crate) fn names_end(name: &str) -> bool {
    words(name).any(|word| word.eq_ignore_ascii_case("end"))
}

pub(crate) fn is_data_language(language: &str) -> bool {
    is_among(language, DATA_LANGUAGES)
}

pub(crate) fn is_listed_language(language: &str) -> bool {
    language.is_empty() || is_data_language(language) || is_among(language, CODE_LANGUAGES)
}

pub(crate) fn is_declaration(word: &str) -> bool {
    DECLARATIONS.contains(&word)
}

pub(crate) fn is_et_cetera(item: &str) -> bool {
    matches!(item, "etc" | "etc.")
}

pub(crate) fn is_abbreviation(word: &str) -> bool {
    ABBREVIATIONS.contains(&word)
}

/// Signs that a value is not the answer. A cue can only add a doubt or a refusal.
pub(crate) mod cues {
    use super::{after_phrases, from_word, is_among, words};

    /// Phrases that retract a value, at the start of a sentence after the value.
    const RETRACTIONS: &[&str] = &[
        "wait",
        "actually",
        "correction",
        "oops",
        "sorry",
        "hmm",
        "scratch that",
        "on second thought",
        "that is wrong",
        "that s wrong",
        "that is not right",
    ];

    /// Phrases that disclaim a value, in the line that introduces the value.
    const DISCLAIMERS: &[&str] = &[
        "an example",
        "a template",
        "hypothetical",
        "fictional",
        "would look like",
        "can answer like",
        "will respond",
        "will answer",
    ];

    /// Phrases that signal omitted data, in a comment after the last item or member.
    const OMISSIONS: &[&str] = &["etc", "omitted", "truncated", "remaining", "and so on"];

    /// Labels of a total row.
    #[cfg(feature = "csv")]
    const TOTALS: &[&str] = &["total", "subtotal", "sum", "grand total"];

    /// Type names, which are placeholders when they appear unquoted in place of a value.
    const TYPE_NAMES: &[&str] = &[
        "any", "array", "bool", "boolean", "float", "int", "integer", "number", "object", "str",
        "string",
    ];
    const NON_VALUES: &[&str] = &[
        "none",
        "unknown",
        "undefined",
        "nan",
        "infinity",
        "nil",
        "n/a",
    ];

    pub(crate) fn retracts(prose: &str) -> bool {
        let opens = |sentence| starts_with_phrase(from_word(sentence), RETRACTIONS);
        let mut start = 0;
        for stop in memchr::memchr3_iter(b'.', b'!', b'?', prose.as_bytes()) {
            if opens(&prose[start..stop]) {
                return true;
            }
            start = stop + 1;
        }
        opens(&prose[start..])
    }

    pub(crate) fn disclaims(introduction: &str) -> bool {
        let last_word = words(introduction).next_back().unwrap_or_default();
        is_among(last_word, &["example", "error"]) || has_phrase(introduction, DISCLAIMERS)
    }

    pub(crate) fn tells_of_omission(comment: &str) -> bool {
        let counts_more = words(comment)
            .zip(words(comment).skip(1))
            .any(|(count, next)| count.parse::<u32>().is_ok() && next == "more");
        counts_more || has_phrase(comment, OMISSIONS)
    }

    #[cfg(feature = "csv")]
    pub(crate) fn names_total(label: &str) -> bool {
        is_among(label.trim_matches(['*', ':']), TOTALS)
    }

    pub(crate) fn is_type_name(word: &str) -> bool {
        is_among(word, TYPE_NAMES)
    }

    pub(crate) fn is_non_value(word: &str) -> bool {
        is_among(word, NON_VALUES)
    }

    fn has_phrase(text: &str, phrases: &[&str]) -> bool {
        let mut is_in_word = false;
        text.bytes().enumerate().any(|(at, byte)| {
            let starts_word = !is_in_word && byte.is_ascii_alphabetic();
            is_in_word = byte.is_ascii_alphanumeric();
            starts_word && starts_with_phrase(&text[at..], phrases)
        })
    }

    fn starts_with_phrase(text: &str, phrases: &[&str]) -> bool {
        after_phrases(text, phrases).next().is_some()
    }
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

/// The text from its first word on.
fn from_word(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
}

/// The word that the text starts with, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(char::is_alphanumeric);
    text.split_at(text.len() - rest.len())
}

/// For each of `phrases` that `text` starts with, the text after that phrase.
#[inline]
fn after_phrases<'t>(text: &'t str, phrases: &[&str]) -> impl Iterator<Item = &'t str> {
    let initial = text.bytes().next().map(|byte| byte.to_ascii_lowercase());
    let candidates = phrases
        .iter()
        .filter(move |phrase| phrase.bytes().next() == initial);
    candidates.filter_map(move |phrase| after_phrase(text, phrase))
}

fn after_phrase<'t>(mut text: &'t str, phrase: &str) -> Option<&'t str> {
    for wanted in phrase.bytes() {
        text = match text.as_bytes().first()? {
            byte if wanted != b' ' && byte.to_ascii_lowercase() == wanted => &text[1..],
            _ if wanted == b' ' && !text.starts_with(char::is_alphanumeric) => from_word(text),
            _ => return None,
        };
    }
    (!text.starts_with(char::is_alphanumeric)).then_some(text)
}

/// Whether `text` consists only of `phrases`, `WRAPPERS` and words that `is_name` accepts.
fn is_made_of(text: &str, phrases: &[&str], is_name: &dyn Fn(&str) -> bool) -> bool {
    let mut rest = from_word(text);
    while !rest.is_empty() {
        let listed = after_phrases(rest, phrases).chain(after_phrases(rest, WRAPPERS));
        let after_longest = listed.min_by_key(|after| after.len());
        let (word, after_word) = split_word(rest);
        rest = match after_longest {
            Some(after) => from_word(after),
            None if is_name(word) => from_word(after_word),
            None => return false,
        };
    }
    true
}
