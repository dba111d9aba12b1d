//! The answer in a reply that is still arriving.

use super::ParseOptions;
use super::relevance::{Relevance, Target};
use crate::decode::{Context, Input};
use crate::read::{Candidate, Document, Finder, Form, Found, Halt, KeyAhead, NodeKind, Reader};
use crate::shape::Shape;

/// The most prose that may come before a value that is shown early.
const MAX_LEAD_IN: usize = 200;

/// Calls `view` on the value that the reply has begun, with the byte at which it starts.
pub(crate) fn answer_so_far<R>(
    text: &str,
    options: &ParseOptions,
    shape: &'static Shape,
    view: impl Fn(Input<'_>, usize) -> Option<R>,
) -> Option<R> {
    options.admit(text).ok()?;
    let target = Target::new(shape);
    let is_key = |key: &KeyAhead<'_>, starts_line| target.begins_members(key, starts_line);
    let mut finder = Finder::new(Reader::new(text, options.max_depth), target.wants(&is_key));
    let (mut shown, mut has_begun) = (None, false);
    while let Some(found) = finder.next() {
        let tree = finder.reader.tree();
        match found {
            Found::EndOfReasoning => (shown, has_begun) = (None, false),
            Found::Value(candidate) if !has_begun && is_introduced(&candidate, text) => {
                let is_unfinished_word = candidate.form == Form::Scalar
                    && tree.node(Document::ROOT).kind != NodeKind::String;
                let is_unrelated = match candidate.halt {
                    Some((halt, _)) => matches!(halt, Halt::Fault(_)) && tree.nodes.len() < 4,
                    None => {
                        target.is_aside(&candidate, tree, Document::ROOT)
                            || target.relevance(tree, Document::ROOT) == Relevance::None
                    }
                };
                if !is_unfinished_word && !is_unrelated {
                    has_begun = true;
                    shown = view(
                        Input::new(&silent(&finder.reader, options), Document::ROOT),
                        candidate.span.start,
                    );
                }
            }
            Found::Value(_) | Found::Reasoning => {}
        }
    }
    shown.or_else(|| open_string(text, options, &view))
}

/// A reply that is one string has no closing quote to be found by until it ends.
fn open_string<R>(
    text: &str,
    options: &ParseOptions,
    view: &impl Fn(Input<'_>, usize) -> Option<R>,
) -> Option<R> {
    let mut reader = Reader::new(text, options.max_depth);
    let is_open =
        text.trim_start().starts_with('"') && matches!(reader.whole(), Err(Halt::End { .. }));
    is_open.then(|| view(Input::new(&silent(&reader, options), Document::ROOT), 0))?
}

fn silent<'a>(reader: &'a Reader<'_>, options: &ParseOptions) -> Context<'a> {
    let mut cx = Context::new(reader.tree(), true, options.max_depth);
    cx.is_silent = true;
    cx
}

/// Some models reason with no opening mark, so a value in running prose may be a draft. One is
/// shown early only at the start of the reply, or after a short introduction that leads up to it.
fn is_introduced(candidate: &Candidate, text: &str) -> bool {
    if candidate.lead_in == 0 || candidate.lead_in > MAX_LEAD_IN {
        return candidate.lead_in == 0;
    }
    let before = text[..candidate.span.start].trim_end();
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    let leads_up = before.ends_with([':', '：']) || last_line.trim_start().starts_with("```");
    candidate.starts_line && leads_up
}
