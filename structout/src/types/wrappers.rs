//! `Option`, pointers, cells, and other types that are their content on the wire.

use crate::shape::{Kind, Shape};
use crate::sync::lock;
use crate::update::Kept;
use crate::{Input, Invalid, Structured};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::num::{Saturating, Wrapping};
use std::rc::Rc;
use std::sync::atomic;
use std::sync::{Arc, Mutex, RwLock};

impl<T: Structured> Structured for Option<T> {
    const SHAPE: &'static Shape = &Shape {
        kind: Kind::Option(T::SHAPE),
    };
    type Partial = Option<T::Partial>;

    #[inline]
    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        if input.is_none(T::SHAPE) {
            Ok(None)
        } else {
            T::decode(input).map(Some)
        }
    }

    fn partial(input: Input<'_>) -> Option<Self::Partial> {
        if input.is_null() {
            Some(None)
        } else {
            T::partial(input).map(Some)
        }
    }

    fn __keep(&mut self, old: &Self, at: Kept<'_>) {
        match (self.as_mut(), old) {
            (Some(new), Some(old)) => new.__keep(old, at),
            (Some(_), None) if at.is_untouched() => *self = None,
            (None, Some(_)) => at.require_replaced(),
            (_, None) => {}
        }
    }
}

fn keep_both<T: Structured>(new: Option<&mut T>, old: Option<&T>, at: Kept<'_>) {
    if let Some((new, old)) = new.zip(old) {
        new.__keep(old, at);
    }
}

macro_rules! holders {
    ($($holder:ident => $keep:expr,)*) => {$(
        impl<T: Structured> Structured for $holder<T> {
            const SHAPE: &'static Shape = T::SHAPE;
            type Partial = Box<T::Partial>;

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                T::decode(input).map(Self::new)
            }

            fn partial(input: Input<'_>) -> Option<Self::Partial> {
                T::partial(input).map(Box::new)
            }

            fn __keep(&mut self, old: &Self, at: Kept<'_>) {
                let keep: fn(&mut Self, &Self, Kept<'_>) = $keep;
                keep(self, old, at);
            }
        }
    )*};
}
holders! {
    Box => |new, old, at| T::__keep(new, old, at),
    Rc => |new, old, at| keep_both(Rc::get_mut(new), Some(old), at),
    Arc => |new, old, at| keep_both(Arc::get_mut(new), Some(old), at),
    // A record is `Sync`, so it has no cells.
    Cell => |_, _, _| {},
    RefCell => |_, _, _| {},
    Mutex => |new, old, at| keep_both(new.get_mut().ok(), Some(&*lock(old)), at),
    RwLock => |new, old, at| keep_both(new.get_mut().ok(), old.read().ok().as_deref(), at),
}

read_as! {
    <T> for Wrapping<T>: T => Wrapping;
    <T> for Saturating<T>: T => Saturating;
    <T> for Reverse<T>: T => Reverse, |new, old, at| new.0.__keep(&old.0, at);
    for atomic::AtomicBool: bool => Self::new;
    for atomic::AtomicU8: u8 => Self::new;
    for atomic::AtomicI8: i8 => Self::new;
    for atomic::AtomicU16: u16 => Self::new;
    for atomic::AtomicI16: i16 => Self::new;
    for atomic::AtomicU32: u32 => Self::new;
    for atomic::AtomicI32: i32 => Self::new;
    #[cfg(target_has_atomic = "64")]
    for atomic::AtomicU64: u64 => Self::new;
    #[cfg(target_has_atomic = "64")]
    for atomic::AtomicI64: i64 => Self::new;
    for atomic::AtomicUsize: usize => Self::new;
    for atomic::AtomicIsize: isize => Self::new;
}

impl<T: ToOwned<Owned: Structured> + ?Sized> Structured for Cow<'_, T> {
    const SHAPE: &'static Shape = T::Owned::SHAPE;
    type Partial = <T::Owned as Structured>::Partial;

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        T::Owned::decode(input).map(Cow::Owned)
    }

    fn partial(input: Input<'_>) -> Option<Self::Partial> {
        T::Owned::partial(input)
    }
}
