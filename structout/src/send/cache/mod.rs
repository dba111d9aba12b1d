//! Replies on disk.

mod entry;

use super::log::LoggedRequest;
use super::stores::{CachedRoute, CallFacts, Kept, ReplyStore};
use crate::chat::{Error, ErrorKind, Outlook, Profile, Prompt};
use crate::disk::{Unreadable, create_folder, read_sealed, sealed};
use entry::{Entry, RequestKey, StoredOutcome, key_of_call};
use serde::Serialize;
use serde::de::IgnoredAny;
use std::io;
use std::path::PathBuf;

const FORMAT: u32 = 1;

/// A folder of replies, one JSON file for each request, which several processes can share.
///
/// A request that has the same vendor, address, model, messages, attachments, schema and settings is
/// answered from it. Such a reply is judged like any other, and adds nothing to the usage. Replies
/// are only kept once they have led to a valid answer, and they never expire.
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
    /// Sends what the folder lacks, and keeps the reply. The folder is made when it is first needed.
    ///
    /// A reply that cannot be written is still returned, and a warning is traced.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            only_replays: false,
        }
    }

    /// Never sends or writes. A request that the folder lacks is a [`Config`](ErrorKind::Config) error.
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

impl ReplyStore for Cache {
    fn reply(&self, profile: &Profile, turn: &LoggedRequest) -> Option<Kept> {
        let key = RequestKey::new(profile, turn).key();
        self.read(&key).ok()?.into_kept()
    }

    fn keep_reply(&self, profile: &Profile, turn: &LoggedRequest, kept: &Kept) {
        let asked = RequestKey::new(profile, turn);
        self.write(&Entry {
            key: asked.key(),
            request: Some(asked),
            content: kept.into(),
        });
    }

    fn detour(&self, call: &CallFacts<'_>, prompt: &Prompt) -> Option<CachedRoute> {
        match self.read(&key_of_call(call, prompt)) {
            Ok(StoredOutcome::Detour(detour)) => Some(detour),
            _ => None,
        }
    }

    fn keep_detour(&self, call: &CallFacts<'_>, prompt: &Prompt, detour: CachedRoute) {
        self.write(&Entry::<()> {
            key: key_of_call(call, prompt),
            request: None,
            content: StoredOutcome::Detour(detour),
        });
    }

    fn only_replays(&self) -> bool {
        self.only_replays
    }

    fn miss(&self, profile: &Profile, turn: &LoggedRequest) -> Error {
        let key = RequestKey::new(profile, turn).key();
        let fault = self.read(&key).err().unwrap_or(Unreadable::Damaged);
        let which = match turn.position {
            0 => "this request",
            _ => "the request that follows a recorded reply which is no longer valid",
        };
        let Self { folder, .. } = self;
        let message = format!(
            "no reply of {}:{} is recorded for {which}: {} {fault}. To record it, run the same call \
             once with `Cache::new({folder:?})` in place of `Cache::replay`, and with the key",
            profile.name,
            profile.model,
            self.path_of(&key).display(),
        );
        Error::new(ErrorKind::Config, message).with_outlook(Outlook::Isolated)
    }
}
