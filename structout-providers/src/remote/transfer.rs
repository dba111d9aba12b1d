//! One request from start to end, whole or streamed, with its repeats.

use super::endpoint::Endpoint;
use super::failure::Failure;
use super::http::{self, Circumstances, Events, Post, Schedule, Secrets};
use super::wire::{Ask, Ending, Place, Reader};
use reqwest::Client;
use std::collections::VecDeque;
use structout::Error;
use structout::chat::{Chunk, Request, Usage};
use tokio::time::{sleep_until, timeout_at};

/// Room for a model's name that is a file's path, as llama-server's is.
const MAX_NAME_BYTES: usize = 256;

pub(super) struct Transfer<'a> {
    endpoint: &'a Endpoint,
    streaming: bool,
    post: Post,
    schedule: Schedule<'a>,
    /// The response, once its head has arrived.
    events: Option<Events>,
    reader: Reader<'a>,
    /// What the requests that failed on the way have cost.
    lost_usage: Usage,
    /// The chunks of a finished reply that the caller has yet to take.
    closing: VecDeque<Chunk>,
}

impl<'a> Transfer<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        streaming: bool,
    ) -> Result<Self, Error> {
        let ask = Ask::new(endpoint.target(), request, streaming)?;
        let post = endpoint.post(&ask)?;
        let max_bytes = endpoint.limits.max_body_bytes;
        let key = endpoint.connection.key.as_deref();
        Ok(Self {
            endpoint,
            streaming,
            post,
            schedule: Schedule::new(&endpoint.limits, request.elapsed),
            events: None,
            reader: Reader::new(endpoint.preset.wire, ask, max_bytes, key),
            lost_usage: Usage::default(),
            closing: VecDeque::new(),
        })
    }

    /// The next chunk. Nothing follows an error or [`Chunk::End`].
    pub async fn next(&mut self) -> Result<Chunk, Error> {
        if let Some(chunk) = self.closing.pop_front() {
            return Ok(chunk);
        }
        let endpoint = self.endpoint;
        let client = endpoint.connection.client()?;
        self.schedule.start_clock();
        loop {
            match self.next_in_time(client).await {
                Ok(chunk) => {
                    self.schedule.stop_clock();
                    return Ok(chunk);
                }
                Err(failure) => self.wait_to_repeat(failure).await?,
            }
        }
    }

    async fn next_in_time(&mut self, client: &Client) -> Result<Chunk, Failure> {
        loop {
            let cutoff = self.schedule.cutoff();
            let Ok(step) = timeout_at(cutoff, self.advance(client)).await else {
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

    /// Sends the request or reads one event, and returns what that has made ready.
    async fn advance(&mut self, client: &Client) -> Result<Option<Chunk>, Failure> {
        let Endpoint {
            connection, limits, ..
        } = self.endpoint;
        let Some(events) = &mut self.events else {
            connection.wait_for_turn(limits.longest_pause()).await?;
            self.events = Some(self.post.send(client, limits).await?);
            return Ok(None);
        };
        let status = events.status();
        let event = events.next(limits).await;
        if status.is_redirection() {
            return Err(http::redirected(status));
        }
        if !status.is_success() {
            // The status says enough if the body cannot be read.
            let body = event.ok().flatten().unwrap_or_else(|| status.to_string());
            self.reader.take_error(Some(status.as_u16()), &body)?;
        } else if let Some(event) = event? {
            self.reader.take(&event, place_in(events))?;
        } else {
            self.reader.take_end()?;
        }

        if self.reader.is_closed() {
            self.finish()?;
            Ok(self.closing.pop_front())
        } else if self.streaming {
            Ok(self.reader.deliver().map(Chunk::Text))
        } else {
            Ok(None)
        }
    }

    fn finish(&mut self) -> Result<(), Failure> {
        let ending = self.reader.finish()?;
        let secrets = self.secrets();
        let origin = self.origin(&ending, &secrets);
        let rest = if ending.quotes_server {
            secrets.redact(&ending.rest)
        } else {
            ending.rest
        };
        if !rest.is_empty() {
            self.closing.push_back(Chunk::Text(rest));
        }
        self.closing.push_back(origin);
        self.closing.push_back(Chunk::End {
            stop: ending.stop,
            usage: ending.usage + self.lost_usage,
        });
        Ok(())
    }

    fn origin(&self, ending: &Ending, secrets: &Secrets) -> Chunk {
        let headers = self.events.as_ref().map(Events::headers);
        let served_model = headers.and_then(http::served_model);
        let id_in_headers = headers.and_then(http::request_id);
        let model = served_model.or(ending.model.as_deref());
        let request_id = ending.request_id.as_deref().or(id_in_headers);
        Chunk::Origin {
            model: model.map(|name| secrets.excerpt(name, MAX_NAME_BYTES)),
            request_id: request_id.map(|id| secrets.excerpt(id, MAX_NAME_BYTES)),
        }
    }

    /// Returns once the request may be sent again, or else with the call's error.
    async fn wait_to_repeat(&mut self, mut failure: Failure) -> Result<(), Error> {
        self.lost_usage += self.reader.discard();
        if let Some(events) = &self.events {
            http::add_headers(&mut failure, events.headers());
        }
        // After the first byte of text, a repeat would double it.
        let is_repeatable = !self.reader.has_delivered();
        let connection = &self.endpoint.connection;
        let Some(resume_at) = self.schedule.plan(&mut failure, connection, is_repeatable) else {
            return Err(self.error(failure));
        };
        self.events = None;
        sleep_until(resume_at).await;
        Ok(())
    }

    fn error(&self, failure: Failure) -> Error {
        let preset = self.endpoint.preset;
        let circumstances = Circumstances {
            vendor: preset.spec,
            url: &self.post.url,
            key_variable: preset.key_variables[0],
            has_key: self.endpoint.connection.key.is_some(),
            has_response: self.events.is_some(),
        };
        http::report(failure, &circumstances, &self.secrets()).with_usage(self.lost_usage)
    }

    fn secrets(&self) -> Secrets {
        self.endpoint.connection.secrets(&self.post.url)
    }
}

/// The place of the event that was read last.
fn place_in(events: &Events) -> Place {
    if events.is_whole() {
        Place::Whole
    } else if events.has_ended() {
        Place::Last
    } else {
        Place::Inner
    }
}
