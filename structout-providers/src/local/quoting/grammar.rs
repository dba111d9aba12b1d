//! Builds a grammar in which a quoted value can only be a substring of the source, or `null`.
//!
//! A JSON schema cannot express that rule, but Lark can embed schemas. So the objects and lists
//! above each quoted value are written in Lark, and all else is left to `%json`.

use super::marks::{is_quoted, is_text, quoting_definitions, reaches_mark};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use structout::chat::Source;

/// The default limit on a quote's length. Once a quote's start is unique, a model can only copy on
/// or stop.
const MAX_QUOTE_CHARS: u64 = 1000;

const NULL: &str = r#""null""#;

/// The punctuation terminals. White space is fixed, so all text between two values is forced and
/// takes a single step.
const PUNCTUATION: &str = r#"
COMMA: ", "
COLON: ": "
OPEN_OBJECT: "{"
CLOSE_OBJECT: "}"
OPEN_LIST: "["
CLOSE_LIST: "]"
"#;

/// The Lark grammar for `schema`, or `None` if no value is marked as quoted. `options` go into each
/// `%json` part.
pub fn grammar(schema: &Value, source: &Source, options: &Value) -> Option<String> {
    let mut grammar = Grammar {
        root: schema,
        source,
        options,
        quoting_definitions: quoting_definitions(schema),
        lines: Vec::new(),
        names: HashMap::new(),
        rules: 0,
    };
    if !grammar.quotes(schema) {
        return None;
    }
    let start = grammar.value(schema);
    Some(format!(
        "start: {start}\n{}{PUNCTUATION}",
        grammar.lines.join("\n")
    ))
}

struct Grammar<'a> {
    root: &'a Value,
    source: &'a Source,
    options: &'a Value,
    quoting_definitions: HashSet<String>,
    lines: Vec<String>,
    /// The Lark name of each definition or terminal that has been written.
    names: HashMap<String, String>,
    rules: usize,
}

impl Grammar<'_> {
    fn quotes(&self, schema: &Value) -> bool {
        reaches_mark(schema, &self.quoting_definitions)
    }

    /// Writes the rule for a value of `schema`, and returns the rule's name.
    fn value(&mut self, schema: &Value) -> String {
        let body = if !self.quotes(schema) {
            self.plain(schema)
        } else if is_quoted(schema) {
            self.quoted(schema)
        } else if let Some(reference) = schema["$ref"].as_str() {
            return self.definition(reference);
        } else if let Some(branches) = schema["anyOf"].as_array() {
            let branches: Vec<_> = branches.iter().map(|branch| self.value(branch)).collect();
            branches.join(" | ")
        } else if schema["type"] == "array" {
            self.array(schema)
        } else {
            self.object(schema)
        };
        self.rule(&body)
    }

    fn new_name(&mut self) -> String {
        self.rules += 1;
        format!("rule_{}", self.rules)
    }

    fn rule(&mut self, body: &str) -> String {
        let name = self.new_name();
        self.lines.push(format!("{name}: {body}"));
        name
    }

    fn definition(&mut self, reference: &str) -> String {
        if let Some(name) = self.names.get(reference) {
            return name.clone();
        }
        let name = self.new_name();
        self.names.insert(reference.to_owned(), name.clone());
        let target = self.root.pointer(reference.trim_start_matches('#'));
        let body = self.value(target.unwrap_or(&Value::Null));
        self.lines.push(format!("{name}: {body}"));
        name
    }

    fn plain(&self, schema: &Value) -> String {
        if schema["type"] == "null" {
            return NULL.to_owned();
        }
        let mut own = schema.as_object().cloned().unwrap_or_default();
        if let Some(definitions) = self
            .root
            .get("$defs")
            .filter(|_| schema.to_string().contains("$ref"))
        {
            own.insert("$defs".into(), definitions.clone());
        }
        own.insert("x-guidance".into(), self.options.clone());
        format!("%json {}", Value::Object(own))
    }

    /// The rule body for a quoted scalar. `null` is allowed even where the type forbids it, so that
    /// the call fails rather than quote something wrong.
    fn quoted(&mut self, schema: &Value) -> String {
        let source = self.source;
        let is_within = |number: &&str| {
            let size = number.parse().unwrap_or(f64::NAN);
            let is_whole = !number.contains(['.', 'e']);
            let keeps_min = schema["minimum"].as_f64().is_none_or(|min| size >= min);
            let keeps_max = schema["maximum"].as_f64().is_none_or(|max| size <= max);
            keeps_min && keeps_max && (is_whole || schema["type"] != "integer")
        };
        let terminal = if schema["format"] == "date" {
            self.one_of(source.dates().map(|date| format!("\"{date}\"")))
        } else if schema["type"] == "string" {
            self.substring(schema)
        } else {
            self.one_of(source.numbers().filter(is_within).map(str::to_owned))
        };
        terminal.map_or_else(
            || NULL.to_owned(),
            |terminal| format!("{terminal} | {NULL}"),
        )
    }

    fn one_of(&mut self, texts: impl Iterator<Item = String>) -> Option<String> {
        let literals: Vec<_> = texts.map(|text| literal(&text)).collect();
        (!literals.is_empty()).then(|| self.terminal(literals.join(" | ")))
    }

    /// The terminal for a string of consecutive source pieces, with at least a letter or digit and
    /// no space at its ends.
    fn substring(&mut self, schema: &Value) -> Option<String> {
        if !self.names.contains_key("PIECES") {
            let pieces: Vec<_> = self
                .source
                .pieces()
                .iter()
                .map(|piece| escaped(piece))
                .collect();
            if pieces.is_empty() {
                return None;
            }
            self.names.insert("PIECES".into(), String::new());
            self.lines.push(format!(
                "PIECES: %regex {}",
                json!({"substring_chunks": pieces})
            ));
        }
        let most = schema["maxLength"].as_u64().unwrap_or(MAX_QUOTE_CHARS);
        let least = schema["minLength"].as_u64().unwrap_or(1).min(most);
        let rules = [
            "PIECES",
            "/[^ ](.*[^ ])?/",
            r"/.*[^\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f].*/",
            &format!(r"/([^\\]|\\.){{{least},{most}}}/"),
        ];
        Some(self.terminal(format!(r#""\"" ({}) "\"""#, rules.join(" & "))))
    }

    fn terminal(&mut self, body: String) -> String {
        let name = format!("TERMINAL_{}", self.names.len());
        let known = self.names.entry(body).or_insert_with_key(|body| {
            self.lines.push(format!("{name}: {body}"));
            name
        });
        known.clone()
    }

    /// The rule body for an array. A list of quotes may be empty, whatever its type demands.
    fn array(&mut self, schema: &Value) -> String {
        if let Some(elements) = schema["prefixItems"].as_array() {
            let elements: Vec<_> = elements.iter().map(|element| self.value(element)).collect();
            return format!("OPEN_LIST {} CLOSE_LIST", elements.join(" COMMA "));
        }
        let item = self.item(&schema["items"]);
        let further = match schema["maxItems"].as_u64() {
            Some(0) => return "OPEN_LIST CLOSE_LIST".to_owned(),
            Some(1) => String::new(),
            Some(most) => format!("(COMMA {item}){{0,{}}}", most - 1),
            None => format!("(COMMA {item})*"),
        };
        format!("OPEN_LIST ({item} {further})? CLOSE_LIST")
    }

    /// The rule for a list's item. A quoted text needs no `null` here, since the model can end the
    /// list instead.
    fn item(&mut self, schema: &Value) -> String {
        let substring = is_text(schema).then(|| self.substring(schema)).flatten();
        substring.unwrap_or_else(|| self.value(schema))
    }

    /// The rule body for an object: the declared properties in order, and then any additional
    /// properties.
    fn object(&mut self, schema: &Value) -> String {
        let mut members = Vec::new();
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let mut required = schema["required"].as_array().into_iter().flatten();
            let is_required = required.any(|name| name == key);
            let key = literal(&Value::from(&**key).to_string());
            members.push((format!("{key} COLON {}", self.value(property)), is_required));
        }
        if schema["additionalProperties"].is_object() {
            let key = self.value(&json!({"type": "string"}));
            let entry = format!(
                "{key} COLON {}",
                self.value(&schema["additionalProperties"])
            );
            members.push((format!("{entry} (COMMA {entry})*"), false));
        }
        // The rules are built from the last member backwards. `rest` continues the object after a
        // member, and `opening` starts it if no member came before.
        let mut rest = String::new();
        let mut opening = r#""""#.to_owned();
        for (member, is_required) in members.into_iter().rev() {
            let (without, maybe) = if is_required {
                (String::new(), "")
            } else {
                (format!(" | {opening}"), "?")
            };
            opening = self.rule(&format!("{member} {rest}{without}"));
            rest = self.rule(&format!("(COMMA {member}){maybe} {rest}"));
        }
        format!("OPEN_OBJECT {opening} CLOSE_OBJECT")
    }
}

/// `text` with JSON escapes, and without the surrounding quote marks.
pub(super) fn escaped(text: &str) -> String {
    let json = literal(text);
    json[1..json.len() - 1].to_owned()
}

fn literal(text: &str) -> String {
    Value::from(text).to_string()
}
