//! Compile-time checks that need the types of the fields. The derive calls them in constants, and
//! fails the build with the message at the offending attribute.

use super::{Bound, Kind, Members, Number, Rules, Shape, Tagging, same_text};
use std::cmp::Ordering;

const INFINITE_TYPE: &str = "the type holds itself with no bracket in between: give the inner value a \
                       named field, or the enum a `content`";

/// How deeply shapes may nest at one position in the JSON before the type counts as infinite.
const MAX_SHARED_DEPTH: usize = 80;

impl Rules {
    /// The error message if these rules cannot apply to `shape`.
    pub const fn misfit(&self, shape: &'static Shape) -> Option<&'static str> {
        if !self.has_own_constraints() {
            return None;
        }
        if let Some(why) = self.quoted.misfit(shape) {
            return Some(why);
        }
        let kind = &shape.body().kind;
        match kind {
            Kind::Option(inner) => return self.misfit(inner),
            Kind::Wrapper { inner, .. } => {
                let own = Rules::or_none(inner.about.rules);
                if self.clashes_with(own) {
                    return Some(
                        "the type already has its own `pattern`, `format`, `multiple_of` or \
                         `items`: keep one, or use `check` for the other",
                    );
                }
                return self.and(own).misfit(inner.shape);
            }
            Kind::Back { .. } => return Some("put this constraint on the recursive type itself"),
            _ => {}
        }
        let is_number = matches!(kind, Kind::Integer { .. } | Kind::Float | Kind::Decimal);
        let is_string = matches!(kind, Kind::String);
        let is_list = matches!(kind, Kind::List(_));
        let has_len = is_string || is_list || matches!(kind, Kind::Map { .. });
        let limits_text = self.pattern.is_some() || self.format.is_some();
        let (min_len, max_len) = self.len_bounds(is_string);
        if self.limits_number() && !is_number {
            Some(
                "`range` and `multiple_of` apply to numbers: use `len` for a length, or \
                 `items(range = ..)` for the items of a list",
            )
        } else if self.limits_len() && !has_len {
            Some("`len` applies to strings, lists and maps: use `range` for a number")
        } else if limits_text && !is_string {
            Some(
                "`pattern` and `format` apply to strings: use `items(pattern = ..)` for the items \
                 of a list",
            )
        } else if self.unique && !is_list {
            Some("`unique` applies to lists: remove it")
        } else if min_len > max_len {
            Some("`len` is empty: put the smaller bound first, as in `1..=5`")
        } else if let Some(items) = self.items {
            match kind {
                Kind::List(item) | Kind::Map { value: item, .. } => items.misfit(item),
                _ => Some(
                    "`items` applies to lists and maps: put its constraints on the field itself",
                ),
            }
        } else {
            self.number_misfit(kind)
        }
    }

    const fn number_misfit(&self, kind: &Kind) -> Option<&'static str> {
        if let Some(step) = self.multiple_of
            && step.compare(Number::ZERO).is_le()
        {
            return Some("`multiple_of` must be above zero");
        }
        let mut all = *self;
        if let Kind::Integer { min, max, .. } = *kind {
            if let Some(why) = integer_bound_misfit(self.min, min, max) {
                return Some(why);
            }
            if let Some(why) = integer_bound_misfit(self.max, min, max) {
                return Some(why);
            }
            all = self.and(&Rules::between(min, max));
        }
        if all.has_empty_range() {
            return Some("the range is empty: put the smaller bound first, as in `1..=5`");
        }
        None
    }

    const fn has_empty_range(&self) -> bool {
        let Some(min) = self.min else { return false };
        let Some(max) = self.max else { return false };
        let min_admits_max = min.admits(max.value, Ordering::Greater);
        let max_admits_min = max.admits(min.value, Ordering::Less);
        !min_admits_max || !max_admits_min
    }
}

/// The error message if `bound` does not suit an integer type that runs from `min` to `max`.
const fn integer_bound_misfit(bound: Option<Bound>, min: i128, max: u128) -> Option<&'static str> {
    let Some(bound) = bound else { return None };
    let allowed = if bound.exclusive {
        // An exclusive bound may be one beyond the type: `0..256` suits a `u8`.
        Rules::between(min.saturating_sub(1), max.saturating_add(1))
    } else {
        Rules::between(min, max)
    };
    if !allowed.admits(bound.value) {
        return Some("a bound is outside the type: narrow the range, or use a wider type");
    }
    if bound.value.whole_size().is_none() {
        return Some("an integer needs whole bounds: round them, or use a float type");
    }
    None
}

impl Shape {
    /// The error message if the flattened fields or tagged contents of this type do not form one object.
    #[doc(hidden)]
    pub const fn spread_misfit(&'static self) -> Option<&'static str> {
        if self.holds_itself(0, true) {
            Some(INFINITE_TYPE)
        } else {
            self.forms_misfit(0, self.forms())
        }
    }

    /// Like `spread_misfit`, for the enum variant at `position`.
    #[doc(hidden)]
    pub const fn variant_misfit(&'static self, position: usize) -> Option<&'static str> {
        let body = self.body();
        let Kind::Enum(choice) = &body.kind else {
            return None;
        };
        if !matches!(choice.tagging, Tagging::Internal { .. }) {
            return choice.variants[position].untagged().spread_misfit();
        }
        if self.holds_itself(0, true) {
            return Some(INFINITE_TYPE);
        }
        let mut first = 0;
        let mut earlier = 0;
        while earlier < position {
            first += body.forms_of_variant(earlier);
            earlier += 1;
        }
        let end = first + body.forms_of_variant(position);
        body.forms_misfit(first, end)
    }

    /// The error message if a recursive newtype contains itself with no array or object in between.
    #[doc(hidden)]
    pub const fn newtype_misfit(&'static self) -> Option<&'static str> {
        if self.holds_itself(0, false) {
            Some(INFINITE_TYPE)
        } else {
            None
        }
    }

    /// Whether the shapes nested at this shape's own position in the JSON recurse for ever.
    const fn holds_itself(&'static self, depth: usize, is_spread: bool) -> bool {
        let mut position = 0;
        while let Some(child) = self.child(position) {
            let shares_place = match &self.kind {
                Kind::Named { .. } | Kind::Wrapper { .. } | Kind::Option(_) => true,
                Kind::Object(object) => object.fields[position].is_flattened(),
                Kind::Enum(choice) => is_spread && choice.tagging.spreads_payload(),
                _ => false,
            };
            if shares_place {
                let is_infinite =
                    depth > MAX_SHARED_DEPTH || child.holds_itself(depth + 1, is_spread);
                if is_infinite {
                    return true;
                }
            }
            position += 1;
        }
        false
    }

    const fn forms_misfit(&'static self, mut form: usize, end: usize) -> Option<&'static str> {
        while form < end {
            let mut members = Members::of(self, form);
            let mut seen = [""; 512];
            let mut count = 0;
            while let Some(member) = members.next() {
                let mut earlier = 0;
                while earlier < count {
                    if same_text(seen[earlier], member.name) {
                        return Some(
                            "a flattened field or a variant's content repeats a wire name: \
                             rename one of the two",
                        );
                    }
                    earlier += 1;
                }
                if count < seen.len() {
                    seen[count] = member.name;
                    count += 1;
                }
            }
            if members.has_non_object {
                return Some(
                    "only structs, enums whose variants are objects, and one map without \
                     constraints can be flattened or share an object with a tag: give the value a \
                     field of its own",
                );
            }
            form += 1;
        }
        None
    }

    pub(crate) const fn is_map_key(&'static self) -> bool {
        match &self.core().kind {
            Kind::String | Kind::Integer { .. } => true,
            Kind::Enum(choice) => choice.is_names(),
            _ => false,
        }
    }
}
