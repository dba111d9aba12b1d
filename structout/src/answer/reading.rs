//! The result of reading a reply.

use super::candidate::DecodeMode;
use super::format::{Decoder, Syntax};
use crate::read::{Document, Tree};
use crate::report::{ParseError, Repair, Violation};
use crate::scope::Scope;
use crate::value::Answer;
use std::collections::HashSet;

pub(crate) struct Reading {
    /// The repairs of a valid value, which the [`Decoder`] has kept.
    pub outcome: Result<Vec<Repair>, ParseError>,
    /// The value that was taken for the answer, valid or not.
    pub answer: Option<Answer>,
    /// The repairs of an invalid answer, if they are known and lossless.
    pub repairs_if_lossless: Option<Vec<Repair>>,
    /// The tree that a valid value was decoded from.
    pub decoded: Option<DecodedTree>,
}

impl Reading {
    /// Whether the reading gives a value with no doubt.
    pub fn is_clear(&self) -> bool {
        let outcome = self.outcome.as_ref();
        outcome.is_ok_and(|repairs| !repairs.iter().any(Repair::is_doubtful))
    }

    /// The repairs of the answer, valid or not, if they are known and lossless.
    pub fn lossless_repairs(&self) -> Option<Vec<Repair>> {
        match &self.outcome {
            Ok(repairs) => lossless(repairs.clone()),
            Err(_) => self.repairs_if_lossless.clone(),
        }
    }

    /// Adds violations, except at spans that already have one.
    pub fn add_faults(&mut self, mut faults: Vec<Violation>) {
        if faults.is_empty() {
            return;
        }
        self.repairs_if_lossless = self.lossless_repairs();
        self.decoded = None;
        match &mut self.outcome {
            Ok(repairs) => {
                let mut error = ParseError::from_iter(faults);
                error.may_be_refusal = repairs.iter().any(Repair::is_doubtful);
                self.outcome = Err(error);
            }
            Err(error) => {
                let known: HashSet<_> = error.violations.iter().map(Violation::span).collect();
                faults.retain(|fault| fault.span.is_none() || !known.contains(&fault.span));
                error.add(faults);
            }
        }
    }

    /// Adapts the reading of a patched text, whose source replies had the repairs `earlier`. Spans are
    /// removed, since the model never wrote that text.
    pub fn of_patched_text(mut self, earlier: &[Repair]) -> Self {
        self.outcome = self.outcome.map_err(ParseError::without_spans);
        let repairs = self
            .outcome
            .as_mut()
            .ok()
            .or(self.repairs_if_lossless.as_mut());
        if let Some(repairs) = repairs {
            repairs.splice(..0, earlier.iter().cloned());
            for repair in repairs {
                repair.span = None;
            }
        }
        self
    }
}

pub(super) fn lossless(repairs: Vec<Repair>) -> Option<Vec<Repair>> {
    let may_lose = repairs.iter().any(|repair| repair.kind.may_hide_loss());
    (!may_lose).then_some(repairs)
}

impl From<Result<Vec<Repair>, ParseError>> for Reading {
    fn from(outcome: Result<Vec<Repair>, ParseError>) -> Self {
        Self {
            outcome,
            answer: None,
            repairs_if_lossless: None,
            decoded: None,
        }
    }
}

impl From<ParseError> for Reading {
    fn from(error: ParseError) -> Self {
        Err(error).into()
    }
}

/// The syntax tree that a valid value was decoded from. Unlike a value, it can always be held across an await.
pub(crate) struct DecodedTree {
    pub(super) document: Document,
    pub(super) mode: DecodeMode,
    /// The byte of the reply at which the answer starts.
    pub start: usize,
    /// The text that the document was read from, if that is not the reply.
    pub(super) text: Option<String>,
}

impl DecodedTree {
    /// Marks the tree as read from `text`, for a reply whose own answer starts at `start`.
    pub fn read_from(self, text: String, start: usize) -> Self {
        Self {
            start,
            text: Some(text),
            ..self
        }
    }

    /// Decodes the value again, without reading the reply again.
    pub fn decode(
        &self,
        reply: &str,
        syntax: &dyn Syntax,
        decoder: Decoder<'_>,
        scope: &Scope,
    ) -> Result<(), ParseError> {
        let source = self.document.source(self.text.as_deref().unwrap_or(reply));
        let tree = Tree::new(&source, &self.document);
        let cx = self.mode.context(tree, &self.document, scope);
        let outcome = self.mode.decode(&cx, &syntax.target(), decoder);
        outcome.map_err(|_| cx.into_error())
    }
}
