//! Renders a shape as a Draft 2020-12 JSON Schema, with no white space.

use super::{Writer, integer_keys};
use crate::shape::{
    About, Definition, Definitions, Enum, Field, Headings, Kind, MemberValue, Members, Presence,
    Quoted, Rules, Shape, Tagging,
};
use std::ops::Range;

/// The `$comment` on a nullable field whose default comes from a function, so that no constant can hold it.
pub(crate) const OWN_DEFAULT: &str = "The default may differ from null.";

/// The `$comment` on a nullable field whose `null` is read by a user's function.
pub(crate) const DISTINCT_NULL: &str = "Leaving it out differs from null.";

/// The keyword that marks a value which must be in the source.
pub(crate) const QUOTED: &str = "x-quoted";

const OPENING: &str = r#"{"$schema":"https://json-schema.org/draft/2020-12/schema""#;

/// Writes the schema and returns its length. It stops soon after `limit` bytes.
pub(super) const fn write(root: &'static Shape, out: Writer<'_>, limit: usize) -> usize {
    let mut schema = SchemaWriter {
        out,
        definitions: Definitions::of(root),
        root_is_named: false,
        limit,
    };
    schema.out.text(OPENING);
    match &root.kind {
        Kind::Named { link, .. } => {
            schema.root_is_named = true;
            schema.key("title");
            schema.out.quoted(link.get().name);
            schema.definition(link.get());
        }
        _ => schema.keywords(root, None, false),
    }
    schema.wanted_definitions();
    schema.out.text("}");
    schema.out.len
}

struct SchemaWriter<'a> {
    out: Writer<'a>,
    definitions: Definitions,
    root_is_named: bool,
    limit: usize,
}

impl SchemaWriter<'_> {
    const fn wanted_definitions(&mut self) {
        let mut any = false;
        let mut last = 0;
        while let Some(index) = self.definitions.take_wanted(last) {
            if any {
                self.out.text(",\"");
            } else {
                self.out.text(r#","$defs":{""#);
            }
            any = true;
            last = index;
            let definition = self.definitions.entries[index].definition;
            self.out.name(&self.definitions, index);
            self.out.text("\":{");
            self.definition(definition);
            self.out.text("}");
        }
        if any {
            self.out.text("}");
        }
    }

    const fn definition(&mut self, definition: &'static Definition) {
        self.describe(definition.doc);
        let described = !definition.doc.is_empty();
        self.keywords(&definition.body, None, described);
    }

    const fn subschema(&mut self, shape: &'static Shape, rules: Option<&Rules>) {
        self.out.text("{");
        self.keywords(shape, rules, false);
        self.out.text("}");
    }

    const fn place(
        &mut self,
        value: &MemberValue,
        about: &About,
        rules: Option<&Rules>,
        headings: &Headings,
    ) {
        self.out.text("{");
        let [first, second, third, fourth] = *headings;
        let described = !first.is_empty() || !about.doc.is_empty();
        if described {
            self.describe_in_parts(&[first, second, third, fourth, about.doc]);
        }
        match *value {
            MemberValue::Tag(name) => self.constant(name),
            MemberValue::Shape(shape) => {
                // The derive cannot check the rules of a generic field. Here the concrete type is known.
                if let Some(rules) = about.rules
                    && let Some(why) = rules.misfit(shape)
                {
                    panic!("{}", why);
                }
                self.keywords(shape, rules, described);
                self.absence_comment(shape, about.presence);
            }
        }
        self.examples(about);
        self.out.text("}");
    }

    /// Writes a `$comment` that tells schema lowering not to treat an absent field and `null` as equal.
    const fn absence_comment(&mut self, shape: &'static Shape, presence: Presence) {
        let comment = match presence {
            Presence::OwnDefault => OWN_DEFAULT,
            Presence::Distinct => DISTINCT_NULL,
            _ => return,
        };
        if shape.is_nullable() {
            self.key("$comment");
            self.out.quoted(comment);
        }
    }

    /// Writes the shape's keywords into the open object. `described` is whether that object already
    /// has a description.
    const fn keywords(&mut self, shape: &'static Shape, rules: Option<&Rules>, described: bool) {
        if self.out.len > self.limit {
            return;
        }
        match &shape.kind {
            Kind::Named { .. } | Kind::Back { .. } => self.named(shape, rules, described),
            Kind::Wrapper { inner, .. } => self.wrapper(inner, rules, described),
            Kind::Option(inner) if inner.is_nullable() => self.keywords(inner, rules, described),
            Kind::Option(inner) => {
                self.key("anyOf");
                self.out.text("[");
                self.subschema(inner, rules);
                self.out.text(r#",{"type":"null"}]"#);
            }
            Kind::Any => {}
            Kind::Null => self.raw(r#""type":"null""#),
            Kind::Bool => self.raw(r#""type":"boolean""#),
            Kind::Integer { min, max, zero } => {
                self.raw(r#""type":"integer""#);
                let range = Rules::between(*min, *max);
                self.rules(&Rules::or_none(rules).and(&range), &shape.kind);
                let skips_zero = !*zero && *min < 0;
                if skips_zero {
                    self.raw(r#""not":{"const":0}"#);
                }
                return;
            }
            Kind::Float => self.raw(r#""type":"number""#),
            // A bounded decimal must be a number, since no keyword can bound a number inside a string.
            Kind::Decimal if Rules::or_none(rules).limits_number() => {
                self.raw(r#""type":"number""#)
            }
            Kind::Decimal => {
                self.raw(r#""type":["number","string"],"pattern":"^-?[0-9]+(\\.[0-9]+)?$""#)
            }
            Kind::String => self.raw(r#""type":"string""#),
            Kind::List(item) => {
                self.raw(r#""type":"array","items":"#);
                self.subschema(item, Rules::of_items(rules, item).as_ref());
            }
            Kind::Tuple(fields) => self.tuple(fields),
            Kind::Map { .. } => {
                self.raw(r#""type":"object""#);
                self.other_keys(shape, Rules::or_none(rules).items, None);
            }
            Kind::Object(_) if shape.forms() == 1 => self.object(shape, 0, rules),
            Kind::Object(_) => {
                self.raw(r#""anyOf":["#);
                self.forms(shape, 0..shape.forms(), "", rules);
                self.out.text("]");
            }
            Kind::Enum(choice) => self.enumeration(shape, choice),
        }
        if let Some(rules) = rules {
            self.rules(rules, &shape.kind);
        }
    }

    /// Writes a named type: a `$ref` for a struct, an enum or a recursive type, and inline for a newtype.
    const fn named(&mut self, shape: &'static Shape, rules: Option<&Rules>, described: bool) {
        let Some(index) = self.definitions.find(shape) else {
            unreachable!()
        };
        let entry = self.definitions.entries[index];
        let doc = entry.definition.doc;
        let body = &entry.definition.body;
        // A type quoted at this use is inlined, since other uses of its definition may not be quoted.
        let is_quoted_here = matches!(Rules::or_none(rules).quoted, Quoted::Yes);
        if entry.is_written_in_place() || is_quoted_here {
            if !described {
                self.describe(doc);
            }
            return self.keywords(body, rules, described || !doc.is_empty());
        }
        let is_root = index == 0 && self.root_is_named;
        if is_root {
            self.raw(r##""$ref":"#""##);
        } else {
            self.definitions.entries[index].wanted = true;
            self.raw(r##""$ref":"#/$defs/"##);
            self.out.name(&self.definitions, index);
            self.out.text("\"");
        }
        if let Some(rules) = rules {
            self.rules_beside_reference(rules, &body.present().kind);
        }
    }

    const fn rules_beside_reference(&mut self, rules: &Rules, kind: &Kind) {
        self.rules(rules, kind);
        if rules.items.is_none() {
            return;
        }
        match kind {
            Kind::List(item) => {
                self.key("items");
                self.subschema(item, rules.items);
            }
            Kind::Map { value, .. } => {
                self.key("additionalProperties");
                self.subschema(value, rules.items);
            }
            _ => {}
        }
    }

    const fn wrapper(&mut self, inner: &Field, rules: Option<&Rules>, described: bool) {
        if !described {
            self.describe(inner.about.doc);
        }
        let all = Rules::or_none(rules).and(Rules::or_none(inner.about.rules));
        let described = described || !inner.about.doc.is_empty();
        self.keywords(inner.shape, Some(&all), described);
        let is_innermost_with_examples =
            !inner.about.examples.is_empty() && !has_examples(inner.shape);
        if is_innermost_with_examples {
            // The examples go in an `allOf`, because the field that holds this value may have examples too.
            self.raw(r#""allOf":[{"#);
            self.examples(inner.about);
            self.out.text("}]");
        }
    }

    const fn tuple(&mut self, fields: &[Field]) {
        self.raw(r#""type":"array""#);
        let mut index = 0;
        while index < fields.len() {
            if index == 0 {
                self.out.text(r#","prefixItems":["#);
            } else {
                self.out.text(",");
            }
            let field = &fields[index];
            let value = MemberValue::Shape(field.shape);
            self.place(&value, field.about, field.about.rules, &[""; 4]);
            index += 1;
        }
        if index > 0 {
            self.out.text("]");
        }
        self.counted("minItems", index);
        self.counted("maxItems", index);
    }

    /// Writes each of the object's `forms` as a branch of an open `anyOf`.
    const fn forms(
        &mut self,
        shape: &'static Shape,
        forms: Range<usize>,
        doc: &str,
        rules: Option<&Rules>,
    ) {
        let mut form = forms.start;
        while form < forms.end && self.out.len <= self.limit {
            self.open_branch(doc);
            self.object(shape, form, rules);
            self.out.text("}");
            form += 1;
        }
    }

    const fn object(&mut self, shape: &'static Shape, form: usize, rules: Option<&Rules>) {
        self.raw(r#""type":"object","properties":{"#);
        let mut members = Members::of(shape, form);
        while let Some(member) = members.next() {
            self.key(member.name);
            let rules = member.rules(rules);
            self.place(
                &member.value,
                member.about,
                rules.as_ref(),
                &member.headings,
            );
        }
        self.out.text(r#"},"required":["#);
        self.member_names(shape, form, true);
        self.out.text("]");
        match members.rest {
            Some(map) => self.other_keys(map, None, Some((shape, form))),
            None => self.raw(r#""additionalProperties":false"#),
        }
    }

    const fn member_names(&mut self, shape: &'static Shape, form: usize, required_only: bool) {
        let mut members = Members::of(shape, form);
        while let Some(member) = members.next() {
            if member.required || !required_only {
                self.separate();
                self.out.quoted(member.name);
            }
        }
    }

    /// Writes the keywords for a map's keys and values. `host` is the object and form that the map
    /// is flattened into, if any.
    const fn other_keys(
        &mut self,
        map: &'static Shape,
        value_rules: Option<&Rules>,
        host: Option<(&'static Shape, usize)>,
    ) {
        let Kind::Map { key, value } = map.kind else {
            return;
        };
        self.key("additionalProperties");
        self.subschema(value, value_rules);
        if matches!(key.kind, Kind::String) {
            return;
        }
        self.key("propertyNames");
        if let Some((shape, form)) = host {
            self.out.text(r#"{"anyOf":[{"enum":["#);
            self.member_names(shape, form, false);
            self.out.text("]},");
        }
        self.map_key(key);
        if host.is_some() {
            self.out.text("]}");
        }
    }

    const fn map_key(&mut self, key: &'static Shape) {
        match &key.core().kind {
            Kind::Integer { min, max, zero } => {
                self.out.text(r#"{"type":"string","pattern":""#);
                integer_keys::write_pattern(&mut self.out, *min, *max, *zero);
                self.out.text("\"}");
            }
            Kind::Enum(choice) => {
                self.out.text("{");
                self.names(choice);
                self.out.text("}");
            }
            _ => self.subschema(key, None),
        }
    }

    const fn enumeration(&mut self, shape: &'static Shape, choice: &Enum) {
        if choice.is_bare_names() {
            return self.names(choice);
        }
        self.raw(r#""anyOf":["#);
        let mut index = 0;
        let mut form = 0;
        while index < choice.variants.len() {
            let variant = &choice.variants[index];
            let count = shape.forms_of_variant(index);
            match (choice.tagging, variant.payload) {
                (Tagging::External, None) => {
                    self.open_branch(variant.doc);
                    self.constant(variant.name);
                    self.out.text("}");
                }
                (Tagging::Untagged, _) => {
                    self.open_branch(variant.doc);
                    self.keywords(variant.untagged(), None, !variant.doc.is_empty());
                    self.out.text("}");
                }
                _ => self.forms(shape, form..form + count, variant.doc, None),
            }
            form += count;
            index += 1;
        }
        self.out.text("]");
    }

    const fn names(&mut self, choice: &Enum) {
        self.raw(r#""type":"string","enum":["#);
        let mut variants = choice.variants;
        while let [variant, rest @ ..] = variants {
            self.separate();
            self.out.quoted(variant.name);
            variants = rest;
        }
        self.out.text("]");
    }

    const fn rules(&mut self, rules: &Rules, kind: &Kind) {
        if rules.quoted.is_asked() && kind.can_be_quoted() {
            self.key(QUOTED);
            self.out.text("true");
        }
        let (min_len, max_len) = match kind {
            Kind::Integer { .. } | Kind::Float | Kind::Decimal => return self.number_rules(rules),
            Kind::String => ("minLength", "maxLength"),
            Kind::List(_) => ("minItems", "maxItems"),
            Kind::Map { .. } => ("minProperties", "maxProperties"),
            _ => return,
        };
        let (min, max) = rules.len_bounds(matches!(kind, Kind::String));
        if min > 0 {
            self.counted(min_len, min);
        }
        if max < usize::MAX {
            self.counted(max_len, max);
        }
        if rules.unique {
            self.raw(r#""uniqueItems":true"#);
        }
        if let Some(pattern) = rules.pattern {
            self.key("pattern");
            self.out.quoted(pattern.source);
        }
        if let Some(format) = rules.format {
            self.key("format");
            self.out.quoted(format.kind.name());
        }
    }

    const fn number_rules(&mut self, rules: &Rules) {
        if let Some(min) = rules.min {
            let keyword = if min.exclusive {
                "exclusiveMinimum"
            } else {
                "minimum"
            };
            self.key(keyword);
            self.out.number(min.value);
        }
        if let Some(max) = rules.max {
            let keyword = if max.exclusive {
                "exclusiveMaximum"
            } else {
                "maximum"
            };
            self.key(keyword);
            self.out.number(max.value);
        }
        if let Some(step) = rules.multiple_of {
            self.key("multipleOf");
            self.out.number(step);
        }
    }

    const fn examples(&mut self, about: &About) {
        let mut examples = about.examples;
        if examples.is_empty() {
            return;
        }
        self.raw(r#""examples":["#);
        while let [example, rest @ ..] = examples {
            self.raw(example);
            examples = rest;
        }
        self.out.text("]");
    }

    const fn constant(&mut self, name: &str) {
        self.raw(r#""type":"string","const":"#);
        self.out.quoted(name);
    }

    const fn open_branch(&mut self, doc: &str) {
        self.raw("{");
        self.describe(doc);
    }

    const fn describe(&mut self, doc: &str) {
        if !doc.is_empty() {
            self.describe_in_parts(&[doc]);
        }
    }

    const fn describe_in_parts(&mut self, mut docs: &[&str]) {
        self.raw(r#""description":""#);
        let mut separator = "";
        while let [doc, rest @ ..] = docs {
            if !matches!(doc.as_bytes(), []) {
                self.out.text(separator);
                self.out.escaped(doc.trim_ascii());
                separator = "\\n";
            }
            docs = rest;
        }
        self.out.text("\"");
    }

    const fn counted(&mut self, key: &str, count: usize) {
        self.key(key);
        self.out.count(count);
    }

    const fn key(&mut self, key: &str) {
        self.raw("\"");
        self.out.escaped(key);
        self.out.bytes(b"\":");
    }

    const fn raw(&mut self, text: &str) {
        self.separate();
        self.out.text(text);
    }

    const fn separate(&mut self) {
        if !matches!(self.out.last, b'{' | b'[') {
            self.out.bytes(b",");
        }
    }
}

const fn has_examples(shape: &'static Shape) -> bool {
    let Kind::Wrapper { inner, .. } = &shape.body().kind else {
        return false;
    };
    !inner.about.examples.is_empty() || has_examples(inner.shape)
}
