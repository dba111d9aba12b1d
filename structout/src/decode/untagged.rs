//! Decoding untagged enums, by choosing the variant that loses nothing.

use super::context::{Choice, Verdict};
use super::expected::alternatives;
use super::names::{Spelling, any_reading, declares, takes_any_key};
use super::{Decoded, Input};
use crate::read::NodeKind;
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Enum, Kind, Members, Shape, Tagging};

type Build<T> = fn(usize, &'static Shape, Input<'_>) -> Decoded<T>;

/// The result of trying one variant. Less is better.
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

impl Trial {
    const PERFECT: Self = Self::Fits {
        losses: 0,
        repairs: 0,
        rounded: 0,
    };

    fn fits(self) -> bool {
        matches!(self, Self::Fits { .. })
    }

    /// Whether the variant fits with no loss, and no repair but an alias.
    fn fits_as_written(self) -> bool {
        matches!(
            self,
            Self::Fits {
                losses: 0,
                repairs: 0,
                ..
            }
        )
    }

    fn is_wrong_kind(self) -> bool {
        matches!(
            self,
            Self::Fails {
                wrong_kind: true,
                ..
            }
        )
    }
}

impl Input<'_> {
    pub(super) fn untagged<T>(self, id: u64, choice: &Enum, build: Build<T>) -> Decoded<T> {
        // Another key could still turn an open object into another variant.
        self.require_closed()?;
        // Without this memo, nested enums would try each other's variants exponentially often.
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
            Verdict::Closest(_) | Verdict::Unlike => Err(self.mismatch(alternatives(choice))),
            Verdict::Ambiguous => {
                Err(self.wrong(ViolationKind::Ambiguous, "exactly one of the allowed forms"))
            }
        };
        self.cx.choices.borrow_mut().insert(key, verdict);
        outcome
    }

    fn choose<T>(self, choice: &Enum, build: Build<T>) -> Verdict {
        let was_choosing = self.cx.choosing.replace(true);
        let verdict = self.compare_variants(choice, build);
        self.cx.choosing.set(was_choosing);
        verdict
    }

    /// Tries the variants exactly, and tolerantly only if that settles nothing.
    fn compare_variants<T>(self, choice: &Enum, build: Build<T>) -> Verdict {
        let tolerant = self.is_tolerant();
        let exact = self.trials(choice, build, false);
        if let Some(&(best, position)) = exact.first() {
            if best.fits() {
                return self.prefer_earlier_alias(choice, position, build);
            }
            let node = self.node();
            let is_text = matches!(
                node.kind,
                NodeKind::String | NodeKind::Word | NodeKind::Plain
            );
            let is_literal = !is_text && !node.is_container();
            // A number that breaks a number's rule must not slip through as a string.
            if is_literal && !best.is_wrong_kind() {
                return Verdict::Closest(position);
            }
        }
        let trials = if tolerant {
            self.trials(choice, build, true)
        } else {
            exact
        };
        verdict_of(&trials, tolerant)
    }

    /// As in serde, an earlier variant's alias beats a later variant that takes anything.
    fn prefer_earlier_alias<T>(self, choice: &Enum, position: usize, build: Build<T>) -> Verdict {
        let fits_by_alias = |&earlier: &usize| {
            has_aliases(choice.variants[earlier].untagged())
                && self.trial(choice, earlier, build, true).fits_as_written()
        };
        let earlier = (0..position).find(fits_by_alias);
        Verdict::Fits {
            position: earlier.unwrap_or(position),
            tolerant: earlier.is_some(),
        }
    }

    /// Tries the variants, and returns the best first.
    fn trials<T>(self, choice: &Enum, build: Build<T>, tolerant: bool) -> Vec<(Trial, usize)> {
        let mut trials = Vec::new();
        for position in 0..choice.variants.len() {
            let trial = self.trial(choice, position, build, tolerant);
            trials.push((trial, position));
            if trial == Trial::PERFECT {
                break;
            }
        }
        trials.sort_unstable();
        trials
    }

    /// Tries one variant without leaving a trace.
    fn trial<T>(self, choice: &Enum, position: usize, build: Build<T>, tolerant: bool) -> Trial {
        let mark = self.cx.mark();
        let rounded = self.cx.rounded.get();
        let was_tolerant = self.cx.tolerant.replace(tolerant);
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
            let lossy = repairs.iter().filter(|repair| repair.may_hide_loss());
            let beyond_aliases = repairs
                .iter()
                .filter(|repair| **repair != RepairKind::Alias);
            Trial::Fits {
                losses: left + lossy.count(),
                repairs: beyond_aliases.count(),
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

    /// A key that this variant would drop, although it may be meant for another variant. That variant
    /// declares the key, or has all of this variant's keys and one more, which may be misnamed.
    fn key_of_rival(self, choice: &Enum, position: usize) -> Option<u32> {
        let own = choice.variants[position].untagged();
        if !self.is_tolerant() || !self.needs_keys_declared_by(own) {
            return None;
        }
        let tree = self.tree();
        let (kept, dropped): (Vec<u32>, Vec<u32>) = tree
            .children(self.index)
            .filter(|key| !self.at(key + 1, None).is_null())
            .partition(|&key| declares(own, &tree.text(key), Spelling::Loose));
        let first_dropped = *dropped.first()?;
        let has_claim = |rival: &'static Shape| {
            let has = |key: &u32| declares(rival, &tree.text(*key), Spelling::Loose);
            let extends_own = || rival.field_count() > kept.len() && kept.iter().all(has);
            dropped.iter().any(has) || extends_own()
        };
        let variants = choice.variants.iter().enumerate();
        let mut rivals = variants.filter(|(other, _)| *other != position);
        let is_contested = rivals.any(|(_, rival)| has_claim(rival.untagged()));
        (is_contested && self.has_kind_of(own)).then_some(first_dropped)
    }

    /// Whether this is an object of which `shape` would have to declare every key.
    fn needs_keys_declared_by(self, shape: &'static Shape) -> bool {
        self.node().kind == NodeKind::Object && self.view.is_none() && !takes_any_key(shape)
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
            Kind::Enum(choice) => match choice.tagging {
                Tagging::External => matches!(found, NodeKind::Object | NodeKind::String),
                Tagging::Internal { .. } | Tagging::Adjacent { .. } => found == NodeKind::Object,
                Tagging::Untagged => true,
            },
            _ => true,
        })
    }

    /// Shows a variant once the keys so far leave no other, or once the value is complete.
    pub(super) fn peek_untagged<P>(
        self,
        choice: &Enum,
        build: fn(usize, &'static Shape, Input<'_>) -> Option<P>,
    ) -> Option<P> {
        let shapes = choice
            .variants
            .iter()
            .map(|variant| variant.untagged())
            .enumerate();
        let mut possible =
            shapes.filter(|(_, shape)| self.has_kind_of(shape) && self.has_keys_of(shape));
        if !self.is_complete() && possible.clone().count() > 1 {
            return None;
        }
        possible.find_map(|(position, shape)| build(position, shape, self))
    }

    /// Whether the keys so far leave `shape` possible.
    fn has_keys_of(self, shape: &'static Shape) -> bool {
        if !self.needs_keys_declared_by(shape) {
            return true;
        }
        let tree = self.tree();
        let is_declared = |key: u32| declares(shape, &tree.text(key), Spelling::Loose);
        if !tree.children(self.index).all(is_declared) {
            return false;
        }
        if !self.is_complete() || shape.forms() > 1 {
            return true;
        }
        let mut members = Members::of(shape, 0);
        let mut required = std::iter::from_fn(|| members.next()).filter(|member| member.required);
        required.all(|member| tree.get(self.index, member.name).is_some())
    }
}

/// The verdict on the trials, which are sorted best first.
fn verdict_of(trials: &[(Trial, usize)], tolerant: bool) -> Verdict {
    let Some(&(best, position)) = trials.first() else {
        return Verdict::Unlike;
    };
    if best.is_wrong_kind() {
        return Verdict::Unlike;
    }
    if !best.fits() {
        return Verdict::Closest(position);
    }
    let is_tied = trials.get(1).is_some_and(|(second, _)| *second == best);
    if is_tied {
        Verdict::Ambiguous
    } else {
        Verdict::Fits { position, tolerant }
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
