//! The one place where a `$ref` is resolved.
//!
//! [`to_pointers`] first rewrites each reference by anchor or by `$id` as a pointer from the root.
//! From then on a [`Resolver`] only has to follow pointers.

use super::json::{Json, Object};
use crate::report::{escaped_step, index_of, steps_of};
use iri_string::percent_encode::PercentEncodedForUri;
use iri_string::percent_encode::decode::decode_whatwg_bytes;
use iri_string::types::{IriAbsoluteStr, IriReferenceStr};
use std::cell::RefCell;
use std::collections::HashMap;

/// The base of a schema that has no `$id`.
const DEFAULT_BASE: &str = "json-schema:///";

/// Keywords whose values are data, in which a `$ref` is no reference.
const DATA_KEYWORDS: [&str; 4] = ["const", "enum", "default", "examples"];

/// Keywords whose values map names to schemas.
const MAP_KEYWORDS: [&str; 6] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
];

/// The most keys that are scanned. A larger object is searched through an index, so that many references
/// take linear time.
const MAX_SCANNED_KEYS: usize = 16;

/// The position of each member or item on the way from the root to a value.
pub(crate) type Location = Vec<usize>;

/// Finds the targets of references in one document.
pub(crate) struct Resolver<'a> {
    root: &'a Object,
    indexes: RefCell<HashMap<*const Object, HashMap<&'a str, usize>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Object) -> Self {
        Self {
            root,
            indexes: RefCell::default(),
        }
    }

    /// The target of a reference. `None` if it leaves the document, or leads to nothing or to a boolean.
    pub fn resolve(&self, reference: &str) -> Option<&'a Object> {
        self.root.object_at(&self.locate(reference)?)
    }

    /// Like [`resolve`](Self::resolve), for a reference that is a plain path of keys: one with no
    /// percent-encoding, and no step into an array.
    pub fn resolve_plain(&self, reference: &str) -> Option<&'a Object> {
        let location = self.locate(reference)?;
        let is_in_object = |depth| self.root.object_at(&location[..depth]).is_some();
        let is_plain = !reference.contains('%') && (0..location.len()).all(is_in_object);
        self.root.object_at(&location).filter(|_| is_plain)
    }

    /// The location of a reference's target. `None` if it leaves the document, or leads to nothing.
    pub fn locate(&self, reference: &str) -> Option<Location> {
        let mut location = Location::new();
        for step in steps_in(reference)? {
            let position = match self.root.object_at(&location) {
                Some(object) => self.position_in(object, &step)?,
                None => index_of(&step)?,
            };
            location.push(position);
        }
        (location.is_empty() || self.root.value_at(&location).is_some()).then_some(location)
    }

    fn position_in(&self, object: &'a Object, key: &str) -> Option<usize> {
        let mut keys = object.members.iter().map(|(own, _)| own.as_str());
        if object.members.len() <= MAX_SCANNED_KEYS {
            return keys.position(|own| own == key);
        }
        let mut indexes = self.indexes.borrow_mut();
        let index = indexes.entry(object);
        let index = index.or_insert_with(|| keys.zip(0..).collect());
        index.get(key).copied()
    }
}

/// The steps of a reference that is a pointer into its own document.
pub(crate) fn steps_in(reference: &str) -> Option<Vec<String>> {
    let fragment = reference.strip_prefix('#')?;
    steps_of(
        &decode_whatwg_bytes(fragment.as_bytes())
            .into_string()
            .ok()?,
    )
}

/// Calls `edit` on each reference of a schema and of its subschemas.
pub(super) fn edit_references(schema: &mut Object, edit: &mut dyn FnMut(&mut String)) {
    if let Some(Json::String(reference)) = schema.get_mut("$ref") {
        edit(reference);
    }
    each_subschema(schema, &mut |_, inner| edit_references(inner, edit));
}

/// Rewrites each reference by anchor or by `$id` as a pointer from the root. A reference to another
/// document stays as it is.
pub(super) fn to_pointers(root: &mut Object) {
    let is_draft_4 = root
        .text("$schema")
        .is_some_and(|draft| draft.contains("draft-04"));
    let mut targets = Targets {
        id_keyword: if is_draft_4 { "id" } else { "$id" },
        pointers: HashMap::from([(DEFAULT_BASE.to_owned(), String::new())]),
    };
    targets.collect(root, DEFAULT_BASE, &mut String::new());
    targets.rewrite(root, DEFAULT_BASE, true);
}

/// The subschemas that have an `$id` or an anchor.
struct Targets {
    id_keyword: &'static str,
    /// The pointer to each subschema, by its absolute URI. An anchor is the fragment of its URI.
    pointers: HashMap<String, String>,
}

impl Targets {
    fn collect(&mut self, schema: &mut Object, outer_base: &str, pointer: &mut String) {
        let base = self.base_of(schema, outer_base);
        if base != outer_base {
            self.pointers.insert(base.clone(), pointer.clone());
        }
        // Before Draft 2019-09, an anchor is the fragment of an `$id`.
        let old_anchor = schema.text(self.id_keyword).map(|id| split_fragment(id).1);
        let anchors = [
            schema.text("$anchor"),
            schema.text("$dynamicAnchor"),
            old_anchor,
        ];
        for anchor in anchors
            .into_iter()
            .flatten()
            .filter(|name| !name.is_empty())
        {
            self.pointers
                .insert(format!("{base}#{anchor}"), pointer.clone());
        }
        each_subschema(schema, &mut |steps, inner| {
            let len = pointer.len();
            for step in steps {
                let step = escaped_step(step);
                *pointer += &format!("/{}", PercentEncodedForUri::from_fragment(step));
            }
            self.collect(inner, &base, pointer);
            pointer.truncate(len);
        });
    }

    fn rewrite(&self, schema: &mut Object, outer_base: &str, is_root: bool) {
        let base = self.base_of(schema, outer_base);
        if let Some(Json::String(reference)) = schema.get_mut("$ref")
            && let Some(pointer) = self.pointer_for(reference, &base)
        {
            *reference = pointer;
        }
        // An inner `$id` would make the pointers below it relative to itself.
        if !is_root && base != outer_base {
            schema.take(self.id_keyword);
        }
        each_subschema(schema, &mut |_, inner| self.rewrite(inner, &base, false));
    }

    fn pointer_for(&self, reference: &str, base: &str) -> Option<String> {
        let (address, fragment) = split_fragment(reference);
        let document = absolute(address, base)?;
        if fragment.is_empty() || fragment.starts_with(['/', '%']) {
            return Some(format!("#{}{fragment}", self.pointers.get(&document)?));
        }
        let anchor = format!("{document}#{fragment}");
        Some(format!("#{}", self.pointers.get(&anchor)?))
    }

    fn base_of(&self, schema: &Object, outer_base: &str) -> String {
        let id = schema.text(self.id_keyword);
        let own = id.and_then(|id| absolute(split_fragment(id).0, outer_base));
        own.unwrap_or_else(|| outer_base.to_owned())
    }
}

fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

fn absolute(address: &str, base: &str) -> Option<String> {
    if address.is_empty() {
        return Some(base.to_owned());
    }
    let base = IriAbsoluteStr::new(base).ok()?;
    Some(
        IriReferenceStr::new(address)
            .ok()?
            .resolve_against(base)
            .to_string(),
    )
}

/// Calls `visit` on each schema directly below this one, with the steps that lead to it. A keyword
/// that is not known is taken to hold schemas, since references may lead into it.
fn each_subschema(schema: &mut Object, visit: &mut dyn FnMut(&[&str], &mut Object)) {
    for (keyword, value) in &mut schema.members {
        match value {
            _ if DATA_KEYWORDS.contains(&keyword.as_str()) => {}
            Json::Object(named) if MAP_KEYWORDS.contains(&keyword.as_str()) => {
                for (name, inner) in &mut named.members {
                    if let Json::Object(inner) = inner {
                        visit(&[keyword, name], inner);
                    }
                }
            }
            Json::Object(inner) => visit(&[keyword], inner),
            Json::Array(all) => {
                for (position, inner) in all.iter_mut().enumerate() {
                    if let Json::Object(inner) = inner {
                        visit(&[keyword, &position.to_string()], inner);
                    }
                }
            }
            Json::String(_) | Json::Token(_) => {}
        }
    }
}
