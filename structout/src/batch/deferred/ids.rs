//! The ids of requests, and a job's file of them.

use super::folder::{Folder, JobFile};
use super::record::Contents;
use crate::chat::Error;
use crate::disk::Digest;
use std::collections::BTreeSet;

/// The length of the digest that ends an id.
pub(super) const FORM_DIGITS: usize = 8;

/// A request's id is `{pass}-{slot}-{form}`, and a slot starts with its row.
pub(super) fn request_id(pass: &str, slot: &str, form: &str) -> String {
    format!("{pass}-{slot}-{form}")
}

pub(super) fn slot_and_form(id: &str) -> Option<(&str, &str)> {
    let (_pass, rest) = id.split_once('-')?;
    rest.rsplit_once('-')
}

pub(super) fn row_of(slot: &str) -> Option<usize> {
    slot.split_once('-')?.0.parse().ok()
}

/// The ids of a job's requests. A damaged file is an error: a result with no id there would be passed
/// over, and its request paid for again.
pub(super) fn ids_of(
    folder: &Folder,
    job: u32,
    contents: &Contents,
) -> Result<BTreeSet<String>, Error> {
    let path = folder.path_of(job, JobFile::Ids);
    let fault = |what: &dyn std::fmt::Display| {
        folder.fault(format_args!(
            "{} {what}. Restore it, or delete {} to send the job's requests anew",
            path.display(),
            folder.path_of(job, JobFile::Record).display()
        ))
    };
    let text = std::fs::read_to_string(&path)
        .map_err(|error| fault(&format_args!("cannot be read: {error}")).with_source(error))?;
    let mut digest = Digest::default();
    text.lines().for_each(|id| digest.add(id.as_bytes()));
    let digest = digest.finish();
    let ids: BTreeSet<_> = text.lines().map(str::to_owned).collect();
    let is_whole =
        |id: &String| slot_and_form(id).is_some_and(|(_, form)| form.len() == FORM_DIGITS);
    let is_unchanged = contents
        .ids_digest
        .as_ref()
        .is_none_or(|own| *own == digest);
    if is_unchanged && ids.len() == contents.size.requests && ids.iter().all(is_whole) {
        return Ok(ids);
    }
    Err(fault(&"is damaged"))
}
