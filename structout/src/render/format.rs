//! Renders a shape as a format prompt that reads like a TypeScript type.
//!
//! Doc comments go above what they describe, and constraints in parentheses after it. A type gets a
//! name only if it is recursive or used more than once.

use super::Writer;
use crate::shape::{
    About, Bound, Definitions, Enum, Field, Kind, Member, MemberValue, Members, Number, Quoted,
    Rules, Shape, Tagging,
};
use std::ops::Range;

/// The note that the prompt puts on a value that must be in the source.
pub(crate) const QUOTED_NOTE: &str = "from the source";

/// A format prompt without its first line, which asks for JSON.
pub(crate) fn type_in(format: &str) -> &str {
    format.split_once('\n').unwrap_or_default().1
}

/// Writes the prompt and returns its length.
pub(super) const fn write(root: &'static Shape, out: Writer<'_>) -> usize {
    let mut prompt = PromptWriter {
        out,
        definitions: Definitions::of(root),
        indent: 0,
        in_notes: false,
    };
    prompt.out.text("Answer only with JSON of this type:\n");
    prompt.type_doc(root);
    prompt.value(root, None);
    let mut last = 0;
    while let Some(index) = prompt.definitions.take_wanted(last) {
        last = index;
        let definition = prompt.definitions.entries[index].definition;
        prompt.out.text("\n");
        prompt.comment(definition.doc);
        prompt.out.text("type ");
        prompt.out.name(&prompt.definitions, index);
        prompt.out.text(" = ");
        prompt.value(&definition.body, None);
    }
    prompt.out.len
}

struct PromptWriter<'a> {
    out: Writer<'a>,
    definitions: Definitions,
    indent: usize,
    /// Whether the parentheses for constraints are open.
    in_notes: bool,
}

impl PromptWriter<'_> {
    const fn value(&mut self, shape: &'static Shape, rules: Option<&Rules>) {
        match &shape.kind {
            Kind::Named { .. } | Kind::Back { .. } => match self.name_of(shape) {
                Some(index) if !affect_contents(Rules::or_none(rules)) => {
                    self.definitions.entries[index].wanted = true;
                    self.out.name(&self.definitions, index);
                }
                _ => return self.value(shape.body(), rules),
            },
            Kind::Wrapper { inner, .. } => {
                let all = Rules::or_none(rules).and(Rules::or_none(inner.about.rules));
                self.value(inner.shape, Some(&all));
                return self.examples(inner.about);
            }
            Kind::Option(inner) => {
                self.value(inner, rules);
                if !inner.is_nullable() {
                    self.out.text(" | null");
                }
                return;
            }
            Kind::Integer { min, max, zero } => return self.integer(*min, *max, *zero, rules),
            Kind::Any => self.out.text("any"),
            Kind::Null => self.out.text("null"),
            Kind::Bool => self.out.text("boolean"),
            Kind::Float | Kind::Decimal => self.out.text("number"),
            Kind::String => self.out.text("string"),
            Kind::List(item) => {
                let item_rules = Rules::of_items(rules, item);
                let is_plain = item_rules.is_none() && self.takes_suffix(item);
                if is_plain {
                    self.value(item, None);
                    self.out.text("[]");
                } else {
                    self.out.text("Array<");
                    self.value(item, item_rules.as_ref());
                    self.out.text(">");
                }
            }
            Kind::Tuple(fields) => self.tuple(fields),
            Kind::Map { key, value } => {
                self.out.text("{");
                self.other_keys(key, value, Rules::or_none(rules).items);
                self.out.text("}");
            }
            Kind::Object(_) => self.forms(shape, 0..shape.forms(), rules),
            Kind::Enum(choice) => self.enumeration(shape, choice),
        }
        if let Some(rules) = rules {
            self.rules(rules, &shape.present().kind);
            self.end_notes();
        }
    }

    const fn name_of(&self, shape: &Shape) -> Option<usize> {
        let Some(index) = self.definitions.find(shape) else {
            return None;
        };
        let entry = &self.definitions.entries[index];
        let is_worth_a_name = entry.uses > 1 && entry.is_struct_or_enum();
        if entry.recursive || is_worth_a_name {
            Some(index)
        } else {
            None
        }
    }

    /// Whether a `[]` suffix would apply to the whole shape as written, so that `Array<..>` is not needed.
    const fn takes_suffix(&self, shape: &'static Shape) -> bool {
        if self.name_of(shape).is_some() {
            return true;
        }
        match shape.body().kind {
            Kind::Object(_) => shape.forms() == 1,
            Kind::Option(_) | Kind::Enum(_) | Kind::Integer { .. } | Kind::Wrapper { .. } => false,
            _ => true,
        }
    }

    const fn integer(&mut self, min: i128, max: u128, zero: bool, rules: Option<&Rules>) {
        self.out.text("integer");
        let mut range = Rules::between(min, max);
        // Omit the limits of types of 32 bits or more: they cost many tokens, and no real answer
        // comes near them.
        if max >= i32::MAX as u128 {
            range.max = None;
        }
        if min <= i32::MIN as i128 {
            range.min = None;
        }
        let all = Rules::or_none(rules).and(&range);
        self.rules(&all, &Kind::Float);
        let skips_zero = !zero && min < 0;
        if skips_zero {
            self.note("not 0");
        }
        self.end_notes();
    }

    const fn tuple(&mut self, fields: &[Field]) {
        self.out.text("[");
        let mut index = 0;
        while index < fields.len() {
            let field = &fields[index];
            if index > 0 {
                self.out.text(", ");
            }
            self.comment(field.about.doc);
            self.type_doc(field.shape);
            self.value(field.shape, field.about.rules);
            self.examples(field.about);
            index += 1;
        }
        self.out.text("]");
    }

    const fn forms(&mut self, shape: &'static Shape, forms: Range<usize>, rules: Option<&Rules>) {
        let mut form = forms.start;
        while form < forms.end {
            if form > forms.start {
                self.out.text(" | ");
            }
            self.object(shape, form, rules);
            form += 1;
        }
    }

    const fn object(&mut self, shape: &'static Shape, form: usize, rules: Option<&Rules>) {
        self.out.text("{");
        self.indent += 1;
        let mut members = Members::of(shape, form);
        let mut separator = "";
        while let Some(member) = members.next() {
            self.out.text(separator);
            separator = ",";
            self.new_line();
            self.member_docs(&member);
            self.out.quoted(member.name);
            if !member.required {
                self.out.text("?");
            }
            self.out.text(": ");
            match member.value {
                MemberValue::Shape(shape) => self.value(shape, member.rules(rules).as_ref()),
                MemberValue::Tag(name) => self.out.quoted(name),
            }
            self.examples(member.about);
        }
        if let Some(rest) = members.rest {
            self.out.text(separator);
            self.new_line();
            match rest.kind {
                Kind::Map { key, value } => self.other_keys(key, value, None),
                _ => self.out.text("[key: string]: any"),
            }
        }
        self.indent -= 1;
        self.new_line();
        self.out.text("}");
    }

    const fn member_docs(&mut self, member: &Member) {
        let mut headings: &[_] = &member.headings;
        while let [heading, rest @ ..] = headings
            && !heading.is_empty()
        {
            self.comment(heading);
            headings = rest;
        }
        self.comment(member.about.doc);
        if let MemberValue::Shape(shape) = member.value {
            self.type_doc(shape);
        }
    }

    const fn other_keys(
        &mut self,
        key: &'static Shape,
        value: &'static Shape,
        rules: Option<&Rules>,
    ) {
        self.out.text("[key: ");
        self.value(key, None);
        self.out.text("]: ");
        self.value(value, rules);
    }

    const fn enumeration(&mut self, shape: &'static Shape, choice: &Enum) {
        let has_docs = choice.has_docs();
        if has_docs {
            self.indent += 1;
        }
        let mut index = 0;
        let mut form = 0;
        while index < choice.variants.len() {
            let variant = &choice.variants[index];
            let count = shape.forms_of_variant(index);
            if has_docs {
                self.new_line();
                self.comment(variant.doc);
                self.out.text("| ");
            } else if index > 0 {
                self.out.text(" | ");
            }
            match (choice.tagging, variant.payload) {
                (Tagging::External, None) => self.out.quoted(variant.name),
                (Tagging::Untagged, _) => {
                    self.type_doc(variant.untagged());
                    self.value(variant.untagged(), None);
                }
                _ => self.forms(shape, form..form + count, None),
            }
            form += count;
            index += 1;
        }
        if has_docs {
            self.indent -= 1;
        }
    }

    const fn rules(&mut self, rules: &Rules, kind: &Kind) {
        if rules.quoted.is_asked() && kind.can_be_quoted() {
            self.note(QUOTED_NOTE);
        }
        self.range(rules.min, rules.max);
        if let Some(step) = rules.multiple_of {
            self.note("multiple of ");
            self.out.number(step);
        }
        if rules.limits_len() {
            let (min, max) = rules.len_bounds(matches!(kind, Kind::String));
            self.length(min, max);
            let unit = match kind {
                Kind::String => " chars",
                Kind::Map { .. } => " keys",
                _ => " items",
            };
            self.out.text(unit);
        }
        if rules.unique {
            self.note("unique");
        }
        if let Some(format) = rules.format {
            self.note(format.kind.name());
        }
        if let Some(pattern) = rules.pattern {
            self.note("matches ");
            self.out.text(pattern.source);
        }
    }

    const fn range(&mut self, min: Option<Bound>, max: Option<Bound>) {
        if let Some(min) = min
            && let Some(max) = max
        {
            let includes_both_ends = !min.exclusive && !max.exclusive;
            if includes_both_ends {
                return self.span(min.value, max.value);
            }
        }
        if let Some(min) = min {
            let sign = if min.exclusive { ">" } else { ">=" };
            self.note(sign);
            self.out.number(min.value);
        }
        if let Some(max) = max {
            let sign = if max.exclusive { "<" } else { "<=" };
            self.note(sign);
            self.out.number(max.value);
        }
    }

    const fn length(&mut self, min: usize, max: usize) {
        let has_max = max < usize::MAX;
        self.begin_note();
        if min == 0 {
            self.out.text("up to ");
        } else if min < max {
            self.out.count(min);
            let link = if has_max { " to " } else { "+" };
            self.out.text(link);
        }
        if has_max {
            self.out.count(max);
        }
    }

    const fn span(&mut self, min: Number, max: Number) {
        self.begin_note();
        self.out.number(min);
        self.out.text(" to ");
        self.out.number(max);
    }

    const fn examples(&mut self, about: &About) {
        let mut examples = about.examples;
        while let [example, rest @ ..] = examples {
            let is_first = !self.in_notes;
            self.begin_note();
            if is_first {
                self.out.text("e.g. ");
            }
            self.out.text(example);
            examples = rest;
        }
        self.end_notes();
    }

    const fn note(&mut self, text: &str) {
        self.begin_note();
        self.out.text(text);
    }

    const fn begin_note(&mut self) {
        let separator = if self.in_notes { ", " } else { " (" };
        self.out.text(separator);
        self.in_notes = true;
    }

    const fn end_notes(&mut self) {
        if self.in_notes {
            self.out.text(")");
            self.in_notes = false;
        }
    }

    /// Writes the docs of a type that is about to be written inline.
    const fn type_doc(&mut self, shape: &'static Shape) {
        match &shape.kind {
            Kind::Named { link, .. } if self.name_of(shape).is_none() => {
                self.comment(link.get().doc);
                self.type_doc(&link.get().body);
            }
            Kind::Wrapper { inner, .. } => {
                self.comment(inner.about.doc);
                self.type_doc(inner.shape);
            }
            Kind::Option(inner) | Kind::List(inner) => self.type_doc(inner),
            Kind::Map { key, value } => {
                self.type_doc(key);
                self.type_doc(value);
            }
            _ => {}
        }
    }

    /// Writes `doc` as comment lines, and leaves the cursor on a fresh line.
    const fn comment(&mut self, doc: &str) {
        if doc.is_empty() {
            return;
        }
        let mut rest = doc.trim_ascii().as_bytes();
        while !rest.is_empty() {
            let len = rest.len();
            let mut end = 0;
            while end < len && rest[end] != b'\n' {
                end += 1;
            }
            let (line, after) = rest.split_at(end);
            let line = line.trim_ascii();
            if !line.is_empty() {
                self.out.text("// ");
                self.out.bytes(line);
                self.new_line();
            }
            rest = after.trim_ascii_start();
        }
    }

    const fn new_line(&mut self) {
        if self.out.last != b'\n' {
            self.out.text("\n");
        }
        let mut level = 0;
        while level < self.indent {
            self.out.text(" ");
            level += 1;
        }
    }
}

/// Whether the rules change a type's contents, so that the type cannot be referred to by name.
const fn affect_contents(rules: &Rules) -> bool {
    rules.items.is_some() || matches!(rules.quoted, Quoted::Yes)
}
