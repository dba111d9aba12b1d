//! A converter for one chunk, whose answer may leave out any field.
//!
//! The type's own decoder reads the reply, and is forgiven what only the whole can keep to.

use crate::answer::Format;
use crate::codec::AnyJson;
use crate::convert::{Converter, Inner, own_schema};
use crate::decode::{Decoded, Edit, Input, Normalizer, Style};
use crate::draft::{Lines, Target};
use crate::read::NodeKind;
use crate::report::{ParseError, Parsed, ViolationKind};
use crate::schema::{Json, MergeKind, MergePlan, Schema};
use crate::scope::ParseOptions;
use std::borrow::Cow;
use std::collections::HashSet;

/// Its value is the answer in the type's own form.
pub(crate) struct ChunkConverter<'a, C> {
    converter: &'a C,
    pub merge_plan: MergePlan,
    schema: String,
}

impl<'a, C: Converter> ChunkConverter<'a, C> {
    /// `None` if the converter has no schema, since its answers then cannot be merged.
    pub fn of(converter: &'a C) -> Option<Self> {
        let (merge_plan, schema) = Schema::parse(own_schema(converter)?)?.for_chunks();
        Some(Self {
            converter,
            merge_plan,
            schema: schema.to_string(),
        })
    }

    fn whole(&self) -> Option<&'a dyn Format<Output = C::Output>> {
        self.converter.inner().map(|inner| inner.0)
    }
}

impl<C: Converter> Converter for ChunkConverter<'_, C> {
    type Output = String;

    fn format(&self) -> Cow<'_, str> {
        self.converter.format()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<String>, ParseError> {
        crate::answer::parse(reply, self, options)
    }

    fn schema(&self) -> Option<&str> {
        self.converter.schema().map(|_| &*self.schema)
    }

    fn inner(&self) -> Option<Inner<'_, String>> {
        Some(Inner(self))
    }
}

impl<C: Converter> Format for ChunkConverter<'_, C> {
    type Output = String;

    fn target(&self) -> Target<'_> {
        self.whole().map_or_else(Target::unknown, Format::target)
    }

    fn decode(&self, input: Input<'_>) -> Decoded<String> {
        let cx = input.cx;
        let mark = cx.mark();
        let outcome = match self.whole() {
            Some(format) => format.decode(input).map(drop),
            None => AnyJson.decode(input),
        };
        if outcome.is_err() {
            let mut relaxations = Relaxations::default();
            relaxations.add(input, &self.merge_plan, &cx.normalizer(mark));
            let forgiven = cx.forgive(mark, |node, kind| relaxations.forgives(node, kind))?;
            for node in forgiven
                .into_iter()
                .filter(|node| relaxations.nulls.contains(node))
            {
                cx.fix(node, None, Edit::Json("null".into()));
            }
        }
        Ok(cx.json(input.index, Style::AsWritten))
    }

    fn lines(&self) -> Option<&dyn Lines> {
        self.whole()?.lines()
    }

    fn own_schema(&self) -> Option<&str> {
        Some(&self.schema)
    }

    fn write(&self, value: &Json) -> String {
        match self.whole() {
            Some(format) => format.write(value),
            None => AnyJson.write(value),
        }
    }
}

/// The nodes of a reply that lie on the spine.
#[derive(Default)]
struct Relaxations {
    containers: HashSet<u32>,
    nulls: HashSet<u32>,
}

impl Relaxations {
    fn add(&mut self, input: Input<'_>, merge_plan: &MergePlan, names: &Normalizer<'_>) {
        match (input.node().kind, &merge_plan.kind) {
            _ if input.is_null() => _ = self.nulls.insert(input.index),
            (NodeKind::Array, MergeKind::List { .. }) => _ = self.containers.insert(input.index),
            (NodeKind::Object, MergeKind::Members { .. }) => {
                self.containers.insert(input.index);
                for key in input.tree().children(input.index) {
                    self.add(
                        input.at(key + 1, None),
                        merge_plan.member(&names.key(key)),
                        names,
                    );
                }
            }
            _ => {}
        }
    }

    fn forgives(&self, node: u32, kind: ViolationKind) -> bool {
        use ViolationKind::{Custom, Length, Missing};
        let is_of_whole = matches!(kind, Missing | Length | Custom);
        self.nulls.contains(&node) || (is_of_whole && self.containers.contains(&node))
    }
}
