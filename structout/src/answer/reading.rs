//! What reading a reply comes to.

use super::candidate::DecodeMode;
use super::format::Format;
use super::own_form::OwnForm;
use crate::read::{Document, Tree};
use crate::report::{ParseError, Parsed, Repair, Violation};
use crate::scope::Scope;
use std::collections::HashSet;

pub(crate) struct Reading<T> {
    pub outcome: Result<Parsed<T>, ParseError>,
    /// The value that was taken for the answer, valid or not.
    pub own_form: Option<OwnForm>,
    /// The repairs of an invalid answer, if they are known and none may have lost anything.
    pub forgiven: Option<Vec<Repair>>,
    /// The tree of a valid answer.
    pub answer: Option<DecodedTree>,
}

impl<T> Reading<T> {
    /// Whether it is a value with no doubt.
    pub fn is_clear(&self) -> bool {
        let outcome = self.outcome.as_ref();
        outcome.is_ok_and(|parsed| !parsed.repairs.iter().any(Repair::is_doubtful))
    }

    /// The repairs of the answer, valid or not, if they are known and none may have lost anything.
    pub fn lossless_repairs(&self) -> Option<Vec<Repair>> {
        match &self.outcome {
            Ok(parsed) => lossless(parsed.repairs.clone()),
            Err(_) => self.forgiven.clone(),
        }
    }

    /// Adds faults, but none at a place that has one already.
    pub fn refused_for(mut self, mut faults: Vec<Violation>) -> Self {
        if faults.is_empty() {
            return self;
        }
        self.forgiven = self.lossless_repairs();
        self.answer = None;
        match &mut self.outcome {
            Ok(parsed) => {
                let mut error = ParseError::from_iter(faults);
                error.may_be_refusal = parsed.repairs.iter().any(Repair::is_doubtful);
                self.outcome = Err(error);
            }
            Err(error) => {
                let known: HashSet<_> = error.violations.iter().map(Violation::span).collect();
                faults.retain(|fault| fault.span.is_none() || !known.contains(&fault.span));
                error.add(faults);
            }
        }
        self
    }

    /// For a text that was put together from replies, in which `earlier` was forgiven.
    pub fn of_no_reply(mut self, earlier: &[Repair]) -> Self {
        self.outcome = self.outcome.map_err(ParseError::without_spans);
        let repairs = match &mut self.outcome {
            Ok(parsed) => Some(&mut parsed.repairs),
            Err(_) => self.forgiven.as_mut(),
        };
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

impl<T> From<Result<Parsed<T>, ParseError>> for Reading<T> {
    fn from(outcome: Result<Parsed<T>, ParseError>) -> Self {
        Self {
            outcome,
            own_form: None,
            forgiven: None,
            answer: None,
        }
    }
}

impl<T> From<ParseError> for Reading<T> {
    fn from(error: ParseError) -> Self {
        Err(error).into()
    }
}

/// A valid answer without its value. Unlike a value, it can always be held across an await.
pub(crate) struct DecodedTree {
    pub(super) document: Document,
    pub(super) mode: DecodeMode,
    /// The byte of the reply at which it starts.
    pub start: usize,
    /// The text that the document is of, if that is not the reply.
    pub(super) text: Option<String>,
}

impl DecodedTree {
    /// Marks it as read from `text`, for a reply whose own answer starts at `start`.
    pub fn read_from(self, text: String, start: usize) -> Self {
        Self {
            start,
            text: Some(text),
            ..self
        }
    }

    /// Makes the value again, without reading the reply again.
    pub fn decode<T>(
        &self,
        reply: &str,
        format: &dyn Format<Output = T>,
        scope: &Scope,
    ) -> Result<T, ParseError> {
        let source = self.document.source(self.text.as_deref().unwrap_or(reply));
        let cx = self
            .mode
            .context(Tree::new(&source, &self.document), &self.document, scope);
        self.mode.decode(&cx, format).map_err(|_| cx.into_error())
    }
}
