//! Seeded instances of a schema, most of them valid, and small changes to them.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

pub fn validator(schema: &Value) -> jsonschema::Validator {
    jsonschema::draft202012::options()
        .should_validate_formats(true)
        .build(schema)
        .unwrap()
}

/// Values at and around the edges of the catalog's types and constraints.
fn scalars() -> Vec<Value> {
    let all = json!([
        null,
        true,
        false,
        0,
        1,
        -1,
        2,
        4,
        5,
        -5,
        -6,
        7,
        8,
        10,
        99,
        100,
        101,
        127,
        128,
        -128,
        -129,
        255,
        256,
        65535,
        65536,
        2147483647,
        2147483648u32,
        4294967296u64,
        i64::MIN,
        i64::MAX,
        u64::MAX,
        0.1,
        0.05,
        0.5,
        1.5,
        1.75,
        -2.5,
        3.0,
        "",
        "a",
        "ab",
        "é",
        "😀😀",
        "abcd",
        "42",
        "007",
        "٤٢",
        "42\n",
        "a b",
        "é b",
        "a \n",
        "true",
        "null",
        "-0",
        "+1",
        "-128",
        "128",
        "x\"\\\u{1}",
        "sky",
        "Sky",
        "DARK-RED",
        "Secret",
        "Unit",
        "Idle",
        "Unknown",
        "[1]",
        "{}",
        "ada@example.org",
        "ada@",
        "a..b@example.org",
        "ada example.org",
        "https://example.org/a?b=1",
        "/relative",
        "http://a b",
        "67e55044-10b1-426f-9247-bb680e5fe0c8",
        "67e5504410b1426f9247bb680e5fe0c8",
        "2024-02-29",
        "2023-02-29",
        "2024-2-9",
        "2024-02-29T12:30:00Z",
        "2024-02-29T12:30:00.25+02:00",
        "2024-02-29 12:30:00Z",
        "2024-02-30T12:30:00Z",
        "2024-02-29T12:30:00",
        "12:30:00",
        "10.0.0.1",
        "10.0.0.256",
        "::1",
        "10.0.0.1:80",
        "10.0.0.1:65535",
        "10.0.0.1:65536",
        "10.0.0.256:80",
        "010.0.0.1:80",
        "[::1]:8080",
        "[fe80::1%3]:0",
        "::1:80",
        999_999_999,
        1_000_000_000,
    ]);
    all.as_array().unwrap().clone()
}

pub struct Instances {
    root: Value,
    rng: Rng,
    scalars: Vec<Value>,
    accepted: HashMap<String, Vec<Value>>,
}

impl Instances {
    pub fn of(schema: &Value) -> Self {
        Self {
            root: schema.clone(),
            rng: Rng::with_seed(7),
            scalars: scalars(),
            accepted: HashMap::new(),
        }
    }

    pub fn plausible(&mut self) -> Value {
        self.instance(&self.root.clone(), 0)
    }

    fn instance(&mut self, schema: &Value, depth: usize) -> Value {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.instance(&self.root.pointer(&reference[1..]).unwrap().clone(), depth);
        }
        if let Some(branches) = schema["anyOf"].as_array() {
            let branch = if depth > 6 {
                branches.iter().find(|branch| branch["type"] == "null")
            } else {
                None
            };
            let branch = branch.or(self.rng.choice(branches)).unwrap();
            return self.instance(branch, depth);
        }
        let count = |rng: &mut Rng, min: &Value, max: &Value| {
            let min = min.as_u64().unwrap_or(0);
            if depth > 4 {
                min
            } else {
                rng.u64(min..=max.as_u64().unwrap_or(min + 2))
            }
        };
        match schema["type"].as_str() {
            Some("array") if schema["prefixItems"].is_array() => schema["prefixItems"]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| self.instance(item, depth + 1))
                .collect(),
            Some("array") => (0..count(&mut self.rng, &schema["minItems"], &schema["maxItems"]))
                .map(|_| self.instance(&schema["items"], depth + 1))
                .collect(),
            Some("object") => {
                let mut object = Map::new();
                for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                    if schema["required"]
                        .as_array()
                        .unwrap()
                        .contains(&json!(name))
                        || self.rng.bool()
                    {
                        object.insert(name.clone(), self.instance(property, depth + 1));
                    }
                }
                if schema["additionalProperties"].is_object() {
                    for _ in 0..count(&mut self.rng, &schema["minProperties"], &Value::Null) {
                        let key = self.scalar(
                            schema
                                .get("propertyNames")
                                .unwrap_or(&json!({"type": "string"})),
                        );
                        object.insert(
                            key.as_str().unwrap().to_owned(),
                            self.instance(&schema["additionalProperties"], depth + 1),
                        );
                    }
                }
                object.into()
            }
            None if depth < 3 && self.rng.bool() => {
                json!({"k": [self.instance(schema, depth + 1)]})
            }
            _ => self.scalar(schema),
        }
    }

    fn scalar(&mut self, schema: &Value) -> Value {
        let accepted = self.accepted.entry(schema.to_string()).or_insert_with(|| {
            let (validator, listed) = (
                validator(schema),
                schema["enum"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain(schema.get("const")),
            );
            self.scalars
                .iter()
                .chain(listed)
                .filter(|value| validator.is_valid(value))
                .cloned()
                .collect()
        });
        self.rng
            .choice(accepted.iter())
            .unwrap_or_else(|| panic!("no scalar fits {schema}"))
            .clone()
    }

    /// Changes one place of the value.
    pub fn mutate(&mut self, value: &mut Value) {
        let (scalar, choice) = (
            self.rng.choice(&self.scalars).unwrap().clone(),
            self.rng.u8(..10),
        );
        match (value, choice) {
            (Value::Array(items), 0..=5) if !items.is_empty() => {
                let position = self.rng.usize(..items.len());
                self.mutate(&mut items[position]);
            }
            (Value::Array(items), 6) => _ = items.pop(),
            (Value::Array(items), 7) => items.push(items.first().cloned().unwrap_or(scalar)),
            (Value::Object(members), 0..=6) if !members.is_empty() => {
                let position = self.rng.usize(..members.len());
                self.mutate(members.values_mut().nth(position).unwrap());
            }
            (Value::Object(members), 7) if !members.is_empty() => {
                let key = self.rng.choice(members.keys()).unwrap().clone();
                let moved = members.remove(&key).unwrap();
                members.extend(self.rng.bool().then(|| (key.to_uppercase(), moved)));
            }
            (Value::Object(members), 8) => {
                _ = members.insert(scalar.as_str().unwrap_or("old").to_owned(), scalar)
            }
            (value, 9) if self.rng.bool() => {
                *value = if self.rng.bool() {
                    json!([])
                } else {
                    json!({})
                }
            }
            (value, _) => *value = scalar,
        }
    }
}
