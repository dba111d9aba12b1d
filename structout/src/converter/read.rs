//! Reading a text with any converter, ours or a user's.

use super::erased::{ErasedConverter, ValueSlot};
use crate::answer::{self, AsJson, Reading, Syntax};
use crate::decode::{Decoded, Input};
use crate::draft::{Lift, Target};
use crate::read::NodeKind;
use crate::report::{ParseError, Repair, RepairKind};
use crate::scope::Scope;

/// Reads texts into a slot, which then holds the value of the last one.
pub(crate) struct ValueReader<'c> {
    converter: &'c dyn ErasedConverter,
    pub slot: Box<dyn ValueSlot<'c> + 'c>,
    scope: Scope,
}

impl<'c> ValueReader<'c> {
    pub fn new(converter: &'c dyn ErasedConverter, scope: Scope) -> Self {
        Self {
            converter,
            slot: converter.new_slot(),
            scope,
        }
    }

    /// Reads a reply. A user's converter gets it as it is, unless it must be lifted or the call
    /// `needs_json`. Then it gets the answer's JSON.
    pub fn read_reply(&mut self, reply: &str, lift: Option<Lift<'_>>, needs_json: bool) -> Reading {
        let Some(syntax) = self.converter.syntax() else {
            return match lift.is_some() || needs_json {
                true => self.parse_json_in(reply, lift),
                false => self.parse(reply),
            };
        };
        let mut reading = self.decode(reply, syntax, lift);
        if let Ok(repairs) = &mut reading.outcome
            && self.slot.has_only_undeclared_keys()
        {
            let whole = Some(0..reply.len());
            repairs.push(Repair::of_whole(RepairKind::NoDeclaredKey, whole));
        }
        reading
    }

    /// Reads an answer's JSON, whatever the converter's syntax is.
    pub fn read_json(&mut self, json: &str) -> Reading {
        match self.converter.syntax() {
            Some(syntax) => self.decode(json, &AsJson(syntax), None),
            None => self.parse(json),
        }
    }

    fn decode(&mut self, text: &str, syntax: &dyn Syntax, lift: Option<Lift<'_>>) -> Reading {
        self.slot.clear();
        let decoder = |input: Input<'_>| self.slot.decode(input);
        answer::read(text, syntax, &decoder, &self.scope, lift)
    }

    fn parse(&mut self, text: &str) -> Reading {
        self.slot.clear();
        let outcome = self.slot.parse(text, &self.scope.options);
        let mut reading = Reading::from(outcome.map_err(of_unknown_cause));
        if self.converter.schema().is_some() {
            reading.answer = read_any_json(text, &self.scope, None).answer;
        }
        reading
    }

    fn parse_json_in(&mut self, reply: &str, lift: Option<Lift<'_>>) -> Reading {
        self.slot.clear();
        let found = read_any_json(reply, &self.scope, lift);
        let mut repairs = match found.outcome {
            Ok(repairs) => repairs,
            Err(error) => return error.into(),
        };
        let json = found.answer.as_ref().map_or("", |answer| answer.json());
        // The converter's spans are in the JSON, and not in the reply.
        let outcome = match self.slot.parse(json, &self.scope.options) {
            Ok(own_repairs) => {
                let without_span = |repair| Repair {
                    span: None,
                    ..repair
                };
                repairs.extend(own_repairs.into_iter().map(without_span));
                Ok(repairs)
            }
            Err(error) => Err(of_unknown_cause(error.without_spans())),
        };
        Reading {
            answer: found.answer,
            ..outcome.into()
        }
    }
}

/// A fault of the whole text may mean that the model has declined.
fn of_unknown_cause(error: ParseError) -> ParseError {
    let mut violations = error.violations().iter();
    if violations.all(|violation| violation.path().is_empty()) {
        error.perhaps_refusal()
    } else {
        error
    }
}

/// Finds the JSON in a reply, with no type to go by.
pub(crate) fn read_any_json(reply: &str, scope: &Scope, lift: Option<Lift<'_>>) -> Reading {
    answer::read(reply, &AnyJson, &decode_any_json, scope, lift)
}

pub(crate) fn decode_any_json(input: Input<'_>) -> Decoded<()> {
    input.require_closed()?;
    // With no type to go by, the JSON would say `null` or quote a word where the model did not.
    let mut nodes = input.tree().subtree(input.index).iter();
    if nodes.any(|node| matches!(node.kind, NodeKind::Missing | NodeKind::Word)) {
        return Err(input.mismatch("JSON"));
    }
    Ok(())
}

/// The syntax of JSON of no known type.
pub(crate) struct AnyJson;

impl Syntax for AnyJson {
    fn target(&self) -> Target<'_> {
        Target::unknown()
    }
}
