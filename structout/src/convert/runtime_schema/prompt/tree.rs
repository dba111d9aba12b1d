//! The prompt's tree: all that the prompt can say about a value.

use super::domain::{Discriminant, Domain};
use crate::schema::{Json, Types};

pub(super) struct Type<'a> {
    pub form: Notation<'a>,
    pub domain: Domain<'a>,
    pub docs: Vec<&'a str>,
    /// Constraints, which share one pair of parentheses.
    pub limits: Vec<String>,
    /// The default and the examples, each in its own parentheses.
    pub samples: Vec<String>,
}

pub(super) enum Notation<'a> {
    /// `any`, or the name of a scalar type.
    Word(&'a str),
    Literal(&'a Json),
    /// A position among the definitions.
    Reference(usize),
    Nullable(Box<Type<'a>>),
    Union(Vec<Type<'a>>),
    List(Box<Type<'a>>),
    Tuple(Vec<Type<'a>>),
    Map(Box<Entries<'a>>),
    Object(Vec<Member<'a>>, Option<Box<Entries<'a>>>),
}

pub(super) struct Member<'a> {
    pub key: &'a str,
    pub required: bool,
    pub value: Type<'a>,
}

/// The keys that an object does not list, and their values.
pub(super) struct Entries<'a> {
    pub key: Type<'a>,
    pub value: Type<'a>,
}

/// The root, or the target of a `$ref`.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// How many places refer to the definition. Being the root counts as one.
    pub uses: usize,
    pub body: Type<'a>,
}

impl<'a> Type<'a> {
    pub fn new(form: Notation<'a>, domain: Domain<'a>) -> Self {
        Self {
            form,
            domain,
            docs: Vec::new(),
            limits: Vec::new(),
            samples: Vec::new(),
        }
    }

    pub fn word(word: &'a str, kinds: Types) -> Self {
        Self::new(Notation::Word(word), Domain::of(kinds))
    }

    pub fn any() -> Self {
        Self::word("any", Types::ALL)
    }

    pub fn literal(value: &'a Json) -> Self {
        Self::new(Notation::Literal(value), Domain::of_value(value))
    }

    /// The union of the branches. `None` if there are none, since the prompt has no word for "nothing fits".
    pub fn union(mut branches: Vec<Self>) -> Option<Self> {
        let all_kinds = branches.iter().map(|branch| branch.domain.kinds);
        let domain = Domain::of(all_kinds.fold(Types::NONE, Types::with));
        match branches.as_slice() {
            [] | [_] => branches.pop(),
            [_, last] if last.is_bare_null() => Some(branches.swap_remove(0).or_null()),
            _ => Some(Self::new(Notation::Union(branches), domain)),
        }
    }

    pub fn or_null(self) -> Self {
        if matches!(self.form, Notation::Nullable(_)) {
            return self;
        }
        let domain = Domain::of(self.domain.kinds.with(Types::NULL));
        Self::new(Notation::Nullable(Box::new(self)), domain)
    }

    pub fn object(members: Vec<Member<'a>>, rest: Option<Box<Entries<'a>>>) -> Self {
        let sole_key = match members.as_slice() {
            [only] if only.required && rest.is_none() => Some(Discriminant::SoleKey(only.key)),
            _ => None,
        };
        let domain = match members.iter().find_map(Member::tag).or(sole_key) {
            Some(mark) => Domain::marked(Types::OBJECT, mark),
            None => Domain::of(Types::OBJECT),
        };
        let form = match rest {
            Some(entries) if members.is_empty() => Notation::Map(entries),
            rest => Notation::Object(members, rest),
        };
        Self::new(form, domain)
    }

    pub fn has_notes(&self) -> bool {
        !self.limits.is_empty() || !self.samples.is_empty()
    }

    fn is_bare_null(&self) -> bool {
        let says_more = self.has_notes() || !self.docs.is_empty();
        matches!(self.form, Notation::Word("null")) && !says_more
    }
}

impl<'a> Member<'a> {
    fn tag(&self) -> Option<Discriminant<'a>> {
        let key = self.key;
        match self.value.domain.mark {
            Some(Discriminant::Value(value)) if self.required => {
                Some(Discriminant::Tag { key, value })
            }
            _ => None,
        }
    }
}
