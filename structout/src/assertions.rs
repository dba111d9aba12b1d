//! Macros that check a type's schema at compile time.

/// Fails the build if a vendor cannot take a type natively. The message names the field and the reason.
///
/// The second argument is a variant of [`Dialect`](crate::Dialect).
///
/// ```
/// #[derive(structout::Structured)]
/// struct Outline {
///     title: String,
///     children: Vec<Outline>,
/// }
///
/// structout::assert_native!(Outline, OpenAi);
/// ```
///
/// Anthropic has no recursion, so `assert_native!(Outline, Anthropic)` would not compile.
#[macro_export]
macro_rules! assert_native {
    ($ty:ty, $dialect:ident $(,)?) => {
        const _: () = if let ::core::option::Option::Some(message) = $crate::__private::unfit(
            <$ty as $crate::Structured>::SHAPE,
            $crate::Dialect::$dialect,
            ::core::stringify!($dialect),
        ) {
            ::core::panic!("{}", message.as_str())
        };
    };
}

/// Fails the build when a type's schema differs from a saved one, white space aside.
///
/// The message shows the line and the text at which the two part. Keep the saved schema in a file
/// and pass `include_str!("actor.schema.json")`.
///
/// ```
/// structout::assert_schema!(
///     Vec<bool>,
///     r#"{
///         "$schema": "https://json-schema.org/draft/2020-12/schema",
///         "type": "array",
///         "items": { "type": "boolean" }
///     }"#
/// );
/// ```
#[macro_export]
macro_rules! assert_schema {
    ($ty:ty, $saved:expr $(,)?) => {
        const _: () = if let ::core::option::Option::Some(message) =
            $crate::__private::drift(<$ty as $crate::Structured>::SCHEMA, $saved)
        {
            ::core::panic!("{}", message.as_str())
        };
    };
}
