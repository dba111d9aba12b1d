//! A request as bytes, which can be sent more than once.

use super::events::{Events, Framing};
use super::limits::Limits;
use crate::remote::failure::Failure;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Response, Url};

pub(in crate::remote) struct Post {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// How the response is expected to come.
    pub framing: Framing,
}

impl Post {
    pub async fn send(&self, client: &Client, limits: &Limits) -> Result<Events, Failure> {
        let request = client
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(self.body.clone());
        let is_streamed = self.framing != Framing::Whole;
        let response = limits.within_idle(is_streamed, request.send()).await?;
        let framing = self.framing_of(&response);
        Ok(Events::new(response, framing, limits))
    }

    /// An error comes whole, and so does the reply of a server that cannot stream.
    fn framing_of(&self, response: &Response) -> Framing {
        if !response.status().is_success() {
            return Framing::Whole;
        }
        let content_type = response.headers().get(CONTENT_TYPE);
        let is_plain_json =
            content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        match self.framing {
            Framing::ServerSent if is_plain_json => Framing::Whole,
            expected => expected,
        }
    }
}
