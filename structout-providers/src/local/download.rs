//! Downloads a model's files from Hugging Face.

use super::error::{inference_error, load_error};
use super::files::{
    CONFIG, INDEX, OPTIONAL, REQUIRED, WEIGHTS, file_error, is_plain_name, read_json, weight_files,
};
use super::hub::Hub;
use crate::support::causes;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use reqwest::header::{ETAG, HeaderMap, IF_RANGE, RANGE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode, Url};
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;
use structout::{Error, ErrorKind};
use structout_inference::{Config, is_whole_weights_file};
use tempfile::TempPath;
use tokio::fs::File;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

const MAIN: &str = "main";

/// How often a download is resumed with no progress, and a rate limit is waited out.
const MAX_RETRIES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(300);

fn client(redirects: Policy) -> Result<Client, Error> {
    Client::builder()
        .connect_timeout(Duration::from_secs(30))
        .read_timeout(Duration::from_secs(300))
        .redirect(redirects)
        .build()
        .map_err(download_error)
}

/// Whether the error means that the file does not exist. Some mirrors answer 403 for a missing file.
fn is_absence(error: &Error) -> bool {
    matches!(error.status(), Some(403 | 404))
}

fn download_error(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let message = format!("the model's download failed: {}", causes(&error));
    Error::new(ErrorKind::Unavailable, message).with_source(error)
}

pub(super) struct Download<'a> {
    client: Client,
    hub: &'a Hub,
    model: &'a str,
    shows_progress: bool,
}

impl<'a> Download<'a> {
    pub fn new(hub: &'a Hub, model: &'a str, shows_progress: bool) -> Result<Self, Error> {
        Ok(Self {
            client: client(Policy::default())?,
            hub,
            model,
            shows_progress,
        })
    }

    /// The commit of the main branch. The hub names the commit in a header before it redirects to a
    /// file.
    pub async fn current_commit(&self) -> Result<Option<String>, Error> {
        let response = self
            .get(&client(Policy::none())?, MAIN, CONFIG, HeaderMap::new())
            .await?;
        let header = response.headers().get("x-repo-commit");
        let commit = header.and_then(|value| value.to_str().ok());
        Ok(commit
            .filter(|commit| is_plain_name(commit))
            .map(str::to_owned))
    }

    /// Fetches each file that the folder lacks, all at one commit.
    pub async fn all_into(&self, folder: &Path, commit: Option<&str>) -> Result<(), Error> {
        let revision = commit.unwrap_or(MAIN);
        let fetch = |name| self.fetch(folder, revision, name);
        // A model that cannot run here is refused before its gigabytes are fetched.
        fetch(CONFIG).await?;
        Config::new(&read_json(&folder.join(CONFIG))?).map_err(load_error)?;
        for name in REQUIRED {
            fetch(name).await?;
        }
        for name in OPTIONAL {
            if let Err(error) = fetch(name).await
                && !is_absence(&error)
            {
                return Err(error);
            }
        }
        // Large models have an index of shards instead of a single weights file.
        if !folder.join(INDEX).exists()
            && let Err(error) = fetch(WEIGHTS).await
        {
            if !is_absence(&error) {
                return Err(error);
            }
            // If the index is missing too, report the weights file, which most models have.
            fetch(INDEX).await.map_err(|_| error)?;
        }
        for name in weight_files(folder)? {
            self.fetch(folder, revision, &name).await?;
        }
        Ok(())
    }

    /// Downloads a file under a temporary name, and renames it once complete. A partial file is
    /// always deleted.
    async fn fetch(&self, folder: &Path, revision: &str, name: &str) -> Result<(), Error> {
        let path = folder.join(name);
        if path.exists() {
            return Ok(());
        }
        let response = self.request(revision, name, HeaderMap::new()).await?;
        let io = |error| file_error(&path, error);
        tokio::fs::create_dir_all(folder).await.map_err(io)?;
        let (file, partial) = tempfile::Builder::new()
            .suffix(".part")
            .tempfile_in(folder)
            .map_err(io)?
            .into_parts();
        let mut file = File::from_std(file);
        let bar = self.progress_bar(name, response.content_length());
        let resume = |headers| self.request(revision, name, headers);
        write_body(response, resume, &mut file, &bar).await?;
        file.flush().await.map_err(io)?;
        file.sync_all().await.map_err(io)?;
        bar.finish_and_clear();
        tokio::task::spawn_blocking(move || keep_if_complete(partial, &path))
            .await
            .map_err(inference_error)?
    }

    /// Gets a file, and waits out rate limits. A stored token may have expired, which the hub holds
    /// against public files too, so after a 401 the file is asked for without it.
    async fn get(
        &self,
        client: &Client,
        revision: &str,
        name: &str,
        headers: HeaderMap,
    ) -> Result<Response, Error> {
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{}/resolve/{revision}/{name}", self.model);
        let url = Url::parse(&url).map_err(|_| load_error("HF_ENDPOINT is not a URL"))?;
        let mut token = self.hub.token.as_ref();
        let mut retries = 0;
        loop {
            let mut request = client.get(url.clone()).headers(headers.clone());
            // The token cannot leak: reqwest drops the header on a redirect to another host.
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let response = request.send().await.map_err(download_error)?;
            match response.status() {
                StatusCode::UNAUTHORIZED if token.is_some() => token = None,
                StatusCode::TOO_MANY_REQUESTS if retries < MAX_RETRIES => {
                    let wait = named_wait(&response).unwrap_or(Duration::from_secs(1 << retries));
                    tokio::time::sleep(wait.min(LONGEST_WAIT)).await;
                    retries += 1;
                }
                _ => return Ok(response),
            }
        }
    }

    async fn request(
        &self,
        revision: &str,
        name: &str,
        headers: HeaderMap,
    ) -> Result<Response, Error> {
        let response = self.get(&self.client, revision, name, headers).await?;
        let status = response.status().as_u16();
        let (kind, advice) = match status {
            200 | 206 => return Ok(response),
            401 | 403 => (
                ErrorKind::Auth,
                "check the name, and set HF_TOKEN or run `hf auth login` if the model is gated or private",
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
        // The progress bar only shows in a terminal, so a plain line is printed too.
        eprintln!("Downloading {name} of {}{size}", self.model);
        let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = len.map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.with_style(style)
    }
}

fn named_wait(response: &Response) -> Option<Duration> {
    let seconds = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    seconds.trim().parse().ok().map(Duration::from_secs)
}

/// Writes a body to `file`, and asks `resume` for the rest whenever the connection breaks.
async fn write_body<F>(
    first: Response,
    resume: impl Fn(HeaderMap) -> F,
    file: &mut File,
    bar: &ProgressBar,
) -> Result<(), Error>
where
    F: Future<Output = Result<Response, Error>>,
{
    let version = first.headers().get(ETAG).cloned();
    let mut response = Ok(first);
    let (mut furthest, mut retries) = (0, 0);
    loop {
        let error = match async { append(response?, file, bar).await }.await {
            Err(error) if error.kind() == ErrorKind::Unavailable => error,
            outcome => return outcome,
        };
        let written = bar.position();
        if written > furthest {
            (furthest, retries) = (written, 0);
        }
        if retries == MAX_RETRIES {
            return Err(error);
        }
        tokio::time::sleep(FIRST_BACKOFF * (1 << retries)).await;
        retries += 1;
        let range = format!("bytes={written}-").parse().map_err(load_error)?;
        let mut headers = HeaderMap::from_iter([(RANGE, range)]);
        headers.extend(version.clone().map(|version| (IF_RANGE, version)));
        response = resume(headers).await;
    }
}

/// Adds a body to the file, whose length is the bar's position.
async fn append(mut response: Response, file: &mut File, bar: &ProgressBar) -> Result<(), Error> {
    let io = |error| load_error(format_args!("the download cannot be written: {error}"));
    // A server that ignores the range, or whose file has changed, sends all of it.
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0).await.map_err(io)?;
        file.rewind().await.map_err(io)?;
        bar.set_position(0);
    }
    while let Some(bytes) = response.chunk().await.map_err(download_error)? {
        file.write_all(&bytes).await.map_err(io)?;
        bar.inc(bytes.len() as u64);
    }
    Ok(())
}

fn keep_if_complete(download: TempPath, destination: &Path) -> Result<(), Error> {
    if !is_complete(&download, destination) {
        let file = destination.display();
        let message = format!("the download of {file} is incomplete or damaged");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    download
        .persist(destination)
        .map_err(|error| file_error(destination, error))
}

/// Whether a downloaded file parses. A server that states no length can end a body early unnoticed.
fn is_complete(download: &Path, destination: &Path) -> bool {
    match destination.extension().and_then(OsStr::to_str) {
        Some("json") => read_json(download).is_ok(),
        Some("safetensors") => is_whole_weights_file(download),
        _ => true,
    }
}
