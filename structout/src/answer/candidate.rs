//! Decoding one value: as it is, out of one listed wrapper, or out of a string.

use super::format::Decoder;
use crate::decode::{Context, Decoded, Edit, Input, Style};
use crate::draft::{Draft, SegmentKind, Target, Value};
use crate::read::{Document, NodeKind, Tree, flags};
use crate::report::{RepairKind, ViolationKind};
use crate::scope::Scope;
use crate::value::Answer;
use crate::words;

/// How a value of a document is decoded.
#[derive(Clone, Copy)]
pub(super) struct DecodeMode {
    pub root: u32,
    /// The node that paths start at.
    pub top: u32,
    pub is_tolerant: bool,
    pub words_are_text: bool,
    pub is_unwrapped: bool,
    /// Whether the root is a string that holds a wrapper.
    is_embedded: bool,
}

impl DecodeMode {
    pub fn strict(root: u32, top: u32) -> Self {
        Self {
            root,
            top,
            is_tolerant: false,
            words_are_text: false,
            is_unwrapped: false,
            is_embedded: false,
        }
    }

    pub fn context<'a>(
        self,
        tree: Tree<'a>,
        document: &'a Document,
        scope: &'a Scope,
    ) -> Context<'a> {
        let mut cx = Context::new(tree, document, self.top, scope);
        cx.tolerant.set(self.is_tolerant);
        cx.words_are_text = self.words_are_text;
        cx
    }

    /// Decodes the root as it is.
    pub fn decode_directly(self, cx: &Context<'_>, decoder: Decoder<'_>) -> Decoded<()> {
        decoder(Input::new(cx, self.root))
    }

    pub fn decode(
        self,
        cx: &Context<'_>,
        target: &Target<'_>,
        decoder: Decoder<'_>,
    ) -> Decoded<()> {
        if !self.is_embedded {
            return self.decode_directly(cx, decoder);
        }
        let input = Input::new(cx, self.root);
        input.embedded("JSON", &|wrapper| {
            let content = content_of(wrapper.tree(), wrapper.index, target);
            let content =
                content.ok_or_else(|| wrapper.wrong(ViolationKind::WrongType, "a wrapper"))?;
            decoder(wrapper.at(content, None))?;
            let json = wrapper.cx.json(content, Style::AsWritten);
            wrapper.repaired(RepairKind::Wrapper, Edit::Json(json));
            Ok(())
        })
    }
}

/// A decode mode for one value, and the result of trying it.
pub(super) struct Candidate<'a> {
    pub cx: Context<'a>,
    pub mode: DecodeMode,
    pub is_valid: bool,
}

pub(super) struct Fitter<'a> {
    draft: &'a Draft<'a>,
    target: &'a Target<'a>,
    decoder: Decoder<'a>,
    scope: &'a Scope,
    /// Whether a bare phrase may be a string. Among prose, it may as well be code or a remark.
    words_are_text: bool,
}

impl<'a> Fitter<'a> {
    pub fn new(
        draft: &'a Draft<'a>,
        target: &'a Target<'a>,
        decoder: Decoder<'a>,
        scope: &'a Scope,
    ) -> Self {
        let has_prose = draft
            .segments
            .iter()
            .any(|segment| segment.kind == SegmentKind::Prose);
        Self {
            draft,
            target,
            decoder,
            scope,
            words_are_text: !has_prose,
        }
    }

    /// The first decode mode that fits the value, or else the mode that is likelier meant. No violations
    /// are recorded.
    pub fn fit(&self, value: &Value) -> Candidate<'a> {
        let tree = self.draft.tree();
        let direct = DecodeMode {
            is_tolerant: !self.scope.options.is_strict(),
            words_are_text: self.words_are_text,
            ..DecodeMode::strict(value.root, value.written)
        };
        let unwrapped = content_of(tree, value.root, self.target).map(|content| DecodeMode {
            root: content,
            top: self.draft.document.original(content),
            is_unwrapped: true,
            ..direct
        });
        let is_object = tree.node(value.root).kind == NodeKind::Object;
        let (first, second) = match unwrapped {
            // A list of maps could also take the wrapper as its one item.
            Some(mode)
                if is_object
                    && self.target.rows
                    && tree.node(mode.root).kind == NodeKind::Array =>
            {
                (mode, Some(direct))
            }
            None if tree.node(value.root).kind == NodeKind::String => (
                direct,
                Some(DecodeMode {
                    is_embedded: true,
                    ..direct
                }),
            ),
            _ => (direct, unwrapped),
        };
        let first = self.attempt(first, true);
        let Some(second) = second.filter(|_| !first.is_valid) else {
            return first;
        };
        let second = self.attempt(second, true);
        let may_be_itself = if is_object {
            self.target.any_key
        } else {
            self.target.lists
        };
        let is_meant = second.mode.is_unwrapped && !may_be_itself;
        if second.is_valid || is_meant {
            second
        } else {
            first
        }
    }

    pub fn attempt(&self, mode: DecodeMode, is_silent: bool) -> Candidate<'a> {
        let mut cx = mode.context(self.draft.tree(), &self.draft.document, self.scope);
        cx.is_silent = is_silent;
        let is_valid = mode.decode(&cx, self.target, self.decoder).is_ok();
        Candidate { cx, mode, is_valid }
    }
}

/// The JSON of the value at `root`, with the span in the reply of each part if it `is_traced`.
pub(super) fn answer_of(cx: &Context<'_>, root: u32, is_traced: bool) -> Answer {
    if !is_traced {
        return Answer::new(cx.json(root, Style::AsWritten));
    }
    let (json, starts) = cx.traced_json(root);
    let with_span = |(start, node)| (start, cx.document.span(node));
    Answer::with_reply_spans(json, starts.into_iter().map(with_span).collect())
}

/// The value that the container at `root` may only be wrapping.
fn content_of(tree: Tree<'_>, root: u32, target: &Target<'_>) -> Option<u32> {
    let node = tree.node(root);
    if !node.is_container() || node.len() != 1 || node.has(flags::OPEN) {
        return None;
    }
    if node.kind == NodeKind::Array {
        let is_own_item = target.lists && !tree.node(root + 1).is_container();
        return (!is_own_item).then_some(root + 1);
    }
    let key = tree.text(root + 1);
    let is_name = (target.is_name)(&key);
    // `{"Scores": {"scores": ..}}` is wrapped, although the field has nearly the type's name.
    let wraps_namesake = is_name && {
        let content = root + 2;
        tree.node(content).kind == NodeKind::Object
            && tree.get(content, &key.to_lowercase()).is_some()
    };
    let is_data = (target.declares)(&key) && !wraps_namesake;
    ((is_name || words::is_wrapper(&key)) && !is_data).then_some(root + 2)
}
