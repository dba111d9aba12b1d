//! Turns a writer's output into a `&'static str`.

use super::{Writer, format, schema};
use crate::shape::Shape;
use std::marker::PhantomData;

const LIMIT: usize = 192 * 1024;

/// The provider of the shape to render. A trait with a constant is the only way to pass a shape to
/// a constant.
pub(crate) trait Source {
    const SHAPE: &'static Shape;
}

pub(crate) type SchemaOf<S> = Text<S, true>;
pub(crate) type FormatOf<S> = Text<S, false>;

pub(crate) struct Text<S, const SCHEMA: bool>(PhantomData<S>);

// Each step is a constant of its own, since rustc budgets the evaluation of each one separately.
impl<S: Source, const SCHEMA: bool> Text<S, SCHEMA> {
    const LEN: usize = Self::write(&mut []);

    // An array's length cannot depend on `S`, so the buffer is the smallest of some fixed sizes that fits.
    const PADDED: &'static [u8] = match Self::LEN {
        0..=256 => &Self::fill::<256>(),
        257..=1024 => &Self::fill::<1024>(),
        1025..=4096 => &Self::fill::<4096>(),
        4097..=16_384 => &Self::fill::<16_384>(),
        16_385..=65_536 => &Self::fill::<65_536>(),
        65_537..=LIMIT => &Self::fill::<LIMIT>(),
        _ => &[],
    };

    pub const TEXT: &'static str = {
        assert!(
            Self::LEN <= LIMIT,
            "a schema or format prompt can be at most 192 KB: split the type"
        );
        match str::from_utf8(Self::PADDED.split_at(Self::LEN).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    };

    const fn fill<const SIZE: usize>() -> [u8; SIZE] {
        let mut buffer = [0; SIZE];
        Self::write(&mut buffer);
        buffer
    }

    const fn write(buffer: &mut [u8]) -> usize {
        let out = Writer::new(buffer);
        if SCHEMA {
            schema::write(S::SHAPE, out, LIMIT)
        } else {
            format::write(S::SHAPE, out)
        }
    }
}
