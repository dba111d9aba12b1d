//! Which fields of a type have a default. Its schema only says that they may be left out.

use super::{Field, Kind, Presence, Shape};
use std::collections::HashSet;

/// The names of the fields with a default, over all the structs that a type holds.
#[derive(Default)]
pub(crate) struct Defaults {
    /// Those whose default is `false`, zero or empty.
    pub empty: HashSet<&'static str>,
    /// Those whose default only the type knows.
    pub unknown: HashSet<&'static str>,
}

impl Defaults {
    pub fn of(root: &'static Shape) -> Self {
        let mut defaults = Self::default();
        let mut seen = HashSet::new();
        let mut waiting = vec![root];
        while let Some(shape) = waiting.pop() {
            match &shape.kind {
                Kind::Named { id, .. } if !seen.insert(*id) => continue,
                Kind::Object(object) => object.fields.iter().for_each(|field| defaults.add(field)),
                _ => {}
            }
            waiting.extend((0..).map_while(|position| shape.child(position)));
        }
        defaults
    }

    fn add(&mut self, field: &Field) {
        let names = match field.about.presence {
            Presence::Default if field.shape.is_optional() => return,
            Presence::Default if has_empty_default(field.shape) => &mut self.empty,
            Presence::Default | Presence::OwnDefault | Presence::Distinct => &mut self.unknown,
            Presence::ByType | Presence::Required | Presence::Flatten => return,
        };
        names.insert(field.name);
    }
}

/// A user's own type may implement `Default` in any way.
fn has_empty_default(shape: &Shape) -> bool {
    match &shape.kind {
        Kind::Bool | Kind::Integer { .. } | Kind::Float | Kind::Decimal | Kind::String => true,
        Kind::List(_) | Kind::Map { .. } | Kind::Any => true,
        Kind::Wrapper { inner, .. } => has_empty_default(inner.shape),
        _ => false,
    }
}
