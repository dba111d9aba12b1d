//! Finds a model's folder: a path that the user gives, a cached copy, or a new download.

use super::download::Download;
use super::error::load_error;
use super::files::{CONFIG, file_error, is_plain_name, is_usable};
use super::hub::{Env, Hub, commit_in};
use std::path::{Path, PathBuf};
use structout::Error;

/// The file that names the commit being downloaded. The commit's files go into a folder named after it.
const REVISION: &str = "revision";

/// The marker file of a finished download, in which the optional files have been requested too.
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
        let why = format!(
            "`{model}` is neither a folder nor a name such as `ibm-granite/granite-4.0-350m`"
        );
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
        let why = format!(
            "{model} has not been downloaded, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set"
        );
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
        // A usable model on disk works without the network.
        Err(_) if has_own => {}
        Err(error) => {
            // The commit may be gone or refused, so the next attempt must start from the main branch.
            if error.status() == Some(404) || !folder.join(CONFIG).exists() {
                _ = std::fs::remove_file(root.join(REVISION));
            }
            return Err(error);
        }
    }
    Ok(folder)
}

/// The folder of a commit, or `root` itself, since some mirrors name no commit.
fn folder_for(root: &Path, commit: Option<&str>) -> PathBuf {
    commit.map_or_else(|| root.to_owned(), |commit| root.join(commit))
}

fn write(folder: &Path, name: &str, content: &str) -> Result<(), Error> {
    let path = folder.join(name);
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&path, content))
        .map_err(|error| file_error(&path, error))
}

/// Whether `model` has the form `name` or `owner/name`.
fn is_model_name(model: &str) -> bool {
    model.split('/').count() <= 2 && model.split('/').all(is_plain_name)
}
