//! YAML.

use super::layout::{Body, is_sentence, without_closing_remark};
use super::plain::{Builder, type_text};
use super::{Converter, typed_converter};
use crate::Structured;
use crate::decode::{Spelling, declares, takes_any_key};
use crate::parse::ParseOptions;
use crate::read::{NodeKind, flags};
use crate::report::{ParseError, Parsed, Violation};
use crate::shape::Shape;
use saphyr_parser::{Event, Parser, ScalarStyle};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Aliases may add this much, counting a node as 16 bytes and a scalar's text on top.
const MAX_ALIAS_BYTES: usize = 16 << 20;

typed_converter! {
    /// YAML 1.2 into a `T`.
    ///
    /// Values are held to the same rules as JSON. The field's type says what a scalar is, so `no`
    /// and `007` stay as written in a string. Aliases may add at most 16 MiB.
    Yaml
}

impl<T: Structured> Converter for Yaml<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with YAML of this type. Quote a string that holds `: ` or ` #`.\n{}",
            type_text::<T>()
        )
        .into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        let body = Body::of(reply, options)?;
        let text = if body.is_fenced {
            &body.text
        } else {
            without_closing_remark(without_introduction(&body.text, T::SHAPE), |line| {
                !line.contains(": ")
            })
        };
        let mut loader = Loader {
            builder: Builder::new(),
            open: Vec::new(),
            anchors: HashMap::new(),
            alias_bytes: 0,
            max_depth: options.max_depth,
        };
        loader.load(text)?;
        loader.builder.decode(options, body.repairs(text, options)?)
    }
}

/// Drops leading lines of prose. One that ends in a colon would otherwise be read as a key.
fn without_introduction<'t>(mut text: &'t str, shape: &'static Shape) -> &'t str {
    while let Some((line, rest)) = text
        .trim_start_matches('\n')
        .split_once('\n')
        .filter(|(_, rest)| !rest.trim_start().is_empty())
    {
        let opens_block = rest.trim_start_matches('\n').starts_with(' ')
            || takes_any_key(shape) && rest.starts_with('-');
        let is_label = line.trim_end().strip_suffix(':').is_some_and(|label| {
            label.split(' ').nth(2).is_some()
                && label.starts_with(char::is_alphabetic)
                && !declares(shape, label, Spelling::Loose)
        });
        let is_prose = (is_sentence(line) && !line.contains(": ")) || (is_label && !opens_block);
        if !is_prose {
            break;
        }
        text = rest;
    }
    text
}

struct Loader {
    builder: Builder,
    open: Vec<Open>,
    /// The nodes of each anchor, and how deep they nest.
    anchors: HashMap<usize, (Range<u32>, usize)>,
    alias_bytes: usize,
    max_depth: usize,
}

struct Open {
    node: u32,
    anchor: usize,
    children: u32,
    depth_below: usize,
}

impl Loader {
    fn load(&mut self, text: &str) -> Result<(), ParseError> {
        let mut ends_in_hash = HashMap::new();
        for (number, line) in (1..).zip(text.lines()) {
            let hash = line
                .match_indices(" #")
                .find(|(at, _)| line[at + 2..].starts_with(char::is_alphanumeric));
            ends_in_hash
                .extend(hash.map(|(at, _)| (number, line[..at].trim_end().chars().count())));
        }
        let mut unused_anchors = HashSet::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| Violation::mismatch("valid YAML", error))?;
            let start = self.builder.document.next_index();
            let begins_value = matches!(
                event,
                Event::Scalar(..)
                    | Event::Alias(_)
                    | Event::SequenceStart(..)
                    | Event::MappingStart(..)
            );
            match event {
                // What a closing `---` opens.
                Event::Scalar(text, ScalarStyle::Plain, ..)
                    if self.open.is_empty() && start > 1 && is_null(&text) => {}
                _ if begins_value && self.open.is_empty() && start > 1 => {
                    return Err(Violation::mismatch("one YAML document", "several").into());
                }
                // To YAML the rest of `title: Bug #41` is a comment, which the model hardly meant.
                Event::Scalar(text, ScalarStyle::Plain, ..)
                    if ends_in_hash.get(&span.end.line())
                        == Some(&(span.end.col() + usize::from(self.wants_key()))) =>
                {
                    return Err(Violation::mismatch(
                        "quotes around a value that holds ` #`",
                        format_args!("none after `{text}`"),
                    )
                    .into());
                }
                // It would also drop the first words of `!important rule` and `&x + 1`.
                Event::Scalar(text, .., Some(tag)) if !tag.is_yaml_core_schema() => {
                    return Err(Violation::mismatch(
                        "quotes around a value that starts with `!`",
                        format_args!("none before `{text}`"),
                    )
                    .into());
                }
                Event::Scalar(text, ScalarStyle::Plain, ..) if text == "..." => {
                    return Err(Violation::mismatch("every item written out", "`...`").into());
                }
                Event::Scalar(text, style, anchor, tag) => {
                    unused_anchors
                        .extend((anchor > 0 && style == ScalarStyle::Plain).then_some(anchor));
                    self.scalar(
                        &text,
                        style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str"),
                    )?;
                    self.finish(start, anchor, 0);
                }
                Event::SequenceStart(anchor, _) => self.begin(NodeKind::Array, anchor)?,
                Event::MappingStart(anchor, _) => self.begin(NodeKind::Object, anchor)?,
                Event::SequenceEnd | Event::MappingEnd => self.end(),
                Event::Alias(anchor) => {
                    unused_anchors.remove(&anchor);
                    self.alias(anchor)?;
                }
                _ => {}
            }
        }
        if !unused_anchors.is_empty() {
            return Err(
                Violation::mismatch("quotes around a value that starts with `&`", "none").into(),
            );
        }
        if self.builder.document.next_index() > 1 {
            Ok(())
        } else {
            Err(Violation::mismatch("YAML", "no value").into())
        }
    }

    fn wants_key(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| self.is_object(open) && open.children % 2 == 0)
    }

    fn is_object(&self, open: &Open) -> bool {
        self.builder.document.nodes[open.node as usize].kind == NodeKind::Object
    }

    fn scalar(&mut self, text: &str, is_plain: bool) -> Result<(), ParseError> {
        match (self.wants_key(), is_plain) {
            (true, true) if text == "<<" => {
                return Err(
                    Violation::mismatch("each key written out", "the merge key `<<`").into(),
                );
            }
            (true, _) => self.builder.scalar(NodeKind::String, flags::KEY, text),
            (false, true) if is_null(text) => self.builder.scalar(NodeKind::Null, 0, "null"),
            (false, true) => self.builder.scalar(NodeKind::Plain, 0, text),
            (false, false) => self.builder.scalar(NodeKind::String, 0, text),
        }
        Ok(())
    }

    fn begin(&mut self, kind: NodeKind, anchor: usize) -> Result<(), ParseError> {
        self.admit(1)?;
        let node = self.builder.document.begin(kind);
        self.open.push(Open {
            node,
            anchor,
            children: 0,
            depth_below: 0,
        });
        Ok(())
    }

    fn end(&mut self) {
        let Some(open) = self.open.pop() else { return };
        let len = if self.is_object(&open) {
            open.children / 2
        } else {
            open.children
        };
        self.builder.document.end(open.node, len, true);
        self.finish(open.node, open.anchor, open.depth_below + 1);
    }

    fn alias(&mut self, anchor: usize) -> Result<(), ParseError> {
        let (source, depth) = self.anchors.get(&anchor).cloned().ok_or_else(|| {
            Violation::mismatch("a finite value", "an alias inside its own anchor")
        })?;
        self.admit(depth)?;
        let document = &mut self.builder.document;
        let start = document.next_index();
        for index in source.clone() {
            let mut node = document.nodes[index as usize];
            self.alias_bytes += 16
                + if node.is_container() {
                    0
                } else {
                    (node.end - node.start) as usize
                };
            if self.alias_bytes > MAX_ALIAS_BYTES {
                return Err(Violation::mismatch("aliases that add at most 16 MiB", "more").into());
            }
            node.end += if node.is_container() {
                start - source.start
            } else {
                0
            };
            document.nodes.push(node);
        }
        self.finish(start, 0, depth);
        Ok(())
    }

    /// Checks that a container or an alias, `depth` levels deep, may stand here.
    fn admit(&self, depth: usize) -> Result<(), ParseError> {
        if self.wants_key() {
            Err(Violation::mismatch("a plain key", "a list, a map or an alias as a key").into())
        } else if self.open.len() + depth > self.max_depth {
            Err(Violation::mismatch(
                format_args!("at most {} levels of nesting", self.max_depth),
                "more",
            )
            .into())
        } else {
            Ok(())
        }
    }

    /// Counts the value whose nodes start at `start` into its container.
    fn finish(&mut self, start: u32, anchor: usize, depth: usize) {
        if anchor > 0 {
            self.anchors
                .insert(anchor, (start..self.builder.document.next_index(), depth));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.depth_below = parent.depth_below.max(depth);
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}
