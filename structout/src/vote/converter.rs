//! The converter for one vote, which validates like the caller's but hands over no value.

use crate::answer::Syntax;
use crate::converter::{CheckResults, ErasedConverter, ValueSlot};
use crate::decode::{Decoded, Input};
use crate::report::{ParseError, Repair};
use crate::scope::ParseOptions;
use crate::value::Answer;
use std::borrow::Cow;

/// A value that is handed over must be taken within the same poll, and only the merged one is.
pub(super) struct VoteConverter<'a>(pub &'a dyn ErasedConverter);

impl ErasedConverter for VoteConverter<'_> {
    fn format(&self) -> Cow<'_, str> {
        self.0.format()
    }

    fn schema(&self) -> Option<&str> {
        self.0.schema()
    }

    fn syntax(&self) -> Option<&dyn Syntax> {
        self.0.syntax()
    }

    fn new_slot(&self) -> Box<dyn ValueSlot<'_> + '_> {
        Box::new(VoteSlot(self.0.new_slot()))
    }
}

struct VoteSlot<'c>(Box<dyn ValueSlot<'c> + 'c>);

impl<'c> ValueSlot<'c> for VoteSlot<'c> {
    fn decode(&self, input: Input<'_>) -> Decoded<()> {
        self.0.decode(input)
    }

    fn parse(&self, text: &str, options: &ParseOptions) -> Result<Vec<Repair>, ParseError> {
        self.0.parse(text, options)
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn has_only_undeclared_keys(&self) -> bool {
        self.0.has_only_undeclared_keys()
    }

    fn check(&self, answer: Option<&Answer>, results: &mut CheckResults<'c>) {
        self.0.check(answer, results);
    }

    fn hand_over(&mut self) {}
}
