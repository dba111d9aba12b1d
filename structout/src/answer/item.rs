//! The next item of a list that is still arriving.

use super::candidate::DecodeMode;
use super::format::Decoder;
use crate::decode::{Input, Style};
use crate::draft::Lift;
use crate::read::{Document, ReadError, Reader, Step, Tree};
use crate::report::Repair;
use crate::scope::Scope;

pub(crate) enum NextItem {
    /// The last value that was decoded is an item that the whole reply would give too.
    Ready {
        /// The length of the text up to the item's end.
        len: usize,
    },
    Unfinished {
        is_container: bool,
    },
    /// The list has ended, or its next item is invalid or in doubt.
    None,
}

/// Reads the next item: after the list's opening bracket if the item `is_first`, or else after the last
/// item. `admits` is a final check of the item's JSON.
pub(crate) fn next_item(
    rest: &str,
    is_first: bool,
    decode: Decoder<'_>,
    scope: &Scope,
    lift: Lift<'_>,
    admits: Option<&dyn Fn(&str) -> bool>,
) -> NextItem {
    let max_depth = scope.options.max_depth.saturating_sub(1);
    let mut reader = Reader::with_document(rest, Document::with_capacity(64, 8), max_depth);
    let len = match read(&mut reader, is_first) {
        Ok(Some(len)) => len,
        Ok(None) | Err(ReadError::Fault(_)) => return NextItem::None,
        Err(ReadError::End { .. }) => {
            let item = reader.document.nodes.get(Document::ROOT as usize);
            let is_container = item.is_some_and(|item| item.is_container());
            return NextItem::Unfinished { is_container };
        }
    };
    let mut document = reader.document;
    let root = lift(&mut document, rest, Document::ROOT);
    let decode_as = |is_tolerant| {
        let mut mode = DecodeMode::strict(root, Document::ROOT);
        mode.is_tolerant = is_tolerant;
        let mut cx = mode.context(Tree::new(rest, &document), &document, scope);
        cx.is_silent = true;
        decode(Input::new(&cx, root)).ok()?;
        let repairs = cx.repairs(&document.syntax_repairs);
        let is_refused = scope.options.is_strict() && !repairs.is_empty();
        let is_in_doubt = !scope.trusts_prose && repairs.iter().any(Repair::is_doubtful);
        let is_admitted = || admits.is_none_or(|admits| admits(&cx.json(root, Style::AsWritten)));
        (!is_refused && !is_in_doubt && is_admitted()).then_some(())
    };
    match decode_as(false).or_else(|| decode_as(true)) {
        Some(()) => NextItem::Ready { len },
        None => NextItem::None,
    }
}

/// Where the next item ends, or `None` at the end of the list.
fn read(reader: &mut Reader<'_>, is_first: bool) -> Step<Option<usize>> {
    let list = Document::ABSENT;
    let has_item = if is_first {
        reader.first_item(list)?
    } else {
        reader.next_item(list)?
    };
    if !has_item {
        return Ok(None);
    }
    reader.value(false)?;
    let end = reader.at;
    if reader.tree().node(Document::ROOT).is_container() {
        return Ok(Some(end));
    }
    // Only what follows a scalar shows that it is complete. A list of one may yet be a citation.
    reader.skip(list)?;
    let is_followed = reader.rest().starts_with([',', '，']);
    let is_last = !is_first && reader.rest().starts_with(']');
    Ok((is_followed || is_last).then_some(end))
}
