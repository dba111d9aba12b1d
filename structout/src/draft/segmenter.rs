//! The segmenter: a single left-to-right pass over a reply, for every format.

use super::block::{Block, Enclosure, Lines, end_of_block};
use super::json::{JsonFinder, ScanPosition};
use super::marks::{self, Reasoning};
use super::parts::{Fence, Found, Lead, Segment, SegmentKind, Value, ValueError};
use super::target::Target;
use crate::read::{NodeKind, ReadError, Reader, is_blank};
use crate::report::{ParseError, ViolationKind};
use crate::words;

/// How often one line may be offered to a line-based format. Each try reads the rest of the line,
/// and a few are needed to get past marks before the data.
const MAX_TRIES_IN_LINE: usize = 4;

pub(super) struct Segmenter<'t, 'a> {
    pub reader: Reader<'t>,
    pub segments: Vec<Segment>,
    pub values: Vec<Value>,
    target: &'a Target<'a>,
    lines: Option<&'a dyn Lines>,
    finder: JsonFinder<'a>,
    at: usize,
    lead: Lead,
    /// Whether there has been prose or a value since the last end of reasoning.
    has_content: bool,
    /// Whether the last segment is prose that the current line may continue.
    is_in_prose: bool,
    fence: Option<Fence>,
    enclosure: Enclosure<'t>,
    /// How many values were found before the open fence or tag.
    values_outside: usize,
    block_end: usize,
    /// How often the current line has been offered to a line-based format.
    tries_in_line: usize,
}

impl<'t, 'a> Segmenter<'t, 'a> {
    pub fn new(reader: Reader<'t>, target: &'a Target<'a>, lines: Option<&'a dyn Lines>) -> Self {
        Self {
            reader,
            segments: Vec::with_capacity(8),
            values: Vec::new(),
            target,
            lines,
            finder: JsonFinder::new(target),
            at: 0,
            lead: Lead::Line,
            has_content: false,
            is_in_prose: false,
            fence: None,
            enclosure: Enclosure::default(),
            values_outside: 0,
            block_end: 0,
            tries_in_line: 0,
        }
    }

    pub fn run(mut self) -> Self {
        if let Some(len) = marks::stripped_channel(self.reader.text) {
            self.end_reasoning(len);
        }
        while let Some(c) = self.rest().chars().next() {
            if is_blank(c) {
                self.consume_blank(c);
            } else if !(self.consume_mark(c)
                || self.consume_lines()
                || self.consume_emphasis()
                || self.consume_json())
            {
                self.consume_words(c);
            }
        }
        self.refuse_unclosed_lines();
        self
    }

    fn rest(&self) -> &'t str {
        &self.reader.text[self.at..]
    }

    fn push(&mut self, kind: SegmentKind, len: usize) {
        let span = self.at..self.at + len;
        self.at = span.end;
        self.is_in_prose = false;
        let is_words = kind == SegmentKind::Prose;
        self.segments.push(Segment {
            kind,
            span,
            is_words,
        });
    }

    fn consume_blank(&mut self, c: char) {
        if matches!(c, '\n' | '\r') {
            self.lead = Lead::Line;
            self.is_in_prose = false;
            self.tries_in_line = 0;
        }
        self.at += c.len_utf8();
    }

    fn consume_emphasis(&mut self) -> bool {
        let len = marks::emphasis(self.rest());
        self.at += len.unwrap_or(0);
        len.is_some()
    }

    /// Consumes a run of words, or else one character, as prose.
    fn consume_words(&mut self, first: char) {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b' ';
        let rest = self.rest();
        let words = rest[..rest.bytes().take_while(is_plain).count()].trim_end();
        self.consume_prose(words.len().max(first.len_utf8()));
    }

    fn consume_prose(&mut self, len: usize) {
        match self.segments.last_mut() {
            Some(prose) if self.is_in_prose => {
                self.at += len;
                prose.span.end = self.at;
            }
            _ => self.push(SegmentKind::Prose, len),
        }
        self.is_in_prose = true;
        self.has_content = true;
        self.lead = lead_after(&self.reader.text[..self.at]);
    }

    fn consume_mark(&mut self, first: char) -> bool {
        if first.is_ascii_alphanumeric() {
            return false;
        }
        if let Some(len) = marks::quotation(self.rest()) {
            self.consume_prose(len);
            return true;
        }
        match first {
            '`' | '~' => self.consume_fence(),
            '<' | '◁' | '[' => self.consume_reasoning() || self.consume_tag(),
            _ => false,
        }
    }

    fn consume_reasoning(&mut self) -> bool {
        match marks::reasoning(self.rest()) {
            Some(Reasoning::Block(len)) => self.push(SegmentKind::Reasoning, len),
            Some(Reasoning::End(len)) => self.end_reasoning(self.at + len),
            None => return false,
        }
        self.lead = Lead::Line;
        true
    }

    /// Reclassifies everything up to byte `end` as reasoning.
    fn end_reasoning(&mut self, end: usize) {
        self.segments.clear();
        self.values.clear();
        self.at = 0;
        self.push(SegmentKind::Reasoning, end);
        self.lead = Lead::Line;
        self.has_content = false;
        self.fence = None;
        self.enclosure = Enclosure::default();
        self.values_outside = 0;
    }

    fn consume_fence(&mut self) -> bool {
        let Some(mark) = marks::fence(self.rest()) else {
            return false;
        };
        let closes = self.fence.is_some() && mark.language.is_empty();
        if !closes && self.lead == Lead::Words {
            self.consume_prose(mark.len);
            return true;
        }
        if words::reasoning_word(mark.language).is_some() {
            self.push(
                SegmentKind::Reasoning,
                marks::fenced_len(self.rest(), &mark),
            );
            self.lead = Lead::Line;
            return true;
        }
        if closes {
            self.fence = None;
            self.enclosure.fence_margin = None;
        } else {
            let may_be_code = !words::is_data_language(mark.language);
            self.fence = Some(Fence { may_be_code });
            self.enclosure.fence_margin = Some(self.at - self.line_start());
            self.values_outside = self.values.len();
        }
        let is_listed = words::is_listed_language(mark.language);
        self.push(SegmentKind::Fence { is_listed }, mark.len);
        self.lead = Lead::Line;
        true
    }

    fn consume_tag(&mut self) -> bool {
        let rest = self.rest();
        let Some(tag) = marks::tag(rest) else {
            return false;
        };
        let is_listed = words::is_answer_tag(tag.name, &self.target.is_name);
        // In a format whose values need no quotes, a tag such as `<b>` may be the start of a value.
        let may_be_data = self.lines.is_some() && !is_listed && !tag.is_token && !tag.is_closing;
        if may_be_data
            && !rest[tag.len..]
                .trim_start_matches([' ', '\r'])
                .starts_with('\n')
        {
            return false;
        }
        if tag.is_closing {
            self.enclosure.tag = None;
        } else if !tag.is_token {
            self.enclosure.tag = Some(tag.element());
            self.values_outside = self.values.len();
        }
        if is_listed {
            self.lead = Lead::Line;
        }
        self.push(SegmentKind::Tag { is_listed }, tag.len);
        true
    }

    /// The offset at which the indentation before the current position starts.
    fn line_start(&self) -> usize {
        let before = self.reader.text[..self.at].trim_end_matches([' ', '\t']);
        let is_line = before.is_empty() || before.ends_with(['\n', '\r', '\u{feff}']);
        if is_line { before.len() } else { self.at }
    }

    fn consume_lines(&mut self) -> bool {
        let Some(lines) = self.lines.filter(|_| self.lead == Lead::Line) else {
            return false;
        };
        self.tries_in_line += 1;
        if self.tries_in_line > MAX_TRIES_IN_LINE {
            return false;
        }
        let reply = self.reader.text;
        let start = self.line_start();
        if self.at >= self.block_end {
            self.block_end = end_of_block(reply, start, self.enclosure);
        }
        let block = Block {
            reply,
            span: start..self.block_end.max(self.at),
            is_fenced: self.fence.is_some(),
            target: self.target,
            max_depth: self.reader.max_depth,
        };
        let syntax_repairs = self.reader.document.syntax_repairs.len();
        let Some(found) = lines.read(&block, &mut self.reader.document) else {
            return false;
        };
        let introduction = reply
            .get(self.at..found.span.start)
            .unwrap_or_default()
            .trim_end();
        if !introduction.is_empty() {
            self.consume_prose(introduction.len());
        }
        self.push_value(found, syntax_repairs);
        true
    }

    fn consume_json(&mut self) -> bool {
        let rest = self.rest();
        let is_wanted = match self.lines {
            Some(lines) => lines.takes_json() && rest.starts_with(['[', '{']),
            None => true,
        };
        if !is_wanted {
            return false;
        }
        let follows_value = self.values.last().is_some_and(|value| {
            let is_last = value.segment + 1 == self.segments.len();
            is_last && !self.reader.text[value.span.end..self.at].contains('\n')
        });
        let position = ScanPosition {
            at: self.at,
            lead: if follows_value {
                Lead::Words
            } else {
                self.lead
            },
            is_first: !self.has_content,
            is_enclosed: self.fence.is_some() || self.enclosure.tag.is_some(),
        };
        let syntax_repairs = self.reader.document.syntax_repairs.len();
        let Some(mut found) = self.finder.find(&mut self.reader, position) else {
            return false;
        };
        match self.reasoning_end_inside(&mut found) {
            Some(end) => self.end_reasoning(end),
            None => self.push_value(found, syntax_repairs),
        }
        true
    }

    /// The end of a closing reasoning mark inside a broken value. Reasoning with no opening mark
    /// may contain half a value, which the reader then follows past the closing mark.
    fn reasoning_end_inside(&self, found: &mut Found) -> Option<usize> {
        let Some(ValueError::ReadError(halt, _)) = &mut found.flaw else {
            return None;
        };
        let text = &self.reader.text[found.span.clone()];
        let mark = marks::last_closing(text)?;
        if matches!(halt, ReadError::Fault(_)) || text[..mark.start].ends_with('\n') {
            return Some(found.span.start + mark.end);
        }
        // In a value that is merely truncated the mark may be text, so neither reading is safe.
        *halt = ReadError::TORN;
        None
    }

    fn push_value(&mut self, found: Found, first_repair: usize) {
        let document = &mut self.reader.document;
        if document.next_index() == found.root {
            document.push(NodeKind::Missing, 0, found.span.start, found.span.start);
        }
        self.values.push(Value {
            root: found.root,
            written: found.root,
            segment: self.segments.len(),
            span: found.span.clone(),
            form: found.form,
            lead: self.lead,
            fence: self.fence,
            syntax_repairs: first_repair..document.syntax_repairs.len(),
            flaw: found.flaw,
        });
        self.at = found.span.start;
        self.push(SegmentKind::Value, found.span.len());
        if let Some(segment) = self.segments.last_mut() {
            segment.is_words = self.reader.tree().node(found.root).kind == NodeKind::Word;
        }
        self.has_content = true;
        // Skip a full stop or semicolon that only ends the value.
        let rest = self.rest();
        if let Some(after) = rest.strip_prefix(['.', '。', ';'])
            && marks::ends_line(rest)
        {
            self.at += rest.len() - after.len();
        }
    }

    /// Marks line-based values in an unclosed fence or tag as incomplete. Such values have no
    /// closing bracket, so only the end of the fence or tag shows that they are complete.
    fn refuse_unclosed_lines(&mut self) {
        if self.fence.is_none() && self.enclosure.tag.is_none() {
            return;
        }
        let inside = self.values.iter_mut().skip(self.values_outside);
        for value in inside.filter(|value| value.is_lines()) {
            let expected = "a code fence or tag that is closed";
            let error =
                ParseError::mismatch(ViolationKind::Incomplete, expected, "text that ends early");
            value.flaw = Some(ValueError::Invalid(error));
        }
    }
}

fn lead_after(prose: &str) -> Lead {
    let mut chars = prose.chars().rev();
    let last = chars.next();
    let is_abbreviation = chars.nth(1) == Some('.');
    match last {
        Some(':' | '：') => Lead::Colon,
        Some('=') => Lead::Equals,
        Some('.') if is_abbreviation => Lead::Words,
        Some('.' | '!' | '。' | '！') => Lead::Stop,
        _ if prose.ends_with("*/") => Lead::Stop,
        _ => Lead::Words,
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Draft, SegmentKind, Target};
    use crate::read::Reader;

    /// Each segment as a letter for its kind, followed by its text. A capital letter means an
    /// unlisted mark.
    fn cut(reply: &str) -> Vec<String> {
        let target = Target {
            any_key: false,
            ..Target::unknown()
        };
        let draft = Draft::read(Reader::new(reply, 8), &target, None);
        let letter = |kind| match kind {
            SegmentKind::Reasoning => 'r',
            SegmentKind::Prose => 'p',
            SegmentKind::Fence { is_listed: true } => 'f',
            SegmentKind::Fence { is_listed: false } => 'F',
            SegmentKind::Tag { is_listed: true } => 't',
            SegmentKind::Tag { is_listed: false } => 'T',
            SegmentKind::Value => 'v',
        };
        let segments = draft.segments.iter();
        segments
            .map(|segment| format!("{} {}", letter(segment.kind), draft.text(segment)))
            .collect()
    }

    #[test]
    fn a_reply_is_cut_into_its_parts() {
        let cases: &[(&str, &[&str])] = &[
            ("So: [1] it is", &["p So:", "v [1]", "p it is"]),
            ("a\r\nb", &["p a", "p b"]),
            ("```json\n{}\n```", &["f ```json", "v {}", "f ```"]),
            ("```sql\nx\n```", &["F ```sql", "p x", "f ```"]),
            (
                "<answer>[]</answer><|im_end|>",
                &["t <answer>", "v []", "t </answer>", "t <|im_end|>"],
            ),
            ("<draft>[]</draft>", &["T <draft>", "v []", "T </draft>"]),
            (r#"["```", "</think>"]"#, &[r#"v ["```", "</think>"]"#]),
            (
                r#"{"a": ???, "b": [1]} ok"#,
                &[r#"v {"a": ???, "b": [1]}"#, "p ok"],
            ),
            ("no `<think>` tag []", &["p no `<think>` tag", "v []"]),
        ];
        for (reply, expected) in cases {
            assert_eq!(cut(reply), *expected, "{reply}");
        }
    }

    #[test]
    fn reasoning_holds_no_values() {
        for reasoning in [
            "<think>[1]</think>",
            "<mm:think>[1]</mm:think>",
            "[THINK][1][/THINK]",
            "◁think▷[1]◁/think▷",
            "<|START_THINKING|>[1]<|END_THINKING|>",
            "<|begin_of_thought|>[1]<|end_of_thought|>",
            "<|channel>thought\n[1]<channel|>",
            "<|channel|>analysis<|message|>[1]<|end|>",
            "<thinking>[1]</reflection>[1]</thinking>",
            "Maybe [1].</think>",
            "Maybe {\"a\": \"b\n</think>",
            "analysisMaybe [1].assistantfinal",
        ] {
            let expected = [format!("r {reasoning}"), "v [2]".to_owned()];
            assert_eq!(cut(&format!("{reasoning}[2]")), expected);
        }
        assert_eq!(cut("<think>[1]"), ["r <think>[1]"]);
    }
}
