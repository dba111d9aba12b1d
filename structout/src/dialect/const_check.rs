//! Whether a dialect can take a type, at compile time. It foresees what lowering would find.
//!
//! The walk follows what `render::schema` writes and what `lower` makes of it. Only OpenAI and
//! Anthropic have limits, so it counts their forms: maps as pairs, and tuples as objects.

use super::limits::{Counts, FREE_FORM, OTHER_KEYS_TAKEN, RECURSION, REQUIRED_RECURSION};
use super::{Dialect, Optionals};
use crate::render::Message;
use crate::shape::{
    Definitions, Enum, Field, Kind, Member, MemberValue, Members, Presence, Rules, Shape, Tagging,
    same_text,
};

// The properties that lowering adds.
const KEY: &str = "key";
const VALUE: &str = "value";
const OTHER_KEYS: &str = "other_keys";

/// Why the dialect cannot take the type. `None` while no reason is found.
type Refusal = Option<&'static str>;

/// The message for [`assert_native!`](crate::assert_native), if the build must fail.
pub const fn unfit(root: &'static Shape, dialect: Dialect, dialect_name: &str) -> Option<Message> {
    let mut walk = Walk {
        dialect,
        definitions: Definitions::of(root),
        counts: Counts::ZERO,
        owner: "",
        field: "",
    };
    let Some(why) = walk.root(root) else {
        return None;
    };
    let mut message = Message::new();
    message.push(dialect_name.as_bytes());
    message.push(b" cannot take `");
    if walk.owner.is_empty() {
        message.push(b"the root");
    } else {
        message.push(walk.owner.as_bytes());
    }
    if !walk.field.is_empty() {
        message.push(b".");
        message.push(walk.field.as_bytes());
    }
    message.push(b"`: ");
    message.push(why.as_bytes());
    Some(message)
}

/// A walk over a shape that counts what lowering would write. In its methods, `depth` is the number of
/// objects and arrays around the current value. `rules` are carried along because a bounded decimal is
/// no union.
struct Walk {
    dialect: Dialect,
    /// The named types. An entry is `wanted` once the walk has entered it, and `written` once the walk
    /// has left it.
    definitions: Definitions,
    counts: Counts,
    /// The type and the field that the walk is in, for the error message.
    owner: &'static str,
    field: &'static str,
}

/// Returns from the function if the step has found a reason.
macro_rules! step {
    ($step:expr) => {
        if let Some(why) = $step {
            return Some(why);
        }
    };
}

impl Walk {
    const fn root(&mut self, root: &'static Shape) -> Refusal {
        if let Some(name) = root.name() {
            self.owner = name;
        }
        let body = root.body();
        let mut depth = 0;
        if !self.is_object(body) {
            depth = 1;
            step!(self.reach(depth));
            step!(self.property(VALUE.len(), self.is_union(body, &Rules::NONE)));
        }
        if self.dialect.is_openai() {
            // The root stands in place, so a recursive one counts again as a definition.
            return self.visit(body, &Rules::NONE, depth);
        }
        step!(self.visit(root, &Rules::NONE, depth));
        if matches!(self.dialect, Dialect::Gemini) {
            // Gemini's walk stops at optional fields, so the types behind them are still to be seen.
            let mut index = 0;
            while index < self.definitions.len {
                step!(self.named(index, &Rules::NONE, 0));
                index += 1;
            }
        }
        None
    }

    const fn visit(&mut self, shape: &'static Shape, rules: &Rules, depth: usize) -> Refusal {
        if let Some(index) = self.definitions.find(shape) {
            return self.named(index, rules, depth);
        }
        match &shape.kind {
            Kind::Any if self.dialect.closes_objects() => Some(FREE_FORM),
            Kind::Wrapper { inner, .. } => {
                let all = rules.and(Rules::or_none(inner.about.rules));
                self.visit(inner.shape, &all, depth)
            }
            Kind::Option(inner) => self.visit(inner, rules, depth),
            Kind::List(item) => {
                step!(self.reach(depth + 1));
                self.visit(item, Rules::or_none(rules.items), depth + 1)
            }
            Kind::Tuple(fields) => self.tuple(fields, depth),
            Kind::Map { key, value } => {
                step!(self.map_key(key));
                self.pairs(value, Rules::or_none(rules.items), depth)
            }
            Kind::Object(_) => self.forms(shape, 0, shape.forms(), depth),
            Kind::Enum(choice) => self.enumeration(shape, choice, depth),
            _ => None,
        }
    }

    /// Visits a named type. A type that is written in place counts at each use. A definition counts
    /// once, from depth 0.
    const fn named(&mut self, index: usize, rules: &Rules, depth: usize) -> Refusal {
        let entry = self.definitions.entries[index];
        let is_open = entry.wanted && !entry.written;
        match self.dialect {
            Dialect::Anthropic if is_open => return Some(RECURSION),
            Dialect::Gemini if is_open => return Some(REQUIRED_RECURSION),
            _ if entry.wanted => return None,
            _ => {}
        }
        let outer_owner = self.owner;
        let outer_field = self.field;
        self.owner = entry.definition.name;
        self.field = "";
        let body = &entry.definition.body;
        if entry.is_written_in_place() {
            step!(self.visit(body, rules, depth));
        } else {
            self.definitions.entries[index].wanted = true;
            step!(self.visit(body, &Rules::NONE, 0));
            self.definitions.entries[index].written = true;
        }
        self.owner = outer_owner;
        self.field = outer_field;
        None
    }

    const fn tuple(&mut self, fields: &[Field], depth: usize) -> Refusal {
        step!(self.reach(depth + 1));
        let mut position = 0;
        while position < fields.len() {
            let field = &fields[position];
            let rules = Rules::or_none(field.about.rules);
            step!(self.property(digit_count(position), self.is_union(field.shape, rules)));
            step!(self.visit(field.shape, rules, depth + 1));
            position += 1;
        }
        None
    }

    /// Counts the names of an enum that is a map's key, which each such map lists again.
    const fn map_key(&mut self, key: &'static Shape) -> Refusal {
        let Kind::Enum(choice) = &key.core().kind else {
            return None;
        };
        self.names(choice)
    }

    /// Counts an enum that is written as one list of names.
    const fn names(&mut self, choice: &Enum) -> Refusal {
        let mut bytes = 0;
        let mut variants = choice.variants;
        while let [variant, rest @ ..] = variants {
            bytes += variant.name.len();
            variants = rest;
        }
        self.counts.add_enum(choice.variants.len(), bytes);
        self.counts.excess(self.dialect)
    }

    /// Counts a map, which is written as an array of objects with a `key` and a `value`.
    const fn pairs(&mut self, value: &'static Shape, rules: &Rules, depth: usize) -> Refusal {
        step!(self.reach(depth + 2));
        step!(self.property(KEY.len(), false));
        step!(self.property(VALUE.len(), self.is_union(value, rules)));
        self.visit(value, rules, depth + 2)
    }

    const fn enumeration(&mut self, shape: &'static Shape, choice: &Enum, depth: usize) -> Refusal {
        if choice.is_bare_names() {
            return self.names(choice);
        }
        let mut index = 0;
        let mut form = 0;
        while index < choice.variants.len() {
            let variant = &choice.variants[index];
            let count = shape.forms_of_variant(index);
            let refusal = match (choice.tagging, variant.payload) {
                (Tagging::External, None) => self.enum_value(variant.name),
                (Tagging::Untagged, _) => self.visit(variant.untagged(), &Rules::NONE, depth),
                _ => self.forms(shape, form, count, depth),
            };
            step!(refusal);
            index += 1;
            form += count;
        }
        None
    }

    const fn forms(
        &mut self,
        shape: &'static Shape,
        first: usize,
        count: usize,
        depth: usize,
    ) -> Refusal {
        step!(self.reach(depth + 1));
        let mut form = first;
        while form < first + count {
            let mut members = Members::of(shape, form);
            while let Some(member) = members.next() {
                step!(self.member(&member, depth + 1));
            }
            if let Some(rest) = members.rest {
                step!(self.other_keys(rest, shape, form, depth + 1));
            }
            form += 1;
        }
        None
    }

    const fn member(&mut self, member: &Member, mut depth: usize) -> Refusal {
        self.field = member.name;
        if !member.required {
            self.counts.optionals += 1;
        }
        let shape = match member.value {
            MemberValue::Shape(shape) => shape,
            MemberValue::Tag(name) => {
                step!(self.property(member.name.len(), false));
                return self.enum_value(name);
            }
        };
        let rules = Rules::or_none(member.about.rules);
        let presence = member.about.presence;
        let absence_differs = matches!(presence, Presence::OwnDefault | Presence::Distinct);
        let is_union = if member.required || absence_differs {
            self.is_union(shape, rules)
        } else {
            self.is_union_without_null(shape, rules)
        };
        step!(self.property(member.name.len(), is_union));

        let becomes_required = matches!(self.dialect.optionals(false), Optionals::Nullable);
        let has_distinct_null = matches!(presence, Presence::Distinct) && shape.is_nullable();
        if becomes_required && has_distinct_null {
            // `null` now stands for the field's absence, so its own value moves into `{"value": ..}`.
            depth += 1;
            step!(self.reach(depth));
            step!(self.property(VALUE.len(), self.is_union(shape, rules)));
        }

        let ends_cycles = !member.required && matches!(self.dialect, Dialect::Gemini);
        if ends_cycles {
            return None;
        }
        self.visit(shape, rules, depth)
    }

    /// Counts the map or the free-form value that is flattened into a form of `host`.
    const fn other_keys(
        &mut self,
        rest: &'static Shape,
        host: &'static Shape,
        form: usize,
        depth: usize,
    ) -> Refusal {
        self.field = "";
        let Kind::Map { value, .. } = rest.kind else {
            // An object that lists properties and says nothing of other keys is closed.
            let lists_properties = Members::of(host, form).next().is_some();
            if lists_properties {
                return None;
            }
            return self.visit(rest, &Rules::NONE, depth);
        };
        if self.dialect.closes_objects() && has_member(host, form, OTHER_KEYS) {
            return Some(OTHER_KEYS_TAKEN);
        }
        step!(self.property(OTHER_KEYS.len(), false));
        // These keys are plain strings, whatever their type.
        self.pairs(value, &Rules::NONE, depth)
    }

    /// Whether the shape is lowered to an object, and so needs no wrapper as the root.
    const fn is_object(&self, shape: &'static Shape) -> bool {
        if let Some(body) = self.body_in_place(shape) {
            return self.is_object(body);
        }
        match &shape.kind {
            Kind::Wrapper { inner, .. } => self.is_object(inner.shape),
            Kind::Object(_) => shape.forms() == 1,
            Kind::Tuple(fields) => !fields.is_empty(),
            _ => false,
        }
    }

    /// Whether the shape is lowered to an `anyOf` for Anthropic, the only vendor that limits unions.
    const fn is_union(&self, shape: &'static Shape, rules: &Rules) -> bool {
        if let Some(body) = self.body_in_place(shape) {
            return self.is_union(body, rules);
        }
        match &shape.kind {
            Kind::Wrapper { inner, .. } => {
                let all = rules.and(Rules::or_none(inner.about.rules));
                self.is_union(inner.shape, &all)
            }
            Kind::Option(inner) if inner.is_nullable() => self.is_union(inner, rules),
            Kind::Option(_) => true,
            Kind::Decimal => !rules.limits_number(),
            Kind::Object(_) => shape.forms() != 1,
            Kind::Enum(choice) => !choice.is_bare_names(),
            _ => false,
        }
    }

    /// Like `is_union`, for an optional property that loses its `null`.
    const fn is_union_without_null(&self, shape: &'static Shape, rules: &Rules) -> bool {
        if let Some(body) = self.body_in_place(shape) {
            return self.is_union_without_null(body, rules);
        }
        match &shape.kind {
            Kind::Wrapper { inner, .. } => {
                let all = rules.and(Rules::or_none(inner.about.rules));
                self.is_union_without_null(inner.shape, &all)
            }
            Kind::Option(inner) => self.is_union_without_null(inner, rules),
            _ => self.is_union(shape, rules),
        }
    }

    /// The shape behind a name that the schema does not refer to.
    const fn body_in_place(&self, shape: &Shape) -> Option<&'static Shape> {
        let Some(index) = self.definitions.find(shape) else {
            return None;
        };
        let entry = self.definitions.entries[index];
        if entry.is_written_in_place() {
            Some(&entry.definition.body)
        } else {
            None
        }
    }

    const fn property(&mut self, name_bytes: usize, is_union: bool) -> Refusal {
        self.counts.properties += 1;
        self.counts.name_bytes += name_bytes;
        if is_union {
            self.counts.unions += 1;
        }
        self.counts.excess(self.dialect)
    }

    const fn enum_value(&mut self, name: &str) -> Refusal {
        self.counts.add_enum(1, name.len());
        self.counts.excess(self.dialect)
    }

    const fn reach(&mut self, depth: usize) -> Refusal {
        if depth > self.counts.depth {
            self.counts.depth = depth;
        }
        self.counts.excess(self.dialect)
    }
}

const fn has_member(shape: &'static Shape, form: usize, name: &str) -> bool {
    let mut members = Members::of(shape, form);
    while let Some(member) = members.next() {
        if same_text(member.name, name) {
            return true;
        }
    }
    false
}

const fn digit_count(number: usize) -> usize {
    match number.checked_ilog10() {
        Some(power) => power as usize + 1,
        None => 1,
    }
}
