//! Finding a model's folder: the user's own, one in a cache, or a new download.

use super::download::Download;
use super::error::load_error;
use super::files::{file_error, is_plain_name, is_usable};
use super::hub::{Env, Hub, commit_in};
use std::path::{Path, PathBuf};
use structout::Error;

/// Names the commit that is being downloaded. Its files go into a folder of that name.
const REVISION: &str = "revision";

/// Marks a folder whose optional files have been asked for too.
const FINISHED: &str = "finished";

pub(super) async fn folder_of(
    model: &str,
    shows_progress: bool,
    env: &Env,
) -> Result<PathBuf, Error> {
    if Path::new(model).is_dir() {
        return Ok(model.into());
    }
    if !is_model_name(model) {
        let why = format!("`{model}` is neither a folder nor a name such as `Qwen/Qwen3-1.7B`");
        return Err(load_error(why));
    }
    let hub = Hub::new(env)?;
    let root = hub.home.join("structout").join(model);
    let mut commit = commit_in(&root.join(REVISION));
    let own = folder_for(&root, commit.as_deref());
    let has_own = is_usable(&own);
    if has_own && (hub.is_offline || own.join(FINISHED).exists()) {
        return Ok(own);
    }
    if let Some(snapshot) = hub.snapshot(model).filter(|folder| is_usable(folder)) {
        return Ok(snapshot);
    }
    if hub.is_offline {
        let why = format!("{model} has not been downloaded, and HF_HUB_OFFLINE is set");
        return Err(load_error(why));
    }

    let download = Download::new(&hub, model, shows_progress)?;
    if commit.is_none() && !has_own {
        commit = download.current_commit().await?;
        if let Some(commit) = &commit {
            write(&root, REVISION, commit)?;
        }
    }
    let folder = folder_for(&root, commit.as_deref());
    match download.all_into(&folder, commit.as_deref()).await {
        Ok(()) => write(&folder, FINISHED, "")?,
        // A model that is on the disk works with no network.
        Err(_) if has_own => {}
        Err(error) => {
            // The commit may be gone, and the next try is to start from the main branch.
            if error.status() == Some(404) {
                _ = std::fs::remove_file(root.join(REVISION));
            }
            return Err(error);
        }
    }
    Ok(folder)
}

/// Some mirrors name no commit.
fn folder_for(root: &Path, commit: Option<&str>) -> PathBuf {
    commit.map_or_else(|| root.to_owned(), |commit| root.join(commit))
}

fn write(folder: &Path, name: &str, content: &str) -> Result<(), Error> {
    let path = folder.join(name);
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&path, content))
        .map_err(|error| file_error(&path, error))
}

/// `name` or `owner/name`.
fn is_model_name(model: &str) -> bool {
    model.split('/').count() <= 2 && model.split('/').all(is_plain_name)
}
