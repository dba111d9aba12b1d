//! One model at one address, and the HTTP request that asks it.

use super::http::{Connection, Framing, Limits, Post};
use super::preset::Preset;
use super::wire::{Ask, Body, Target};
use reqwest::Url;
use serde_json::{Map, Value};
use structout::chat::Profile;
use structout::{Error, ErrorKind};

pub(super) struct Endpoint {
    pub preset: &'static Preset,
    pub model: String,
    pub base_url: Option<String>,
    pub extra_body: Map<String, Value>,
    pub limits: Limits,
    pub connection: Connection,
}

impl Endpoint {
    pub fn new(preset: &'static Preset, model: String) -> Self {
        Self {
            preset,
            model,
            base_url: None,
            extra_body: Map::new(),
            limits: Limits::default(),
            connection: Connection::default(),
        }
    }

    pub fn base(&self) -> Result<Url, Error> {
        self.preset.base(self.base_url.as_deref())
    }

    /// Whether the address is not the vendor's own, so that the server may be Ollama or llama.cpp.
    pub fn is_stand_in(&self) -> bool {
        let base = self.base().ok();
        let host = base.as_ref().and_then(Url::host_str).unwrap_or_default();
        self.preset.has_stand_ins && !host.ends_with("api.openai.com")
    }

    pub fn target(&self) -> Target<'_> {
        self.preset.target(&self.model, self.is_stand_in())
    }

    pub fn profile(&self) -> Profile {
        self.preset.profile(&self.model, self.is_stand_in())
    }

    pub fn post(&self, ask: &Ask<'_>) -> Result<Post, Error> {
        let preset = self.preset;
        let body = preset.wire.encode(ask);
        let url = self.url_of(&body)?;
        let headers = self
            .connection
            .header_map(preset.key_header, preset.headers)?;
        let bytes = body
            .into_bytes(&self.extra_body)
            .map_err(|error| Error::new(ErrorKind::Config, error))?;
        Ok(Post {
            url,
            headers,
            body: bytes,
            framing: self.framing(ask),
        })
    }

    fn url_of(&self, body: &Body) -> Result<Url, Error> {
        let mut url = self.base()?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(&body.path);
        }
        if let Some((name, value)) = body.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }

    fn framing(&self, ask: &Ask<'_>) -> Framing {
        if !ask.streaming {
            Framing::Whole
        } else if self.preset.wire.streams_lines() {
            Framing::Lines
        } else {
            Framing::ServerSent
        }
    }
}
