//! Whether a dialect can take a type, at compile time. It foresees what lowering would find.

use super::Dialect;
use super::limits::{Counts, FREE_FORM, RECURSION, REQUIRED_RECURSION};
use crate::render::Message;
use crate::shape::{Definitions, Kind, Member, MemberValue, Members, Presence, Shape, Tagging};

/// The message for [`assert_native!`](crate::assert_native), if the build must fail.
pub const fn unfit(root: &'static Shape, dialect: Dialect, dialect_name: &str) -> Option<Message> {
    let mut walk = Walk {
        dialect,
        definitions: Definitions::of(root),
        counts: Counts::ZERO,
        owner: "",
        field: "",
    };
    let is_wrapped = !matches!(root.core().kind, Kind::Object(_));
    let mut why = walk.visit(root, is_wrapped as usize);
    // Gemini's walk stops at optional fields, so the types behind them are still to be seen.
    let mut index = 0;
    while why.is_none() && index < walk.definitions.len {
        why = walk.definition(index, 0);
        index += 1;
    }
    let Some(why) = why else { return None };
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

struct Walk {
    dialect: Dialect,
    /// An entry is `wanted` once it is entered, and `written` once it is left.
    definitions: Definitions,
    counts: Counts,
    /// Where the walk is, and so where it has stopped.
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
    const fn visit(&mut self, shape: &'static Shape, depth: usize) -> Option<&'static str> {
        if let Some(index) = self.definitions.find(shape) {
            return self.definition(index, depth);
        }
        let inner_depth = match &shape.kind {
            Kind::Any if self.dialect.closes_objects() => return Some(FREE_FORM),
            Kind::Object(_) => return self.forms(shape, 0, shape.forms(), depth),
            Kind::Enum(choice) => {
                let mut index = 0;
                let mut form = 0;
                while index < choice.variants.len() {
                    let variant = &choice.variants[index];
                    let count = shape.forms_of_variant(index);
                    step!(match (choice.tagging, variant.payload) {
                        (Tagging::External, None) => self.name(variant.name),
                        (Tagging::Untagged, _) => self.visit(variant.untagged(), depth),
                        _ => self.forms(shape, form, count, depth),
                    });
                    index += 1;
                    form += count;
                }
                return None;
            }
            Kind::List(_) | Kind::Tuple(_) => depth + 1,
            Kind::Map { .. } => depth + 2,
            _ => depth,
        };
        step!(self.reach(inner_depth));
        let mut position = 0;
        while let Some(child) = shape.child(position) {
            step!(self.visit(child, inner_depth));
            position += 1;
        }
        None
    }

    const fn definition(&mut self, index: usize, depth: usize) -> Option<&'static str> {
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
        self.definitions.entries[index].wanted = true;
        // Depth is counted in each definition anew, but a newtype is written in place.
        let depth = if entry.is_struct_or_enum() { 0 } else { depth };
        step!(self.visit(&entry.definition.body, depth));
        self.definitions.entries[index].written = true;
        self.owner = outer_owner;
        self.field = outer_field;
        None
    }

    const fn forms(
        &mut self,
        shape: &'static Shape,
        first: usize,
        count: usize,
        depth: usize,
    ) -> Option<&'static str> {
        step!(self.reach(depth + 1));
        let mut form = first;
        while form < first + count {
            let mut members = Members::of(shape, form);
            while let Some(member) = members.next() {
                step!(self.member(&member, depth + 1));
            }
            if let Some(rest) = members.rest {
                step!(self.visit(rest, depth + 1));
            }
            form += 1;
        }
        None
    }

    const fn member(&mut self, member: &Member, depth: usize) -> Option<&'static str> {
        self.field = member.name;
        self.counts.properties += 1;
        self.counts.optionals += !member.required as usize;
        self.counts.name_bytes += member.name.len();
        let shape = match member.value {
            MemberValue::Tag(name) => return self.name(name),
            MemberValue::Shape(shape) => shape,
        };
        let keeps_null = member.required || matches!(member.about.presence, Presence::OwnDefault);
        let written = if keeps_null {
            shape.core()
        } else {
            shape.present()
        };
        self.counts.unions += matches!(written.kind, Kind::Option(_) | Kind::Decimal) as usize;
        step!(self.counts.excess(self.dialect));
        if member.required || !matches!(self.dialect, Dialect::Gemini) {
            self.visit(shape, depth)
        } else {
            None
        }
    }

    const fn name(&mut self, variant: &str) -> Option<&'static str> {
        self.counts.enum_values += 1;
        self.counts.name_bytes += variant.len();
        self.counts.excess(self.dialect)
    }

    const fn reach(&mut self, depth: usize) -> Option<&'static str> {
        if depth > self.counts.depth {
            self.counts.depth = depth;
        }
        self.counts.excess(self.dialect)
    }
}
