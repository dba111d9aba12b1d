//! `Option`, pointers and cells.

use crate::shape::{Kind, Shape};
use crate::{Input, Invalid, Structured};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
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
}

macro_rules! holders {
    ($($holder:ident)*) => {$(
        impl<T: Structured> Structured for $holder<T> {
            const SHAPE: &'static Shape = T::SHAPE;
            type Partial = Box<T::Partial>;

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                T::decode(input).map(Self::new)
            }

            fn partial(input: Input<'_>) -> Option<Self::Partial> {
                T::partial(input).map(Box::new)
            }
        }
    )*};
}
holders!(Box Rc Arc Cell RefCell Mutex RwLock);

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
