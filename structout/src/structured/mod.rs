//! The trait that the derive implements.

mod json;
mod tool;
mod update;

pub use json::{Json, Map};
pub use update::Update;

use crate::answer::{self, Decoder, Format};
use crate::batch::Batch;
use crate::call::{Call, Client};
use crate::chat::Prompt;
use crate::constraint::read_from_source;
use crate::decode::{Input, Invalid};
use crate::render::{FormatOf, SchemaOf, Source};
use crate::report::{ParseError, Parsed};
use crate::scope::{Detail, ParseOptions};
use crate::shape::Shape;
use crate::update::Kept;
use std::marker::PhantomData;

/// A type that a language model can be asked for. Usually [derived](macro@crate::Structured).
///
/// # By hand
///
/// Borrow the shape of the type that stands on the wire, decode that, and convert it:
///
/// ```
/// use structout::{Input, Invalid, Shape, Structured};
///
/// #[derive(Debug, PartialEq)]
/// struct Rgb(u32);
///
/// impl Structured for Rgb {
///     const SHAPE: &'static Shape = String::SHAPE;
///     type Partial = Self;
///
///     fn decode(input: Input<'_>) -> Result<Self, Invalid> {
///         let text = String::decode(input)?;
///         let digits = text.strip_prefix('#').ok_or_else(|| input.reject("start with #"))?;
///         u32::from_str_radix(digits, 16).map(Rgb).map_err(|error| input.reject(error))
///     }
/// }
///
/// assert_eq!(Vec::<Rgb>::parse(r##"["#ff8800"]"##)?, [Rgb(0xff8800)]);
/// assert_eq!(Vec::<Rgb>::parse(r#"["red"]"#).unwrap_err().to_string(), "/0: start with #");
/// # Ok::<(), structout::ParseError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a model cannot be asked for `{Self}`: it does not implement `Structured`",
    label = "not `Structured`",
    note = "add `#[derive(Structured)]` to `{Self}`",
    note = "for a type of another crate, enable structout's feature of that name, or give the field `#[structured(wire = String)]`"
)]
pub trait Structured: Sized {
    /// The description from which the schema, the prompt and the parser are made.
    const SHAPE: &'static Shape;

    /// The type's JSON Schema, Draft 2020-12.
    const SCHEMA: &'static str = SchemaOf::<ShapeOf<Self>>::TEXT;

    /// The text that asks a model for this type.
    const FORMAT: &'static str = FormatOf::<ShapeOf<Self>>::TEXT;

    /// The value so far, in a stream: see [`Partial`].
    type Partial;

    /// Decodes one value of a reply. Call [`parse`](Self::parse) instead, unless you implement the trait.
    fn decode(input: Input<'_>) -> Result<Self, Invalid>;

    /// The part of a value that has arrived. By default, nothing shows until the stream is done.
    fn partial(_input: Input<'_>) -> Option<Self::Partial> {
        None
    }

    /// Copies into an updated record what the JSON of the `old` one does not hold.
    #[doc(hidden)]
    fn __keep(&mut self, _old: &Self, _at: Kept<'_>) {}

    /// Finds the answer in a model's reply, forgives slips that have one reading, and validates it.
    ///
    /// With nobody to ask, it takes a [doubtful](crate::RepairKind::is_doubtful) reading, which a
    /// call would not. [`parse_with`](Self::parse_with) tells you of one.
    fn parse(reply: &str) -> Result<Self, ParseError> {
        value_in(reply, &ParseOptions::new())
    }

    /// Accepts only JSON that [`SCHEMA`](Self::SCHEMA) accepts, and repairs nothing.
    fn parse_strict(json: &str) -> Result<Self, ParseError> {
        value_in(json, &ParseOptions::new().strict(true))
    }

    /// Parses with other limits or strictness, and also returns the repairs.
    fn parse_with(reply: &str, options: &ParseOptions) -> Result<Parsed<Self>, ParseError> {
        answer::parse(reply, &Json::new(), options)
    }

    /// Parses a saved reply, and finds its quoted values in `source`. [`Parsed::span`] tells where.
    fn parse_from(reply: &str, source: impl AsRef<str>) -> Result<Parsed<Self>, ParseError> {
        let format = Json::<Self>::new();
        answer::with_value(&format, &|decoder| {
            read_from_source(
                reply,
                source.as_ref(),
                format.syntax(),
                Self::SCHEMA,
                decoder,
            )
        })
    }

    /// Asks a model for a value. Await the call, or set it up further first.
    fn generate<'a>(client: &Client, prompt: impl Into<Prompt>) -> Call<'a, Json<Self>> {
        client.call(Json::new(), prompt)
    }

    /// Asks a model for the value that a document holds. Each `quoted` field and each
    /// [`Cited`](crate::Cited) passage of the result is in `source`, and
    /// [`Response::span`](crate::Response::span) tells where.
    ///
    /// A source that is too long for the model is cut into chunks, whose answers are merged.
    ///
    /// ```
    /// use structout::chat::Scripted;
    /// use structout::{Client, Structured};
    ///
    /// #[derive(Structured)]
    /// struct Lease {
    ///     #[structured(quoted)]
    ///     rent: f64,
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), structout::Error> {
    /// let client = Client::new(Scripted::new([r#"{"rent": 4800}"#, r#"{"rent": 4500}"#]));
    /// let contract = "The rent is $4,500.00 a month.";
    /// let full = Lease::extract(&client, contract).response().await?;
    /// assert_eq!(full.value.rent, 4500.0);
    /// assert_eq!(&contract[full.span("/rent").unwrap()], "4,500.00");
    /// # Ok(())
    /// # }
    /// ```
    fn extract<'a>(client: &Client, source: impl AsRef<str>) -> Call<'a, Json<Self>> {
        client.call(Json::new(), Vec::new()).source(source)
    }

    /// Asks a model for one value for each of many prompts.
    fn batch(client: &Client) -> Batch<Json<Self>> {
        client.batch(Json::new())
    }
}

/// Parses without working out the repairs.
fn value_in<T: Structured>(reply: &str, options: &ParseOptions) -> Result<T, ParseError> {
    let format = Json::<T>::new();
    let read = |decoder: Decoder<'_>| {
        answer::parse_with(reply, format.syntax(), decoder, options, Detail::Value)
    };
    Ok(answer::with_value(&format, &read)?.value)
}

/// What a stream has shown of a `T` so far. It is not validated.
///
/// It is `Clone` and `Serialize` wherever the types in the last row are. It serializes in the form
/// of the wire, without the fields that have not been seen. A type may hold itself, but the
/// partials of two types that hold each other are neither.
///
/// | `T` | `Partial<T>` |
/// | --- | --- |
/// | A struct, or an enum with fields | The same fields and variants. Each field is an `Option` of its own partial form, `None` until seen |
/// | A newtype, or a type with `from` or `try_from` | A newtype of its content's partial form |
/// | A string | The `String` so far |
/// | A list, set or array | A `Vec` of partial items |
/// | A map, `Option` or tuple | The same, of partial values |
/// | `Box`, `Rc`, `Arc` | A `Box` |
/// | A number, date or enum without fields | `T` itself, once it is complete |
pub type Partial<T> = <T as Structured>::Partial;

struct ShapeOf<T>(PhantomData<T>);

impl<T: Structured> Source for ShapeOf<T> {
    const SHAPE: &'static Shape = T::SHAPE;
}
