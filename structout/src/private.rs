//! What the expansions of the macros, and our other crates, use. None of it is stable.

pub use crate::block_on::is_blocking;
pub use crate::decode::{Fields, Input, Invalid, LazyPattern};
pub use crate::dialect::unfit;
pub use crate::partial_bounds::{
    CloneOnUse, SerializeOnUse, Written, clone_field, recursive, written_field,
};
pub use crate::partial_form::write_partial;
pub use crate::render::drift;
pub use crate::shape::{
    About, Bound, Definition, Enum, Example, Field, Format, Kind, Link, Number, Object, Pattern,
    Presence, Quoted, Rules, Shape, Tagging, Variant, hash_text, identity,
};
pub use crate::structured::Structured;
pub use crate::update::{Cloner, Kept};
pub use core::clone::Clone;
pub use core::convert::{From, Infallible, TryFrom};
pub use core::default::Default;
pub use core::fmt::{Debug, Formatter, Result as FmtResult};
pub use core::marker::PhantomData;
pub use core::mem::discriminant;
pub use core::option::Option::{self, None, Some};
pub use core::primitive::{f64, i128, u64, usize};
pub use core::result::Result::{self, Err, Ok};
pub use core::{concat, module_path, panic};
pub use serde::de::{Deserialize, DeserializeOwned};
pub use serde::ser::{Serialize, Serializer};

pub const NOTHING: &About = &About::NOTHING;

/// Gives the type itself, in a way that depends on the constant `N`.
pub trait After<const N: usize> {
    type Same: ?Sized;
}

impl<T: ?Sized, const N: usize> After<N> for T {
    type Same = T;
}

/// A derived generic type.
pub trait Generic {
    const __ID: u64;
}

/// Stands for the generic type `T` inside its own shape.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Itself<T>(T);

impl<T: Generic> Structured for Itself<T> {
    const SHAPE: &'static Shape = &Shape {
        kind: Kind::Back { id: T::__ID },
    };
    type Partial = ();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        Err(input.reject("this type only lends its shape"))
    }
}

/// The result of a `check` function, whose error may borrow from the value.
pub fn verdict<E: core::fmt::Display>(result: Result<(), E>) -> Result<(), String> {
    result.map_err(|reason| reason.to_string())
}

/// The inclusive end of a `len` range that ends before `end`.
pub const fn before(end: usize) -> usize {
    assert!(end > 0, "`len` is empty: no length is below 0");
    end - 1
}

/// Gives a field's `Debug` if it has one, so that deriving `Structured` does not demand it.
pub struct Shown<'a, T>(pub &'a T);

impl<'a, T: Debug> Shown<'a, T> {
    pub fn debug(&self) -> &'a dyn Debug {
        self.0
    }
}

impl<T> core::ops::Deref for Shown<'_, T> {
    type Target = Hidden;

    fn deref(&self) -> &Hidden {
        &Hidden
    }
}

pub struct Hidden;

impl Hidden {
    pub fn debug(&self) -> &'static dyn Debug {
        &..
    }
}

/// Writes a partial struct or variant. With no `names`, it is a tuple.
pub fn show(f: &mut Formatter<'_>, name: &str, names: &[&str], values: &[&dyn Debug]) -> FmtResult {
    if names.is_empty() {
        let mut tuple = f.debug_tuple(name);
        for value in values {
            tuple.field(value);
        }
        return tuple.finish();
    }
    let mut all = f.debug_struct(name);
    for (name, value) in names.iter().zip(values) {
        all.field(name, value);
    }
    all.finish()
}
