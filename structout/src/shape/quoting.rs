//! Determines which values of a type are `quoted`, that is, must appear in the source.

use super::{About, Kind, Quoted, Rules, Shape};

/// The depth at which `content` gives up, since a type that is only lists of itself never ends.
const MAX_LEVELS: usize = 80;

const MAX_VISITED: usize = 4096;

impl Quoted {
    /// Whether this setting makes some part of `shape` quoted.
    const fn applies_to(self, shape: &'static Shape) -> bool {
        if !self.is_asked() {
            return false;
        }
        let Some(content) = shape.content() else {
            return false;
        };
        match &content.kind {
            kind if kind.can_be_quoted() => true,
            Kind::Object(object) if matches!(self, Self::Yes) => {
                let mut fields = object.fields;
                while let [field, rest @ ..] = fields {
                    let own = if field.is_flattened() {
                        Self::Yes
                    } else {
                        Self::IfScalar
                    };
                    if own.applies_to(field.shape) {
                        return true;
                    }
                    fields = rest;
                }
                false
            }
            _ => false,
        }
    }

    pub(super) const fn misfit(self, shape: &'static Shape) -> Option<&'static str> {
        if matches!(self, Self::Yes) && !self.applies_to(shape) {
            return Some(
                "`quoted` applies to strings, numbers and dates: for any other value use \
                 `Cited<T>`, which quotes the passage that the value rests on",
            );
        }
        None
    }
}

impl Rules {
    /// `rules`, with their `quoted` setting raised to at least `quoted`.
    pub(crate) const fn quoted_as(rules: Option<&Self>, quoted: Quoted) -> Option<Self> {
        if rules.is_none() && !quoted.is_asked() {
            return None;
        }
        let mut all = *Self::or_none(rules);
        all.quoted = all.quoted.or(quoted);
        Some(all)
    }

    /// The rules for each `item` of a list that has `rules`.
    pub(crate) const fn of_items(rules: Option<&Self>, item: &'static Shape) -> Option<Self> {
        let rules = Self::or_none(rules);
        let quoted = if rules.quoted.applies_to(item) {
            rules.quoted
        } else {
            Quoted::No
        };
        Self::quoted_as(rules.items, quoted)
    }

    /// Whether `rules` mark a value of `shape`, or its items, as quoted.
    const fn quote(rules: Option<&Self>, shape: &'static Shape) -> bool {
        let Some(rules) = rules else { return false };
        rules.quoted.applies_to(shape) || rules.quote_items()
    }

    const fn quote_items(&self) -> bool {
        match self.items {
            Some(items) => items.quoted.is_asked() || items.quote_items(),
            None => false,
        }
    }
}

impl Kind {
    pub(crate) const fn can_be_quoted(&self) -> bool {
        matches!(
            self,
            Self::String | Self::Integer { .. } | Self::Float | Self::Decimal
        )
    }
}

impl About {
    pub(super) const fn quoted(&self) -> Quoted {
        Rules::or_none(self.rules).quoted
    }
}

impl Shape {
    /// The shape behind names, wrappers, `Option`s and lists.
    const fn content(&'static self) -> Option<&'static Self> {
        let mut shape = self;
        let mut levels = 0;
        while levels < MAX_LEVELS {
            shape = match &shape.kind {
                Kind::Named { .. } => shape.body(),
                Kind::Wrapper { inner, .. } => inner.shape,
                Kind::Option(inner) | Kind::List(inner) => inner,
                _ => return Some(shape),
            };
            levels += 1;
        }
        None
    }

    /// Whether some value of the type must be in a source.
    pub(crate) const fn quotes(&'static self) -> bool {
        self.finds_quote(&mut [0; 2 * MAX_VISITED], &mut 0)
    }

    /// The error message if `quoted` on this whole type would have no effect.
    #[doc(hidden)]
    pub const fn quoted_misfit(&'static self) -> Option<&'static str> {
        if self.quotes() {
            return None;
        }
        Some(
            "`quoted` finds no string, number or date in this type: for any other value use \
             `Cited<T>`, which quotes the passage that the value rests on",
        )
    }

    /// Whether the shape reaches a quoted value. `visited` is a hash set of the ids of the `count`
    /// named types seen so far.
    const fn finds_quote(&'static self, visited: &mut [u64], count: &mut usize) -> bool {
        if let Kind::Named { id, .. } = self.kind {
            let mut slot = id as usize % visited.len();
            while visited[slot] != 0 {
                if visited[slot] == id {
                    return false;
                }
                slot = (slot + 1) % visited.len();
            }
            visited[slot] = id;
            *count += 1;
            assert!(
                *count <= MAX_VISITED,
                "a type can hold at most 4,096 named types: split it"
            );
        }
        let mut fields = match &self.kind {
            Kind::Object(object) => object.fields,
            Kind::Tuple(fields) => fields,
            Kind::Wrapper { inner, .. } => std::slice::from_ref(inner),
            _ => &[],
        };
        while let [field, rest @ ..] = fields {
            let quotes_members = field.is_flattened() && field.about.quoted().is_asked();
            if quotes_members || Rules::quote(field.about.rules, field.shape) {
                return true;
            }
            fields = rest;
        }
        let mut position = 0;
        while let Some(child) = self.child(position) {
            if child.finds_quote(visited, count) {
                return true;
            }
            position += 1;
        }
        false
    }
}
