//! Downloads a model's files from Hugging Face.

use super::error::load_error;
use super::files::{
    CONFIG, INDEX, OPTIONAL, REQUIRED, WEIGHTS, is_plain_name, read_json, weight_files,
};
use super::hub::Hub;
use super::partial_file::PartialFile;
use crate::support::causes;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use reqwest::header::{CONTENT_RANGE, ETAG, HeaderMap, HeaderValue, IF_RANGE, RANGE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Response, StatusCode, Url};
use std::path::Path;
use std::time::Duration;
use structout::{Error, ErrorKind};
use structout_inference::Config;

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
    /// file, and some mirrors do so only for `HEAD`.
    pub async fn current_commit(&self) -> Result<Option<String>, Error> {
        let response = self
            .send(
                &client(Policy::none())?,
                Method::HEAD,
                MAIN,
                CONFIG,
                HeaderMap::new(),
            )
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
        let path = folder.join(CONFIG);
        if let Err(why) = Config::new(&read_json(&path)?) {
            // The model's owner may mend it.
            _ = std::fs::remove_file(path);
            return Err(load_error(why));
        }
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

    /// Downloads a file, from where an earlier run has left off.
    async fn fetch(&self, folder: &Path, revision: &str, name: &str) -> Result<(), Error> {
        let path = folder.join(name);
        if path.exists() {
            return Ok(());
        }
        let Some(mut partial) = PartialFile::open(&path).await? else {
            return Ok(());
        };
        // A branch may have moved since. A commit's files never change.
        if revision == MAIN {
            partial.clear().await?;
        }
        if partial.is_whole().await? {
            return partial.finish().await;
        }
        match self.write_rest(&mut partial, revision, name).await {
            Ok(()) => partial.finish().await,
            Err(error) => {
                partial.abandon().await;
                Err(error)
            }
        }
    }

    /// Fills `partial`, and asks for the rest whenever the connection breaks.
    async fn write_rest(
        &self,
        partial: &mut PartialFile,
        revision: &str,
        name: &str,
    ) -> Result<(), Error> {
        let first = self.request_rest(partial, revision, name, None).await?;
        let version = first.headers().get(ETAG).cloned();
        let bar = self.progress_bar(
            name,
            first.content_length().map(|rest| partial.len() + rest),
        );
        let mut response = Ok(first);
        let (mut furthest, mut retries) = (partial.len(), 0);
        loop {
            let error = match async { append(response?, partial, &bar).await }.await {
                Err(error) if error.kind() == ErrorKind::Unavailable => error,
                outcome => {
                    bar.finish_and_clear();
                    return outcome;
                }
            };
            if partial.len() > furthest {
                (furthest, retries) = (partial.len(), 0);
            }
            if retries == MAX_RETRIES {
                return Err(error);
            }
            tokio::time::sleep(FIRST_BACKOFF * (1 << retries)).await;
            retries += 1;
            response = self
                .request_rest(partial, revision, name, version.clone())
                .await;
        }
    }

    /// Asks for the bytes that `partial` lacks. It is cleared if the answer starts anywhere else.
    async fn request_rest(
        &self,
        partial: &mut PartialFile,
        revision: &str,
        name: &str,
        version: Option<HeaderValue>,
    ) -> Result<Response, Error> {
        if partial.len() > 0 {
            let range = format!("bytes={}-", partial.len())
                .parse()
                .map_err(load_error)?;
            let mut headers = HeaderMap::from_iter([(RANGE, range)]);
            headers.extend(version.map(|version| (IF_RANGE, version)));
            match self.request(revision, name, headers).await {
                // A server that ignores the range, or whose file has changed, sends all of it.
                Ok(whole) if whole.status() == StatusCode::OK => {
                    partial.clear().await?;
                    return Ok(whole);
                }
                Ok(rest) if range_start(&rest).is_none_or(|start| start == partial.len()) => {
                    return Ok(rest);
                }
                Err(error) if error.status() != Some(416) => return Err(error),
                _ => partial.clear().await?,
            }
        }
        self.request(revision, name, HeaderMap::new()).await
    }

    /// Asks for a file, and waits out rate limits. A stored token may have expired, which the hub holds
    /// against public files too, so after a 401 the file is asked for without it.
    async fn send(
        &self,
        client: &Client,
        method: Method,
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
            let mut request = client
                .request(method.clone(), url.clone())
                .headers(headers.clone());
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
        let response = self
            .send(&self.client, Method::GET, revision, name, headers)
            .await?;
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

/// The first byte of a partial response, as in `bytes 100-199/200`.
fn range_start(response: &Response) -> Option<u64> {
    let range = response.headers().get(CONTENT_RANGE)?.to_str().ok()?;
    range
        .strip_prefix("bytes ")?
        .split('-')
        .next()?
        .parse()
        .ok()
}

async fn append(
    mut response: Response,
    partial: &mut PartialFile,
    bar: &ProgressBar,
) -> Result<(), Error> {
    while let Some(bytes) = response.chunk().await.map_err(download_error)? {
        partial.append(&bytes).await?;
        bar.set_position(partial.len());
    }
    Ok(())
}
