//! Parses the rules of schemars, validator and garde. Each rule is followed with its own crate's
//! meaning, or recorded as unsupported, so that no rule is silently lost.

use super::structured::code;
use super::{Attributes, Bound, Item, Rules, number_literal, strip_groups};
use crate::pattern;
use proc_macro2::Span;
use syn::parse::Parser;
use syn::{
    Attribute, Expr, GenericArgument, Ident, LitStr, Meta, PathArguments, Type, UnOp, parse_quote,
};

/// garde's keys that state no rule. The rules of a nested type are followed by that type's own derive.
const GARDE_OTHER: &[&str] = &[
    "allow_unvalidated",
    "code",
    "context",
    "rename",
    "skip",
    "transparent",
];
const VALIDATOR_OTHER: &[&str] = &["context", "crate", "mutable", "nest_all_fields", "skip"];
const SCHEMARS_OTHER: &[&str] = &[
    "bound",
    "content",
    "crate",
    "default",
    "deny_unknown_fields",
    "description",
    "example",
    "flatten",
    "from",
    "inline",
    "into",
    "remote",
    "rename",
    "rename_all",
    "rename_all_fields",
    "serialize_with",
    "skip",
    "skip_deserializing",
    "skip_serializing",
    "skip_serializing_if",
    "tag",
    "title",
    "transparent",
    "try_from",
    "untagged",
    "with",
];

const LISTS: &[&str] = &[
    "Vec",
    "VecDeque",
    "LinkedList",
    "BinaryHeap",
    "HashSet",
    "BTreeSet",
];

#[derive(Clone, Copy, PartialEq)]
enum Crate {
    Garde,
    Schemars,
    Validator,
}

/// A rule of another crate that structout cannot enforce.
pub struct UnsupportedRule {
    pub key: Ident,
    /// What to write instead, if there is an alternative.
    pub hint: Option<&'static str>,
}

/// The result of following one rule. An error means that the rule is unsupported, and holds the hint.
type RuleResult = Result<(), Option<&'static str>>;

struct RuleReader<'a> {
    of: Crate,
    /// Whether the field has a `wire` type, so that its rules may describe another type than the JSON has.
    has_wire_type: bool,
    unsupported: &'a mut Vec<UnsupportedRule>,
}

/// Adds the other crates' rules in `attributes` to `all`. `ty` is the field's type, if they are on a field.
pub(super) fn follow(all: &mut Attributes, attributes: &[Attribute], ty: Option<&Type>) {
    for attribute in attributes {
        let (Some(name), Meta::List(list)) = (attribute.path().get_ident(), &attribute.meta) else {
            continue;
        };
        let of = match &*name.to_string() {
            "garde" => Crate::Garde,
            "schemars" => Crate::Schemars,
            "validate" => Crate::Validator,
            _ => continue,
        };
        let mut reader = RuleReader {
            of,
            has_wire_type: all.wire.is_some(),
            unsupported: &mut all.unsupported,
        };
        let Ok(items) = Item::list.parse2(list.tokens.clone()) else {
            reader.note(name, None);
            continue;
        };
        reader.follow_all(&items, &mut all.rules, ty);
        if of == Crate::Schemars {
            take_from_schemars(all, &items);
        }
    }
}

fn take_from_schemars(all: &mut Attributes, items: &[Item]) {
    for item in items {
        match &*item.name() {
            "description" if let Ok(text) = item.value::<LitStr>("") => {
                all.description.get_or_insert(parse_quote!(#text));
            }
            "deny_unknown_fields" => _ = all.deny_unknown_fields.get_or_insert(item.key.clone()),
            _ => {}
        }
    }
}

impl RuleReader<'_> {
    fn note(&mut self, key: &Ident, hint: Option<&'static str>) {
        let key = key.clone();
        self.unsupported.push(UnsupportedRule { key, hint });
    }

    fn follow_all(&mut self, items: &[Item], rules: &mut Rules, ty: Option<&Type>) {
        let others = match self.of {
            Crate::Garde => GARDE_OTHER,
            Crate::Schemars => SCHEMARS_OTHER,
            Crate::Validator => VALIDATOR_OTHER,
        };
        for item in items.iter().filter(|item| !others.contains(&&*item.name())) {
            // schemars describes the JSON, but garde and validator describe the decoded value.
            let outcome = if self.has_wire_type && self.of != Crate::Schemars {
                Err(Some("state it for the wire type in `#[structured(..)]`"))
            } else if matches!(&*item.name(), "nested" | "dive") {
                Ok(())
            } else {
                self.follow(item, rules, ty)
                    .map(|()| rules.note_key(&item.key))
            };
            if let Err(hint) = outcome {
                self.note(&item.key, hint);
            }
        }
    }

    fn follow(&mut self, item: &Item, rules: &mut Rules, ty: Option<&Type>) -> RuleResult {
        match &*item.name() {
            "range" => range(item, rules),
            "length" => self.length(item, rules),
            "email" => format("Email", rules),
            "url" => format("Uri", rules),
            "ipv4" => format("Ipv4", rules),
            "ipv6" => format("Ipv6", rules),
            "ip" => match &*Vec::from_iter(arguments(item)?.iter().map(Item::name)).join(",") {
                "v4" => format("Ipv4", rules),
                "v6" => format("Ipv6", rules),
                _ => Err(Some("make the field an `IpAddr`")),
            },
            "regex" | "pattern" => self.pattern(item, rules),
            "inner" => self.inner(item, rules, ty),
            "required" => Err(Some("drop the field's `Option`")),
            "contains" | "does_not_contain" | "prefix" | "suffix" | "ascii" | "alphanumeric" => {
                Err(Some("write it as `#[structured(pattern = \"..\")]`"))
            }
            _ => Err(None),
        }
    }

    fn length(&self, item: &Item, rules: &mut Rules) -> RuleResult {
        let mut counts_bytes = self.of == Crate::Garde;
        let (mut min, mut max) = (None, None);
        for argument in arguments(item)? {
            let count = || constant(&argument).map(as_usize);
            match &*argument.name() {
                "min" => min = Some(count()?),
                "max" => max = Some(count()?),
                "equal" => (min, max) = (Some(count()?), Some(count()?)),
                "chars" => counts_bytes = false,
                "simple" | "bytes" => {}
                _ => return Err(Some("count `chars`, as `#[structured(len = ..)]` does")),
            }
        }
        let mut bounds = Rules::default();
        if counts_bytes {
            (bounds.min_size, bounds.max_size) = (min, max);
        } else {
            (bounds.min_len, bounds.max_len) = (min, max.map(Bound::inclusive));
        }
        rules.more_bounds.push(bounds);
        Ok(())
    }

    fn pattern(&self, item: &Item, rules: &mut Rules) -> RuleResult {
        let hint = Some("write it as a literal in `#[structured(pattern = \"..\")]`");
        let bare = item.list.clone().and_then(|list| syn::parse2(list).ok());
        let named = || {
            let arguments = arguments(item).ok()?;
            arguments
                .iter()
                .find(|argument| argument.key == "pattern")?
                .value("")
                .ok()
        };
        let source: LitStr = bare.or_else(named).ok_or(hint)?;
        let translated = match self.of {
            Crate::Schemars => pattern::translate(&source.value()).ok(),
            Crate::Garde | Crate::Validator => pattern::from_rust(&source.value()),
        };
        let (kept, _) = rules
            .pattern
            .get_or_insert((source.clone(), translated.ok_or(hint)?));
        agrees(kept.value() == source.value())
    }

    fn inner(&mut self, item: &Item, rules: &mut Rules, ty: Option<&Type>) -> RuleResult {
        let items = arguments(item)?;
        // garde's `inner` also reaches inside an `Option`. A macro can tell an `Option` from a list
        // only by how the type is spelled.
        let (is_list, inner) = match self.of {
            Crate::Garde => {
                let hint = Some("write it as `#[structured(items(..))]`");
                ty.and_then(content_of)
                    .map(|(is_list, ty)| (is_list, Some(ty)))
                    .ok_or(hint)?
            }
            Crate::Schemars | Crate::Validator => (true, None),
        };
        let rules = if is_list {
            rules.items.get_or_insert_default()
        } else {
            rules
        };
        self.follow_all(&items, rules, inner);
        Ok(())
    }
}

fn range(item: &Item, rules: &mut Rules) -> RuleResult {
    for argument in arguments(item)? {
        let value = constant(&argument)?;
        let (min, max) = match &*argument.name() {
            "min" => (Some(Bound::inclusive(value)), None),
            "max" => (None, Some(Bound::inclusive(value))),
            "exclusive_min" => (Some(Bound::exclusive(value)), None),
            "exclusive_max" => (None, Some(Bound::exclusive(value))),
            "equal" => (
                Some(Bound::inclusive(value.clone())),
                Some(Bound::inclusive(value)),
            ),
            _ => return Err(Some("write it as `#[structured(range = ..)]`")),
        };
        rules.more_bounds.push(Rules {
            min,
            max,
            ..Rules::default()
        });
    }
    Ok(())
}

fn format(variant: &str, rules: &mut Rules) -> RuleResult {
    let kept = rules
        .format
        .get_or_insert(Ident::new(variant, Span::call_site()));
    agrees(kept == variant)
}

fn agrees(is_same: bool) -> RuleResult {
    let hint = "keep one pattern and one format for the value";
    is_same.then_some(()).ok_or(Some(hint))
}

/// The item's arguments, without `message` and `code`, which only word an error.
fn arguments(item: &Item) -> Result<Vec<Item>, Option<&'static str>> {
    let mut arguments = item
        .nested()
        .transpose()
        .map_err(|_| None)?
        .unwrap_or_default();
    arguments.retain(|argument| argument.key != "message" && argument.key != "code");
    Ok(arguments)
}

fn constant(argument: &Item) -> Result<Expr, Option<&'static str>> {
    let value = code(argument, "").ok().filter(is_constant);
    value.ok_or(Some("give the bound as a number or a constant"))
}

/// Whether a bound is a constant. The other crates also allow run-time bounds, such as `ctx.limit`.
fn is_constant(expr: &Expr) -> bool {
    match strip_groups(expr) {
        Expr::Path(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && is_constant(&unary.expr),
        Expr::Binary(binary) => is_constant(&binary.left) && is_constant(&binary.right),
        Expr::Cast(cast) => is_constant(&cast.expr),
        other => number_literal(other).is_some(),
    }
}

/// Casts a length to `usize`, since validator's lengths are `u64`.
fn as_usize(count: Expr) -> Expr {
    parse_quote!((#count) as __structout::usize)
}

/// For a type spelled as a list or an `Option`: whether it is a list, and the type that it holds.
fn content_of(ty: &Type) -> Option<(bool, &Type)> {
    let last = match ty {
        Type::Group(group) => return content_of(&group.elem),
        Type::Array(array) => return Some((true, &array.elem)),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(inside) = &last.arguments else {
        return None;
    };
    let GenericArgument::Type(content) = inside.args.first()? else {
        return None;
    };
    let is_list = LISTS.iter().any(|list| last.ident == list);
    (is_list || last.ident == "Option").then_some((is_list, content))
}
