//! Which branch of a lowered union a value was written for.

use super::forms::{Form, FormId, Forms, Kind};
use crate::read::{NodeKind, Tree, flags};
use std::collections::HashMap;

/// Distances. A wrong kind or tag outweighs any number of wrong keys.
const WRONG_KEY: u64 = 1;
const WRONG_FORM: u64 = 1 << 24;

#[derive(Clone, Copy)]
struct Match {
    distance: u64,
    form: FormId,
}

pub(super) struct Nearest<'a> {
    tree: Tree<'a>,
    forms: &'a Forms,
    /// By node and union, so that nested unions are not tried exponentially often.
    known: HashMap<(u32, FormId), Match>,
}

impl<'a> Nearest<'a> {
    pub fn new(tree: Tree<'a>, forms: &'a Forms) -> Self {
        Self {
            tree,
            forms,
            known: HashMap::new(),
        }
    }

    /// The form behind references, and of a union the branch that the container is nearest to.
    pub fn branch(&mut self, container: u32, id: FormId) -> &'a Form {
        let forms = self.forms;
        let kind = self.tree.node(container).kind;
        let mut alike = forms
            .leaves(id)
            .iter()
            .filter(|leaf| has_kind(forms.get(**leaf), kind));
        forms.get(match (alike.next(), alike.next()) {
            (None, _) => Forms::ANY,
            (Some(only), None) => *only,
            _ => self.best_match(container, id).form,
        })
    }

    fn best_match(&mut self, index: u32, id: FormId) -> Match {
        let forms = self.forms;
        if let [form] = *forms.leaves(id) {
            let distance = self.distance(index, forms.get(form));
            return Match { distance, form };
        }
        if let Some(known) = self.known.get(&(index, id)) {
            return *known;
        }
        let matches = forms.leaves(id).iter().map(|&form| Match {
            distance: self.distance(index, forms.get(form)),
            form,
        });
        let best = matches.min_by_key(|found| found.distance).unwrap_or(Match {
            distance: WRONG_FORM,
            form: Forms::ANY,
        });
        self.known.insert((index, id), best);
        best
    }

    fn distance(&mut self, index: u32, form: &Form) -> u64 {
        let tree = self.tree;
        let node = tree.node(index);
        match &form.kind {
            // The wrong container is worse than any faults inside the right one.
            _ if !has_kind(form, node.kind) => WRONG_FORM * tree.subtree(index).len() as u64,
            Kind::Array { .. } if node.is_container() => {
                let items = tree.children(index).enumerate();
                items
                    .map(|(position, item)| self.best_match(item, form.item(position)).distance)
                    .sum()
            }
            Kind::Object { required, .. } if node.is_container() => {
                let mut distance = required.len() as u64 * WRONG_KEY;
                for key in tree.children(index) {
                    let name = tree.text(key);
                    if required.contains(&*name) {
                        distance = distance.saturating_sub(WRONG_KEY);
                    }
                    distance += match form.member(&name) {
                        Some(member) => self.best_match(key + 1, member).distance,
                        None => 2 * WRONG_KEY,
                    };
                }
                distance
            }
            Kind::String(names) if node.kind == NodeKind::String && !node.has(flags::OPEN) => {
                let is_allowed = names.is_empty() || names.contains(&*tree.text(index));
                if is_allowed { 0 } else { WRONG_FORM }
            }
            _ => 0,
        }
    }
}

fn has_kind(form: &Form, kind: NodeKind) -> bool {
    matches!(
        (&form.kind, kind),
        (Kind::Any, _)
            | (_, NodeKind::Missing)
            | (Kind::Null, NodeKind::Null)
            | (Kind::Boolean, NodeKind::Bool)
            | (Kind::Number, NodeKind::Number)
            | (Kind::String(_), NodeKind::String)
            | (Kind::Array { .. }, NodeKind::Array)
            | (Kind::Object { .. }, NodeKind::Object)
    )
}
