//! Deleting the uploaded input of jobs that no longer need it, since it holds the prompts and fills the
//! account's storage.

use super::api::{Api, is_transient};
use super::folder::{Folder, JobFile};
use super::record::Record;
use crate::batch::polling::Polling;
use futures_timer::Delay;

const MAX_TRIES: usize = 3;

/// The uploads that are yet to be deleted.
#[derive(Default)]
pub(super) struct Uploads(Vec<Upload>);

struct Upload {
    ticket: String,
    /// The number and the record of the ended job. The record names the upload until that is gone.
    ended: Option<(u32, Record)>,
}

impl Uploads {
    pub fn add_unused(&mut self, ticket: Option<String>) {
        let ended = None;
        self.0.extend(ticket.map(|ticket| Upload { ticket, ended }));
    }

    pub fn add_ended(&mut self, number: u32, mut record: Record) {
        let ticket = record.contents.upload.take();
        let ended = Some((number, record));
        self.0.extend(ticket.map(|ticket| Upload { ticket, ended }));
    }

    /// Deletes them all. A failure costs no result, and the next run tries again for an ended job.
    pub async fn delete_all(&mut self, api: &Api, folder: &Folder, polling: Polling) {
        while let Some(Upload { ticket, ended }) = self.0.pop() {
            if delete(api, &ticket, polling).await
                && let Some((number, record)) = ended
            {
                _ = folder.save(&folder.path_of(number, JobFile::Record), &record);
            }
        }
    }
}

/// Returns whether there is no use in trying again.
async fn delete(api: &Api, ticket: &str, polling: Polling) -> bool {
    let Ok(api) = api.get() else {
        return true;
    };
    for tries in 1.. {
        let error = match api.delete_upload(ticket).await {
            Err(error) if error.status() != Some(404) => error,
            _ => break,
        };
        if is_transient(&error) && tries < MAX_TRIES {
            Delay::new(polling.first).await;
            continue;
        }
        tracing::warn!(target: "structout", kind = ?error.kind(), file = ticket, "an upload stays at the vendor");
        return !is_transient(&error);
    }
    true
}
