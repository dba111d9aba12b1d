//! The traits through which the answer-picking policy uses a converter.

use crate::decode::{
    Decoded, Input, Spelling, any_reading, declares, is_object_like, loosely_equal, takes_any_key,
};
use crate::draft::{Lines, Target};
use crate::shape::{Kind, Shape, Tagging};
use crate::value::AnswerNode;

/// How a converter's answers are written, independent of the value's type.
pub(crate) trait Syntax {
    fn target(&self) -> Target<'_>;

    /// The reader of a syntax other than JSON. Plain JSON is accepted for any syntax.
    fn lines(&self) -> Option<&dyn Lines> {
        None
    }

    /// The schema of the answers as JSON, if they are written in another syntax.
    fn answer_schema(&self) -> Option<&str> {
        None
    }

    /// Whether some values must be in a source.
    fn quotes(&self) -> bool {
        false
    }

    /// Whether a field that the answer leaves out may get a default.
    fn fills_defaults(&self) -> bool {
        true
    }

    /// The derived type that the answer, or each of its rows, is decoded to.
    #[cfg(feature = "eval")]
    fn shape(&self) -> Option<&'static Shape> {
        None
    }

    /// Writes a valid value as the model should write it.
    fn write(&self, value: &AnswerNode) -> String {
        format!("{value:#}")
    }
}

/// A built-in converter, which decodes a syntax tree and not text.
pub(crate) trait Format {
    type Output;

    fn syntax(&self) -> &dyn Syntax;

    fn decode(&self, input: Input<'_>) -> Decoded<Self::Output>;

    /// Whether a valid value has keys, but none that was asked for, as `{"error": ..}` may.
    fn has_only_undeclared_keys(&self, _value: &Self::Output) -> bool {
        false
    }
}

/// A callback that decodes a value and stores it for the caller, so that the policy is compiled once for
/// all types.
///
/// In a valid reading, the answer is the first value that decodes. Later values are only compared with it.
pub(crate) type Decoder<'a> = &'a dyn Fn(Input<'_>) -> Decoded<()>;

/// The JSON syntax for a type's shape.
pub(crate) struct ShapeSyntax {
    shape: &'static Shape,
    quotes: bool,
}

impl ShapeSyntax {
    pub const fn of(shape: &'static Shape) -> Self {
        Self {
            shape,
            quotes: shape.quotes(),
        }
    }
}

impl Syntax for ShapeSyntax {
    #[cfg(feature = "eval")]
    fn shape(&self) -> Option<&'static Shape> {
        Some(self.shape)
    }

    fn target(&self) -> Target<'_> {
        target_of(self.shape)
    }

    // Inlined, this lets the linker drop the matcher of quotes from a program that has none.
    #[inline]
    fn quotes(&self) -> bool {
        self.quotes
    }
}

/// Wraps a syntax so that its answer is read as JSON.
pub(crate) struct AsJson<'a>(pub &'a dyn Syntax);

impl Syntax for AsJson<'_> {
    fn target(&self) -> Target<'_> {
        self.0.target()
    }
}

pub(crate) fn target_of(shape: &'static Shape) -> Target<'static> {
    let item = match shape.present().kind {
        Kind::List(item) => Some(item),
        _ => None,
    };
    let object = item.unwrap_or(shape);
    let is_any = matches!(shape.present().kind, Kind::Any);
    let is_struct = matches!(shape.present().kind, Kind::Object(_));
    let is_list = |kind: &Kind| matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Any);
    let objects = is_any || is_object_like(object);
    let is_name = move |word: &str| {
        let is_own = shape.name().is_some_and(|name| loosely_equal(word, name));
        is_own
            || item
                .and_then(Shape::name)
                .is_some_and(|name| is_plural(word, name))
    };
    Target {
        objects,
        lists: any_reading(shape, &is_list),
        scalars: shape.is_nullable() || (!is_struct && any_reading(shape, &is_scalar)),
        rows: objects && item.is_some(),
        any_key: objects && takes_any_key(object),
        declares: Box::new(move |key| declares(object, key, Spelling::Loose)),
        is_name: Box::new(is_name),
    }
}

/// Whether `word` is `name`, or its regular plural.
pub(crate) fn is_plural(word: &str, name: &str) -> bool {
    let word = word.to_lowercase();
    let singulars = [("", ""), ("s", ""), ("es", ""), ("ies", "y")];
    singulars.iter().any(|(plural, singular)| {
        let stem = word.strip_suffix(plural);
        stem.is_some_and(|stem| loosely_equal(&format!("{stem}{singular}"), name))
    })
}

fn is_scalar(kind: &Kind) -> bool {
    match kind {
        Kind::Enum(choice) => {
            let may_be_bare = matches!(choice.tagging, Tagging::External | Tagging::Untagged);
            may_be_bare
                && choice
                    .variants
                    .iter()
                    .any(|variant| variant.payload.is_none())
        }
        Kind::Object(_) | Kind::Map { .. } | Kind::List(_) | Kind::Tuple(_) | Kind::Null => false,
        _ => true,
    }
}
