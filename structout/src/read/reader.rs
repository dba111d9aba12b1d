//! The grammar of one value: JSON, and the slips from it that have one reading.
//!
//! Every slip is recorded, so a text is JSON exactly if it reads with none.

use super::lexical::{
    closing_quote, denies, is_name_char, key_ahead, punctuation, starts_with_ellipsis,
};
use super::prose::ends_line;
use super::{Document, Fault, Halt, NodeKind, Slip, Tree, flags};
use crate::report::RepairKind;

pub(super) type Step<T = ()> = Result<T, Halt>;

pub(crate) struct Reader<'t> {
    pub(super) text: &'t str,
    pub at: usize,
    pub document: Document,
    max_depth: usize,
    /// How many containers are open, also after a halt.
    pub(super) depth: usize,
    /// Take the likeliest reading where there are several. Only `repair` does.
    pub(super) guesses: bool,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str, max_depth: usize) -> Self {
        // Typical JSON has a node for every eight bytes. Larger documents grow from here.
        let document = Document::with_capacity((text.len() / 7 + 8).min(1 << 16));
        Self {
            text,
            at: 0,
            document,
            max_depth,
            depth: 0,
            guesses: false,
        }
    }

    pub fn guessing(self) -> Self {
        Self {
            guesses: true,
            ..self
        }
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree::new(self.text, &self.document)
    }

    /// Hands over the last value, to be kept while others are read.
    pub fn take_document(&mut self) -> Document {
        std::mem::replace(&mut self.document, Document::with_capacity(1))
    }

    /// Forgets the last value, and moves to byte `at`.
    pub fn restart(&mut self, at: usize) {
        self.document.clear();
        (self.at, self.depth) = (at, 0);
    }

    /// Reads a text that is one value and white space.
    pub fn whole(&mut self) -> Step {
        self.restart(0);
        self.skip_spaces();
        self.value(false)?;
        self.skip_spaces();
        if self.at < self.text.len() {
            Err(Fault::Fragment.into())
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    #[inline]
    pub(super) fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[cold]
    pub(super) fn slip(&mut self, kind: RepairKind, node: u32) {
        self.document.slips.push(Slip {
            kind,
            node,
            at: self.at as u32,
        });
    }

    /// Reads the value that starts here.
    #[inline(always)]
    pub fn value(&mut self, after_bare_key: bool) -> Step {
        match self.byte() {
            b'"' => self.json_string(),
            b'-' | b'0'..=b'9' => self.number(after_bare_key),
            _ => self.other_value(after_bare_key),
        }
    }

    fn other_value(&mut self, after_bare_key: bool) -> Step {
        let node = self.document.next_index();
        if self.eat(b'{', node) {
            self.container(NodeKind::Object, |reader, len| {
                reader.members(node, len, true)
            })
        } else if self.eat(b'[', node) {
            self.container(NodeKind::Array, |reader, len| reader.items(node, len))
        } else if self.rest().starts_with(|c| closing_quote(c).is_some()) {
            self.any_string(0)
        } else {
            self.word(after_bare_key)
        }
    }

    /// Reads members that have no opening brace.
    pub(super) fn braceless(&mut self) -> Step {
        let node = self.document.next_index();
        self.slip(RepairKind::MissingBraces, node);
        self.container(NodeKind::Object, |reader, len| {
            reader.members(node, len, false)
        })
    }

    #[inline]
    pub(super) fn container(
        &mut self,
        kind: NodeKind,
        content: impl FnOnce(&mut Self, &mut u32) -> Step,
    ) -> Step {
        if self.depth >= self.max_depth {
            return Err(Fault::TooDeep.into());
        }
        self.depth += 1;
        let node = self.document.begin(kind);
        let mut len = 0;
        let outcome = content(self, &mut len);
        self.document.end(node, len, outcome.is_ok());
        match outcome {
            Ok(()) => self.depth -= 1,
            Err(Halt::End { .. }) => self.slip(RepairKind::MissingCloser, node),
            Err(Halt::Fault(_)) => {}
        }
        outcome
    }

    fn items(&mut self, list: u32, len: &mut u32) -> Step {
        let (slips, opener_end) = (self.document.slips.len(), self.at);
        self.skip(list)?;
        while self.guesses && self.stray(b',', list) {
            self.skip(list)?;
        }
        // As in `[ /* the actors */ ]`, a comment stands where the items belong.
        let is_comment = |slip: &Slip| slip.kind == RepairKind::Comment;
        if self.byte() == b']'
            && !self.guesses
            && self.document.slips[slips..].iter().any(is_comment)
            && !denies(&self.text[opener_end..self.at])
        {
            return Err(Fault::Placeholder.into());
        }
        if self.eat(b']', list) {
            return Ok(());
        }
        loop {
            self.counted_value(len, false)?;
            if !self.next_item(list)? {
                return Ok(());
            }
        }
    }

    /// Reads a value, and counts it if it has begun.
    #[inline]
    pub(super) fn counted_value(&mut self, len: &mut u32, after_bare_key: bool) -> Step {
        let node = self.document.next_index();
        let outcome = self.value(after_bare_key);
        *len += u32::from(self.document.next_index() > node);
        outcome
    }

    /// Moves from the end of an item to the next one. `false` at the end of the list.
    #[inline]
    pub fn next_item(&mut self, list: u32) -> Step<bool> {
        let item_end = self.at;
        self.skip(list)
            .map_err(|halt| self.tear_last_number(halt, item_end))?;
        if self.eat(b',', list) {
            self.skip(list)?;
            while self.guesses && self.stray(b',', list) {
                self.skip(list)?;
            }
            return Ok(!self.stray(b']', list));
        }
        if self.eat(b']', list) {
            return Ok(false);
        }
        self.item_without_comma(list, item_end)
    }

    #[cold]
    fn item_without_comma(&mut self, list: u32, item_end: usize) -> Step<bool> {
        let (next, gap) = (
            punctuation(self.rest().as_bytes()).0,
            &self.text[item_end..self.at],
        );
        if next == b'}' && self.guesses {
            self.slip(RepairKind::MissingCloser, list);
            return Ok(false);
        }
        let before = &self.text[..item_end];
        let is_quote = |c| closing_quote(c).is_some();
        // On one line, `1 000` and `"a""b"` may each be a single value.
        let apart = gap.contains('\n')
            || (matches!(next, b'{' | b'[') && before.ends_with(['}', ']', '｝', '］']))
            || (!gap.is_empty()
                && self.rest().starts_with(is_quote)
                && before.ends_with(|c| is_quote(c) || c == '’'));
        if !apart || next == b'}' {
            return Err(self.unexpected(Fault::AfterItem));
        }
        self.slip(RepairKind::MissingComma, list);
        Ok(true)
    }

    fn members(&mut self, object: u32, len: &mut u32, braced: bool) -> Step {
        self.skip(object)?;
        if self.eat(b'}', object) {
            return Ok(());
        }
        loop {
            let bare_key = self.member(object, len)?;
            let value_end = self.at;
            match self.skip(object) {
                Err(Halt::End { .. }) if !braced && self.at < self.text.len() => {
                    self.at = value_end;
                    return Ok(());
                }
                outcome => outcome.map_err(|halt| self.tear_last_number(halt, value_end))?,
            }
            if self.eat(b',', object) {
                let comma_end = self.at;
                self.skip(object)?;
                if !braced && self.prose_begins(comma_end) {
                    self.at = comma_end;
                    return Err(Halt::End { torn: false });
                }
                while self.byte() != b'"' && self.stray(b',', object) {
                    self.skip(object)?;
                }
                if self.stray(b'}', object) {
                    return Ok(());
                }
            } else if self.eat(b'}', object)
                || !self.member_without_comma(object, value_end, bare_key, braced)?
            {
                return Ok(());
            }
        }
    }

    /// Reads a key and its value, and says whether the key had no quotes.
    #[inline]
    fn member(&mut self, object: u32, len: &mut u32) -> Step<bool> {
        let key = self.document.next_index();
        let bare = self.key_and_colon(object).map_err(|halt| {
            self.document.nodes.truncate(key as usize);
            self.document.slips.retain(|slip| slip.node < key);
            torn(halt)
        })?;
        *len += 1;
        let outcome = self
            .skip(object)
            .map_err(torn)
            .and_then(|()| match self.byte() {
                b',' | b'}' => Ok(()),
                _ => self.value(bare),
            });
        if self.document.next_index() == key + 1 {
            self.slip(RepairKind::MissingValue, key + 1);
            self.document.push(NodeKind::Missing, 0, self.at, self.at);
        }
        outcome.map(|()| bare)
    }

    #[inline(always)]
    fn key_and_colon(&mut self, object: u32) -> Step<bool> {
        if self.plain_key_and_colon() {
            return Ok(false);
        }
        let bare = self.other_key()?;
        if self.byte() != b':' {
            self.skip(object)?;
        }
        if self.eat(b':', object) {
            Ok(bare)
        } else {
            Err(self.unexpected(Fault::Colon))
        }
    }

    #[cold]
    fn other_key(&mut self) -> Step<bool> {
        let rest = self.rest();
        if rest.starts_with(|c| closing_quote(c).is_some()) {
            return self.any_string(flags::KEY).map(|()| false);
        }
        if !rest.starts_with(is_name_char) || self.splits_number() {
            return Err(self.unexpected(Fault::Key));
        }
        let name = rest
            .split(|c| !is_name_char(c) && c != ' ')
            .next()
            .unwrap_or_default()
            .trim_end();
        self.slip(RepairKind::BareKey, self.document.next_index());
        self.document
            .push(NodeKind::String, flags::KEY, self.at, self.at + name.len());
        self.at += name.len();
        Ok(true)
    }

    /// Whether the comma just read may instead mark thousands, as in `12,500`.
    pub(super) fn splits_number(&self) -> bool {
        let follows_digit = matches!(self.text.as_bytes()[..self.at], [.., b'0'..=b'9', b',']);
        follows_digit
            && self
                .rest()
                .bytes()
                .take(4)
                .take_while(u8::is_ascii_digit)
                .count()
                == 3
    }

    /// Whether another member follows although no comma does.
    #[cold]
    fn member_without_comma(
        &mut self,
        object: u32,
        value_end: usize,
        after_bare_key: bool,
        braced: bool,
    ) -> Step<bool> {
        let gap = &self.text[value_end..self.at];
        let follows = match key_ahead(self.rest()) {
            Some(key) if key.bare => {
                (after_bare_key && !gap.is_empty()) || (braced && gap.contains('\n'))
            }
            Some(_) => true,
            // The key may be cut short, or have spaces in it.
            None if braced => {
                gap.contains('\n') && self.byte() != b']' && !self.prose_begins(value_end)
            }
            None => {
                self.byte() == b'"'
                    && self.rest()[1..]
                        .find(['"', '\n'])
                        .is_none_or(|at| at + 2 == self.rest().len())
            }
        };
        if follows {
            self.slip(RepairKind::MissingComma, object);
        } else if self.guesses && self.byte() == b']' {
            self.slip(RepairKind::MissingCloser, object);
        } else if (braced && !self.prose_begins(value_end))
            || starts_with_ellipsis(self.rest())
            || !ends_line(&self.text[value_end..])
        {
            return Err(self.unexpected(Fault::AfterMember));
        } else {
            // A new paragraph ends quoted members. Otherwise nothing shows that they were complete.
            let is_complete = !braced && !after_bare_key && self.prose_begins(value_end);
            self.at = value_end;
            return if is_complete {
                Ok(false)
            } else {
                Err(Halt::End { torn: false })
            };
        }
        Ok(follows)
    }

    /// Whether a blank line since byte `from` leads to words that are no key.
    fn prose_begins(&self, from: usize) -> bool {
        let has_blank_line = || self.text[from..self.at].matches('\n').count() > 1;
        self.rest().starts_with(char::is_alphabetic)
            && has_blank_line()
            && key_ahead(self.rest()).is_none()
    }

    /// Only a comma or a closer shows that a number is complete.
    #[cold]
    fn tear_last_number(&mut self, halt: Halt, value_end: usize) -> Halt {
        let last = self.document.next_index() - 1;
        let node = &mut self.document.nodes[last as usize];
        let is_last = matches!(node.kind, NodeKind::Number | NodeKind::Word)
            && node.end as usize == value_end;
        if !is_last || !matches!(halt, Halt::End { .. }) {
            return halt;
        }
        node.flags |= flags::OPEN;
        self.slip(RepairKind::UnfinishedValue, last);
        torn(halt)
    }

    /// `fault`, or a more telling one for what stands here.
    #[cold]
    pub(super) fn unexpected(&self, fault: Fault) -> Halt {
        match self.rest() {
            // With no value read yet, it is a sketch of the format.
            rest if starts_with_ellipsis(rest)
                && fault == Fault::Value
                && self.document.nodes.len() <= 4
                && self.text[..self.at].trim_end().ends_with(':') =>
            {
                Fault::Placeholder.into()
            }
            rest if starts_with_ellipsis(rest) => Fault::Ellipsis.into(),
            rest if rest.starts_with("?:")
                || rest.starts_with("| ")
                || (fault == Fault::Value && rest.starts_with('<')) =>
            {
                Fault::Placeholder.into()
            }
            _ => fault.into(),
        }
    }
}

fn torn(halt: Halt) -> Halt {
    match halt {
        Halt::End { .. } => Halt::End { torn: true },
        Halt::Fault(_) => halt,
    }
}
