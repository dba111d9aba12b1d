//! An encoded POST request, which can be sent more than once.

use super::events::{Events, Framing};
use super::limits::Limits;
use crate::remote::failure::Failure;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, Response, Url};

pub(in crate::remote) struct Post {
    pub url: Url,
    pub body: Vec<u8>,
    /// The expected framing of the response.
    pub framing: Framing,
}

impl Post {
    pub async fn send(
        &self,
        client: &Client,
        headers: HeaderMap,
        limits: &Limits,
    ) -> Result<Events, Failure> {
        let request = client.post(self.url.clone()).headers(headers);
        send(request.body(self.body.clone()), self.framing, limits).await
    }
}

/// Sends a request whose response is expected to have `framing`.
pub(in crate::remote) async fn send(
    request: RequestBuilder,
    framing: Framing,
    limits: &Limits,
) -> Result<Events, Failure> {
    let is_streamed = framing != Framing::Whole;
    let response = limits
        .with_idle_timeout(is_streamed, request.send())
        .await?;
    let framing = framing_of(&response, framing);
    Ok(Events::new(response, framing, limits))
}

/// The actual framing of a response. An error is a whole body, as is the reply of a server that
/// cannot stream.
fn framing_of(response: &Response, expected: Framing) -> Framing {
    if !response.status().is_success() {
        return Framing::Whole;
    }
    let content_type = response.headers().get(CONTENT_TYPE);
    let is_plain_json =
        content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    match expected {
        Framing::ServerSent if is_plain_json => Framing::Whole,
        _ => expected,
    }
}
