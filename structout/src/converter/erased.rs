//! A converter without its type, so that calls are compiled once for all types.
//!
//! The driver never holds a value. It has one decoded into a [`ValueSlot`], which is all that is
//! compiled for each type, and at its end has the slot hand the value over to the caller.

use crate::answer::Syntax;
use crate::decode::{Decoded, Input};
use crate::report::{ParseError, Repair, Violation};
use crate::scope::ParseOptions;
use crate::sync::BoxFuture;
use crate::value::Answer;
use std::borrow::Cow;

pub(crate) trait ErasedConverter: Send + Sync {
    fn format(&self) -> Cow<'_, str>;

    fn schema(&self) -> Option<&str>;

    /// `None` for a user's own converter, which reads text and not our tree.
    fn syntax(&self) -> Option<&dyn Syntax>;

    fn new_slot(&self) -> Box<dyn ValueSlot<'_> + '_>;
}

impl dyn ErasedConverter + '_ {
    /// The schema of the answers as JSON, also if the replies have another syntax.
    pub fn answer_schema(&self) -> Option<&str> {
        let of_syntax = self.syntax().and_then(Syntax::answer_schema);
        of_syntax.or(self.schema())
    }
}

/// Room for one value of a converter's type. A slot is not `Send`, so it is never held across an await.
pub(crate) trait ValueSlot<'c> {
    /// Decodes a value of our tree, and keeps it if the slot is empty.
    fn decode(&self, input: Input<'_>) -> Decoded<()>;

    /// Has the converter parse a text, and keeps the value if the slot is empty.
    fn parse(&self, text: &str, options: &ParseOptions) -> Result<Vec<Repair>, ParseError>;

    fn clear(&mut self);

    /// See [`Format::has_only_undeclared_keys`](crate::answer::Format::has_only_undeclared_keys).
    fn has_only_undeclared_keys(&self) -> bool;

    /// Runs the call's checks on the value, whose JSON is `answer`.
    fn check(&self, answer: Option<&Answer>, results: &mut CheckResults<'c>);

    /// Leaves the value for the caller, who takes it before the current poll ends.
    fn hand_over(&mut self);
}

/// What the checks of a call say of one value.
pub(crate) struct CheckResults<'c> {
    pub faults: Vec<Violation>,
    /// The async checks that have been started. `None` if they are not to run.
    pub pending: Option<Vec<BoxFuture<'c, Vec<Violation>>>>,
}
