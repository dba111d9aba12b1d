//! Recognises the marks in a reply: tags, special tokens, code fences and reasoning delimiters.

use crate::report::Span;
use crate::words;

const MAX_TAG_BYTES: usize = 80;

/// Pairs of opening and closing reasoning marks that cannot be recognised by their tag name.
const IRREGULAR: [(&str, &str); 4] = [
    ("<|channel|>analysis", "<|end|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("[THINK]", "[/THINK]"),
];

/// The start and end of the header of gpt-oss's answer. Everything before that header is reasoning.
const FINAL_CHANNEL: (&str, &str) = ("<|channel|>final", "<|message|>");

pub(super) struct Tag<'t> {
    pub name: &'t str,
    pub is_closing: bool,
    /// Whether the tag is a special token such as `<|im_end|>`, which never occurs in data.
    pub is_token: bool,
    pub len: usize,
}

/// The tag or special token that `text` starts with.
pub(super) fn tag(text: &str) -> Option<Tag<'_>> {
    let inside = text.strip_prefix(['<', '◁'])?;
    let inside = &inside[..inside.floor_char_boundary(MAX_TAG_BYTES)];
    let end = inside.find(['<', '>', '▷', '{', '[', '\n'])?;
    let closer = inside[end..]
        .chars()
        .next()
        .filter(|c| matches!(c, '>' | '▷'))?;
    let content = inside[..end].trim_matches(['|', '｜']);
    let is_token = content.len() < end;
    let named = content.strip_prefix('/').unwrap_or(content);
    if !named.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    // Attributes count as part of the name, since an attribute may change the tag's meaning.
    Some(Tag {
        name: named,
        is_closing: named.len() < content.len() || (is_token && words::names_end(named)),
        is_token,
        len: text.chars().next()?.len_utf8() + end + closer.len_utf8(),
    })
}

impl<'t> Tag<'t> {
    /// The name without attributes.
    pub fn element(&self) -> &'t str {
        self.name.split(' ').next().unwrap_or_default()
    }
}

pub(super) enum Reasoning {
    /// A reasoning block of this many bytes starts here, including its marks.
    Block(usize),
    /// A closing mark of this length with no opening mark. Everything before it was reasoning.
    End(usize),
}

/// The reasoning block that `text` starts or ends. A block that is never closed takes the rest of the text.
pub(super) fn reasoning(text: &str) -> Option<Reasoning> {
    if let Some(len) = closing(text) {
        return Some(Reasoning::End(len));
    }
    let irregular = IRREGULAR
        .iter()
        .find(|(opening, _)| starts_with(text, opening));
    let end = match irregular {
        Some((_, closer)) => find(text, |rest| {
            let own = starts_with(rest, closer).then_some(closer.len());
            own.or_else(|| final_channel(rest))
        }),
        None => {
            let opening = tag(text)?;
            let word = words::reasoning_word(opening.element())?;
            if opening.name.ends_with('/') {
                return Some(Reasoning::Block(opening.len));
            }
            find(text, |rest| {
                let closer = tag(rest).filter(|tag| tag.is_closing)?;
                let is_own = words::reasoning_word(closer.element())?.eq_ignore_ascii_case(word);
                is_own.then_some(closer.len)
            })
        }
    };
    Some(Reasoning::Block(end.map_or(text.len(), |mark| mark.end)))
}

pub(super) fn opens_reasoning(text: &str) -> bool {
    let is_irregular = IRREGULAR
        .iter()
        .any(|(opening, _)| starts_with(text, opening));
    is_irregular || tag(text).is_some_and(|tag| words::reasoning_word(tag.element()).is_some())
}

/// The length of the closing reasoning mark that `text` starts with.
pub(super) fn closing(text: &str) -> Option<usize> {
    // Skip the first pair, since `<|end|>` also ends an answer.
    let mut closers = IRREGULAR[1..].iter().map(|(_, closer)| closer);
    if let Some(closer) = closers.find(|closer| starts_with(text, closer)) {
        return Some(closer.len());
    }
    let regular =
        tag(text).filter(|tag| tag.is_closing && words::reasoning_word(tag.element()).is_some());
    regular.map(|tag| tag.len).or_else(|| final_channel(text))
}

fn final_channel(text: &str) -> Option<usize> {
    let (start, end) = FINAL_CHANNEL;
    let header = &text[..text.floor_char_boundary(MAX_TAG_BYTES)];
    Some(start.len() + header.strip_prefix(start)?.find(end)? + end.len())
}

/// The length of gpt-oss's leading reasoning, in a reply whose special tokens the server has stripped.
pub(super) fn stripped_channel(reply: &str) -> Option<usize> {
    const FINAL: &str = "assistantfinal";
    if !reply.trim_start().starts_with("analysis") {
        return None;
    }
    Some(reply.find(FINAL)? + FINAL.len())
}

/// The span of the last closing reasoning mark.
pub(crate) fn last_closing(text: &str) -> Option<Span> {
    let mut starts = mark_starts(text).rev();
    starts.find_map(|at| Some(at..at + closing(&text[at..])?))
}

/// The span of the first mark that `length_of` recognises.
pub(super) fn find(text: &str, length_of: impl Fn(&str) -> Option<usize>) -> Option<Span> {
    mark_starts(text).find_map(|at| Some(at..at + length_of(&text[at..])?))
}

pub(super) fn mark_starts(text: &str) -> impl DoubleEndedIterator<Item = usize> {
    let triangle = "◁".as_bytes()[0];
    memchr::memchr3_iter(b'<', b'[', triangle, text.as_bytes())
}

fn starts_with(text: &str, mark: &str) -> bool {
    let start = text.get(..mark.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

pub(super) struct FenceMark<'t> {
    pub language: &'t str,
    pub len: usize,
}

/// The mark of a code fence that `text` starts with.
pub(super) fn fence(text: &str) -> Option<FenceMark<'_>> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let after = text.trim_start_matches(mark);
    let run = text.len() - after.len();
    if run < 3 {
        return None;
    }
    let word_len = after.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let (word, rest) = after.split_at(word_len);
    // In "```true```" and "```tin, zinc```" the word is content, not a language.
    let ends_line = rest.trim_start_matches([' ', '\r']).starts_with('\n') || rest.is_empty();
    let is_word = word.starts_with(char::is_alphabetic) && !rest.starts_with(mark);
    let is_language = is_word && (ends_line || words::is_listed_language(word));
    let language = if is_language { word } else { "" };
    Some(FenceMark {
        language,
        len: run + language.len(),
    })
}

/// The length of the fenced block that `text` starts with, through its closing mark or else to the end.
pub(super) fn fenced_len(text: &str, opening: &FenceMark<'_>) -> usize {
    let closer = &text[..opening.len - opening.language.len()];
    let inside = text[opening.len..].find(closer);
    inside.map_or(text.len(), |len| opening.len + len + closer.len())
}

/// The length of the emphasis or inline code mark that `text` starts with.
pub(super) fn emphasis(text: &str) -> Option<usize> {
    let mark = match text.as_bytes() {
        [b'`', ..] => '`',
        [b'*', b'*', ..] => '*',
        _ => return None,
    };
    Some(text.len() - text.trim_start_matches(mark).len())
}

/// The length of a bracket or a mark that prose only mentions, as in `a stray '{'`.
pub(super) fn quotation(text: &str) -> Option<usize> {
    match *text.as_bytes() {
        [b':', b'-', b'[', ..] => Some(3),
        [
            quote @ (b'"' | b'\''),
            b'{' | b'[',
            closer,
            b' ' | b'.' | b',',
            ..,
        ] if closer == quote => Some(3),
        [b'`', b'<', ..] => {
            let len = 1 + tag(&text[1..])?.len;
            text[len..].starts_with('`').then_some(len + 1)
        }
        _ => None,
    }
}

/// Whether only marks and a full stop remain before the end of the line.
pub(super) fn ends_line(text: &str) -> bool {
    let mut rest = text.strip_prefix(['.', '。', ';']).unwrap_or(text);
    loop {
        rest = rest.trim_start_matches(|c| c != '\n' && crate::read::is_blank(c));
        if fence(rest).is_some() || tag(rest).is_some() {
            return true;
        }
        match emphasis(rest) {
            Some(len) => rest = &rest[len..],
            None => return rest.is_empty() || rest.starts_with('\n'),
        }
    }
}
