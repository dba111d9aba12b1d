//! Lets a derived partial type be `Clone` and `Serialize` if its fields are, and still compile if not.
//!
//! The compiler checks a bound on a concrete type at once, but defers a bound that names a lifetime
//! until the impl is used. The lifetimes here serve only that purpose. The number `N` tells apart
//! two bounds whose types turn out to be the same, which would otherwise be ambiguous.

use serde::ser::{Serialize, Serializer};

#[diagnostic::on_unimplemented(message = "a partial is not `Clone`, because `{Self}` is not")]
pub trait CloneOnUse<'any, const N: usize> {
    fn cloned(&self) -> Self;
}

impl<T: Clone, const N: usize> CloneOnUse<'_, N> for T {
    fn cloned(&self) -> T {
        self.clone()
    }
}

pub fn clone_field<P: CloneOnUse<'static, N>, const N: usize>(field: &Option<P>) -> Option<P> {
    field.as_ref().map(P::cloned)
}

#[diagnostic::on_unimplemented(message = "a partial is not `Serialize`, because `{Self}` is not")]
pub trait SerializeOnUse<'any, const N: usize> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

impl<T: Serialize, const N: usize> SerializeOnUse<'_, N> for T {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize(serializer)
    }
}

pub struct Written<'a, P, const N: usize>(pub &'a P);

pub fn written_field<P, const N: usize>(field: &Option<P>) -> Option<Written<'_, P, N>> {
    field.as_ref().map(Written)
}

impl<P: SerializeOnUse<'static, N>, const N: usize> Serialize for Written<'_, P, N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

/// A field through which a partial type contains itself. A bound on the field would be a cycle, so
/// the impl is bounded by the rest of the field's type. If that bound fails, the body must still
/// compile, so method calls fall back to `Unreachable` through `Deref`.
pub struct Recursive<'a, T>(Unreachable<'a, T>);

pub struct Unreachable<'a, T>(&'a T);

pub fn recursive<T>(field: &T) -> Recursive<'_, T> {
    Recursive(Unreachable(field))
}

impl<T: Clone> Recursive<'_, T> {
    pub fn cloned(&self) -> T {
        self.0.0.clone()
    }
}

impl<'a, T: Serialize> Recursive<'a, T> {
    pub fn serializable(&self) -> &'a T {
        self.0.0
    }
}

impl<'a, T> core::ops::Deref for Recursive<'a, T> {
    type Target = Unreachable<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> Unreachable<'_, T> {
    pub fn cloned(&self) -> T {
        unreachable!("the bounds of `Clone` do not hold")
    }

    pub fn serializable(&self) -> &'static Option<()> {
        unreachable!("the bounds of `Serialize` do not hold")
    }
}
