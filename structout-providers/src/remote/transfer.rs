//! Runs a request from start to end, streamed or not, with its retries.

use super::address::is_loopback;
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::final_chunks::{ResponseMetadata, final_chunks};
use super::http::{self, Admission, Events, Frame, Key, RetrySchedule, Secrets};
use super::quirks::{OllamaDetection, Quirks};
use super::route::{Api, Route};
use super::wire::{EventPosition, ReplyReader};
use crate::runtime::require_tokio;
use reqwest::Client;
use std::collections::VecDeque;
use structout::chat::{Chunk, Outlook, Request, Retries, Usage};
use structout::{Error, ErrorKind};
use tokio::time::{sleep_until, timeout_at};

pub(super) struct Transfer<'a> {
    endpoint: &'a Endpoint,
    request: &'a Request,
    streaming: bool,
    route: Route<'a>,
    schedule: RetrySchedule<'a>,
    /// The key that the last request was sent with.
    key: Option<Key>,
    /// Whether the request has been handed to the HTTP client.
    is_sent: bool,
    /// The response, once its headers have arrived.
    events: Option<Events>,
    reader: ReplyReader<'a>,
    /// The usage of earlier requests that failed and were retried.
    failed_usage: Usage,
    /// The chunks of a finished reply that the caller has yet to take.
    final_chunks: VecDeque<Chunk>,
}

impl<'a> Transfer<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        streaming: bool,
    ) -> Result<Self, Error> {
        let route = Route::new(endpoint, request, streaming, endpoint.quirks(request))?;
        let key = endpoint.connection.fixed_key();
        // Headers are validated up front: an invalid header is a configuration error, not a failed
        // request.
        endpoint.headers(key)?;
        Ok(Self {
            endpoint,
            request,
            streaming,
            schedule: RetrySchedule::new(&endpoint.limits, request),
            is_sent: false,
            events: None,
            key: key.cloned(),
            reader: route.reader(endpoint, key),
            route,
            failed_usage: Usage::default(),
            final_chunks: VecDeque::new(),
        })
    }

    /// The tokens that the server has counted for the last response.
    pub fn counted(&self) -> Usage {
        self.reader.counted()
    }

    pub fn has_reasoning(&self) -> bool {
        self.reader.has_reasoning()
    }

    /// Whether the reply is from Ollama's OpenAI-compatible API.
    pub fn is_from_ollama_compat(&self) -> bool {
        self.reader.is_from_ollama()
    }

    pub fn route(&self) -> &Route<'a> {
        &self.route
    }

    /// The next chunk. Nothing follows an error or [`Chunk::End`].
    pub async fn next(&mut self) -> Result<Chunk, Error> {
        if let Some(chunk) = self.final_chunks.pop_front() {
            return Ok(chunk);
        }
        let endpoint = self.endpoint;
        require_tokio()?;
        let client = endpoint
            .connection
            .client(is_loopback(&self.route.post.url))?;
        self.schedule.start_clock();
        loop {
            match self.next_before_deadline(client).await {
                Ok(chunk) => {
                    self.schedule.stop_clock();
                    return Ok(chunk);
                }
                Err(failure) => match self.quirks_after(&failure) {
                    Some(quirks) => self.reroute(quirks)?,
                    None => self.wait_to_retry(failure).await?,
                },
            }
        }
    }

    async fn next_before_deadline(&mut self, client: &Client) -> Result<Chunk, Failure> {
        loop {
            let step_deadline = self.schedule.step_deadline();
            let Ok(step) = timeout_at(step_deadline, self.advance(client)).await else {
                return Err(self.schedule.timed_out());
            };
            let has_time = self.schedule.has_time();
            let is_whole = self.events.as_ref().is_some_and(Events::is_whole);
            // Past the deadline, only a reply that has arrived in full is still taken.
            match step? {
                Some(chunk) if has_time || self.reader.is_closed() => return Ok(chunk),
                None if has_time || is_whole => {}
                _ => return Err(self.schedule.timed_out()),
            }
        }
    }

    /// Sends the request or reads an event, and returns a chunk if any is ready.
    async fn advance(&mut self, client: &Client) -> Result<Option<Chunk>, Failure> {
        let Some(events) = &mut self.events else {
            self.events = Some(self.send(client).await?);
            return Ok(None);
        };
        let status = events.status();
        let frame = events.next(&self.endpoint.limits).await;
        if status.is_redirection() {
            return Err(http::redirected(status));
        }
        if !status.is_success() {
            // The status serves as the message if the body cannot be read.
            let body = frame
                .ok()
                .flatten()
                .map_or_else(|| status.to_string(), |frame| frame.text);
            self.reader.take_error(Some(status.as_u16()), &body)?;
        } else {
            match frame? {
                Some(Frame {
                    text,
                    is_error: true,
                }) => self.reader.take_error_event(&text)?,
                Some(Frame { text, .. }) => self.reader.take(&text, position_in(events))?,
                None => self.reader.take_end()?,
            }
        }

        if self.has_found_ollama() {
            self.reroute(self.quirks_for_ollama())?;
            return Ok(None);
        }
        if self.reader.is_closed() {
            self.reader.check_turn()?;
            self.finish();
            Ok(self.final_chunks.pop_front())
        } else if self.streaming {
            Ok(self.reader.deliver().map(Chunk::Text))
        } else {
            Ok(None)
        }
    }

    async fn send(&mut self, client: &Client) -> Result<Events, Failure> {
        let Endpoint {
            connection, limits, ..
        } = self.endpoint;
        let admission = connection.pause.wait_for_admission(limits).await?;
        self.key = connection.key().await?;
        self.reset_response();
        let headers = self.endpoint.headers(self.key.as_ref())?;
        self.is_sent = true;
        let events = self.route.post.send(client, headers, limits).await?;
        if admission == Admission::Probe && events.status() != 429 {
            connection.pause.clear();
        }
        Ok(events)
    }

    fn finish(&mut self) {
        let mut quirks = self.route.quirks;
        if self.route.api == Api::Ollama {
            quirks.ollama = OllamaDetection::Confirmed;
        }
        self.endpoint.record_quirks(self.request, quirks);

        let secrets = self.secrets();
        let headers = self.events.as_ref().map(Events::headers);
        let metadata = ResponseMetadata {
            model: headers.and_then(http::served_model),
            request_id: headers.and_then(http::request_id),
            cost: headers.and_then(http::cost),
            failed_usage: self.failed_usage,
        };
        self.final_chunks = final_chunks(&mut self.reader, &metadata, &secrets);
    }

    /// Whether to discard the response and send the request to Ollama's native API instead.
    fn has_found_ollama(&self) -> bool {
        self.reader.is_from_ollama()
            && self.route.quirks.ollama == OllamaDetection::Undetected
            && self.endpoint.ollama_wire().is_some()
            && !self.reader.has_delivered()
    }

    fn quirks_for_ollama(&self) -> Quirks {
        Quirks {
            ollama: OllamaDetection::Suspected,
            ..self.route.quirks
        }
    }

    /// The quirks with which to retry at once, without backoff, if a workaround may help.
    fn quirks_after(&self, failure: &Failure) -> Option<Quirks> {
        let quirks = self.route.quirks;
        if self.reader.has_delivered() || self.events.is_none() {
            None
        } else if self.has_found_ollama() {
            Some(self.quirks_for_ollama())
        } else if self.route.api == Api::Ollama {
            let as_for_any_api = || quirks.after(failure, &self.route.wire_request);
            quirks.after_trying_ollama(failure).or_else(as_for_any_api)
        } else {
            quirks.after(failure, &self.route.wire_request)
        }
    }

    fn reroute(&mut self, quirks: Quirks) -> Result<(), Error> {
        // A reply that is set aside has been paid for.
        self.count_failed(self.reader.cost());
        self.route = Route::new(self.endpoint, self.request, self.streaming, quirks)?;
        self.reset_response();
        Ok(())
    }

    /// Waits out the backoff before a retry, or returns the call's final error.
    async fn wait_to_retry(&mut self, mut failure: Failure) -> Result<(), Error> {
        let mut cost = self.reader.cost();
        if self.may_be_billed(&failure) {
            cost = cost.or_estimate(self.request, 0);
        }
        self.count_failed(cost);
        if let Some(events) = &self.events {
            http::add_headers(&mut failure, events.headers());
        }
        // A request is not retried once text has been delivered, since the text would be duplicated.
        // A batch retries a paid request itself, so that its cost limit hears of it first.
        let is_left_to_batch = self.request.retries == Retries::Paced && cost.total_tokens() > 0;
        let is_retryable = !self.reader.has_delivered() && !is_left_to_batch;
        let pause = &self.endpoint.connection.pause;
        let Some(resume_at) = self.schedule.next_retry(&mut failure, pause, is_retryable) else {
            return Err(self.error(failure));
        };
        if let Some(limit) = self.spent_limit(cost.input_tokens) {
            let message = format!(
                "{limit} ran out on requests that failed: {}",
                failure.message
            );
            return Err(self.error(Failure::new(ErrorKind::Budget, message)));
        }
        self.reset_response();
        sleep_until(resume_at).await;
        Ok(())
    }

    fn count_failed(&mut self, usage: Usage) {
        self.failed_usage += usage;
        self.request.note_repeat(usage);
    }

    /// Whether the model may have worked on a request that the server has neither answered nor turned down.
    fn may_be_billed(&self, failure: &Failure) -> bool {
        match &self.events {
            // A gateway has stopped waiting, and the model behind it goes on.
            Some(_) if matches!(failure.status, Some(504 | 524)) => true,
            Some(events) => events.status().is_success() && !failure.is_reported,
            None => {
                self.is_sent
                    && !failure
                        .source
                        .as_ref()
                        .is_some_and(reqwest::Error::is_connect)
            }
        }
    }

    /// The name of the call's limit that the failed requests have used up, if any.
    fn spent_limit(&self, next_input_tokens: u64) -> Option<&'static str> {
        let failed_tokens = self.failed_usage.total_tokens();
        let after_next_input = failed_tokens.saturating_add(next_input_tokens);
        let tokens_left = self.request.tokens_left;
        if tokens_left.is_some_and(|left| after_next_input >= left) {
            Some("the token budget")
        } else if self.request.reaches_cost_limit(self.failed_usage) {
            Some("`max_cost`")
        } else {
            None
        }
    }

    fn reset_response(&mut self) {
        self.is_sent = false;
        self.events = None;
        self.reader = self.route.reader(self.endpoint, self.key.as_ref());
    }

    fn error(&self, mut failure: Failure) -> Error {
        if self.route.quirks.has_tools_only_on_responses
            && self.endpoint.quirks(self.request) != self.route.quirks
        {
            failure.message += " (this model has tools only on `openai-responses:`)";
        }
        let url = &self.route.post.url;
        let has_response = self.events.is_some();
        // With no status, only words say that the error will last. A batch goes by its other rows.
        let is_by_words = failure.is_reported && failure.status.is_none();
        if self.request.retries != Retries::ByProvider
            && is_by_words
            && failure.outlook == Outlook::Lasting
        {
            failure.outlook = Outlook::Isolated;
        }
        let error = self
            .endpoint
            .report(failure, url, self.key.as_ref(), has_response);
        error.with_usage(self.failed_usage)
    }

    fn secrets(&self) -> Secrets {
        let connection = &self.endpoint.connection;
        connection.secrets(&self.route.post.url, self.key.as_ref())
    }
}

/// The position of the event that was read last.
fn position_in(events: &Events) -> EventPosition {
    if events.is_whole() {
        EventPosition::Whole
    } else if events.has_ended() {
        EventPosition::Last
    } else {
        EventPosition::Inner
    }
}
