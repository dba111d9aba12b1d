//! The folder of a cache.

use super::entry::{CachedReply, Entry, RequestKey, StoredOutcome};
use super::in_flight::SharedRequest;
use crate::chat::{Error, ErrorKind, Outlook};
use crate::disk::{Unreadable, create_folder, read_sealed, sealed};
use crate::send::CachedRoute;
use serde::Serialize;
use serde::de::IgnoredAny;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

const FORMAT: u32 = 1;

/// A folder of replies, one JSON file for each request, which several processes can share.
///
/// A request that has the same vendor, address, model, messages, attachments, schema and settings is
/// answered from it. Such a reply is judged like any other, and adds nothing to the usage. Only
/// replies that have led to a valid answer are hits, and they never expire. Equal requests that miss at
/// the same time in one process are sent once.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Cache, Client, Structured};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// let model = Scripted::new(["1969"]);
/// let client = Client::new(model.clone()).cache(Cache::new(folder));
/// for _ in 0..2 {
///     assert_eq!(u16::generate(&client, "The year of the first moon landing").await?, 1969);
/// }
/// assert_eq!(model.requests().len(), 1);
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Cache {
    folder: PathBuf,
    only_replays: bool,
}

impl Cache {
    /// A cache that sends each miss to the provider, and stores the reply. The folder is made when it is
    /// first needed.
    ///
    /// A reply that cannot be written is still returned, and a warning is traced.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            only_replays: false,
        }
    }

    /// A read-only cache, which never sends or writes. A miss is a [`Config`](ErrorKind::Config) error.
    pub fn replay(folder: impl Into<PathBuf>) -> Self {
        Self {
            only_replays: true,
            ..Self::new(folder)
        }
    }

    fn path_of(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }

    fn read(&self, key: &str) -> Result<StoredOutcome, Unreadable> {
        let entry: Entry<IgnoredAny> = read_sealed(&self.path_of(key), FORMAT)?;
        // A file may have been copied over another.
        if entry.key != key {
            return Err(Unreadable::Damaged);
        }
        Ok(entry.content)
    }

    fn write(&self, entry: &Entry<impl Serialize>) {
        if self.only_replays {
            return;
        }
        if let Err(error) = self.try_to_write(entry) {
            let folder = self.folder.display();
            tracing::warn!(target: "structout", %folder, %error, "the cache cannot keep a reply");
        }
    }

    fn try_to_write(&self, entry: &Entry<impl Serialize>) -> io::Result<()> {
        create_folder(&self.folder)?;
        let file = sealed(&self.folder, FORMAT, entry)?;
        file.persist(self.path_of(&entry.key))?;
        Ok(())
    }
}

/// A cache never fails a call: what it cannot read is a miss, and what it cannot write is left out.
impl Cache {
    pub(super) fn reply(&self, key: &str) -> Option<CachedReply> {
        match self.read(key).ok()? {
            StoredOutcome::Failed(_) if !self.only_replays => None,
            outcome => outcome.into_reply(),
        }
    }

    pub(super) fn put_reply(&self, request: RequestKey<'_>, reply: CachedReply) {
        self.put(request, reply.into());
    }

    /// Records a reply that has led to no valid answer, unless the entry has one that did for another call.
    pub(super) fn put_failed(&self, request: RequestKey<'_>, reply: CachedReply) {
        if self.reply(&request.digest()).is_none() {
            self.put(request, StoredOutcome::from(reply).into_failed());
        }
    }

    fn put(&self, request: RequestKey<'_>, content: StoredOutcome) {
        self.write(&Entry {
            key: request.digest(),
            request: Some(request),
            content,
        });
    }

    /// The request with this key, as all caches on the same folder share it while it is under way.
    pub(super) fn shared_request(&self, key: &str) -> Arc<SharedRequest> {
        let real = create_folder(&self.folder).and_then(|()| self.folder.canonicalize());
        SharedRequest::join(real.as_ref().unwrap_or(&self.folder).join(key))
    }

    pub(super) fn route(&self, key: &str) -> Option<CachedRoute> {
        match self.read(key) {
            Ok(StoredOutcome::Route(route)) => Some(route),
            _ => None,
        }
    }

    pub(super) fn put_route(&self, key: String, route: CachedRoute) {
        self.write(&Entry::<()> {
            key,
            request: None,
            content: StoredOutcome::Route(route),
        });
    }

    pub(super) fn only_replays(&self) -> bool {
        self.only_replays
    }

    /// The error for a miss that may not be sent. `index` is the request's place in its conversation.
    pub(super) fn miss_error(&self, request: &RequestKey<'_>, index: usize) -> Error {
        let key = request.digest();
        let fault = self.read(&key).err().unwrap_or(Unreadable::Damaged);
        let which = match index {
            0 => "this request",
            _ => "the request that follows a recorded reply which is no longer valid",
        };
        let Self { folder, .. } = self;
        let mut message = format!(
            "no reply of {}:{} is recorded for {which}: {} {fault}. To record it, run the same call \
             once with `Cache::new({folder:?})` in place of `Cache::replay`, and with the key",
            request.model.vendor,
            request.model.model,
            self.path_of(&key).display(),
        );
        if request.model.model.is_empty() {
            message += ". A provider of your own needs a `Profile` that names its model";
        }
        Error::new(ErrorKind::Config, message).with_outlook(Outlook::Isolated)
    }
}
