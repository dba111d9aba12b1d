//! Untagged enums: the variant that loses nothing.

use super::context::{Choice, Verdict};
use super::expected::any_of;
use super::names::{Spelling, any_reading, declares, takes_any_key};
use super::{Decoded, Input};
use crate::read::NodeKind;
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Enum, Kind, Members, Shape};

type Build<T> = fn(usize, &'static Shape, Input<'_>) -> Decoded<T>;

/// What a try at one variant came to. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trial {
    Fits {
        losses: usize,
        repairs: usize,
        rounded: usize,
    },
    Fails {
        wrong_kind: bool,
        violations: usize,
    },
}

impl Input<'_> {
    pub(super) fn untagged<T>(self, id: u64, choice: &Enum, build: Build<T>) -> Decoded<T> {
        // Another key could still turn an open object into another variant.
        self.require_closed()?;
        // Without this memory, nested enums would try each other's variants exponentially often.
        let key = Choice {
            node: self.index,
            shape: id,
            decoder: build as usize,
            is_tolerant: self.is_tolerant(),
        };
        let known = self.cx.choices.borrow_mut().insert(key, Verdict::Unlike);
        let verdict = known.unwrap_or_else(|| self.choose(choice, build));
        let outcome = match verdict {
            Verdict::Fits { position, tolerant } => {
                let before = self.cx.tolerant.replace(tolerant);
                let outcome = self.build_variant(choice, position, build);
                self.cx.tolerant.set(before);
                outcome
            }
            Verdict::Closest(position) if !self.cx.choosing.get() => {
                self.build_variant(choice, position, build)
            }
            Verdict::Closest(_) | Verdict::Unlike => Err(self.mismatch(any_of(choice))),
            Verdict::Ambiguous => {
                Err(self.wrong(ViolationKind::Ambiguous, "exactly one of the allowed forms"))
            }
        };
        self.cx.choices.borrow_mut().insert(key, verdict);
        outcome
    }

    fn choose<T>(self, choice: &Enum, build: Build<T>) -> Verdict {
        let (tolerant, was_choosing) = (self.is_tolerant(), self.cx.choosing.replace(true));
        let exact = self.trials(choice, build, false);
        let is_text = matches!(
            self.node().kind,
            NodeKind::String | NodeKind::Word | NodeKind::Plain
        );
        let verdict = match exact[..] {
            // As in serde, an earlier variant's alias beats a later variant that takes anything.
            [(Trial::Fits { .. }, position), ..] => {
                let fits_by_alias = |earlier: &usize| {
                    has_aliases(choice.variants[*earlier].untagged())
                        && matches!(
                            self.trial(choice, *earlier, build, true),
                            Trial::Fits {
                                losses: 0,
                                repairs: 0,
                                ..
                            }
                        )
                };
                let earlier = (0..position).find(fits_by_alias);
                Verdict::Fits {
                    position: earlier.unwrap_or(position),
                    tolerant: earlier.is_some(),
                }
            }
            // A number that breaks a number's rule must not slip through as a string.
            [
                (
                    Trial::Fails {
                        wrong_kind: false, ..
                    },
                    position,
                ),
                ..,
            ] if !is_text && !self.node().is_container() => Verdict::Closest(position),
            _ => match (if tolerant {
                self.trials(choice, build, true)
            } else {
                exact
            })[..]
            {
                [(first @ Trial::Fits { .. }, _), (second, _), ..] if first == second => {
                    Verdict::Ambiguous
                }
                [
                    (
                        Trial::Fails {
                            wrong_kind: true, ..
                        },
                        _,
                    ),
                    ..,
                ]
                | [] => Verdict::Unlike,
                [(Trial::Fails { .. }, position), ..] => Verdict::Closest(position),
                [(_, position), ..] => Verdict::Fits { position, tolerant },
            },
        };
        self.cx.choosing.set(was_choosing);
        verdict
    }

    /// Tries the variants, and returns the best first.
    fn trials<T>(self, choice: &Enum, build: Build<T>, tolerant: bool) -> Vec<(Trial, usize)> {
        let mut trials = Vec::new();
        for position in 0..choice.variants.len() {
            let trial = self.trial(choice, position, build, tolerant);
            trials.push((trial, position));
            if trial
                == (Trial::Fits {
                    losses: 0,
                    repairs: 0,
                    rounded: 0,
                })
            {
                break;
            }
        }
        trials.sort_unstable();
        trials
    }

    /// Tries one variant without leaving a trace.
    fn trial<T>(self, choice: &Enum, position: usize, build: Build<T>, tolerant: bool) -> Trial {
        let (mark, rounded, was_tolerant) = (
            self.cx.mark(),
            self.cx.rounded.get(),
            self.cx.tolerant.replace(tolerant),
        );
        let copy = self.view.cloned();
        let input = Input {
            view: copy.as_ref(),
            ..self
        };
        let trial = if input.build_variant(choice, position, build).is_ok() {
            let repairs = self.cx.repairs_since(mark);
            // In a shared object, keys that this variant leaves may find no other taker.
            let left = if copy.is_some() {
                input.map_keys().len()
            } else {
                0
            };
            Trial::Fits {
                losses: left
                    + repairs
                        .iter()
                        .filter(|repair| repair.may_hide_loss())
                        .count(),
                repairs: repairs
                    .iter()
                    .filter(|repair| **repair != RepairKind::Alias)
                    .count(),
                rounded: self.cx.rounded.get() - rounded,
            }
        } else {
            let wrong_kind = !self.has_kind_of(choice.variants[position].untagged());
            Trial::Fails {
                wrong_kind,
                violations: self.cx.violations_since(mark),
            }
        };
        self.cx.rewind(mark);
        self.cx.rounded.set(rounded);
        self.cx.tolerant.set(was_tolerant);
        trial
    }

    fn build_variant<T>(self, choice: &Enum, position: usize, build: Build<T>) -> Decoded<T> {
        let variant = &choice.variants[position];
        if variant.payload.is_none() {
            self.unit()?;
        }
        let value = build(position, variant.untagged(), self)?;
        match self.key_of_rival(choice, position) {
            Some(key) => Err(self.at(key, None).differs(
                ViolationKind::UnknownKey,
                "only the fields of one form",
                "a key that does not belong to it",
            )),
            None => Ok(value),
        }
    }

    /// A key that this variant would drop, although it may be meant for another: that one has the
    /// key, or has all of this variant's keys and one more, which may be misnamed.
    fn key_of_rival(self, choice: &Enum, position: usize) -> Option<u32> {
        let own = choice.variants[position].untagged();
        if !self.is_tolerant()
            || self.view.is_some()
            || self.node().kind != NodeKind::Object
            || takes_any_key(own)
        {
            return None;
        }
        let tree = self.tree();
        let (kept, dropped): (Vec<_>, Vec<_>) = tree
            .children(self.index)
            .filter(|key| !self.at(key + 1, None).is_null())
            .partition(|&key| declares(own, &tree.text(key), Spelling::Loose));
        let mut rivals = choice
            .variants
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != position);
        let has = |rival, key: &u32| declares(rival, &tree.text(*key), Spelling::Loose);
        rivals
            .any(|(_, rival)| {
                let rival = rival.untagged();
                dropped.iter().any(|key| has(rival, key))
                    || (rival.field_count() > kept.len() && kept.iter().all(|key| has(rival, key)))
            })
            .then(|| dropped.first().copied().filter(|_| self.has_kind_of(own)))?
    }

    fn has_kind_of(self, shape: &'static Shape) -> bool {
        let found = self.node().kind;
        any_reading(shape, &|kind| match kind {
            Kind::Null => found == NodeKind::Null,
            Kind::Bool => found == NodeKind::Bool,
            Kind::Integer { .. } | Kind::Float | Kind::Decimal => found == NodeKind::Number,
            Kind::String => found == NodeKind::String,
            Kind::List(_) | Kind::Tuple(_) => found == NodeKind::Array,
            Kind::Object(_) | Kind::Map { .. } => found == NodeKind::Object,
            Kind::Enum(choice) if choice.is_names() => found == NodeKind::String,
            _ => true,
        })
    }

    /// Shows a variant once the keys so far leave no other, or once the value is complete.
    pub(super) fn peek_untagged<P>(
        self,
        choice: &Enum,
        build: fn(usize, &'static Shape, Input<'_>) -> Option<P>,
    ) -> Option<P> {
        let tree = self.tree();
        let has_keys = |shape: &'static Shape| {
            if self.node().kind != NodeKind::Object || self.view.is_some() || takes_any_key(shape) {
                return true;
            }
            let mut members = Members::of(shape, 0);
            let mut required =
                std::iter::from_fn(|| members.next()).filter(|member| member.required);
            tree.children(self.index)
                .all(|key| declares(shape, &tree.text(key), Spelling::Loose))
                && (!self.is_complete()
                    || shape.forms() > 1
                    || required.all(|member| tree.get(self.index, member.name).is_some()))
        };
        let shapes = choice
            .variants
            .iter()
            .map(|variant| variant.untagged())
            .enumerate();
        let mut possible = shapes.filter(|(_, shape)| self.has_kind_of(shape) && has_keys(shape));
        if !self.is_complete() && possible.clone().count() > 1 {
            return None;
        }
        possible.find_map(|(position, shape)| build(position, shape, self))
    }
}

fn has_aliases(shape: &'static Shape) -> bool {
    any_reading(shape, &|kind| match kind {
        Kind::Object(object) => object
            .fields
            .iter()
            .any(|field| !field.about.aliases.is_empty()),
        Kind::Enum(choice) => choice
            .variants
            .iter()
            .any(|variant| !variant.aliases.is_empty()),
        _ => false,
    })
}
