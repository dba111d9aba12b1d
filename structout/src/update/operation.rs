//! Reading the changes that a reply names.

use crate::report::{ParseError, Violation, ViolationKind, excerpt, index_of, steps_of};
use crate::schema::change_keys::{ADD, LIST, REMOVE, SET, VALUE};
use crate::value::AnswerNode;

/// The most faults whose causes are sought, since each takes a pass over the operations.
const MAX_TRACED_FAULTS: usize = 64;

pub(super) struct Operation<'p> {
    /// The steps to a place in the record as it was shown.
    pub steps: Vec<String>,
    pub action: Action<'p>,
    node: &'p AnswerNode,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'p> {
    Set(&'p AnswerNode),
    Add(&'p AnswerNode),
    Remove,
}

/// The operations of a reply. Anything else in it is a fault, since it would have to be dropped.
pub(super) fn operations_in(reply: &AnswerNode) -> Result<Vec<Operation<'_>>, ParseError> {
    let listed = match reply.members() {
        [(key, list)] if key == LIST && list.is_list() => list.items(),
        _ if reply.is_list() => reply.items(),
        _ if operation(reply).is_some() => std::slice::from_ref(reply),
        _ => return Err(misshapen(r#"{"changes": [..]}"#, reply).into()),
    };
    let mut operations = Vec::new();
    let mut faults = Vec::new();
    for (position, item) in listed.iter().enumerate() {
        match operation(item) {
            Some(operation) => operations.push(operation),
            None => {
                let expected = r#"{"set": <path>, "value": ..}, {"add": <path>, "value": ..} or {"remove": <path>}"#;
                faults.push(misshapen(expected, item).at_path(format!("/{LIST}/{position}")));
            }
        }
    }
    match faults.is_empty() {
        true => Ok(operations),
        false => Err(faults.into_iter().collect()),
    }
}

fn operation(node: &AnswerNode) -> Option<Operation<'_>> {
    let (verb, action) = match (node.members().len(), node.part(VALUE)) {
        (1, None) => (REMOVE, Action::Remove),
        (2, Some(value)) if node.part(SET).is_some() => (SET, Action::Set(value)),
        (2, Some(value)) => (ADD, Action::Add(value)),
        _ => return None,
    };
    let path = node.part(verb)?.as_str()?;
    // A path without its first slash has only one reading.
    let steps = steps_of(path).or_else(|| steps_of(&format!("/{path}")))?;
    Some(Operation {
        steps,
        action,
        node,
    })
}

/// Notes the operations that may have caused each fault, which a retry may then drop. It must keep the others.
pub(super) fn with_causes(
    mut error: ParseError,
    operations: &[Operation<'_>],
    reply: &AnswerNode,
) -> ParseError {
    // A fault's index is of the new record, so it only names an operation's item if no item has moved.
    let moves_items = operations
        .iter()
        .any(|operation| !matches!(operation.action, Action::Set(_)));
    let is_position = |step: &str| step == "-" || index_of(step).is_some();
    let may_be_same = |(own, other): (&String, &String)| {
        own == other || (moves_items && is_position(own) && is_position(other))
    };
    for fault in error.violations.iter_mut().take(MAX_TRACED_FAULTS) {
        let steps = steps_of(fault.path()).unwrap_or_default();
        let is_cause =
            |operation: &&Operation<'_>| operation.steps.iter().zip(&steps).all(may_be_same);
        let causes = operations
            .iter()
            .filter(is_cause)
            .filter(|_| !steps.is_empty());
        fault.causes.0 = causes.map(|cause| reply.pointer_to(cause.node)).collect();
    }
    error
}

fn misshapen(expected: &str, node: &AnswerNode) -> Violation {
    let json = node.to_string();
    Violation::mismatch(ViolationKind::WrongType, expected, excerpt(&json, 200))
}
