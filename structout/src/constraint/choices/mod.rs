//! Choices: strings that are limited to values known only at run time.

mod check;
mod list;
mod narrowed;
mod respell;

mod sites;
mod words;

pub(crate) use list::ChoiceList;
pub(crate) use narrowed::Narrowed;
pub(crate) use respell::Respelling;

use crate::read::json_string;
use crate::report::{EACH, excerpt, pointer_to, steps_of};
use crate::schema::Schema;
use std::sync::Arc;

/// The most keys that the error for a bad pointer suggests.
const MAX_KEYS_SHOWN: usize = 30;

/// A list of allowed values, and the place in the answer that it applies to.
#[derive(Clone)]
pub(crate) struct Choices {
    pub pointer: String,
    pub steps: Vec<String>,
    pub list: Arc<ChoiceList>,
    /// Whether the schema has non-string variants at that place. If so, a number, say, is no evasion of
    /// the list.
    has_other_forms: bool,
    /// The positions of the steps to fields that get a default if they are left out. A default may lie
    /// outside the list, so the model must give them.
    defaulted: Vec<usize>,
}

impl Choices {
    /// Binds a list to a pointer. The error says why the choices cannot apply to an answer of this schema.
    pub fn new(
        pointer: String,
        list: ChoiceList,
        schema: &Schema,
        fills_defaults: bool,
    ) -> Result<Self, String> {
        let steps = steps_of(&pointer)
            .ok_or("a pointer starts with `/`, or is empty for the whole answer")?;
        if list.values().is_empty() {
            return Err("the list is empty".into());
        }
        let place = schema.at(&steps);
        if !place.exists() {
            return Err(why_absent(schema, &steps));
        }
        if !place.takes("string") {
            let is_list = place.takes("array");
            return Err(if is_list {
                format!("it names a list, and `{pointer}/{EACH}` would name each item")
            } else {
                "it names no string".into()
            });
        }
        if let Some(names) = place.names()
            && let Some(stranger) = list
                .values()
                .iter()
                .find(|value| !names.contains(&***value))
        {
            let stranger = excerpt(stranger, 100);
            return Err(format!("the type does not allow {stranger:?} there"));
        }
        // A list or a map that is left out has no values.
        let first_fixed = steps
            .iter()
            .rposition(|step| step == EACH)
            .map_or(0, |each| each + 1);
        let may_default = |depth: &usize| {
            let parent = schema.at(&steps[..*depth]);
            fills_defaults && parent.may_default(&steps[*depth], |default| list.has(default))
        };
        Ok(Self {
            defaulted: (first_fixed..steps.len()).filter(may_default).collect(),
            has_other_forms: place.has_other_forms(),
            pointer,
            steps,
            list: Arc::new(list),
        })
    }

    /// The choices for the same place with a part of their values.
    #[cfg(feature = "eval")]
    pub fn with_list(&self, list: ChoiceList) -> Self {
        Self {
            list: Arc::new(list),
            ..self.clone()
        }
    }

    /// The line for the format prompt.
    pub fn instruction(&self) -> String {
        let values = self.list.quoted();
        match &self.steps[..] {
            [] => format!("The answer is one of: {values}"),
            [key] if key != EACH => format!("{} is one of: {values}", json_string(key)),
            _ => format!("The value at {} is one of: {values}", self.pointer),
        }
    }
}

fn why_absent(schema: &Schema, steps: &[String]) -> String {
    let leads_nowhere = |len: &usize| !schema.at(&steps[..=*len]).exists();
    let known = (0..steps.len()).find(leads_nowhere).unwrap_or_default();
    let parent = schema.at(&steps[..known]);
    let name = match pointer_to(&steps[..known]) {
        root if root.is_empty() => "the answer".to_owned(),
        pointer => format!("`{pointer}`"),
    };
    let keys = parent.keys();
    let hint = if parent.takes("array") {
        format!("it is a list, and `{EACH}` stands for each item")
    } else if keys.is_empty() {
        "it has no parts".to_owned()
    } else {
        let shown = &keys[..keys.len().min(MAX_KEYS_SHOWN)];
        format!("its fields are `{}`", shown.join("`, `"))
    };
    let step = steps.get(known).map_or("", String::as_str);
    format!("it names nothing, since {name} has no `{step}`: {hint}")
}
