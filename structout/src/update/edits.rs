//! What an update does to each place of the old record, as a tree.

use crate::value::AnswerNode;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Edits {
    pub own: Option<Edit>,
    /// The new items of a list, by the index of the old item that they go before.
    pub added: BTreeMap<usize, Vec<AnswerNode>>,
    /// The edits below, by their step in the old record.
    pub parts: BTreeMap<String, Edits>,
}

#[derive(Clone)]
pub(super) enum Edit {
    /// The value becomes this one of the reply.
    Set(AnswerNode),
    /// A field that cannot be left out becomes this empty value.
    Clear(AnswerNode),
    Remove,
}

impl Edit {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Set(own) | Self::Clear(own), Self::Set(other) | Self::Clear(other)) => {
                own.to_string() == other.to_string()
            }
            (own, other) => matches!((own, other), (Self::Remove, Self::Remove)),
        }
    }
}

/// Two changes cannot both be made.
pub(super) struct Conflict;

impl Edits {
    pub fn put(&mut self, steps: &[String], edit: Edit) -> Result<(), Conflict> {
        let place = self.at(steps)?;
        let has_other = place.own.as_ref().is_some_and(|own| !own.is_same(&edit));
        if has_other || !place.parts.is_empty() || !place.added.is_empty() {
            return Err(Conflict);
        }
        place.own = Some(edit);
        Ok(())
    }

    pub fn add(
        &mut self,
        list: &[String],
        before: usize,
        item: AnswerNode,
    ) -> Result<(), Conflict> {
        let place = self.at(list)?;
        // A list may be emptied and then filled.
        if matches!(place.own, Some(Edit::Set(_) | Edit::Remove)) {
            return Err(Conflict);
        }
        place.added.entry(before).or_default().push(item);
        Ok(())
    }

    fn at(&mut self, steps: &[String]) -> Result<&mut Self, Conflict> {
        steps.iter().try_fold(self, |place, step| match place.own {
            Some(_) => Err(Conflict),
            None => Ok(place.parts.entry(step.clone()).or_default()),
        })
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.own, Some(Edit::Remove))
    }

    /// Each value that is set, with its steps.
    pub fn values(&self) -> Vec<(Vec<String>, &AnswerNode)> {
        let mut values = Vec::new();
        self.list_values(&mut Vec::new(), &mut values);
        values
    }

    fn list_values<'e>(
        &'e self,
        steps: &mut Vec<String>,
        values: &mut Vec<(Vec<String>, &'e AnswerNode)>,
    ) {
        if let Some(Edit::Set(value)) = &self.own {
            values.push((steps.clone(), value));
        }
        for (step, part) in &self.parts {
            steps.push(step.clone());
            part.list_values(steps, values);
            steps.pop();
        }
    }
}
