//! The validator's errors as violations.

use crate::decode::{Input, Invalid};
use crate::read::{NodeKind, Tree};
use crate::report::{ParseError, Violation, ViolationKind, excerpt, push_segment};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;
use std::collections::HashMap;

/// A violation, and what tells a union which of its branches was meant.
pub(super) struct Fault {
    violation: Violation,
    /// For an `enum` or `const` fault: the allowed values, and the value found.
    allowed: Option<(Vec<Value>, String)>,
}

impl From<Violation> for Fault {
    fn from(violation: Violation) -> Self {
        Self {
            violation,
            allowed: None,
        }
    }
}

pub(super) fn errors<'a>(errors: impl Iterator<Item = ValidationError<'a>>) -> Vec<Fault> {
    let faults = errors.flat_map(|error| faults_of(&error));
    faults.take(ParseError::MAX_VIOLATIONS).collect()
}

fn faults_of(error: &ValidationError<'_>) -> Vec<Fault> {
    let path = error.instance_path().as_str();
    let below = |key: &str| {
        let mut path = path.to_owned();
        push_segment(&mut path, key);
        path
    };
    let found = match &**error.instance() {
        Value::Array(_) => "the array".into(),
        Value::Object(_) => "the object".into(),
        scalar => excerpt(&scalar.to_string(), 60).into_owned(),
    };
    match error.kind() {
        // The only custom keyword is the one that counts steps.
        Kind::Custom { .. } => Vec::new(),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let branches = context
                .iter()
                .map(|branch| branch.iter().flat_map(faults_of).collect());
            of_nearest_branch(branches.collect(), path)
        }
        Kind::Enum { options } => {
            vec![not_allowed(
                path,
                options.as_array().cloned().unwrap_or_default(),
                found,
            )]
        }
        Kind::Constant { expected_value } => {
            vec![not_allowed(path, vec![(**expected_value).clone()], found)]
        }
        Kind::Required {
            property: Value::String(name),
        } => {
            let missing = Violation::mismatch(
                ViolationKind::Missing,
                "a value",
                "nothing: the field is missing",
            );
            vec![missing.at_path(below(name)).into()]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let unknown = Violation::mismatch(
                ViolationKind::UnknownKey,
                "only the declared fields",
                "an unknown key",
            );
            unexpected
                .iter()
                .map(|key| unknown.clone().at_path(below(key)).into())
                .collect()
        }
        kind => vec![
            Violation::worded(family_of(kind), error.masked_with(found))
                .at_path(path)
                .into(),
        ],
    }
}

fn not_allowed(path: &str, values: Vec<Value>, found: String) -> Fault {
    let listed: Vec<_> = values.iter().map(Value::to_string).collect();
    let expected = format_args!("one of {}", listed.join(", "));
    Fault {
        violation: Violation::mismatch(ViolationKind::NotAllowed, expected, &found).at_path(path),
        allowed: Some((values, found)),
    }
}

fn family_of(kind: &Kind) -> ViolationKind {
    match kind.keyword() {
        "type" => ViolationKind::WrongType,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            ViolationKind::OutOfRange
        }
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "additionalItems" | "unevaluatedItems" => ViolationKind::Length,
        "pattern" => ViolationKind::Pattern,
        "format" | "contentEncoding" | "contentMediaType" => ViolationKind::Format,
        "uniqueItems" => ViolationKind::Duplicate,
        "propertyNames" => ViolationKind::UnknownKey,
        "oneOf" => ViolationKind::Ambiguous,
        _ => ViolationKind::NotAllowed,
    }
}

/// The faults of the branch that the value at `path` comes nearest to. If all branches differ from the
/// value in one tag, the fault is that tag, with the allowed values of every branch.
fn of_nearest_branch(mut branches: Vec<Vec<Fault>>, path: &str) -> Vec<Fault> {
    let is_of_other_type = |faults: &Vec<Fault>| {
        let is_own = |fault: &Fault| {
            fault.violation.kind() == ViolationKind::WrongType && fault.violation.path() == path
        };
        faults.iter().any(is_own)
    };
    branches.retain(|faults| !faults.is_empty());
    if !branches.iter().all(is_of_other_type) {
        branches.retain(|faults| !is_of_other_type(faults));
    }
    if let Some(merged) = shared_tag(&branches) {
        return vec![merged];
    }
    let distance = |faults: &Vec<Fault>| {
        let misses_tag = faults.iter().any(|fault| {
            fault
                .allowed
                .as_ref()
                .is_some_and(|(values, _)| values.len() == 1)
        });
        (misses_tag, faults.len())
    };
    branches
        .into_iter()
        .min_by_key(distance)
        .unwrap_or_default()
}

fn shared_tag(branches: &[Vec<Fault>]) -> Option<Fault> {
    let [first, _, ..] = branches else {
        return None;
    };
    let tag = first.iter().find(|fault| fault.allowed.is_some())?;
    let path = tag.violation.path();
    let mut all = Vec::new();
    for faults in branches {
        let at_tag = faults.iter().filter(|fault| fault.violation.path() == path);
        let (values, _) = at_tag.filter_map(|fault| fault.allowed.as_ref()).next()?;
        all.extend_from_slice(values);
    }
    all.dedup();
    let (_, found) = tag.allowed.as_ref()?;
    Some(not_allowed(path, all, found.clone()))
}

/// Records each fault at its node of the reply. `None` if there are no faults.
pub(super) fn report(faults: Vec<Fault>, input: Input<'_>) -> Option<Invalid> {
    let mut nodes = Nodes {
        tree: input.tree(),
        children: HashMap::new(),
    };
    let mut invalid = None;
    for Fault { violation, .. } in faults {
        let (node, rest) = nodes.follow(input.index, violation.path());
        let rest = rest.to_owned();
        invalid = Some(input.cx.refuse(node, || violation.at_path(rest)));
    }
    invalid
}

struct Nodes<'a> {
    tree: Tree<'a>,
    /// For each container met so far, its children by their step of a pointer.
    children: HashMap<u32, HashMap<String, u32>>,
}

impl Nodes<'_> {
    /// The deepest node that the reply has on the way of `pointer`, and the rest of the pointer.
    fn follow<'p>(&mut self, mut node: u32, mut pointer: &'p str) -> (u32, &'p str) {
        let tree = self.tree;
        while tree.node(node).is_container() && !pointer.is_empty() {
            let (step, rest) =
                pointer.split_at(pointer[1..].find('/').map_or(pointer.len(), |at| at + 1));
            let children = self
                .children
                .entry(node)
                .or_insert_with(|| children_by_step(tree, node));
            let Some(child) = children.get(step) else {
                break;
            };
            node = *child;
            pointer = rest;
        }
        (node, pointer)
    }
}

fn children_by_step(tree: Tree<'_>, container: u32) -> HashMap<String, u32> {
    let is_object = tree.node(container).kind == NodeKind::Object;
    let by_step = |(position, child): (usize, u32)| {
        if !is_object {
            return (format!("/{position}"), child);
        }
        let mut step = String::new();
        push_segment(&mut step, &tree.text(child));
        (step, child + 1)
    };
    tree.children(container).enumerate().map(by_step).collect()
}
