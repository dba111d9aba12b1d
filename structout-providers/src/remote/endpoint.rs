//! One model at one address.

use super::address;
use super::habits::{Habits, Learnt};
use super::http::{Connection, Limits, lock};
use super::preset::Preset;
use super::wire::Wire;
use reqwest::Url;
use serde_json::{Map, Value};
use std::sync::{Mutex, OnceLock};
use structout::Error;
use structout::chat::{Profile, Request};

pub(super) struct Endpoint {
    pub preset: &'static Preset,
    pub model: String,
    pub base_url: Option<String>,
    pub extra_body: Map<String, Value>,
    pub limits: Limits,
    pub connection: Connection,
    /// Whether the Ollama behind an OpenAI address is too old to refuse a long prompt, once that is known.
    pub is_old_ollama: OnceLock<bool>,
    learnt: Mutex<Learnt>,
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
            is_old_ollama: OnceLock::new(),
            learnt: Mutex::default(),
        }
    }

    pub fn base(&self) -> Result<Url, Error> {
        address::base(self.preset, self.base_url.as_deref())
    }

    /// Whether the address is not the vendor's own, so that the server may be Ollama or llama.cpp.
    pub fn is_stand_in(&self) -> bool {
        let base = self.base().ok();
        let host = base.as_ref().and_then(Url::host_str).unwrap_or_default();
        self.preset.has_stand_ins && !host.ends_with("api.openai.com")
    }

    /// Ollama's own API, if requests may move there. It would ignore a user's fields for OpenAI's.
    pub fn ollama_wire(&self) -> Option<&'static dyn Wire> {
        self.preset.ollama.filter(|_| self.extra_body.is_empty())
    }

    pub fn profile(&self) -> Profile {
        self.preset.profile(&self.model, self.is_stand_in())
    }

    pub fn habits(&self, request: &Request) -> Habits {
        lock(&self.learnt).habits_for(request)
    }

    pub fn learn(&self, request: &Request, habits: Habits) {
        lock(&self.learnt).add(request, habits);
    }
}
