//! A value of the original schema as a reply to the lowered one would have it: the reverse of lifting.

use super::forms::{Form, FormId, Forms, Kind};
use crate::schema::{Json, Object, Reshape};
use std::collections::HashMap;

/// `None` if the lowered schema has no room for the value.
pub(super) fn reshape(forms: &Forms, value: &Json) -> Option<Json> {
    let mut reshaper = Reshaper {
        forms,
        known: HashMap::new(),
    };
    reshaper.value(value, forms.root)
}

struct Reshaper<'a> {
    forms: &'a Forms,
    /// By value and union, so that nested unions are not tried exponentially often.
    known: HashMap<(*const Json, FormId), Option<Json>>,
}

impl Reshaper<'_> {
    fn value(&mut self, value: &Json, id: FormId) -> Option<Json> {
        let forms = self.forms;
        let branches = forms.leaves(id);
        if let [only] = *branches {
            return self.as_form(value, forms.get(only));
        }
        let key = (std::ptr::from_ref(value), id);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut branches = branches.iter();
        let first_fit = branches.find_map(|branch| self.as_form(value, forms.get(*branch)));
        self.known.insert(key, first_fit.clone());
        first_fit
    }

    fn as_form(&mut self, value: &Json, form: &Form) -> Option<Json> {
        match (form.reshape, &form.kind, value) {
            (Some(Reshape::Wrapped | Reshape::Boxed), ..) => {
                let content = self.value(value, form.member("value")?)?;
                Some(Object::default().with("value", content).into())
            }
            (Some(Reshape::Pairs), _, Json::Object(map)) => self.pairs(map.members.iter(), form),
            (Some(Reshape::Positions), _, Json::Array(elements)) => self.positions(elements, form),
            (Some(Reshape::Pairs | Reshape::Positions), ..) => None,
            (_, Kind::Object { .. }, Json::Object(object)) => self.object(object, form),
            (_, Kind::Array { .. }, Json::Array(items)) => {
                let items = items.iter().enumerate();
                let items = items.map(|(position, item)| self.value(item, form.item(position)));
                items.collect::<Option<_>>().map(Json::Array)
            }
            (_, kind, _) => {
                (is_of_kind(value, kind) && is_listed(value, form)).then(|| value.clone())
            }
        }
    }

    fn pairs<'j>(
        &mut self,
        members: impl Iterator<Item = &'j (String, Json)>,
        list: &Form,
    ) -> Option<Json> {
        let values = self.forms.get(list.item(0)).member("value")?;
        let mut pairs = Vec::new();
        for (key, value) in members {
            let pair = Object::default().with("key", key.as_str());
            pairs.push(pair.with("value", self.value(value, values)?));
        }
        Some(pairs.into())
    }

    fn positions(&mut self, elements: &[Json], form: &Form) -> Option<Json> {
        if form.declared().len() != elements.len() {
            return None;
        }
        let mut members = Vec::new();
        for (position, element) in elements.iter().enumerate() {
            let key = position.to_string();
            let element = self.value(element, form.member(&key)?)?;
            members.push((key, element));
        }
        Some(Object::of(members).into())
    }

    fn object(&mut self, object: &Object, form: &Form) -> Option<Json> {
        let forms = self.forms;
        let (collectors, fields): (Vec<_>, Vec<_>) = form
            .declared()
            .into_iter()
            .partition(|(_, id)| forms.get(*id).reshape == Some(Reshape::OtherKeys));
        let mut members = Vec::new();
        for &(key, id) in &fields {
            if let Some(value) = self.field(object.get(key), id, form.requires(key))? {
                members.push((key, value));
            }
        }
        let is_free = |(key, _): &&(String, Json)| fields.iter().all(|(own, _)| own != key);
        let free = object.members.iter().filter(is_free);
        if let [(key, id)] = collectors[..] {
            members.push((key, self.pairs(free, forms.get(id))?));
        } else {
            for (key, value) in free {
                members.push((key, self.value(value, form.member(key)?)?));
            }
        }
        Some(Object::of(members).into())
    }

    /// `Some(None)` for a field that is left out.
    fn field(
        &mut self,
        value: Option<&Json>,
        id: FormId,
        is_required: bool,
    ) -> Option<Option<Json>> {
        let Some(value) = value else {
            if !is_required {
                return Some(None);
            }
            let mut branches = self.forms.leaves(id).iter();
            let takes_null = branches.any(|id| matches!(self.forms.get(*id).kind, Kind::Null));
            return takes_null.then(|| Some(Json::token("null")));
        };
        match self.value(value, id) {
            // Where unions are rationed, an optional field has lost its `null`.
            None if value.is("null") && !is_required => Some(None),
            reshaped => reshaped.map(Some),
        }
    }
}

fn is_listed(value: &Json, form: &Form) -> bool {
    let is_same = |listed: &Json| {
        listed == value || (listed.as_number().is_some() && listed.as_number() == value.as_number())
    };
    form.listed.is_empty() || form.listed.iter().any(is_same)
}

fn is_of_kind(value: &Json, kind: &Kind) -> bool {
    match (kind, value) {
        (Kind::Any, _) => true,
        (Kind::Null, _) => value.is("null"),
        (Kind::Boolean, _) => value.is("true") || value.is("false"),
        (Kind::Number, _) => value.as_number().is_some(),
        (Kind::String(names), Json::String(text)) => names.is_empty() || names.contains(text),
        _ => false,
    }
}
