//! The check at compile time that a vendor takes a type natively.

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
