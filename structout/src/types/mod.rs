//! `Structured` for the types of the standard library and of other crates.

/// A shape with rules of its own.
macro_rules! constrained {
    ($shape:expr, $($rule:ident: $value:expr),+) => {
        &$crate::shape::Shape {
            kind: $crate::shape::Kind::Wrapper {
                inner: $crate::shape::Field {
                    name: "",
                    shape: $shape,
                    about: &const {
                        $crate::shape::About {
                            rules: Some(&$crate::shape::Rules { $($rule: $value,)+ ..$crate::shape::Rules::NONE }),
                            ..$crate::shape::About::NOTHING
                        }
                    },
                },
                transparent: false,
            },
        }
    };
}

/// The partial form of a type that shows only when it is complete.
macro_rules! whole_or_nothing {
    () => {
        type Partial = Self;

        fn partial(input: $crate::Input<'_>) -> Option<Self> {
            if !input.is_complete() {
                return None;
            }
            Self::decode(input).ok()
        }
    };
}

/// A type that is a string with the given rules on the wire, and is made from it by `$parse`.
macro_rules! from_text {
    ($ty:ty, $parse:expr, $($rule:ident: $value:expr),+) => {
        impl $crate::Structured for $ty {
            const SHAPE: &'static $crate::Shape = constrained!(<String as $crate::Structured>::SHAPE, $($rule: $value),+);
            whole_or_nothing!();

            fn decode(input: $crate::Input<'_>) -> Result<Self, $crate::Invalid> {
                input.wrapper(Self::SHAPE, |input| {
                    input.convert(input.string(), |text| $parse(&*text))
                })
            }
        }
    };
}

/// Like `from_text`, for a string of a pattern that means the same to JSON Schema and to Rust.
macro_rules! from_pattern {
    ($ty:ty, $source:expr) => {
        from_text!($ty, str::parse, pattern: {
            const SOURCE: &str = $source;
            static PATTERN: crate::decode::LazyPattern = crate::decode::LazyPattern::new(SOURCE);
            Some(crate::shape::Pattern { source: SOURCE, matches: |text| PATTERN.matches(text) })
        });
    };
}

/// Reads each type as another, and converts that by a function which may refuse it. A second function
/// is the type's `__keep`.
macro_rules! try_read_as {
    ($($(#[$cfg:meta])* $(<$($param:ident),+>)? for $ty:ty: $form:ty => $convert:expr $(, $keep:expr)?;)*) => {$(
        $(#[$cfg])*
        impl$(<$($param: Structured),+>)? Structured for $ty {
            const SHAPE: &'static Shape = <$form>::SHAPE;
            type Partial = <$form as Structured>::Partial;

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.convert::<$form, _, _>(<$form>::decode(input), $convert)
            }

            fn partial(input: Input<'_>) -> Option<Self::Partial> {
                <$form>::partial(input)
            }

            $(fn __keep(&mut self, old: &Self, at: crate::update::Kept<'_>) {
                let keep: fn(&mut Self, &Self, crate::update::Kept<'_>) = $keep;
                keep(self, old, at);
            })?
        }
    )*};
}

/// Like `try_read_as`, with a conversion that always succeeds.
macro_rules! read_as {
    ($($(#[$cfg:meta])* $(<$($param:ident),+>)? for $ty:ty: $form:ty => $convert:expr $(, $keep:expr)?;)*) => {
        try_read_as! {$(
            $(#[$cfg])*
            $(<$($param),+>)? for $ty: $form => |form| Ok::<_, std::convert::Infallible>(form).map($convert) $(, $keep)?;
        )*}
    };
}

mod cited;
mod collections;
mod compound;
mod foreign;
mod scalars;
mod sockets;
mod value;
mod wrappers;

pub use cited::Cited;
