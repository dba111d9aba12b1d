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
    /// The text's start and its whole length. Most texts fit, and so are written only once.
    const FIRST_TRY: &'static ([u8; 1024], usize) = &Self::write();
    const LEN: usize = Self::FIRST_TRY.1;

    // An array's length cannot depend on `S`, so the buffer is the smallest of some fixed sizes that fits.
    const PADDED: &'static [u8] = match Self::LEN {
        0..=1024 => &Self::FIRST_TRY.0,
        1025..=4096 => &Self::write::<4096>().0,
        4097..=16_384 => &Self::write::<16_384>().0,
        16_385..=65_536 => &Self::write::<65_536>().0,
        65_537..=LIMIT => &Self::write::<LIMIT>().0,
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

    /// As much of the text as fits `SIZE` bytes, and the length of all of it.
    const fn write<const SIZE: usize>() -> ([u8; SIZE], usize) {
        let mut buffer = [0; SIZE];
        let out = Writer::new(&mut buffer);
        let len = if SCHEMA {
            schema::write(S::SHAPE, out, LIMIT)
        } else {
            format::write(S::SHAPE, out)
        };
        (buffer, len)
    }
}
