//! Types described as constant data. The schema writer, the prompt writer and the decoder all read
//! these shapes.

mod checks;
#[cfg(feature = "eval")]
mod defaults;
mod definitions;
mod example;
mod members;
mod number;
mod query;
mod quoting;
mod rules;

#[cfg(feature = "eval")]
pub(crate) use defaults::Defaults;
pub(crate) use definitions::Definitions;
pub use example::Example;
pub(crate) use members::{Headings, Member, MemberValue, Members};
pub use number::Number;
pub use rules::{Bound, Format, FormatRule, Pattern, Quoted, Rules};

/// The constant description of a type: [`Structured::SHAPE`](crate::Structured::SHAPE).
///
/// Its queries are `const fn`, so a build can check a type:
///
/// ```
/// use structout::Structured;
///
/// #[derive(Structured)]
/// #[order(reasoning)]
/// struct Verdict {
///     spam: bool,
///     reasoning: String,
///     note: Option<String>,
/// }
///
/// const _: () = assert!(Verdict::SHAPE.has_fields(&["reasoning", "spam", "note"]));
/// const _: () = assert!(!Verdict::SHAPE.is_required("note"));
/// const _: () = assert!(matches!(Verdict::SHAPE.depth(), Some(1)));
/// ```
#[derive(Debug)]
pub struct Shape {
    #[doc(hidden)]
    pub kind: Kind,
}

#[derive(Debug)]
#[doc(hidden)]
pub enum Kind {
    Any,
    Null,
    Bool,
    Integer {
        min: i128,
        max: u128,
        zero: bool,
    },
    Float,
    /// A number whose digits are kept, written bare or as a string.
    Decimal,
    String,
    Option(&'static Shape),
    List(&'static Shape),
    Tuple(&'static [Field]),
    Map {
        key: &'static Shape,
        value: &'static Shape,
    },
    Object(Object),
    Enum(Enum),
    /// Another shape with a description or rules added. If `transparent`, the wrapper is optional
    /// whenever the inner shape is.
    Wrapper {
        inner: Field,
        transparent: bool,
    },
    Named {
        id: u64,
        link: Link,
    },
    /// A generic type's reference to itself. A `Link` there would make the type's constant depend
    /// on itself.
    Back {
        id: u64,
    },
}

#[derive(Debug)]
#[doc(hidden)]
pub struct Definition {
    pub name: &'static str,
    pub doc: &'static str,
    pub body: Shape,
}

/// A reference that rustc does not follow while it evaluates a constant, which allows recursion.
#[derive(Debug)]
#[doc(hidden)]
pub struct Link(*const Definition);

// SAFETY: a `Link` is a `&'static Definition`, which holds only immutable data.
#[allow(unsafe_code)]
unsafe impl Sync for Link {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Send for Link {}

impl Link {
    pub const fn new(definition: &'static Definition) -> Self {
        Self(definition)
    }

    #[allow(unsafe_code)]
    pub(crate) const fn get(&self) -> &'static Definition {
        // SAFETY: `new` is the only constructor, and it takes a `&'static`.
        unsafe { &*self.0 }
    }
}

#[derive(Debug)]
#[doc(hidden)]
pub struct Object {
    pub fields: &'static [Field],
    pub denies_unknown: bool,
}

/// A struct's field, a tuple's element or a newtype's content.
#[derive(Debug)]
#[doc(hidden)]
pub struct Field {
    pub name: &'static str,
    pub shape: &'static Shape,
    pub about: &'static About,
}

/// The metadata of a [`Field`], from its attributes and doc comments.
#[derive(Debug)]
#[doc(hidden)]
pub struct About {
    pub doc: &'static str,
    pub aliases: &'static [&'static str],
    /// Example values, each as JSON text.
    pub examples: &'static [&'static str],
    pub rules: Option<&'static Rules>,
    pub presence: Presence,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Presence {
    /// The field is optional if its type is.
    ByType,
    Required,
    /// An absent field takes its type's default.
    Default,
    /// An absent field takes the value of a function.
    OwnDefault,
    /// An absent field takes a default, while a user's function reads `null`, so absence and `null`
    /// may mean different things.
    Distinct,
    Flatten,
}

#[derive(Debug)]
#[doc(hidden)]
pub struct Enum {
    pub tagging: Tagging,
    pub variants: &'static [Variant],
    /// The index of the `#[serde(other)]` variant, which matches every unknown name.
    pub other: Option<usize>,
    pub denies_unknown: bool,
}

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub enum Tagging {
    External,
    Internal {
        tag: &'static str,
    },
    Adjacent {
        tag: &'static str,
        content: &'static str,
    },
    Untagged,
}

#[derive(Debug)]
#[doc(hidden)]
pub struct Variant {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub doc: &'static str,
    /// The variant's content. `None` for a unit variant.
    pub payload: Option<&'static Shape>,
}

impl About {
    pub const NOTHING: Self = Self {
        doc: "",
        aliases: &[],
        examples: &[],
        rules: None,
        presence: Presence::ByType,
    };
}

impl Field {
    pub const fn unnamed(shape: &'static Shape) -> Self {
        Self {
            name: "",
            shape,
            about: &About::NOTHING,
        }
    }

    pub(crate) const fn is_required(&self) -> bool {
        match self.about.presence {
            Presence::ByType => !self.shape.is_optional(),
            Presence::Required => true,
            Presence::Default | Presence::OwnDefault | Presence::Distinct | Presence::Flatten => {
                false
            }
        }
    }

    pub(crate) const fn is_flattened(&self) -> bool {
        matches!(self.about.presence, Presence::Flatten)
    }
}

impl Tagging {
    /// Whether a variant's payload appears at the enum's own position in the JSON, and not under a key.
    const fn spreads_payload(self) -> bool {
        matches!(self, Self::Internal { .. } | Self::Untagged)
    }
}

impl Variant {
    /// The variant's shape in JSON without any tag: its payload, or `null`.
    pub(crate) const fn untagged(&self) -> &'static Shape {
        match self.payload {
            Some(payload) => payload,
            None => &Shape { kind: Kind::Null },
        }
    }
}

impl Enum {
    pub(crate) const fn has_docs(&self) -> bool {
        let mut variants = self.variants;
        while let [variant, rest @ ..] = variants {
            if !variant.doc.is_empty() {
                return true;
            }
            variants = rest;
        }
        false
    }

    /// Whether every value of the enum is a plain string in JSON.
    pub(crate) const fn is_names(&self) -> bool {
        let mut index = 0;
        while index < self.variants.len() {
            if self.variants[index].payload.is_some() {
                return false;
            }
            index += 1;
        }
        matches!(self.tagging, Tagging::External)
    }

    /// Whether a schema can list the values in one `enum` keyword, which has no room for docs.
    pub(crate) const fn is_bare_names(&self) -> bool {
        !self.has_docs() && self.is_names()
    }
}

impl Shape {
    /// The shape behind a name.
    #[inline]
    pub(crate) const fn body(&'static self) -> &'static Shape {
        match &self.kind {
            Kind::Named { link, .. } => &link.get().body,
            _ => self,
        }
    }

    /// For an enum whose last variants are untagged, the shape of the tagged variants. Together
    /// they form the enum's first variant.
    #[doc(hidden)]
    pub const fn tagged_part(&'static self) -> &'static Shape {
        match self.body().child(0) {
            Some(first) => first,
            None => self,
        }
    }

    /// The shape behind names and wrappers.
    pub(crate) const fn core(&'static self) -> &'static Shape {
        let body = self.body();
        match &body.kind {
            Kind::Wrapper { inner, .. } => inner.shape.core(),
            _ => body,
        }
    }

    /// The shape behind names, wrappers and `Option`s.
    pub(crate) const fn present(&'static self) -> &'static Shape {
        let core = self.core();
        match &core.kind {
            Kind::Option(inner) => inner.present(),
            _ => core,
        }
    }

    /// Whether a field of this type may be left out.
    pub(crate) const fn is_optional(&'static self) -> bool {
        match &self.body().kind {
            Kind::Option(_) => true,
            Kind::Wrapper {
                inner,
                transparent: true,
            } => inner.shape.is_optional(),
            _ => false,
        }
    }

    pub(crate) const fn is_nullable(&'static self) -> bool {
        matches!(self.core().kind, Kind::Option(_) | Kind::Null | Kind::Any)
    }

    /// The shape directly inside this one at `index`, or `None` past the last.
    pub(crate) const fn child(&'static self, index: usize) -> Option<&'static Shape> {
        match (&self.kind, index) {
            (Kind::Option(inner) | Kind::List(inner), 0) => Some(inner),
            (Kind::Wrapper { inner, .. }, 0) => Some(inner.shape),
            (Kind::Named { link, .. }, 0) => Some(&link.get().body),
            (Kind::Map { value, .. }, 0) => Some(value),
            (Kind::Map { key, .. }, 1) => Some(key),
            (Kind::Tuple(fields) | Kind::Object(Object { fields, .. }), _)
                if index < fields.len() =>
            {
                Some(fields[index].shape)
            }
            (Kind::Enum(choice), _) if index < choice.variants.len() => {
                Some(choice.variants[index].untagged())
            }
            _ => None,
        }
    }

    /// A hash that tells instances of a generic type apart. It never follows a [`Link`], whose
    /// target may still be under evaluation.
    pub(crate) const fn fingerprint(&'static self) -> u64 {
        let mut hash = match &self.kind {
            Kind::Named { id, .. } | Kind::Back { id } => return *id,
            Kind::Integer { min, max, zero } => {
                let sign = min.signum() as u64;
                let bits = max.count_ones() as u64;
                mix(mix(sign, bits), *zero as u64)
            }
            Kind::Map { .. } => 1,
            Kind::Wrapper { inner, .. } => match inner.about.rules {
                Some(rules) => mix(2, rules.fingerprint()),
                None => 2,
            },
            Kind::Any => 3,
            Kind::Null => 4,
            Kind::Bool => 5,
            Kind::Float => 6,
            Kind::Decimal => 7,
            Kind::String => 8,
            Kind::Option(_) => 9,
            Kind::List(_) => 10,
            Kind::Tuple(_) => 11,
            Kind::Object(_) | Kind::Enum(_) => 12,
        };
        let mut index = 0;
        while let Some(child) = self.child(index) {
            hash = mix(hash, child.fingerprint());
            index += 1;
        }
        hash
    }
}

/// The id of a named type: a hash of where the type is declared and of its generic arguments.
pub const fn identity(place: &str, types: &[&'static Shape], constants: &[u64]) -> u64 {
    let mut hash = hash_text(place);
    let mut index = 0;
    while index < types.len() {
        hash = mix(hash, types[index].fingerprint());
        index += 1;
    }
    index = 0;
    while index < constants.len() {
        hash = mix(hash, constants[index]);
        index += 1;
    }
    hash
}

/// A hash of a text, for the `constants` of an [`identity`].
#[doc(hidden)]
pub const fn hash_text(text: &str) -> u64 {
    // Arithmetic modulo a 61-bit prime needs no calls, which are slow in constant evaluation.
    const PRIME: u128 = (1 << 61) - 1;
    let mut hash = 1;
    let mut bytes = text.as_bytes();
    while let [byte, rest @ ..] = bytes {
        hash = (hash * 0x0123_4567_89ab_cdef + *byte as u128) % PRIME;
        bytes = rest;
    }
    hash as u64
}

const fn mix(hash: u64, value: u64) -> u64 {
    let mixed = (hash ^ 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed.rotate_left(29) ^ value).wrapping_mul(0x94d0_49bb_1331_11eb)
}

pub(crate) const fn same_text(left: &str, right: &str) -> bool {
    let mut left = left.as_bytes();
    let mut right = right.as_bytes();
    while let [a, left_rest @ ..] = left
        && let [b, right_rest @ ..] = right
    {
        if *a != *b {
            return false;
        }
        left = left_rest;
        right = right_rest;
    }
    matches!((left, right), ([], []))
}
