//! Implements `BatchApi` for an endpoint, over each vendor's batch API.

mod activity;
#[cfg(feature = "anthropic")]
mod anthropic;
mod batch_http;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "mistral")]
mod mistral;
#[cfg(feature = "openai")]
mod openai;
mod protocol;
mod rows;

use super::endpoint::Endpoint;
use super::preset::BatchKind;
use crate::runtime::{future_on_runtime, stream_on_runtime};
use batch_http::{BatchHttp, LineStream, results_expired};
use futures_util::{TryFutureExt, stream};
use protocol::Protocol;
use reqwest::Method;
use structout::chat::jobs::{BatchApi, Found, Line, Order, Outcome, Size, Status};
use structout::chat::{Profile, Reply, Request};
use structout::{BoxFuture, BoxStream, Error, ErrorKind};

fn protocol_for(kind: BatchKind) -> &'static dyn Protocol {
    match kind {
        #[cfg(feature = "openai")]
        BatchKind::OpenAiChat => &openai::OpenAiBatch("/v1/chat/completions"),
        #[cfg(feature = "openai")]
        BatchKind::OpenAiResponses => &openai::OpenAiBatch("/v1/responses"),
        #[cfg(feature = "mistral")]
        BatchKind::Mistral => &mistral::MistralBatch,
        #[cfg(feature = "anthropic")]
        BatchKind::Anthropic => &anthropic::AnthropicBatch,
        #[cfg(feature = "gemini")]
        BatchKind::Gemini => &gemini::GeminiBatch,
    }
}

impl Endpoint {
    fn protocol(&self) -> Result<&'static dyn Protocol, Error> {
        let kind = self.preset.jobs.ok_or_else(|| self.lacks_batch_api())?;
        Ok(protocol_for(kind))
    }

    fn lacks_batch_api(&self) -> Error {
        let origin = self.base().map(|base| base.origin().ascii_serialization());
        let message = format!(
            "{} at {} has no batch API, so the batch cannot be deferred",
            self.preset.spec,
            origin.unwrap_or_default()
        );
        Error::new(ErrorKind::Config, message)
    }

    async fn next_line(&self, download: &mut LineStream<'_>) -> Result<Option<Line>, Error> {
        while let Some(frame) = download.next().await? {
            let text = Some(&frame.text).filter(|_| !frame.is_error);
            let protocol = self.protocol()?;
            let line =
                text.and_then(|text| rows::stored(self, protocol, text, &download.secrets()));
            // A line without a request id is skipped. A request that so gets no result is sent again.
            if let Some(line) = line.or_else(|| rows::unreadable(&frame.text)) {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}

impl BatchApi for Endpoint {
    fn profile(&self) -> Profile {
        let mut profile = Endpoint::profile(self);
        profile.native &= self.protocol().is_ok_and(Protocol::has_native_output);
        profile
    }

    fn limits(&self) -> Size {
        self.protocol().map(Protocol::limits).unwrap_or_default()
    }

    fn encode(&self, id: &str, request: &Request, earlier: &[Outcome]) -> Result<String, Error> {
        let body = rows::body(self, request, earlier)?;
        Ok(self.protocol()?.line(id, &body))
    }

    fn decode(
        &self,
        request: &Request,
        earlier: &[Outcome],
        outcome: &Outcome,
    ) -> Result<Reply, Error> {
        rows::reply(self, request, earlier, outcome)
    }

    fn prepare<'a>(&'a self, order: Order<'a>) -> BoxFuture<'a, Result<String, Error>> {
        future_on_runtime(async move {
            let ticket = self.protocol()?.prepare(BatchHttp(self), order).await;
            ticket.map_err(|error| match error.status() {
                Some(status @ (404 | 405 | 501)) => self.lacks_batch_api().with_status(status),
                _ => error,
            })
        })
    }

    fn create<'a>(
        &'a self,
        order: Order<'a>,
        ticket: &'a str,
    ) -> BoxFuture<'a, Result<String, Error>> {
        future_on_runtime(async move {
            self.protocol()?
                .create(BatchHttp(self), order, ticket)
                .await
        })
    }

    fn was_never_sent(&self, error: &Error) -> bool {
        let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
        cause.is_some_and(reqwest::Error::is_connect)
    }

    fn delete_upload<'a>(&'a self, ticket: &'a str) -> BoxFuture<'a, Result<(), Error>> {
        future_on_runtime(async move {
            let http = BatchHttp(self);
            let Some(url) = self.protocol()?.upload_url(http, ticket) else {
                return Ok(());
            };
            let deleted = http.send(Method::DELETE, url?, |request, _| request);
            deleted.await.map(drop)
        })
    }

    fn find<'a>(
        &'a self,
        order: Order<'a>,
        ticket: &'a str,
    ) -> BoxFuture<'a, Result<Found, Error>> {
        future_on_runtime(
            async move { self.protocol()?.find(BatchHttp(self), order, ticket).await },
        )
    }

    fn status<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<Status, Error>> {
        future_on_runtime(async move {
            let (http, protocol) = (BatchHttp(self), self.protocol()?);
            let response = http.get(protocol.job_url(http, job)?).await?;
            protocol.status(&response)
        })
    }

    fn results<'a>(&'a self, file: &'a str) -> BoxStream<'a, Result<Line, Error>> {
        let http = BatchHttp(self);
        let next = move |mut download| async move {
            let line = self.next_line(&mut download).await?;
            Ok(line.map(|line| (line, download)))
        };
        let lines = async move {
            let download = http.download(self.protocol()?.file_url(http, file)?).await;
            let download = download.map_err(|error| match error.status() {
                Some(status @ (404 | 410)) => results_expired(error.message()).with_status(status),
                _ => error,
            })?;
            Ok(stream::try_unfold(download, next))
        };
        stream_on_runtime(lines.try_flatten_stream())
    }

    fn cancel<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<(), Error>> {
        future_on_runtime(async move {
            let http = BatchHttp(self);
            let url = self.protocol()?.cancel_url(http, job)?;
            http.post(url, &serde_json::json!({})).await.map(drop)
        })
    }
}
