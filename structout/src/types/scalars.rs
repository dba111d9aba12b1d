//! Numbers, strings and addresses.

use crate::read::{NodeKind, flags};
use crate::report::ViolationKind;
use crate::shape::{Enum, Format, Kind, Shape, Tagging, Variant};
use crate::{Input, Invalid, Structured};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

impl Structured for bool {
    const SHAPE: &'static Shape = &Shape { kind: Kind::Bool };
    whole_or_nothing!();

    #[inline]
    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.boolean()
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Structured for $ty {
            const SHAPE: &'static Shape = &Shape {
                kind: Kind::Integer {
                    min: Self::MIN as i128,
                    max: Self::MAX as u128,
                    zero: true,
                },
            };
            whole_or_nothing!();

            #[inline(always)]
            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.integer(Self::MIN as i128, Self::MAX as u128).map(|bits| bits as Self)
            }
        }

        impl Structured for NonZero<$ty> {
            const SHAPE: &'static Shape = &Shape {
                kind: Kind::Integer {
                    min: Self::MIN.get() as i128,
                    max: Self::MAX.get() as u128,
                    zero: false,
                },
            };
            whole_or_nothing!();

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                let bits = input.integer(Self::MIN.get() as i128, Self::MAX.get() as u128)?;
                Self::new(bits as $ty).ok_or_else(|| {
                    input.wrong(ViolationKind::OutOfRange, "an integer other than 0")
                })
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($ty:ty => $read:ident),*) => {$(
        impl Structured for $ty {
            const SHAPE: &'static Shape = &Shape { kind: Kind::Float };
            whole_or_nothing!();

            #[inline(always)]
            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.$read()
            }
        }
    )*};
}
floats!(f32 => float, f64 => double);

macro_rules! strings {
    ($($ty:ty => $from:expr,)*) => {$(
        impl Structured for $ty {
            const SHAPE: &'static Shape = &Shape { kind: Kind::String };
            type Partial = String;

            #[inline(always)]
            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.string().map(|text| $from(text.into_owned()))
            }

            fn partial(input: Input<'_>) -> Option<String> {
                let node = input.node();
                let is_unfinished_token = node.kind != NodeKind::String && node.has(flags::OPEN);
                if is_unfinished_token {
                    return None;
                }
                String::decode(input).ok()
            }
        }
    )*};
}
strings! {
    String => Self::from,
    Box<str> => Self::from,
    Rc<str> => Self::from,
    Arc<str> => Self::from,
    PathBuf => Self::from,
    Box<Path> => |text| PathBuf::from(text).into(),
    Rc<Path> => |text| PathBuf::from(text).into(),
    Arc<Path> => |text| PathBuf::from(text).into(),
}

from_text!(char, str::parse, min_len: 1, max_len: 1);
from_text!(Ipv4Addr, str::parse, format: Some(Format::Ipv4.rule()));
from_text!(Ipv6Addr, str::parse, format: Some(Format::Ipv6.rule()));

impl Structured for IpAddr {
    const SHAPE: &'static Shape = &Shape {
        kind: Kind::Enum(Enum {
            tagging: Tagging::Untagged,
            variants: &[
                Variant {
                    name: "V4",
                    aliases: &[],
                    doc: "",
                    payload: Some(Ipv4Addr::SHAPE),
                },
                Variant {
                    name: "V6",
                    aliases: &[],
                    doc: "",
                    payload: Some(Ipv6Addr::SHAPE),
                },
            ],
            other: None,
            denies_unknown: false,
        }),
    };
    whole_or_nothing!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input
            .string()?
            .parse()
            .map_err(|_| input.wrong(ViolationKind::Format, "an IPv4 or IPv6 address"))
    }
}

impl Structured for () {
    const SHAPE: &'static Shape = &Shape { kind: Kind::Null };
    whole_or_nothing!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.unit()
    }
}

impl<T: ?Sized> Structured for PhantomData<T> {
    const SHAPE: &'static Shape = <()>::SHAPE;
    whole_or_nothing!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.unit().map(|()| Self)
    }
}
