//! Hugging Face's settings and cache, read as Hugging Face's own library reads them.

use super::error::load_error;
use super::files::is_plain_name;
use crate::support::variable;
use configparser::ini::Ini;
use std::path::{Path, PathBuf};
use structout::Error;

/// Looks up an environment variable.
pub(super) type Env = dyn Fn(&str) -> Option<String> + Send + Sync;

pub(super) struct Hub {
    pub endpoint: String,
    pub token: Option<String>,
    pub is_offline: bool,
    pub home: PathBuf,
    cache: PathBuf,
}

impl Hub {
    pub fn new(env: &Env) -> Result<Self, Error> {
        let home = home(env).ok_or_else(|| load_error("there is no home folder: set HF_HOME"))?;
        let endpoint = variable(env, "HF_ENDPOINT");
        Ok(Self {
            endpoint: endpoint.unwrap_or_else(|| "https://huggingface.co".into()),
            token: token(env, &home).filter(|_| !is_on(env, "HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            is_offline: is_on(env, "HF_HUB_OFFLINE") || is_on(env, "TRANSFORMERS_OFFLINE"),
            cache: path_in(env, "HF_HUB_CACHE")
                .or_else(|| path_in(env, "HUGGINGFACE_HUB_CACHE"))
                .unwrap_or_else(|| home.join("hub")),
            home,
        })
    }

    /// The snapshot folder of the model's main branch in the hub's cache. The snapshot may be
    /// incomplete.
    pub fn snapshot(&self, model: &str) -> Option<PathBuf> {
        let name = format!("models--{}", model.replace('/', "--"));
        let repository = self.cache.join(name);
        let commit = commit_in(&repository.join("refs/main"))?;
        Some(repository.join("snapshots").join(commit))
    }
}

/// The commit hash that is stored in `file`.
pub(super) fn commit_in(file: &Path) -> Option<String> {
    let commit = std::fs::read_to_string(file).ok()?.trim().to_owned();
    is_plain_name(&commit).then_some(commit)
}

fn is_on(env: &Env, name: &str) -> bool {
    let value = variable(env, name).unwrap_or_default().to_lowercase();
    ["1", "on", "yes", "true"].contains(&&*value)
}

fn token(env: &Env, home: &Path) -> Option<String> {
    let file = path_in(env, "HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"));
    // A profile that is not stored gives no token, and never another account's.
    if let Some(profile) = variable(env, "HF_PROFILE") {
        let mut stored = Ini::new_cs();
        stored.load(file.with_file_name("stored_tokens")).ok()?;
        return stored.get(&format!("oauth-{profile}"), "hf_token");
    }
    let given = variable(env, "HF_TOKEN").or_else(|| variable(env, "HUGGING_FACE_HUB_TOKEN"));
    given.or_else(|| {
        let stored = std::fs::read_to_string(file).ok()?.trim().to_owned();
        (!stored.is_empty()).then_some(stored)
    })
}

fn home(env: &Env) -> Option<PathBuf> {
    path_in(env, "HF_HOME").or_else(|| {
        let cache = path_in(env, "XDG_CACHE_HOME").or_else(|| expand(env, "~/.cache"))?;
        Some(cache.join("huggingface"))
    })
}

fn path_in(env: &Env, name: &str) -> Option<PathBuf> {
    expand(env, &variable(env, name)?)
}

/// Expands each `$NAME`, and a leading `~` to the user's home folder.
fn expand(env: &Env, path: &str) -> Option<PathBuf> {
    let path = &*shellexpand::env_with_context_no_errors(path, env);
    let Ok(rest) = Path::new(path).strip_prefix("~") else {
        return Some(path.into());
    };
    let users = variable(env, "HOME").map(PathBuf::from);
    Some(users.or_else(std::env::home_dir)?.join(rest))
}
