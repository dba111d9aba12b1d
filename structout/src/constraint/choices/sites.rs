//! The values of an answer that choices apply to.

use super::Choices;
use crate::report::{EACH, ParseError, Violation, ViolationKind, excerpt, push_segment};
use crate::value::{Answer, AnswerNode, Content};
use std::collections::HashMap;

/// The most searches for the nearest values, since each is a pass over the whole list.
const MAX_SEARCHES: usize = 16;

/// One value, and the choices that apply to it.
pub(super) struct ChoiceSite<'a> {
    pub choices: &'a Choices,
    pub node: &'a AnswerNode,
}

/// The sites below `value`, which is itself at the steps `at` of the answer.
pub(super) fn sites<'a>(
    all: &'a [Choices],
    value: &'a AnswerNode,
    at: &[String],
) -> Vec<ChoiceSite<'a>> {
    let mut sites = Vec::new();
    for choices in all {
        let found = nodes_at(&choices.steps, value, at).into_iter();
        sites.extend(found.map(|node| ChoiceSite { choices, node }));
    }
    sites
}

/// The objects below `value` that leave out a field with choices, so that it would get its default. Each
/// comes with the choices and the field's key.
pub(super) fn defaulted_sites<'a>(
    all: &'a [Choices],
    value: &'a AnswerNode,
    at: &[String],
) -> Vec<(ChoiceSite<'a>, &'a str)> {
    let mut sites = Vec::new();
    for choices in all {
        for &depth in &choices.defaulted {
            let key = &*choices.steps[depth];
            let parents = nodes_at(&choices.steps[..depth], value, at).into_iter();
            let lacking = parents.filter(|node| node.is_object() && node.part(key).is_none());
            sites.extend(lacking.map(|node| (ChoiceSite { choices, node }, key)));
        }
    }
    sites
}

/// The nodes that `steps` lead to below `value`, which is itself at the steps `at`.
fn nodes_at<'a>(steps: &[String], value: &'a AnswerNode, at: &[String]) -> Vec<&'a AnswerNode> {
    let Some((lead, steps)) = steps.split_at_checked(at.len()) else {
        return Vec::new();
    };
    if !lead.iter().zip(at).all(|(step, key)| leads_to(step, key)) {
        return Vec::new();
    }
    let mut found = vec![value];
    for step in steps {
        let parts = found.into_iter().flat_map(AnswerNode::parts);
        let parts = parts.filter(|(key, _)| leads_to(step, key));
        found = parts.map(|(_, part)| part).collect();
    }
    found
}

/// The violation for a field with choices that is left out.
pub(super) fn absence(site: &ChoiceSite<'_>, key: &str, root: &AnswerNode) -> Violation {
    let mut pointer = root.pointer_to(site.node);
    push_segment(&mut pointer, key);
    let expected = site.choices.list.expected(None);
    let mut fault =
        Violation::mismatch(ViolationKind::Missing, expected, "nothing").at_path(pointer);
    fault.span.clone_from(&site.node.reply);
    fault
}

fn leads_to(step: &str, key: &str) -> bool {
    step == EACH || step == key
}

impl<'a> ChoiceSite<'a> {
    /// Whether the value is a string of the list.
    pub fn is_chosen(&self) -> bool {
        self.node.as_str().is_some() && self.is_allowed()
    }

    /// Whether the value is a string of the list, or something else that is for the type to judge.
    pub fn is_allowed(&self) -> bool {
        match &self.node.content {
            Content::String(text) => self.choices.list.has(text),
            Content::Null => true,
            _ => self.choices.has_other_forms,
        }
    }

    /// The entry of the list that the value is another spelling of. `bare` is what was written for
    /// the value in a syntax without quotes, where `None` reads as `null`.
    pub fn respelling(&self, bare: Option<&str>) -> Option<&'a str> {
        let list = &self.choices.list;
        match &self.node.content {
            Content::String(text) if !self.is_allowed() => list.spelling_of(text),
            Content::Null => list.spelling_of(bare.filter(|word| !matches!(*word, "" | "null"))?),
            _ => None,
        }
    }
}

/// The violation of each site whose value is not allowed.
pub(super) fn faults(
    sites: &[ChoiceSite<'_>],
    answer: &Answer,
    root: &AnswerNode,
) -> Vec<Violation> {
    let mut searched = HashMap::new();
    let mut faults = Vec::new();
    let refused = sites.iter().filter(|site| !site.is_allowed());
    for site in refused.take(ParseError::MAX_VIOLATIONS) {
        let found = answer.json_of(site.node);
        let key = (&site.choices.pointer, found);
        let list = &site.choices.list;
        if searched.len() < MAX_SEARCHES {
            let search = || list.expected(Some(found.trim_matches('"')));
            searched.entry(key).or_insert_with(search);
        }
        let expected = searched.get(&key).cloned();
        let expected = expected.unwrap_or_else(|| list.expected(None));
        let fault = Violation::mismatch(ViolationKind::NotAllowed, expected, excerpt(found, 100));
        let mut fault = fault.at_path(root.pointer_to(site.node));
        fault.span.clone_from(&site.node.reply);
        faults.push(fault);
    }
    faults
}
