//! The public `const fn` queries on a [`Shape`].

use super::{Definitions, Kind, Member, MemberValue, Members, Shape, Tagging, same_text};

impl Shape {
    /// The type's name, if it was derived.
    pub const fn name(&'static self) -> Option<&'static str> {
        match &self.kind {
            Kind::Named { link, .. } => Some(link.get().name),
            _ => None,
        }
    }

    /// How many properties a struct has in JSON, including flattened ones. Zero for other types.
    pub const fn field_count(&'static self) -> usize {
        let mut count = 0;
        while self.member(count).is_some() {
            count += 1;
        }
        count
    }

    /// The wire name of the property at `position`.
    pub const fn field_name(&'static self, position: usize) -> Option<&'static str> {
        match self.member(position) {
            Some(member) => Some(member.name),
            None => None,
        }
    }

    /// The position of the property with this wire name.
    pub const fn position(&'static self, name: &str) -> Option<usize> {
        let mut position = 0;
        while let Some(found) = self.field_name(position) {
            if same_text(found, name) {
                return Some(position);
            }
            position += 1;
        }
        None
    }

    /// The shape of the property with this wire name.
    pub const fn field(&'static self, name: &str) -> Option<&'static Shape> {
        match self.member_named(name) {
            Some(Member {
                value: MemberValue::Shape(shape),
                ..
            }) => Some(shape),
            _ => None,
        }
    }

    /// Whether there is a property with this wire name.
    pub const fn has_field(&'static self, name: &str) -> bool {
        self.position(name).is_some()
    }

    /// Whether the properties are exactly `names`, in this order.
    pub const fn has_fields(&'static self, names: &[&str]) -> bool {
        let mut position = 0;
        while position < names.len() {
            let Some(name) = self.field_name(position) else {
                return false;
            };
            if !same_text(name, names[position]) {
                return false;
            }
            position += 1;
        }
        self.member(position).is_none()
    }

    /// Whether there is a property with this wire name, and a reply must hold it.
    pub const fn is_required(&'static self, name: &str) -> bool {
        matches!(self.member_named(name), Some(Member { required: true, .. }))
    }

    /// How many objects and arrays a value can nest: 0 for a scalar, 1 for a struct of scalars.
    /// `None` if there is no limit, as with a recursive type or `serde_json::Value`.
    pub const fn depth(&'static self) -> Option<usize> {
        if Definitions::of(self).any_recursive() {
            None
        } else {
            self.finite_depth()
        }
    }

    const fn finite_depth(&'static self) -> Option<usize> {
        let mut deepest = 0;
        let mut position = 0;
        while let Some(child) = self.child(position) {
            let Some(child_depth) = child.finite_depth() else {
                return None;
            };
            let depth = child_depth + self.levels_around(position, child_depth);
            if depth > deepest {
                deepest = depth;
            }
            position += 1;
        }
        match self.kind {
            Kind::Any => None,
            Kind::Object(_) | Kind::Tuple(_) if position == 0 => Some(1),
            _ => Some(deepest),
        }
    }

    /// How many nesting levels this shape adds around the child at `position`.
    const fn levels_around(&'static self, position: usize, child_depth: usize) -> usize {
        // A flattened child shares its parent's object, which counts as a level even if the child has none.
        let shared = if child_depth == 0 { 1 } else { 0 };
        match &self.kind {
            Kind::Object(object) if object.fields[position].is_flattened() => shared,
            Kind::Object(_) | Kind::List(_) | Kind::Tuple(_) | Kind::Map { .. } => 1,
            Kind::Enum(choice) => match choice.tagging {
                Tagging::External if choice.variants[position].payload.is_none() => 0,
                Tagging::External | Tagging::Adjacent { .. } => 1,
                Tagging::Internal { .. } => shared,
                Tagging::Untagged => 0,
            },
            _ => 0,
        }
    }

    const fn member_named(&'static self, name: &str) -> Option<Member> {
        match self.position(name) {
            Some(position) => self.member(position),
            None => None,
        }
    }

    /// The struct's member at `position`. For a flattened enum, only the first variant's members count.
    const fn member(&'static self, mut position: usize) -> Option<Member> {
        if !matches!(self.core().kind, Kind::Object(_)) {
            return None;
        }
        let mut members = Members::of(self, 0);
        while position > 0 && members.next().is_some() {
            position -= 1;
        }
        members.next()
    }
}
