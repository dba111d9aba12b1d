//! Taking apart and putting together the values of chunks' answers.

use crate::value::{AnswerNode, Content};

impl AnswerNode {
    /// The strings, numbers and booleans in the value, at any depth.
    pub(in crate::extract) fn scalars(&self) -> Vec<&Self> {
        let mut scalars = Vec::new();
        self.visit(&mut |node| {
            if !node.is_container() && !node.is_null() {
                scalars.push(node);
            }
        });
        scalars
    }

    /// Whether the value has a quote, and nothing that is free.
    pub(in crate::extract) fn is_fully_quoted(&self) -> bool {
        let scalars = self.scalars();
        !scalars.is_empty() && scalars.iter().all(|scalar| scalar.source.is_some())
    }

    /// The outermost lists in the value, each with the keys that lead to it.
    pub(in crate::extract) fn lists(&self) -> Vec<(Vec<String>, &Self)> {
        if self.is_list() {
            return vec![(Vec::new(), self)];
        }
        let mut lists = Vec::new();
        for (key, member) in self.members() {
            for (mut keys, list) in member.lists() {
                keys.insert(0, key.clone());
                lists.push((keys, list));
            }
        }
        lists
    }

    /// The value with each list in it left empty.
    pub(in crate::extract) fn without_items(&self) -> Self {
        let member = |(key, value): &(String, Self)| (key.clone(), value.without_items());
        match &self.content {
            Content::List(_) => Content::List(Vec::new()).into(),
            Content::Object(members) => {
                Content::Object(members.iter().map(member).collect()).into()
            }
            _ => self.clone(),
        }
    }

    /// Puts `value` at `keys`, and makes the objects on the way. Returns `false` if a value on the way
    /// is no object.
    pub(in crate::extract) fn put(&mut self, keys: &[String], value: Self) -> bool {
        for depth in 0..keys.len() {
            match self.at(&keys[..depth]) {
                Some(parent) if parent.is_object() => {}
                Some(parent) if !parent.is_null() => return false,
                _ => self.set(&keys[..depth], Content::Object(Vec::new()).into()),
            }
        }
        self.set(keys, value);
        true
    }
}
