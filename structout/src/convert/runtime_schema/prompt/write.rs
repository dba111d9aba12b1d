//! Writes the tree as a prompt, laid out as `render::format` lays out a type.

use super::domain::Domain;
use super::keywords::is_line_break;
use super::tree::{Definition, Entries, Member, Notation, Type};
use crate::schema::{Json, Types};
use std::collections::HashSet;

/// The longest name that is kept, since the root's name is repeated for every `"#"`.
const MAX_NAME_LEN: usize = 64;

/// Words that the prompt gives a meaning of its own.
const RESERVED: [&str; 9] = [
    "any", "null", "boolean", "integer", "number", "string", "true", "false", "Array",
];

/// Writes the prompt for the definitions, of which the first is the root.
pub(super) fn prompt(definitions: &[Definition<'_>]) -> String {
    let names = names(definitions);
    let mut prompt = Prompt {
        out: "Answer only with JSON of this type:\n".to_owned(),
        definitions,
        names: &names,
        indent: 0,
    };
    let root = Type::new(Notation::Reference(0), Domain::of(Types::ALL));
    prompt.docs(&root);
    prompt.value(&root);
    for (definition, name) in definitions.iter().zip(&names) {
        let Some(name) = name else {
            continue;
        };
        prompt.text("\n");
        prompt.docs(&definition.body);
        prompt.text(&format!("type {name} = "));
        prompt.value(&definition.body);
    }
    prompt.out
}

/// A name for each definition that has several uses. Every cycle holds such a definition.
fn names(definitions: &[Definition<'_>]) -> Vec<Option<String>> {
    let mut taken: HashSet<&str> = HashSet::from(RESERVED);
    let mut names = Vec::new();
    for (position, definition) in definitions.iter().enumerate() {
        if definition.uses == 1 {
            names.push(None);
            continue;
        }
        let keeps_name = is_plain(definition.name) && taken.insert(definition.name);
        // No plain name has a `$`, so the stand-in is free.
        names.push(Some(if keeps_name {
            definition.name.to_owned()
        } else {
            format!("Type${position}")
        }));
    }
    names
}

fn is_plain(name: &str) -> bool {
    let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let is_name_part = |part: char| part.is_alphanumeric() || matches!(part, '_' | '-' | '.');
    starts_well && name.len() <= MAX_NAME_LEN && name.chars().all(is_name_part)
}

struct Prompt<'a> {
    out: String,
    definitions: &'a [Definition<'a>],
    names: &'a [Option<String>],
    indent: usize,
}

impl<'a> Prompt<'a> {
    /// Writes a type without its docs, which `docs` has put above.
    fn value(&mut self, value: &Type<'_>) {
        let has_limits = !value.limits.is_empty();
        // Without parentheses, the limits would seem to bind the last branch alone.
        let is_grouped = has_limits && self.is_union(value);
        self.text(if is_grouped { "(" } else { "" });
        self.form(&value.form);
        self.text(if is_grouped { ")" } else { "" });
        if has_limits {
            self.note(&value.limits.join(", "));
        }
        for sample in &value.samples {
            self.note(sample);
        }
    }

    fn form(&mut self, form: &Notation<'_>) {
        match form {
            Notation::Word(word) => self.text(word),
            Notation::Literal(value) => self.text(&value.to_string()),
            Notation::Reference(position) => match self.in_place(*position) {
                Some(body) => self.value(body),
                None => self.text(self.name(*position).unwrap_or_default()),
            },
            Notation::Nullable(inner) => {
                self.value(inner);
                self.text(" | null");
            }
            Notation::Union(branches) => self.union(branches),
            Notation::List(item) => {
                let plain = self.takes_suffix(item);
                self.text(if plain { "" } else { "Array<" });
                self.value(item);
                self.text(if plain { "[]" } else { ">" });
            }
            Notation::Tuple(items) => self.tuple(items),
            Notation::Map(entries) => {
                self.text("{");
                self.entries(entries);
                self.text("}");
            }
            Notation::Object(members, rest) => self.object(members, rest.as_deref()),
        }
    }

    fn name(&self, position: usize) -> Option<&'a str> {
        self.names.get(position)?.as_deref()
    }

    /// The body of a definition that has no name.
    fn in_place(&self, position: usize) -> Option<&'a Type<'a>> {
        let definition = self.definitions.get(position)?;
        self.name(position).is_none().then_some(&definition.body)
    }

    fn is_union(&self, value: &Type<'_>) -> bool {
        match value.form {
            Notation::Nullable(_) | Notation::Union(_) => true,
            Notation::Reference(position) => self
                .in_place(position)
                .is_some_and(|body| self.is_union(body)),
            _ => false,
        }
    }

    /// Whether `[]` after the type would apply to all of it.
    fn takes_suffix(&self, item: &Type<'_>) -> bool {
        match item.form {
            _ if item.has_notes() => false,
            Notation::Reference(position) => self
                .in_place(position)
                .is_none_or(|body| self.takes_suffix(body)),
            Notation::Word("integer")
            | Notation::Literal(_)
            | Notation::Nullable(_)
            | Notation::Union(_) => false,
            _ => true,
        }
    }

    fn union(&mut self, branches: &[Type<'_>]) {
        let has_docs = branches.iter().any(|branch| !branch.docs.is_empty());
        self.indent += usize::from(has_docs);
        for (position, branch) in branches.iter().enumerate() {
            if has_docs {
                self.new_line();
                self.comments(&branch.docs);
                self.text("| ");
            } else if position > 0 {
                self.text(" | ");
            }
            self.inner_docs(&branch.form);
            self.value(branch);
        }
        self.indent -= usize::from(has_docs);
    }

    fn tuple(&mut self, items: &[Type<'_>]) {
        self.text("[");
        for (position, item) in items.iter().enumerate() {
            self.text(if position == 0 { "" } else { ", " });
            self.docs(item);
            self.value(item);
        }
        self.text("]");
    }

    fn object(&mut self, members: &[Member<'_>], rest: Option<&Entries<'_>>) {
        self.text("{");
        self.indent += 1;
        let mut separator = "";
        for member in members {
            self.text(separator);
            separator = ",";
            self.new_line();
            self.docs(&member.value);
            self.text(&Json::from(member.key).to_string());
            self.text(if member.required { ": " } else { "?: " });
            self.value(&member.value);
        }
        if let Some(rest) = rest {
            self.text(separator);
            self.new_line();
            self.entry_docs(rest);
            self.entries(rest);
        }
        self.indent -= 1;
        self.new_line();
        self.text("}");
    }

    fn entries(&mut self, entries: &Entries<'_>) {
        self.text("[key: ");
        self.value(&entries.key);
        self.text("]: ");
        self.value(&entries.value);
    }

    fn docs(&mut self, value: &Type<'_>) {
        self.comments(&value.docs);
        self.inner_docs(&value.form);
    }

    /// The docs of the parts that get no line of their own.
    fn inner_docs(&mut self, form: &Notation<'_>) {
        match form {
            Notation::Reference(position) => {
                if let Some(body) = self.in_place(*position) {
                    self.docs(body);
                }
            }
            Notation::Nullable(inner) | Notation::List(inner) => self.docs(inner),
            Notation::Map(entries) => self.entry_docs(entries),
            _ => {}
        }
    }

    fn entry_docs(&mut self, entries: &Entries<'_>) {
        self.docs(&entries.key);
        self.docs(&entries.value);
    }

    /// Writes docs as `//` lines, and leaves the cursor on a fresh line.
    fn comments(&mut self, docs: &[&str]) {
        let lines = docs.iter().flat_map(|doc| doc.split(is_line_break));
        for line in lines.map(str::trim_ascii).filter(|line| !line.is_empty()) {
            self.text("// ");
            self.text(line);
            self.new_line();
        }
    }

    fn note(&mut self, note: &str) {
        self.text(" (");
        self.text(note);
        self.text(")");
    }

    fn new_line(&mut self) {
        if !self.out.ends_with('\n') {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', self.indent));
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }
}
