//! Lists, sets, arrays, tuples and maps.

use crate::shape::{Field, Kind, Shape};
use crate::update::Kept;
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

    fn __keep(&mut self, old: &Self, at: Kept<'_>) {
        keep_items(self, old, at);
    }
}

/// Pairs the items of an updated list with the old ones.
fn keep_items<'t, T: Structured + 't>(
    new: impl IntoIterator<Item = &'t mut T>,
    old: impl IntoIterator<Item = &'t T, IntoIter: ExactSizeIterator>,
    at: Kept<'_>,
) {
    let old = old.into_iter();
    at.require_all(old.len());
    let mut new = new.into_iter().enumerate();
    for (old, place) in old.zip(at.items()) {
        if let Some((index, at)) = place
            && let Some((_, new)) = new.find(|(own, _)| *own == index)
        {
            new.__keep(old, at);
        }
    }
}

/// Like [`keep_items`], for a heap. Its order is its own, so items are paired by their rank.
fn keep_heap<T: Structured + Ord>(new: &mut BinaryHeap<T>, old: &BinaryHeap<T>, at: Kept<'_>) {
    at.require_all(old.len());
    let mut items = std::mem::take(new).into_sorted_vec();
    let mut is_kept = vec![false; items.len()];
    for (old, place) in old.iter().zip(at.items()) {
        let Some((_, at)) = place else { continue };
        let first = items.partition_point(|item| item < old);
        let mut equal = (first..items.len()).take_while(|index| items[*index] == *old);
        if let Some(index) = equal.find(|index| !is_kept[*index]) {
            is_kept[index] = true;
            items[index].__keep(old, at);
        }
    }
    *new = items.into();
}

macro_rules! sequences {
    ($($ty:ty $(where T: $bound:ident)? => $keep:expr,)*) => {$(
        impl<T: Structured $(+ $bound)?> Structured for $ty {
            const SHAPE: &'static Shape = Vec::<T>::SHAPE;
            partial_items!();

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                Vec::decode(input).map(Self::from_iter::<Vec<T>>)
            }

            fn __keep(&mut self, old: &Self, at: Kept<'_>) {
                let keep: fn(&mut Self, &Self, Kept<'_>) = $keep;
                keep(self, old, at);
            }
        }
    )*};
}
sequences! {
    VecDeque<T> => |new, old, at| keep_items(new, old, at),
    LinkedList<T> => |new, old, at| keep_items(new, old, at),
    BinaryHeap<T> where T: Ord => keep_heap,
    Box<[T]> => |new, old, at| keep_items(new, old, at),
    Rc<[T]> => |new, old, at| keep_items(Rc::get_mut(new).unwrap_or_default(), &**old, at),
    Arc<[T]> => |new, old, at| keep_items(Arc::get_mut(new).unwrap_or_default(), &**old, at),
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

    fn __keep(&mut self, old: &Self, at: Kept<'_>) {
        keep_items(self, old, at);
    }
}

macro_rules! set {
    ($ty:ty, $index:ident, $($generics:tt)*) => {
        impl<$($generics)*> Structured for $ty {
            const SHAPE: &'static Shape = constrained!(Vec::<T>::SHAPE, unique: true);
            partial_items!();

            fn decode(input: Input<'_>) -> Result<Self, Invalid> {
                input.list(T::SHAPE, T::decode, |_| Self::default(), Self::insert)
            }

            fn __keep(&mut self, old: &Self, at: Kept<'_>) {
                at.require_all(old.len());
                let untouched = old.iter().zip(at.items()).filter_map(|(old, place)| {
                    Some((old, place.filter(|(_, at)| at.is_untouched())?.1))
                });
                let mut untouched: $index<_, _> = untouched.collect();
                let keep = |mut new: T| {
                    if let Some((old, at)) = untouched.remove_entry(&new) {
                        new.__keep(old, at);
                    }
                    new
                };
                *self = std::mem::take(self).into_iter().map(keep).collect();
                if !untouched.is_empty() {
                    at.fail(|| "a set tells its items apart by fields that are skipped".into());
                }
            }
        }
    };
}
set!(BTreeSet<T>, BTreeMap, T: Structured + Ord);
set!(HashSet<T, S>, HashMap, T: Structured + Eq + Hash, S: BuildHasher + Default);
#[cfg(feature = "indexmap")]
set!(indexmap::IndexSet<T, S>, HashMap, T: Structured + Eq + Hash, S: BuildHasher + Default);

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

            fn __keep(&mut self, old: &Self, at: Kept<'_>) {
                at.require_all(old.len());
                for ((key, old), at) in old.iter().zip(at.entries()) {
                    if let Some(new) = self.get_mut(key) {
                        new.__keep(old, at);
                    }
                }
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

            fn __keep(&mut self, old: &Self, at: Kept<'_>) {
                $(self.$position.__keep(&old.$position, at.part(stringify!($position)));)+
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
