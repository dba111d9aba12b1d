//! What each of a reply's operations means for the record. One that may lose a value which it does not
//! name is a fault.

use super::edits::{Conflict, Edit, Edits};
use super::operation::{Action, Operation};
use crate::decode::loosely_equal;
use crate::report::{ParseError, Violation, ViolationKind, index_of, pointer_to};
use crate::schema::{Place, Schema};
use crate::value::{AnswerNode, Content, NodeIndex};

/// The last step of a path that names the end of a list.
const END: &str = "-";

pub(super) fn resolve<'a>(
    operations: &[Operation<'_>],
    record: &'a NodeIndex<'a>,
    schema: &'a Schema,
) -> Result<Edits, ParseError> {
    let mut resolver = Resolver {
        record,
        schema,
        edits: Edits::default(),
    };
    let outcomes = operations.iter().map(|operation| resolver.take(operation));
    let faults = Vec::from_iter(
        outcomes
            .filter_map(Result::err)
            .flat_map(|error| error.violations),
    );
    match faults.is_empty() {
        true => Ok(resolver.edits),
        false => Err(faults.into_iter().collect()),
    }
}

struct Resolver<'a> {
    record: &'a NodeIndex<'a>,
    schema: &'a Schema,
    edits: Edits,
}

type Resolved = Result<(), ParseError>;

impl<'a> Resolver<'a> {
    fn take(&mut self, operation: &Operation<'_>) -> Resolved {
        let steps = &operation.steps[..];
        match operation.action {
            Action::Set(item) | Action::Add(item) if let Some(list) = self.list_ended_by(steps) => {
                self.insert(list, self.len_of(list), item)
            }
            Action::Set(value) => self.set(steps, value),
            Action::Add(value) => self.add(steps, value),
            Action::Remove => self.remove(steps),
        }
    }

    /// The steps to a list, if `steps` lead to just past its last item.
    fn list_ended_by<'s>(&self, steps: &'s [String]) -> Option<&'s [String]> {
        let (last, list) = steps.split_last()?;
        let is_end = last == END || index_of(last) == Some(self.len_of(list));
        (is_end && self.is_list(list)).then_some(list)
    }

    /// Whether the record has a list at `steps`, or has nothing where it may have one.
    fn is_list(&self, steps: &[String]) -> bool {
        let place = self.schema.at(steps);
        match self.present(steps) {
            Some(node) => node.is_list() && place.is_list(),
            None => place.is_list() && !place.takes("object"),
        }
    }

    fn len_of(&self, list: &[String]) -> usize {
        self.record.at(list).map_or(0, |node| node.items().len())
    }

    fn present(&self, steps: &[String]) -> Option<&'a AnswerNode> {
        self.record.at(steps).filter(|node| !node.is_null())
    }

    /// The place at `steps`, if the type has one and each list on the way has the item.
    fn place(&self, steps: &[String]) -> Result<Place<'a>, ParseError> {
        let mut place = self.schema.at(&[]);
        let mut node = Some(self.record.root);
        for (depth, step) in steps.iter().enumerate() {
            let parent = node.filter(|node| !node.is_null());
            node = parent.and_then(|parent| self.record.part(parent, step));
            let may_gain_key = parent.map_or(place.takes("object"), AnswerNode::is_object);
            if place.is_set() && depth + 1 < steps.len() {
                let why =
                    "an item of a set cannot be changed in part: remove it, and add the new one";
                return Err(fault(steps, why));
            }
            // A map takes any key, so a slip in the name of a field or of a list's end would become one.
            let is_slip = |key: &str| key != step && loosely_equal(key, step);
            if node.is_none()
                && (step == END || place.keys_in_order().any(is_slip))
                && !place.keys().contains(&step.as_str())
            {
                return Err(fault(steps, "the record has no such path"));
            }
            place = place.part(step);
            if !place.exists() || (node.is_none() && !may_gain_key) {
                return Err(fault(steps, "the record has no such path"));
            }
        }
        Ok(place)
    }

    fn set(&mut self, steps: &[String], value: &AnswerNode) -> Resolved {
        let place = self.place(steps)?;
        // This `null` clears or removes. A field with a default would read it as that default.
        if value.is_null() && !place.takes("null") {
            return self.remove(steps);
        }
        let Some(old) = self
            .present(steps)
            .filter(|old| old.children().next().is_some())
        else {
            return self.put(steps, Edit::Set(value.clone()));
        };
        let is_whole = value.is_null() || (is_blank(value) && place.keys().is_empty());
        if is_whole || self.schema.is_item_of_set(steps) {
            self.put(steps, Edit::Set(value.clone()))
        } else if old.is_object() && value.is_object() && place.has_one_variant_for(old, value) {
            self.set_members(steps, value)
        } else if old.is_list() && place.is_list() {
            self.extend(steps, old, value)
        } else if old.is_list() && value.is_list() && old.items().len() == value.items().len() {
            value
                .parts()
                .try_for_each(|(step, item)| self.set(&below(steps, &step), item))
        } else {
            self.put(steps, Edit::Set(value.clone()))
        }
    }

    /// Sets the members that an object gives, and keeps the others.
    fn set_members(&mut self, steps: &[String], object: &AnswerNode) -> Resolved {
        for (key, value) in object.members() {
            let steps = below(steps, key);
            // Several vendors make a model write each key, so this `null` may only mean "not given".
            if is_blank(value) && self.present(&steps).is_some_and(|old| !is_blank(old)) {
                let why = "this would lose the value: name only the paths that change, \
                    and set this one by itself if it is to be cleared";
                return Err(fault(&steps, why));
            }
            if !value.is_null() {
                self.set(&steps, value)?;
            }
        }
        Ok(())
    }

    /// Takes a list in place of one with items, if it only goes on from them.
    fn extend(&mut self, steps: &[String], old: &AnswerNode, new: &AnswerNode) -> Resolved {
        let is_same = |(old, new): (&AnswerNode, &AnswerNode)| old.canonical() == new.canonical();
        let len = old.items().len();
        let more = new.items().get(len..);
        let Some(more) = more.filter(|_| old.items().iter().zip(new.items()).all(is_same)) else {
            let why =
                "a list cannot be replaced as a whole: set, add or remove its items one by one";
            return Err(fault(steps, why));
        };
        more.iter()
            .try_for_each(|item| self.insert(steps, len, item))
    }

    fn add(&mut self, steps: &[String], value: &AnswerNode) -> Resolved {
        if let Some((last, list)) = steps.split_last()
            && let Some(index) = index_of(last).filter(|_| self.is_list(list))
        {
            // Models number several new items on from the list's end.
            return self.insert(list, index.min(self.len_of(list)), value);
        }
        if self.is_list(steps) && !value.is_list() {
            return self.insert(steps, self.len_of(steps), value);
        }
        match self.present(steps) {
            None => self.set(steps, value),
            Some(_) => Err(fault(
                steps,
                "this has a value: use `set` to change it, or end the path of a list in `/-`",
            )),
        }
    }

    fn insert(&mut self, list: &[String], before: usize, item: &AnswerNode) -> Resolved {
        self.place(list)?;
        let added = self.edits.add(list, before, item.clone());
        added.map_err(|Conflict| conflict(list))
    }

    fn remove(&mut self, steps: &[String]) -> Resolved {
        let place = self.place(steps)?;
        let is_entry = steps.split_last().is_some_and(|(last, parent)| {
            let is_in_object = self.present(parent).is_some_and(AnswerNode::is_object);
            let is_declared = self.schema.at(parent).keys().contains(&last.as_str());
            self.is_list(parent) || (is_in_object && !is_declared)
        });
        match (is_entry, self.record.at(steps)) {
            (true, Some(_)) => self.put(steps, Edit::Remove),
            (true, None) => Err(fault(steps, "the record has no such path")),
            (false, _) => self.clear(steps, &place),
        }
    }

    /// Empties a field that can be empty.
    fn clear(&mut self, steps: &[String], place: &Place<'_>) -> Resolved {
        let empty = match self.record.at(steps) {
            _ if place.takes("null") => Content::Null,
            None if place.is_list() => Content::List(Vec::new()),
            Some(old) if old.is_list() => Content::List(Vec::new()),
            Some(old) if old.is_object() && place.keys().is_empty() => Content::Object(Vec::new()),
            _ => {
                return Err(fault(
                    steps,
                    "this cannot be cleared, since it must have a value",
                ));
            }
        };
        self.put(steps, Edit::Clear(empty.into()))
    }

    fn put(&mut self, steps: &[String], edit: Edit) -> Resolved {
        let put = self.edits.put(steps, edit);
        put.map_err(|Conflict| conflict(steps))
    }
}

fn is_blank(node: &AnswerNode) -> bool {
    node.is_null() || (node.is_container() && node.children().next().is_none())
}

fn below(steps: &[String], step: &str) -> Vec<String> {
    [steps, &[step.to_owned()]].concat()
}

fn conflict(steps: &[String]) -> ParseError {
    fault(
        steps,
        "another change names this value, or one around or inside it: give one of them",
    )
}

fn fault(steps: &[String], why: &str) -> ParseError {
    Violation::worded(ViolationKind::Custom, why)
        .at_path(pointer_to(steps))
        .into()
}
