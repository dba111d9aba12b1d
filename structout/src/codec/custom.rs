//! A user's own converter, which reads text.

use super::plan::Plan;
use crate::answer::{self, Format, Reading};
use crate::convert::Converter;
use crate::decode::{Decoded, Input};
use crate::draft::Target;
use crate::read::NodeKind;
use crate::report::ParseError;
use crate::scope::Scope;

/// It gets the reply as it is, unless that is in a vendor's form or the call `needs_json`. Then it
/// gets the answer in its own form.
pub(crate) fn read<C: Converter>(
    converter: &C,
    reply: &str,
    plan: &Plan,
    scope: &Scope,
    needs_json: bool,
) -> Reading<C::Output> {
    if plan.reshaping().is_none() && !needs_json {
        let mut reading = Reading::from(
            converter
                .parse(reply, &scope.options)
                .map_err(of_unknown_cause),
        );
        if converter.schema().is_some() {
            reading.own_form = answer::read(reply, &AnyJson, scope, None).own_form;
        }
        return reading;
    }
    let found = plan.with_lift(|lift| answer::read(reply, &AnyJson, scope, lift));
    let mut repairs = match found.outcome {
        Ok(parsed) => parsed.repairs,
        Err(error) => return error.into(),
    };
    let json = found.own_form.as_ref().map_or("", |own| &own.json);
    let mut outcome = converter
        .parse(json, &scope.options)
        .map_err(ParseError::without_spans);
    // The converter's spans are in the lifted text, and not in the reply.
    if let Ok(parsed) = &mut outcome {
        for repair in &mut parsed.repairs {
            repair.span = None;
        }
        repairs.append(&mut parsed.repairs);
        parsed.repairs = repairs;
    }
    let mut reading = Reading::from(outcome.map_err(of_unknown_cause));
    reading.own_form = found.own_form;
    reading
}

/// A fault of the whole text may be that the model has declined.
fn of_unknown_cause(error: ParseError) -> ParseError {
    let is_of_whole = error
        .violations()
        .iter()
        .all(|violation| violation.path().is_empty());
    if is_of_whole {
        error.perhaps_refusal()
    } else {
        error
    }
}

pub(crate) struct AnyJson;

impl Format for AnyJson {
    type Output = ();

    fn target(&self) -> Target<'_> {
        Target::unknown()
    }

    fn decode(&self, input: Input<'_>) -> Decoded<()> {
        input.require_closed()?;
        // With no type to go by, the JSON would say `null` or quote a word where the model did not.
        let mut nodes = input.tree().subtree(input.index).iter();
        if nodes.any(|node| matches!(node.kind, NodeKind::Missing | NodeKind::Word)) {
            return Err(input.mismatch("JSON"));
        }
        Ok(())
    }
}
