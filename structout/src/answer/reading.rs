//! What reading a reply comes to.

use super::fit::Way;
use super::format::Format;
use crate::read::{Document, Tree};
use crate::report::{ParseError, Parsed};
use crate::scope::Scope;

pub(crate) struct Reading<T> {
    pub outcome: Result<Parsed<T>, ParseError>,
    /// The value that was taken for the answer, valid or not, as JSON in the type's own form.
    pub json: Option<String>,
    /// The tree of a valid answer.
    pub answer: Option<Answer>,
}

impl<T> From<Result<Parsed<T>, ParseError>> for Reading<T> {
    fn from(outcome: Result<Parsed<T>, ParseError>) -> Self {
        Self {
            outcome,
            json: None,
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
pub(crate) struct Answer {
    pub(super) document: Document,
    pub(super) way: Way,
    /// The byte of the reply at which it starts.
    pub start: usize,
}

impl Answer {
    /// Makes the value again, without reading the reply again.
    pub fn decode<T>(
        &self,
        reply: &str,
        format: &dyn Format<Output = T>,
        scope: &Scope,
    ) -> Result<T, ParseError> {
        let source = self.document.source(reply);
        let cx = self
            .way
            .context(Tree::new(&source, &self.document), &self.document, scope);
        self.way.decode(&cx, format).map_err(|_| cx.into_error())
    }
}
