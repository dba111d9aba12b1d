//! Model files from Hugging Face.

use super::{failed, unusable};
use crate::support::{causes, variable};
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use reqwest::{Client, Response, Url};
use serde_json::Value;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use structout::{Error, ErrorKind};
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;

const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// Looks up an environment variable.
pub(super) type Env = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The folder that holds the model's files, once any that are missing have been downloaded.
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
        return Err(unusable(why));
    }
    let home = hub_home(env).ok_or_else(|| unusable("there is no home folder: set HF_HOME"))?;
    let folder = home.join("structout").join(model);
    let client = Client::builder()
        .connect_timeout(Duration::from_secs(30))
        .read_timeout(Duration::from_secs(300))
        .build()
        .map_err(interrupted)?;
    let hub = Hub {
        client,
        endpoint: variable(env, "HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
        token: variable(env, "HF_TOKEN"),
        model,
        folder: &folder,
        shows_progress,
    };
    hub.fetch_settings().await?;
    hub.fetch_weights().await?;
    Ok(folder)
}

fn hub_home(env: &Env) -> Option<PathBuf> {
    if let Some(home) = variable(env, "HF_HOME") {
        return Some(home.into());
    }
    let cache = match variable(env, "XDG_CACHE_HOME") {
        Some(cache) => PathBuf::from(cache),
        None => std::env::home_dir()?.join(".cache"),
    };
    Some(cache.join("huggingface"))
}

pub(super) fn weight_files(folder: &Path) -> Result<BTreeSet<String>, Error> {
    if !folder.join(INDEX).exists() {
        return Ok([WEIGHTS.to_owned()].into());
    }
    let index = read_json(&folder.join(INDEX))?;
    let Some(shards) = index["weight_map"].as_object() else {
        return Ok(BTreeSet::new());
    };
    shards.values().map(shard_name).collect()
}

fn shard_name(entry: &Value) -> Result<String, Error> {
    match entry.as_str() {
        Some(name) if is_plain_name(name) => Ok(name.to_owned()),
        _ => Err(unusable(format_args!("{INDEX} names the file {entry}"))),
    }
}

pub(super) fn read_json(path: &Path) -> Result<Value, Error> {
    let bytes = std::fs::read(path).map_err(|error| file_error(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| file_error(path, error))
}

pub(super) fn file_error(path: &Path, why: impl std::fmt::Display) -> Error {
    unusable(format_args!("{}: {why}", path.display()))
}

/// `name` or `owner/name`.
fn is_model_name(model: &str) -> bool {
    model.split('/').count() <= 2 && model.split('/').all(is_plain_name)
}

/// Whether the name can lead out of neither a folder nor a URL's path.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_plain)
}

fn interrupted(error: reqwest::Error) -> Error {
    let message = format!("the model's download failed: {}", causes(error));
    Error::new(ErrorKind::Unavailable, message)
}

struct Hub<'a> {
    client: Client,
    endpoint: String,
    token: Option<String>,
    model: &'a str,
    folder: &'a Path,
    shows_progress: bool,
}

impl Hub<'_> {
    async fn fetch_settings(&self) -> Result<(), Error> {
        for name in ["config.json", "tokenizer_config.json", "tokenizer.json"] {
            self.fetch(name).await?;
        }
        let settings = read_json(&self.folder.join("tokenizer_config.json"))?;
        if settings["chat_template"].is_null() {
            self.fetch("chat_template.jinja").await?;
        }
        Ok(())
    }

    async fn fetch_weights(&self) -> Result<(), Error> {
        if !self.folder.join(INDEX).exists() {
            self.fetch_weights_or_index().await?;
        }
        for name in weight_files(self.folder)? {
            self.fetch(&name).await?;
        }
        Ok(())
    }

    /// Large models have an index of shards instead of one file.
    async fn fetch_weights_or_index(&self) -> Result<(), Error> {
        let Err(error) = self.fetch(WEIGHTS).await else {
            return Ok(());
        };
        let is_absent = matches!(error.status(), Some(403 | 404));
        if !is_absent {
            return Err(error);
        }
        // With neither, the error names the file that most models have.
        self.fetch(INDEX).await.map_err(|_| error)
    }

    /// The file gets its name only once it is whole. Until then it is deleted on any way out.
    async fn fetch(&self, name: &str) -> Result<(), Error> {
        let path = self.folder.join(name);
        if path.exists() {
            return Ok(());
        }
        let mut response = self.request(name).await?;
        let io = |error| file_error(&path, error);
        tokio::fs::create_dir_all(self.folder).await.map_err(io)?;
        let (file, partial) = tempfile::Builder::new()
            .suffix(".part")
            .tempfile_in(self.folder)
            .map_err(io)?
            .into_parts();
        let mut file = tokio::fs::File::from_std(file);
        let bar = self.progress_bar(name, response.content_length());
        while let Some(bytes) = response.chunk().await.map_err(interrupted)? {
            file.write_all(&bytes).await.map_err(io)?;
            bar.inc(bytes.len() as u64);
        }
        file.flush().await.map_err(io)?;
        file.sync_all().await.map_err(io)?;
        bar.finish_and_clear();
        tokio::task::spawn_blocking(move || keep_if_whole(partial, &path))
            .await
            .map_err(failed)?
    }

    async fn request(&self, name: &str) -> Result<Response, Error> {
        let endpoint = self.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{}/resolve/main/{name}", self.model);
        let url = Url::parse(&url).map_err(|_| unusable("HF_ENDPOINT is not a URL"))?;
        let mut request = self.client.get(url);
        // reqwest drops this header on a redirect to another host.
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.map_err(interrupted)?;
        let status = response.status().as_u16();
        let (kind, advice) = match status {
            200 => return Ok(response),
            401 | 403 => (
                ErrorKind::Auth,
                "check the name, and set HF_TOKEN if the model is gated or private",
            ),
            404 => (
                ErrorKind::Config,
                "check the name, and that it is a chat model with safetensors weights",
            ),
            _ => (ErrorKind::Unavailable, "try again later"),
        };
        let message = format!("cannot download {name} of {}: {advice}", self.model);
        Err(Error::new(kind, message).with_status(status))
    }

    fn progress_bar(&self, name: &str, len: Option<u64>) -> ProgressBar {
        if !self.shows_progress {
            return ProgressBar::hidden();
        }
        let size = match len {
            Some(len) => format!(" ({})", DecimalBytes(len)),
            None => String::new(),
        };
        // The bar itself only shows in a terminal.
        eprintln!("Downloading {name} of {}{size}", self.model);
        let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = len.map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.with_style(style)
    }
}

fn keep_if_whole(download: TempPath, destination: &Path) -> Result<(), Error> {
    if !is_whole(&download, destination) {
        let file = destination.display();
        let message = format!("the download of {file} is incomplete or damaged");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    download
        .persist(destination)
        .map_err(|error| file_error(destination, error))
}

/// A server that states no length can end a body early unnoticed, so the content is checked too.
fn is_whole(download: &Path, destination: &Path) -> bool {
    match destination.extension().and_then(OsStr::to_str) {
        Some("json") => read_json(download).is_ok(),
        Some("safetensors") => holds_tensors(download),
        _ => true,
    }
}

fn holds_tensors(path: &Path) -> bool {
    let Ok(bytes) = std::fs::read(path) else {
        return false;
    };
    candle_core::safetensors::SliceSafetensors::new(&bytes).is_ok()
}
