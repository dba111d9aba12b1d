//! Lists, sets, arrays, tuples and maps.

use crate::shape::{Field, Kind, Shape};
use crate::{Input, Invalid, Structured};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

macro_rules! partial_items {
    () => {
        type Partial = Vec<T::Partial>;

        fn partial(input: Input<'_>) -> Option<Self::Partial> {
            input.peek_items(T::partial)
        }
    };
}

impl<T: Structured> Structured for Vec<T> {
    const SHAPE: &'static Shape = &Shape {
        kind: Kind::List(T::SHAPE),
    };
    partial_items!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.list(T::SHAPE, T::decode, Vec::with_capacity, |list, item| {
            list.push(item);
            true
        })
    }
}

macro_rules! sequences {
    ($($ty:ty $(where T: $bound:ident)?,)*) => {$(
        impl<T: Structured $(+ $bound)?> Structured for $ty {
            const SHAPE: &'static Shape = Vec::<T>::SHAPE;
            partial_items!();

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                Vec::decode(input).map(Self::from_iter::<Vec<T>>)
            }
        }
    )*};
}
sequences! {
    VecDeque<T>,
    LinkedList<T>,
    BinaryHeap<T> where T: Ord,
    Box<[T]>,
    Rc<[T]>,
    Arc<[T]>,
}

impl<T: Structured, const N: usize> Structured for [T; N] {
    const SHAPE: &'static Shape = constrained!(Vec::<T>::SHAPE, min_len: N, max_len: N);
    partial_items!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        let items = input.wrapper(Self::SHAPE, Vec::<T>::decode)?;
        items
            .try_into()
            .map_err(|_| input.mismatch(format_args!("exactly {N} items")))
    }
}

macro_rules! set {
    ($ty:ty, $($generics:tt)*) => {
        impl<$($generics)*> Structured for $ty {
            const SHAPE: &'static Shape = constrained!(Vec::<T>::SHAPE, unique: true);
            partial_items!();

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.list(T::SHAPE, T::decode, |_| Self::default(), Self::insert)
            }
        }
    };
}
set!(BTreeSet<T>, T: Structured + Ord);
set!(HashSet<T, S>, T: Structured + Eq + Hash, S: BuildHasher + Default);
#[cfg(feature = "indexmap")]
set!(indexmap::IndexSet<T, S>, T: Structured + Eq + Hash, S: BuildHasher + Default);

macro_rules! map {
    ($ty:ty, $partial:ty, $($generics:tt)*) => {
        impl<V: Structured, $($generics)*> Structured for $ty {
            const SHAPE: &'static Shape = {
                assert!(K::SHAPE.is_map_key(), "a map's key must be a string, an integer or an enum without fields");
                &Shape { kind: Kind::Map { key: K::SHAPE, value: V::SHAPE } }
            };
            type Partial = $partial;

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.map(K::decode, V::decode, |map: &mut Self, key, value| {
                    map.insert(key, value).is_none()
                })
            }

            fn partial(input: Input<'_>) -> Option<Self::Partial> {
                input.peek_entries(K::decode, V::partial)
            }
        }
    };
}
map!(BTreeMap<K, V>, BTreeMap<K, V::Partial>, K: Structured + Ord);
map!(HashMap<K, V, S>, HashMap<K, V::Partial, S>, K: Structured + Eq + Hash, S: BuildHasher + Default);
#[cfg(feature = "indexmap")]
map!(indexmap::IndexMap<K, V, S>, indexmap::IndexMap<K, V::Partial, S>, K: Structured + Eq + Hash, S: BuildHasher + Default);

macro_rules! tuples {
    ($($len:literal: $($ty:ident $position:tt)+;)*) => {$(
        impl<$($ty: Structured),+> Structured for ($($ty,)+) {
            const SHAPE: &'static Shape = &Shape { kind: Kind::Tuple(&[$(Field::unnamed($ty::SHAPE)),+]) };
            type Partial = ($(Option<$ty::Partial>,)+);

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.tuple::<Self, $len>(Self::SHAPE, |fields| {
                    // All elements are read first, so that the faults of each are reported.
                    let all = ($(fields.read($position, $ty::decode),)+);
                    Ok(($(all.$position?,)+))
                })
            }

            fn partial(input: Input<'_>) -> Option<Self::Partial> {
                input.peek::<_, $len>(Self::SHAPE, |fields| {
                    ($(fields.peek($position, $ty::partial),)+)
                })
            }
        }
    )*};
}
tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
    9: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    10: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9;
    11: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10;
    12: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11;
    13: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12;
    14: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13;
    15: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14;
    16: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15;
}
