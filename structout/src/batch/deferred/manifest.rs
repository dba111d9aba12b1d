//! Which batch a folder belongs to.

use super::folder::Folder;
use super::spool::Spool;
use crate::chat::{Error, Profile};
use crate::codec::{FormatIdentity, SettingsIdentity};
use crate::constraint::Constraints;
use crate::converter::ErasedConverter;
use crate::disk::digest_of;
use crate::route::Settings;
use serde::{Deserialize, Serialize};

/// The identity of a batch. Its texts other than `model` are digests.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    model: String,
    address: String,
    form: String,
    steering: String,
    rows: usize,
    prompts: String,
    /// Whether the batch's chunks have a context. A folder without this mark is carried on without,
    /// since its results are stored by their chunks' text.
    #[serde(default)]
    has_context: bool,
}

impl Manifest {
    pub fn new(
        profile: &Profile,
        converter: &dyn ErasedConverter,
        settings: &Settings,
        constraints: &Constraints,
        spool: &Spool,
    ) -> Self {
        let generation = SettingsIdentity::of(settings.mode, &settings.generation, constraints);
        Self {
            model: format!("{}:{}", profile.name, profile.model),
            address: digest_of(&profile.address.text()),
            form: digest_of(&FormatIdentity::of(converter)),
            steering: digest_of(&(generation, settings.chunks.chars, profile.settings.text())),
            rows: spool.rows,
            prompts: spool.digest.clone(),
            has_context: true,
        }
    }

    /// Fails if the folder belongs to another batch. A folder with no job yet is free for any batch.
    /// Returns whether the batch's chunks have a context.
    pub fn claim(mut self, folder: &Folder, has_jobs: bool) -> Result<bool, Error> {
        let path = folder.manifest();
        let stored = folder.load::<Self>(&path)?;
        if let Some(stored) = stored.as_ref().filter(|_| has_jobs) {
            self.has_context = stored.has_context;
        }
        match stored {
            Some(stored) if stored == self => Ok(self.has_context),
            _ if !has_jobs => folder.save(&path, &self).map(|()| self.has_context),
            Some(stored) => Err(folder.fault(format_args!(
                "it holds a batch with {}. Run that batch, or give this one a folder of its own",
                stored.difference_from(&self)
            ))),
            None => Err(folder.fault(format_args!("{} is missing", path.display()))),
        }
    }

    fn difference_from(&self, new: &Self) -> String {
        if self.model != new.model {
            format!("another model, {}", self.model)
        } else if self.address != new.address {
            "a server at another address".to_owned()
        } else if self.form != new.form {
            "another type, or an earlier form of this one".to_owned()
        } else if self.rows != new.rows {
            format!("other prompts, {} and not {}", self.rows, new.rows)
        } else if self.prompts != new.prompts {
            "other prompts, or these in another order".to_owned()
        } else {
            "other settings, choices or examples".to_owned()
        }
    }
}
