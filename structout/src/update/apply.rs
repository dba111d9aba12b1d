//! Applying edits to a record's JSON.

use super::edits::{Edit, Edits};
use crate::value::{Answer, AnswerNode, Content};

/// The steps to one edited value, in the old record and in the new one.
pub(super) struct Site {
    pub old: Option<Vec<String>>,
    pub new: Option<Vec<String>>,
}

/// The record with the edits, whose values are nodes of `reply`, and where each edit is.
pub(super) fn apply(record: &Answer, edits: &Edits, reply: &Answer) -> Option<(Answer, Vec<Site>)> {
    // Values are set first, while each path still leads where it did in the old record.
    let values = edits.values();
    let values = Vec::from_iter(values.iter().map(|(steps, value)| (&steps[..], *value)));
    let mut root = record.with_values(&values, reply)?.into_tree()?;
    let mut walk = Walk::default();
    walk.visit(&mut root, edits);
    Some((root.into(), walk.sites))
}

/// Adds and removes items and keys.
#[derive(Default)]
struct Walk {
    old: Vec<String>,
    new: Vec<String>,
    sites: Vec<Site>,
}

impl Walk {
    fn visit(&mut self, node: &mut AnswerNode, edits: &Edits) {
        if let Some(Edit::Clear(empty)) = &edits.own {
            *node = empty.clone();
            let items = Vec::from_iter(edits.added.values().flatten().cloned());
            if !items.is_empty() {
                *node = Content::List(items).into();
            }
        }
        if edits.own.is_some() {
            return self.sites.push(Site {
                old: Some(self.old.clone()),
                new: Some(self.new.clone()),
            });
        }
        if node.is_null() {
            node.content = match edits.added.is_empty() {
                true if edits.parts.is_empty() => return,
                true => Content::Object(Vec::new()),
                false => Content::List(Vec::new()),
            };
        }
        match &mut node.content {
            Content::List(items) => self.visit_items(items, edits),
            Content::Object(members) => self.visit_members(members, edits),
            _ => {}
        }
    }

    fn visit_items(&mut self, items: &mut Vec<AnswerNode>, edits: &Edits) {
        let old_items = std::mem::take(items).into_iter().map(Some);
        for (index, item) in old_items.chain([None]).enumerate() {
            for added in edits.added.get(&index).into_iter().flatten() {
                self.sites.push(Site {
                    old: None,
                    new: Some([&self.new[..], &[items.len().to_string()]].concat()),
                });
                items.push(added.clone());
            }
            let Some(mut item) = item else { break };
            let step = index.to_string();
            let stays = edits
                .parts
                .get(&step)
                .is_none_or(|own| self.visit_part(&mut item, own, step, items.len().to_string()));
            items.extend(stays.then_some(item));
        }
    }

    fn visit_members(&mut self, members: &mut Vec<(String, AnswerNode)>, edits: &Edits) {
        let mut unmet = Vec::from_iter(edits.parts.keys());
        let keys: std::collections::HashSet<_> = members.iter().map(|(key, _)| key).collect();
        unmet.retain(|key| !keys.contains(key));
        members.extend(
            unmet
                .into_iter()
                .map(|key| (key.clone(), AnswerNode::null())),
        );
        members.retain_mut(|(key, value)| {
            let own = edits.parts.get(key);
            own.is_none_or(|own| self.visit_part(value, own, key.clone(), key.clone()))
        });
    }

    /// Edits an item or a member. Returns whether it stays.
    fn visit_part(
        &mut self,
        part: &mut AnswerNode,
        edits: &Edits,
        old: String,
        new: String,
    ) -> bool {
        self.old.push(old);
        self.new.push(new);
        match edits.is_removed() {
            true => self.sites.push(Site {
                old: Some(self.old.clone()),
                new: None,
            }),
            false => self.visit(part, edits),
        }
        self.old.pop();
        self.new.pop();
        !edits.is_removed()
    }
}
