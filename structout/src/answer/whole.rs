//! Reading the answer from a complete reply.

use super::candidate::{DecodeMode, answer_of};
use super::format::{Decoder, Format, Syntax};
use super::pick::pick;
use super::reading::{DecodedTree, Reading};
use crate::decode::Input;
use crate::draft::{Draft, Lift};
use crate::read::{Document, Reader, Step, Tree, place};
use crate::report::{ParseError, Parsed, Violation, ViolationKind};
use crate::scope::{Detail, ParseOptions, Scope};
use crate::value::Answer;
use std::cell::OnceCell;

/// Parses a reply outside a call.
pub(crate) fn parse<T>(
    reply: &str,
    format: &dyn Format<Output = T>,
    options: &ParseOptions,
) -> Result<Parsed<T>, ParseError> {
    with_value(format, &|decoder| {
        parse_with(reply, format.syntax(), decoder, options, Detail::Repairs)
    })
}

/// Lends `read` a decoder, and puts the first value that it decodes into the result.
pub(crate) fn with_value<T>(
    format: &dyn Format<Output = T>,
    read: &dyn Fn(Decoder<'_>) -> Result<Parsed<()>, ParseError>,
) -> Result<Parsed<T>, ParseError> {
    let first = OnceCell::new();
    let decoder = |input: Input<'_>| {
        _ = first.set(format.decode(input)?);
        Ok(())
    };
    match (read(&decoder), first.into_inner()) {
        (Ok(parsed), Some(value)) => Ok(parsed.with_value(value)),
        (Ok(_), None) => Err(Violation::not_json().into()),
        (Err(error), _) => Err(error),
    }
}

/// The part of [`parse`] that is the same for all types.
pub(crate) fn parse_with(
    reply: &str,
    syntax: &dyn Syntax,
    decoder: Decoder<'_>,
    options: &ParseOptions,
    detail: Detail,
) -> Result<Parsed<()>, ParseError> {
    let reading = read(
        reply,
        syntax,
        decoder,
        &Scope::of_parse(options, detail),
        None,
    );
    Ok(Parsed::new((), reading.outcome?))
}

pub(crate) fn read(
    reply: &str,
    syntax: &dyn Syntax,
    decoder: Decoder<'_>,
    scope: &Scope,
    lift: Option<Lift<'_>>,
) -> Reading {
    if let Err(error) = scope.options.admit(reply) {
        return error.into();
    }
    if syntax.quotes() && !scope.options.checks_quotes {
        let why = "the type quotes a source, and none is given: use `parse_from`, or `extract` for a call";
        return ParseError::from(Violation::worded(ViolationKind::NotInSource, why)).into();
    }
    let is_json = syntax.lines().is_none();
    let wants_strict_json = is_json && scope.options.is_strict();
    let mut reader = Reader::new(reply, scope.options.max_depth);
    let mut is_one_value = false;
    if wants_strict_json || may_be_json(reply) {
        let outcome = reader.whole();
        is_one_value = outcome.is_ok();
        if is_one_value && reader.document.syntax_repairs.is_empty() {
            // The strict reading comes first, so no rule of repair can ever alter a valid reply.
            match read_strictly(reader, syntax, decoder, scope, lift) {
                Ok(reading) => return reading,
                Err(unused) => reader = unused,
            }
        } else if wants_strict_json {
            let error = ParseError::from(why_not_json(&reader, outcome));
            return error.perhaps_refusal().into();
        }
    }
    let mut target = syntax.target();
    // In a vendor's form, the one object is the wrapper around the list.
    target.rows &= lift.is_none();
    let mut draft = if is_json && is_one_value && reader.tree().node(Document::ROOT).is_container()
    {
        Draft::of_whole(reader)
    } else {
        reader.document.truncate(Document::ROOT);
        Draft::read(reader, &target, syntax.lines())
    };
    if let Some(lift) = lift {
        draft.lift(lift);
    }
    pick(draft, &target, syntax, decoder, scope)
}

/// Whether both ends of the reply look like JSON. This spares most other replies a parse that is bound
/// to fail.
fn may_be_json(reply: &str) -> bool {
    matches!(
        reply.trim_ascii().as_bytes(),
        [b'{', .., b'}']
            | [b'[', .., b']']
            | [b'"', .., b'"']
            | [b'-' | b'0'..=b'9' | b't' | b'f' | b'n', ..]
    )
}

/// Decodes plain JSON with no repair. If that fails and repairs may help, the reader is returned as the
/// error.
#[expect(
    clippy::result_large_err,
    reason = "both sides are large, and it returns once"
)]
fn read_strictly<'t>(
    mut reader: Reader<'t>,
    syntax: &dyn Syntax,
    decoder: Decoder<'_>,
    scope: &Scope,
    lift: Option<Lift<'_>>,
) -> Result<Reading, Reader<'t>> {
    let reply = reader.text;
    let first_copy = reader.document.next_index();
    let root = match lift {
        Some(lift) => lift(&mut reader.document, reply, Document::ROOT),
        None => Document::ROOT,
    };
    let mode = DecodeMode::strict(root, Document::ROOT);
    let document = &reader.document;
    let mut cx = mode.context(Tree::new(reply, document), document, scope);
    let is_last_word = scope.options.is_strict() && syntax.lines().is_none();
    cx.is_silent = !is_last_word;
    let value = mode.decode_directly(&cx, decoder);
    if value.is_err() && !is_last_word {
        drop(cx);
        reader.document.drop_copies(first_copy);
        return Err(reader);
    }
    let wants_answer = scope.detail >= Detail::Answer;
    let is_traced = scope.detail == Detail::Origins || value.is_err();
    let answer = wants_answer.then(|| {
        if root < first_copy && !is_traced {
            Answer::new(reply[document.span(root)].to_owned())
        } else {
            answer_of(&cx, root, is_traced)
        }
    });
    let outcome = value.map(|()| Vec::new()).map_err(|_| cx.into_error());
    let is_kept = wants_answer && outcome.is_ok();
    let decoded = is_kept.then_some(DecodedTree {
        start: reader.document.span(Document::ROOT).start,
        document: reader.document,
        mode,
        text: None,
    });
    Ok(Reading {
        repairs_if_lossless: outcome.is_err().then(Vec::new),
        outcome,
        answer,
        decoded,
    })
}

fn why_not_json(reader: &Reader<'_>, outcome: Step) -> Violation {
    let found = match (outcome, reader.document.syntax_repairs.first()) {
        (Err(halt), _) => return halt.violation(reader.text, reader.at, reader.max_depth),
        (Ok(()), Some(syntax_repair)) => {
            format!(
                "{}: {}",
                syntax_repair.kind,
                place(reader.text, syntax_repair.start as usize)
            )
        }
        (Ok(()), None) => String::new(),
    };
    Violation::mismatch(ViolationKind::Syntax, "strict JSON", found)
}
