//! An endpoint: a model at an address, with its settings and its cached quirks.

use super::cloud::{CloudScope, Deployment};
use super::failure::Failure;
use super::http::{self, Connection, ErrorContext, Key, Limits, lock};
use super::preset::Preset;
use super::quirks::{QuirkCache, Quirks};
use super::wire::Wire;
use super::{address, identity};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::{Map, Value};
use std::sync::{Mutex, OnceLock};
use structout::Error;
use structout::chat::{Profile, Request};

pub(super) struct Endpoint {
    pub preset: &'static Preset,
    pub model: String,
    pub base_url: Option<String>,
    pub scope: CloudScope,
    pub extra_body: Map<String, Value>,
    pub limits: Limits,
    pub connection: Connection,
    /// Whether the Ollama behind an OpenAI address is too old to refuse a long prompt. Set on the
    /// first check.
    pub is_old_ollama: OnceLock<bool>,
    quirk_cache: Mutex<QuirkCache>,
}

impl Endpoint {
    pub fn new(preset: &'static Preset, model: String) -> Self {
        Self {
            preset: preset.by_model.map_or(preset, |choose| choose(&model)),
            model,
            base_url: None,
            scope: CloudScope::default(),
            extra_body: Map::new(),
            limits: Limits::default(),
            connection: Connection::default(),
            is_old_ollama: OnceLock::new(),
            quirk_cache: Mutex::default(),
        }
    }

    pub fn base(&self) -> Result<Url, Error> {
        let url_rules = self.preset.url_rules();
        let base_url = self.base_url.as_deref();
        match self.preset.cloud {
            Some(cloud) => (cloud.base)(&Deployment {
                model: &self.model,
                base_url,
                scope: &self.scope,
                url_rules,
            }),
            None => address::base(url_rules, base_url),
        }
    }

    pub fn headers(&self, key: Option<&Key>) -> Result<HeaderMap, Error> {
        self.connection.header_map(self.preset.headers, key)
    }

    /// Turns the failure of a request to `url`, sent with `key`, into a redacted error.
    pub fn report(
        &self,
        failure: Failure,
        url: &Url,
        key: Option<&Key>,
        has_response: bool,
    ) -> Error {
        let context = ErrorContext {
            vendor: self.preset.spec,
            url,
            key_names: &self.preset.key_names(),
            has_key: self.connection.credential.is_some(),
            has_response,
        };
        http::report(failure, &context, &self.connection.secrets(url, key))
    }

    /// Whether the address is a compatible server, such as Ollama or llama.cpp, rather than the
    /// vendor's own.
    pub fn is_compatible_server(&self) -> bool {
        let base = self.base().ok();
        let host = base.as_ref().and_then(Url::host_str).unwrap_or_default();
        self.preset.allows_compatible_servers && !host.ends_with("api.openai.com")
    }

    /// Ollama's native API, if requests may switch to it. They may not with `extra_body`, whose
    /// OpenAI fields the native API would ignore.
    pub fn ollama_wire(&self) -> Option<&'static dyn Wire> {
        self.preset.ollama.filter(|_| self.extra_body.is_empty())
    }

    pub fn profile(&self) -> Profile {
        let profile = self
            .preset
            .profile(&self.model, self.is_compatible_server());
        let base = self.base().ok();
        let address = base.as_ref().map(identity::address).unwrap_or_default();
        let settings = identity::settings(self.preset, &self.extra_body, &self.connection.headers);
        profile.with_address(address).with_settings(settings)
    }

    pub fn quirks(&self, request: &Request) -> Quirks {
        lock(&self.quirk_cache).quirks_for(request)
    }

    pub fn record_quirks(&self, request: &Request, quirks: Quirks) {
        lock(&self.quirk_cache).add(request, quirks);
    }
}
