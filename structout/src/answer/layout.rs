//! The placement of a value in its reply: set apart, or mentioned in passing.

use crate::draft::{Draft, Form, Lead, Segment, SegmentKind, Target, Value};
use crate::read::{Fault, Node, NodeKind, flags};
use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    /// On lines of its own, in a fence or tags, or after a colon.
    Apart,
    /// Set apart, but in a form that notes beside an answer have too: `Age: 36`, or a list of bullets.
    Loose,
    /// Inside a sentence, a link or a program.
    Mention,
}

pub(super) struct Layout<'a> {
    pub draft: &'a Draft<'a>,
    pub target: &'a Target<'a>,
}

impl<'a> Layout<'a> {
    pub fn placement(&self, value: &Value) -> Placement {
        let is_mention = !value.is_lines()
            && (!self.begins_apart(value) || !self.ends_apart(value) || self.is_in_program(value));
        if is_mention || self.is_citation(value) {
            return Placement::Mention;
        }
        let has_own_label = value.lead == Lead::Colon && !self.has_listed_opening(value);
        let is_loose = match value.form {
            Form::Braceless | Form::LooseLines => true,
            Form::Scalar => has_own_label,
            _ => false,
        };
        if is_loose && value.fence.is_none() {
            Placement::Loose
        } else {
            Placement::Apart
        }
    }

    pub fn begins_apart(&self, value: &Value) -> bool {
        let prose = self.prose_before(value).unwrap_or_default();
        match value.lead {
            Lead::Line => !prose.ends_with(['(', '=']),
            // A quoted label is a key, and so a wrapper that has lost its braces.
            Lead::Colon => !prose.ends_with("\":") || self.has_listed_opening(value),
            Lead::Stop => true,
            Lead::Equals => self.is_lone_assignment(value),
            Lead::Words => false,
        }
    }

    fn ends_apart(&self, value: &Value) -> bool {
        let is_inline_tag =
            |segment: &&Segment| segment.kind == SegmentKind::Tag { is_listed: false };
        let mut following = self.draft.after(value).iter().skip_while(is_inline_tag);
        let Some(next) = following
            .next()
            .filter(|next| next.kind == SegmentKind::Prose)
        else {
            return true;
        };
        let gap = &self.draft.reply[value.span.end..next.span.start];
        let prose = self.draft.text(next);
        if !gap.contains('\n') {
            return value.is_cut() || starts_anew(prose, gap, value.lead);
        }
        // A sentence may run on over the lines.
        let is_led_into = self
            .prose_before(value)
            .is_some_and(|prose| prose.ends_with(char::is_alphabetic));
        !(is_led_into && prose.starts_with(char::is_lowercase))
    }

    /// Whether the value's fence may hold code, and holds more than values.
    fn is_in_program(&self, value: &Value) -> bool {
        if value.lead == Lead::Equals || !value.fence.is_some_and(|fence| fence.may_be_code) {
            return false;
        }
        let has_code_before = self.prose_before(value).is_some() && !self.has_listed_opening(value);
        let next = self.draft.after(value).first();
        has_code_before || next.is_some_and(|next| next.is_words)
    }

    /// Whether `name = value` is all of the reply, or all of its fence.
    fn is_lone_assignment(&self, value: &Value) -> bool {
        let is_edge = |segment: Option<&Segment>| !segment.is_some_and(Segment::is_content);
        let earlier = self.draft.before(value).iter().rev().nth(1);
        let left = self.prose_before(value).unwrap_or_default();
        let declared = left.split([':', '=']).next().unwrap_or_default();
        let mut names = declared
            .split_whitespace()
            .filter(|word| !words::is_declaration(word));
        let is_identifier = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_one_name = names.next().is_some_and(is_identifier) && names.next().is_none();
        is_one_name && is_edge(earlier) && is_edge(self.draft.after(value).first())
    }

    /// Whether the value is a citation or a checkbox, as `[3]` and `[ ]` are among prose.
    fn is_citation(&self, value: &Value) -> bool {
        let tree = self.draft.tree();
        let node = tree.node(value.written);
        if value.form != Form::Bracketed || node.kind != NodeKind::Array || value.fence.is_some() {
            return false;
        }
        let looks_so = match node.len() {
            0 => &self.draft.reply[value.span.clone()] == "[ ]",
            1 => matches!(
                tree.node(value.written + 1).kind,
                NodeKind::Number | NodeKind::Word
            ),
            _ => false,
        };
        let next = self.draft.after(value).first();
        let has_prose_after = next.is_some_and(|next| {
            let gap = &self.draft.reply[value.span.end..next.span.start];
            next.is_content() && !gap.contains('\n')
        });
        let has_prose_before =
            self.prose_before(value).is_some() && !self.has_listed_opening(value);
        let follows_bracket = self.draft.reply[..value.span.start]
            .trim_end_matches(' ')
            .ends_with(']');
        let is_among_others = has_prose_before || has_prose_after || follows_bracket;
        looks_so && value.flaw.is_none() && is_among_others
    }

    /// The prose that comes right before the value.
    pub fn prose_before(&self, value: &Value) -> Option<&'a str> {
        let last = self.draft.before(value).last()?;
        let text = self.draft.text(last);
        (last.is_words || text.starts_with(char::is_alphabetic)).then_some(text)
    }

    fn has_listed_opening(&self, value: &Value) -> bool {
        let is_listed = |prose| words::is_opening(prose, &self.target.is_name);
        self.prose_before(value).is_some_and(is_listed)
    }

    pub fn is_object(&self, value: &Value) -> bool {
        self.draft.tree().node(value.root).kind == NodeKind::Object
    }

    /// Whether the value holds more than prose often has in brackets, such as `[]`, `[1]` or `{name}`.
    pub fn is_substantial(&self, value: &Value) -> bool {
        let nodes = self.draft.tree().subtree(value.written);
        let has_string = nodes.iter().any(|node| node.kind == NodeKind::String);
        let has_several = nodes
            .iter()
            .filter(|node| node.kind != NodeKind::Word)
            .nth(2)
            .is_some();
        let breaks_at_string =
            value.flaw.is_some() && self.draft.reply[value.span.clone()].starts_with("{\"");
        has_string || has_several || breaks_at_string
    }

    /// Whether the value is of a kind that the answer could be, and no echo of the schema or the format.
    pub fn has_wanted_kind(&self, value: &Value) -> bool {
        let is_wanted = match self.draft.tree().node(value.root).kind {
            _ if value.is_lines() => true,
            NodeKind::Object => self.target.objects && self.is_substantial(value),
            NodeKind::Array => self.target.lists && self.is_substantial(value),
            NodeKind::Word => false,
            _ => self.target.scalars,
        };
        is_wanted && value.halt() != Some(Fault::Placeholder.into()) && !self.is_schema(value)
    }

    /// Whether the value is a JSON Schema, as when a model repeats the schema that it was given.
    fn is_schema(&self, value: &Value) -> bool {
        let has = |key| self.draft.tree().get(value.root, key).is_some();
        let has_foreign = |key| has(key) && !(self.target.declares)(key);
        let has_parts = || has_foreign("properties") || has_foreign("items");
        self.is_object(value) && (has_foreign("$schema") || (has("type") && has_parts()))
    }

    /// Whether the value was surely meant as the answer: it has a declared key, or needs none.
    pub fn is_attempt(&self, value: &Value) -> bool {
        let needs_key = self.target.objects && !self.target.any_key && !value.is_lines();
        let tree = self.draft.tree();
        let is_declared = |(index, node): (u32, &Node)| {
            node.has(flags::KEY) && (self.target.declares)(&tree.text(index))
        };
        let has_key = || {
            (value.root..)
                .zip(tree.subtree(value.root))
                .any(is_declared)
        };
        self.has_wanted_kind(value) && (!needs_key || has_key())
    }
}

/// Whether the text is nothing but closing brackets, as when a model writes one too many.
pub(super) fn is_only_closers(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '}' | ']'))
}

/// Whether the prose that follows a value on its line begins something new.
fn starts_anew(prose: &str, gap: &str, lead: Lead) -> bool {
    let after_stop = prose.strip_prefix(['.', '!', '。']).map(str::trim_start);
    let is_aside = gap.ends_with(' ') && prose.starts_with(['(', '/', '#']);
    match after_stop {
        Some(rest) => !rest.starts_with(|c: char| c.is_lowercase() || c == '.'),
        None if is_only_closers(prose) || is_aside || prose.starts_with(char::is_uppercase) => true,
        // A script with no capitals does not show where a sentence starts.
        None => {
            let is_caseless = prose.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase());
            is_caseless && lead == Lead::Colon
        }
    }
}
