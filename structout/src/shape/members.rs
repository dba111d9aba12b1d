//! The properties of an object as they appear in JSON, with enum tags added and flattened fields expanded.
//!
//! An enum gives an object several *forms*, one for each variant, and flattened enums multiply the
//! forms. Forms are numbered, so that a `const fn` can walk them without allocating.

use super::{About, Field, Kind, Quoted, Rules, Shape, Tagging, Variant};

pub(crate) struct Member {
    pub name: &'static str,
    pub value: MemberValue,
    pub about: &'static About,
    pub required: bool,
    /// The `quoted` setting inherited from a struct that the member is flattened into.
    pub quoted: Quoted,
    /// The docs of the flattened fields, types and variants that begin with this member.
    pub headings: Headings,
}

impl Member {
    /// The member's rules, including what it inherits from an object with the rules `of_object`.
    pub const fn rules(&self, of_object: Option<&Rules>) -> Option<Rules> {
        let inherited = Rules::or_none(of_object).quoted.of_fields();
        Rules::quoted_as(self.about.rules, self.quoted.or(inherited))
    }
}

pub(crate) type Headings = [&'static str; 4];

const NO_HEADINGS: Headings = [""; 4];

pub(crate) enum MemberValue {
    Shape(&'static Shape),
    /// An enum's tag, whose value is the name of a variant.
    Tag(&'static str),
}

impl Shape {
    /// How many forms this shape has as an object.
    pub(crate) const fn forms(&'static self) -> usize {
        let core = self.core();
        match &core.kind {
            Kind::Object(object) => {
                let mut count = 1;
                let mut fields = object.fields;
                while let [field, rest @ ..] = fields {
                    if field.is_flattened() {
                        count *= field.shape.forms();
                    }
                    fields = rest;
                }
                count
            }
            Kind::Enum(choice) => {
                let mut count = 0;
                let mut index = 0;
                while index < choice.variants.len() {
                    count += core.forms_of_variant(index);
                    index += 1;
                }
                count
            }
            Kind::Option(inner) => inner.forms() + 1,
            _ => 1,
        }
    }

    pub(crate) const fn forms_of_variant(&'static self, index: usize) -> usize {
        match &self.kind {
            Kind::Enum(choice) if choice.tagging.spreads_payload() => {
                choice.variants[index].untagged().forms()
            }
            _ => 1,
        }
    }
}

#[derive(Clone, Copy)]
enum WalkStep {
    Fields {
        fields: &'static [Field],
        form: usize,
    },
    Spread {
        shape: &'static Shape,
        form: usize,
    },
    Tag {
        key: &'static str,
        name: &'static str,
    },
    Content {
        key: &'static str,
        shape: &'static Shape,
    },
}

/// An iterator over the members of one form.
pub(crate) struct Members {
    stack: [(WalkStep, Quoted); 32],
    len: usize,
    /// The `quoted` setting of the current step, which the steps that it pushes inherit.
    quoted: Quoted,
    headings: Headings,
    /// The flattened map that takes all other keys. Valid only after the walk has ended.
    pub rest: Option<&'static Shape>,
    /// Whether the walk met a shape that is not an object, and so cannot be flattened.
    pub has_non_object: bool,
}

impl Members {
    pub const fn of(shape: &'static Shape, form: usize) -> Self {
        let stack = [(WalkStep::Spread { shape, form }, Quoted::No); 32];
        let mut members = Self {
            stack,
            len: 0,
            quoted: Quoted::No,
            headings: NO_HEADINGS,
            rest: None,
            has_non_object: false,
        };
        members.spread(shape, form);
        // The caller writes the docs of the shape itself and of its own variant.
        members.headings = NO_HEADINGS;
        members
    }

    pub const fn next(&mut self) -> Option<Member> {
        while self.len > 0 {
            self.len -= 1;
            let mut about = &About::NOTHING;
            let mut required = true;
            let (step, quoted) = self.stack[self.len];
            self.quoted = quoted;
            let (name, value) = match step {
                WalkStep::Tag { key, name } => (key, MemberValue::Tag(name)),
                WalkStep::Content { key, shape } => (key, MemberValue::Shape(shape)),
                WalkStep::Spread { shape, form } => {
                    self.spread(shape, form);
                    continue;
                }
                WalkStep::Fields { fields: [], .. } => continue,
                WalkStep::Fields {
                    fields: [field, fields @ ..],
                    form,
                } if field.is_flattened() => {
                    let forms = field.shape.forms();
                    self.head(field.about.doc);
                    self.push(WalkStep::Fields {
                        fields,
                        form: form / forms,
                    });
                    self.quoted = quoted.or(field.about.quoted());
                    self.push(WalkStep::Spread {
                        shape: field.shape,
                        form: form % forms,
                    });
                    continue;
                }
                WalkStep::Fields {
                    fields: [field, fields @ ..],
                    form,
                } => {
                    self.push(WalkStep::Fields { fields, form });
                    about = field.about;
                    required = field.is_required();
                    (field.name, MemberValue::Shape(field.shape))
                }
            };
            return Some(Member {
                name,
                value,
                about,
                required,
                quoted,
                headings: std::mem::replace(&mut self.headings, NO_HEADINGS),
            });
        }
        None
    }

    const fn spread(&mut self, shape: &'static Shape, mut form: usize) {
        match &shape.kind {
            Kind::Named { link, .. } => {
                self.head(link.get().doc);
                self.spread(&link.get().body, form);
            }
            // A wrapper with constraints cannot be flattened: the rules of a map would count only
            // the map's own keys, which no schema can express.
            Kind::Wrapper { inner, .. }
                if !Rules::or_none(inner.about.rules).has_own_constraints() =>
            {
                self.quoted = self.quoted.or(inner.about.quoted());
                self.head(inner.about.doc);
                self.spread(inner.shape, form);
            }
            Kind::Object(object) => self.push(WalkStep::Fields {
                fields: object.fields,
                form,
            }),
            Kind::Option(inner) if form < inner.forms() => self.spread(inner, form),
            Kind::Option(_) | Kind::Null => {}
            Kind::Map { .. } | Kind::Any if self.rest.is_none() => self.rest = Some(shape),
            Kind::Enum(choice) => {
                let mut index = 0;
                while form >= shape.forms_of_variant(index) {
                    form -= shape.forms_of_variant(index);
                    index += 1;
                }
                self.spread_variant(choice.tagging, &choice.variants[index], form);
            }
            _ => self.has_non_object = true,
        }
    }

    const fn spread_variant(&mut self, tagging: Tagging, variant: &'static Variant, form: usize) {
        self.head(variant.doc);
        match (tagging, variant.payload) {
            (Tagging::External, None) => self.has_non_object = true,
            (Tagging::External, Some(shape)) => self.push(WalkStep::Content {
                key: variant.name,
                shape,
            }),
            (Tagging::Adjacent { content, .. }, Some(shape)) => self.push(WalkStep::Content {
                key: content,
                shape,
            }),
            (_, Some(shape)) => self.push(WalkStep::Spread { shape, form }),
            (_, None) => {}
        }
        // Pushed last, so that the tag is the first member.
        if let Tagging::Internal { tag } | Tagging::Adjacent { tag, .. } = tagging {
            self.push(WalkStep::Tag {
                key: tag,
                name: variant.name,
            });
        }
    }

    const fn head(&mut self, doc: &'static str) {
        let last = self.headings.len() - 1;
        let mut free = 0;
        while free < last && !self.headings[free].is_empty() {
            free += 1;
        }
        self.headings[free] = doc;
    }

    const fn push(&mut self, step: WalkStep) {
        assert!(
            self.len < self.stack.len(),
            "flattened fields nest more than 30 levels deep"
        );
        self.stack[self.len] = (step, self.quoted);
        self.len += 1;
    }
}
