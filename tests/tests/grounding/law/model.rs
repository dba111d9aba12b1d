//! A model that reads a request's frames, and makes no slip other than the one that it is given.

use serde_json::{Map, Value, json};
use std::ops::Range;
use structout::chat::{Output, Reply, Request, Stop};
use structout::{Error, ErrorKind};
use structout_tests::section;

/// How a model treats the edges of its chunk.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Habit {
    /// It does as it is told.
    Faultless,
    /// It leaves out a record whose required values it cannot all see.
    OmitsIncomplete,
    /// It lists the context's items too.
    ListsContext,
}

/// What a request shows: the context before, the source and the context after, as one text.
pub struct View {
    pub text: String,
    own: Range<usize>,
    pub habit: Habit,
}

impl View {
    pub fn of(prompt: &str, habit: Habit) -> Self {
        let [before, source, after] = ["before", "source", "after"].map(|tag| section(prompt, tag));
        Self {
            text: [before, source, after].concat(),
            own: before.len()..before.len() + source.len(),
            habit,
        }
    }

    pub fn whole(text: &str) -> Self {
        Self::of(&format!("<source>\n{text}\n</source>"), Habit::Faultless)
    }

    /// Whether the model gives what starts at this byte.
    pub fn owns(&self, at: usize) -> bool {
        self.own.contains(&at) || self.habit == Habit::ListsContext
    }

    /// Each record that starts with `opener`: its start, and its text up to the next one.
    pub fn all(&self, opener: &str) -> Vec<(usize, &str)> {
        let starts: Vec<_> = self.text.match_indices(opener).map(|(at, _)| at).collect();
        let ends = starts.iter().skip(1).copied().chain([self.text.len()]);
        let record = |(&start, end)| (start, &self.text[start + opener.len()..end]);
        starts.iter().zip(ends).map(record).collect()
    }

    /// The records that the model gives.
    pub fn records(&self, opener: &str) -> impl Iterator<Item = (usize, &str)> {
        let all = self.all(opener).into_iter();
        all.filter(|(start, _)| self.owns(*start))
    }

    /// The rest of the last line before byte `at` that starts with `label`.
    pub fn heading(&self, label: &str, at: usize) -> Option<&str> {
        let (_, rest) = self.text[..at].rsplit_once(label)?;
        rest.lines().next()
    }

    /// The record, unless the model leaves it out for a value that is `null`.
    pub fn unless_omitted(&self, record: Value) -> Option<Value> {
        let mut values = record.as_object().unwrap().values();
        let is_omitted = self.habit == Habit::OmitsIncomplete && values.any(Value::is_null);
        (!is_omitted).then_some(record)
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most characters of the document in a request, and the most bytes of a reply.
    pub context: usize,
    pub output: usize,
}

pub const NO_LIMITS: Limits = Limits {
    context: usize::MAX,
    output: usize::MAX,
};

#[derive(Clone, Copy)]
pub struct Mind {
    pub read: fn(&View) -> Value,
    pub habit: Habit,
    pub limits: Limits,
}

impl Mind {
    pub fn answer(&self, prompt: &str) -> Value {
        match prompt.contains("The parts of a long source gave") {
            true => closing_answer(prompt),
            false => (self.read)(&View::of(prompt, self.habit)),
        }
    }

    pub fn reply(&self, request: &Request) -> Result<Reply, Error> {
        let prompt = &request.messages[0].text;
        if View::of(prompt, self.habit).text.chars().count() > self.limits.context {
            return Err(Error::new(ErrorKind::ContextTooLong, "too long"));
        }
        let mut answer = self.answer(prompt);
        if let Output::Native(schema) = &request.output {
            let schema: Value = serde_json::from_str(&schema.json).unwrap();
            answer = in_form_of(answer, &schema, &schema, true);
        }
        let text = answer.to_string();
        Ok(match text.len() > self.limits.output {
            true => Reply::new(&text[..text.floor_char_boundary(self.limits.output)])
                .with_stop(Stop::CutOff),
            false => Reply::new(text),
        })
    }
}

/// Adds up free numbers, takes a flag that any part has set, and else takes the last value.
fn closing_answer(prompt: &str) -> Value {
    let item = prompt
        .split_once("one item of a list: ")
        .and_then(|(_, rest)| rest.lines().next());
    let item = item.map_or(Value::Null, |json| serde_json::from_str(json).unwrap());
    let mut answer = Value::Null;
    for block in prompt.split("The parts of a long source gave ").skip(1) {
        let (pointer, _) = block
            .split_once(" for ")
            .unwrap()
            .1
            .split_once(", in this order")
            .unwrap();
        let listed = block
            .lines()
            .skip(1)
            .map_while(|line| line.strip_prefix("- "));
        let values: Vec<Value> = listed
            .map(|json| serde_json::from_str(json).unwrap())
            .collect();
        let value = match values.last().unwrap() {
            Value::Number(_) if !pointer.ends_with("balance") => {
                json!(values.iter().flat_map(Value::as_u64).sum::<u64>())
            }
            Value::Bool(_) => json!(values.contains(&json!(true))),
            Value::Object(last) if last.contains_key("kind") => {
                let members = values
                    .iter()
                    .flat_map(|value| value.as_object().unwrap().clone());
                Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
            }
            last => last.clone(),
        };
        let mut slot = &mut answer;
        for step in pointer.split('/').skip(1) {
            if step == "0" && slot.is_null() {
                *slot = json!([item]);
            }
            slot = if step == "0" {
                &mut slot[0]
            } else {
                &mut slot[step]
            };
        }
        *slot = value;
    }
    answer
}

/// The value as a vendor's form of the schema has it: wrapped, with a map as a list, and with each required key.
fn in_form_of(value: Value, schema: &Value, root: &Value, is_root: bool) -> Value {
    if let Some(name) = schema["$ref"].as_str() {
        return in_form_of(value, root.pointer(&name[1..]).unwrap(), root, is_root);
    }
    if let Some(branches) = schema["anyOf"].as_array() {
        let is_other_variant = |branch: &&Value| {
            let tag = &branch["properties"]["kind"];
            let tag = tag.get("const").or(tag["enum"].get(0));
            tag.is_some_and(|tag| *tag != value["kind"])
        };
        let mut fitting = branches.iter().filter(|branch| !is_other_variant(branch));
        let branch = fitting.find(|branch| (branch["type"] == "null") == value.is_null());
        return branch.map_or(value.clone(), |branch| {
            in_form_of(value, branch, root, false)
        });
    }
    let properties = schema["properties"].as_object();
    if is_root && properties.is_some_and(|all| all.keys().eq(["value"])) {
        return json!({"value": in_form_of(value, &schema["properties"]["value"], root, false)});
    }
    let item = |item| in_form_of(item, &schema["items"], root, false);
    match (value, properties) {
        (Value::Array(items), _) => items.into_iter().map(item).collect(),
        (Value::Object(map), _) if schema["type"] == "array" => {
            let entry = |(key, value)| json!({"key": key, "value": value});
            map.into_iter().map(entry).map(item).collect()
        }
        (Value::Object(mut members), Some(properties)) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            let required: Vec<_> = required.by_ref().flat_map(Value::as_str).collect();
            let mut formed = Map::new();
            for (key, property) in properties {
                let member = members
                    .remove(key)
                    .or(required.contains(&&**key).then_some(Value::Null));
                formed.extend(
                    member.map(|member| (key.clone(), in_form_of(member, property, root, false))),
                );
            }
            formed.into()
        }
        (Value::Null, _) if schema["type"] == "array" => json!([]),
        (other, _) => other,
    }
}
