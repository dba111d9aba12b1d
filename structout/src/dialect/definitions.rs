//! The definitions of a lowered schema. The target of each reference becomes one, the root too, since
//! llama.cpp fails on `#`.

use crate::schema::{Lowering, Object, Resolver};
use std::collections::{HashMap, HashSet};

/// The most definitions in a schema, which is as many as a type can have.
const MAX_DEFINITIONS: usize = 1024;

pub(super) struct DefinitionNames<'a> {
    resolver: Resolver<'a>,
    root_name: &'a str,
    /// The name of each reference's definition.
    names: HashMap<String, String>,
    taken: HashSet<String>,
    /// The references, in the order in which they were met.
    met: Vec<String>,
}

impl<'a> DefinitionNames<'a> {
    pub fn new(source: &'a Object, root_name: &'a str) -> Self {
        Self {
            resolver: Resolver::new(source),
            root_name,
            names: HashMap::new(),
            taken: HashSet::from([identifier(root_name)]),
            met: Vec::new(),
        }
    }

    /// The schema that refers to the definition of `reference`.
    pub fn refer(&mut self, reference: &str) -> Lowering {
        if !self.names.contains_key(reference) {
            if self.met.len() > MAX_DEFINITIONS {
                return Err("it refers to more than 1,024 definitions".into());
            }
            let name = self.fresh_name(reference);
            self.names.insert(reference.to_owned(), name);
            self.met.push(reference.to_owned());
        }
        let target = format!("#/$defs/{}", self.names[reference]);
        Ok(Object::default().with("$ref", &*target))
    }

    /// The name and the source of the definition at `position`, if there is one.
    pub fn definition(&self, position: usize) -> Option<(String, Lowering)> {
        let reference = self.met.get(position)?;
        // A schema with any other kind of reference is asked for in the prompt. The keys of stored
        // replies depend on that choice.
        let target = self.resolver.resolve_plain(reference).cloned();
        let unknown = || format!("its reference `{reference}` is not a plain path of keys");
        Some((self.names[reference].clone(), target.ok_or_else(unknown)))
    }

    fn fresh_name(&mut self, reference: &str) -> String {
        if reference == "#" {
            return identifier(self.root_name);
        }
        let stem = identifier(reference.rsplit('/').next().unwrap_or_default());
        let mut name = stem.clone();
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}{number}");
        }
        name
    }
}

fn identifier(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    text.chars().map(plain).collect()
}
