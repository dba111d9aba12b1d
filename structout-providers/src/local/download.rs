//! Model files from Hugging Face.

use super::unusable;
use crate::support::{causes, env};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Client, Response, Url};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use structout::{Error, ErrorKind};
use tokio::io::AsyncWriteExt;

const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// The folder that holds the model's files, once any that are missing have been downloaded.
pub(super) async fn folder_of(model: &str, shows_progress: bool) -> Result<PathBuf, Error> {
    if Path::new(model).is_dir() {
        return Ok(model.into());
    }
    if model.split('/').count() > 2 || !model.split('/').all(is_plain_name) {
        return Err(unusable(format_args!(
            "`{model}` is neither a folder nor a name such as `Qwen/Qwen3-1.7B`"
        )));
    }
    let cache = env("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = env("HF_HOME")
        .map(PathBuf::from)
        .or(cache.map(|cache| cache.join("huggingface")));
    let folder = home
        .ok_or_else(|| unusable("there is no home folder: set HF_HOME"))?
        .join("structout")
        .join(model);
    let client = Client::builder()
        .connect_timeout(Duration::from_secs(30))
        .read_timeout(Duration::from_secs(300))
        .build();
    let hub = Hub {
        client: client.map_err(interrupted)?,
        model,
        folder: &folder,
        shows_progress,
    };

    for name in ["config.json", "tokenizer_config.json", "tokenizer.json"] {
        hub.fetch(name).await?;
    }
    if read_json(&folder.join("tokenizer_config.json"))?["chat_template"].is_null() {
        hub.fetch("chat_template.jinja").await?;
    }
    if !folder.join(INDEX).exists()
        && let Err(error) = hub.fetch(WEIGHTS).await
    {
        // Large models have an index of shards instead.
        let is_absent = matches!(error.status(), Some(403 | 404));
        if !is_absent || hub.fetch(INDEX).await.is_err() {
            return Err(error);
        }
    }
    for name in weight_files(&folder)? {
        hub.fetch(&name).await?;
    }
    Ok(folder)
}

pub(super) fn weight_files(folder: &Path) -> Result<BTreeSet<String>, Error> {
    if !folder.join(INDEX).exists() {
        return Ok([WEIGHTS.to_owned()].into());
    }
    let index = read_json(&folder.join(INDEX))?;
    let names = index["weight_map"]
        .as_object()
        .into_iter()
        .flat_map(|map| map.values());
    let checked = |name: &Value| {
        name.as_str()
            .filter(|name| is_plain_name(name))
            .map(str::to_owned)
    };
    names
        .map(|name| {
            checked(name).ok_or_else(|| unusable(format_args!("{INDEX} names the file {name}")))
        })
        .collect()
}

pub(super) fn read_json(path: &Path) -> Result<Value, Error> {
    let bytes = std::fs::read(path).map_err(|error| file_error(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| file_error(path, error))
}

pub(super) fn file_error(path: &Path, why: impl std::fmt::Display) -> Error {
    unusable(format_args!("{}: {why}", path.display()))
}

/// Whether the name can lead out of neither a folder nor a URL's path.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

fn interrupted(error: reqwest::Error) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        format_args!("the model's download failed: {}", causes(error)),
    )
}

struct Hub<'a> {
    client: Client,
    model: &'a str,
    folder: &'a Path,
    shows_progress: bool,
}

impl Hub<'_> {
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
        let keep = move || match is_whole(&partial, &path) {
            true => partial
                .persist(&path)
                .map_err(|error| file_error(&path, error)),
            false => Err(Error::new(
                ErrorKind::Unavailable,
                format_args!(
                    "the download of {} is incomplete or damaged",
                    path.display()
                ),
            )),
        };
        tokio::task::spawn_blocking(keep)
            .await
            .map_err(super::failed)?
    }

    async fn request(&self, name: &str) -> Result<Response, Error> {
        let endpoint = env("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let url = Url::parse(&format!(
            "{}/{}/resolve/main/{name}",
            endpoint.trim_end_matches('/'),
            self.model
        ));
        let mut request = self
            .client
            .get(url.map_err(|_| unusable("HF_ENDPOINT is not a URL"))?);
        // reqwest drops this header on a redirect to another host.
        if let Some(token) = env("HF_TOKEN") {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.map_err(interrupted)?;
        let (kind, advice) = match response.status().as_u16() {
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
        Err(Error::new(
            kind,
            format_args!("cannot download {name} of {}: {advice}", self.model),
        )
        .with_status(response.status().as_u16()))
    }

    fn progress_bar(&self, name: &str, len: Option<u64>) -> ProgressBar {
        if !self.shows_progress {
            return ProgressBar::hidden();
        }
        // The bar itself only shows in a terminal.
        eprintln!(
            "Downloading {name} of {}{}",
            self.model,
            len.map(|len| format!(" ({})", indicatif::DecimalBytes(len)))
                .unwrap_or_default()
        );
        let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        len.map_or_else(ProgressBar::no_length, ProgressBar::new)
            .with_style(style)
    }
}

/// A server that states no length can end a body early unnoticed, so the content is checked too.
fn is_whole(download: &Path, destination: &Path) -> bool {
    match destination
        .extension()
        .and_then(|extension| extension.to_str())
    {
        Some("json") => read_json(download).is_ok(),
        Some("safetensors") => std::fs::read(download)
            .is_ok_and(|bytes| candle_core::safetensors::SliceSafetensors::new(&bytes).is_ok()),
        _ => true,
    }
}
