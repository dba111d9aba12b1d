//! Which of a server's APIs a request goes to, and the HTTP request for it.

use super::endpoint::Endpoint;
use super::habits::{Habits, Ollama};
use super::http::{Framing, Key, Post};
use super::wire::{Ask, Body, Caching, Reader, Target, ToolChoice, Watch, Wire, has_pdf};
use reqwest::Url;
use serde_json::{Map, Value, json};
use structout::chat::{Output, Request};
use structout::{Error, ErrorKind};

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    /// The one that the user has named.
    Named,
    /// Responses in place of chat completions.
    Responses,
    /// Ollama's own in place of its imitation of OpenAI's.
    Ollama,
}

pub(super) struct Route<'a> {
    pub api: Api,
    pub habits: Habits,
    pub wire: &'static dyn Wire,
    pub ask: Ask<'a>,
    pub post: Post,
}

impl<'a> Route<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        streaming: bool,
        mut habits: Habits,
    ) -> Result<Self, Error> {
        let base = endpoint.base()?;
        if base.port() == Some(OLLAMA_PORT) {
            habits.ollama = habits.ollama.max(Ollama::Suspected);
        }
        let (api, wire) = choose(endpoint, request, habits);
        let ask = Ask::new(target(endpoint, api, habits, streaming), request, streaming)?;
        let body = wire.encode(&ask);
        let url = url_of(base, api, &body);
        let bytes = body
            .into_bytes(&extra_body(endpoint, api))
            .map_err(|error| Error::new(ErrorKind::Config, error))?;
        let post = Post {
            url,
            body: bytes,
            framing: framing(wire, streaming),
        };
        Ok(Self {
            api,
            habits,
            wire,
            ask,
            post,
        })
    }

    /// For the response to a request that has `key`.
    pub fn reader(&self, endpoint: &Endpoint, key: Option<&Key>) -> Reader<'a> {
        let request = self.ask.request;
        let is_in_prompt = |secret: &str| {
            let texts = request.messages.iter().map(|message| &message.text);
            texts
                .chain(&request.system)
                .any(|text| text.contains(secret))
        };
        let secrets = endpoint.connection.secrets(&self.post.url, key);
        let watch = Watch(secrets.barred_from_replies(is_in_prompt));
        Reader::new(self.wire, self.ask, endpoint.limits.max_body_bytes, watch)
    }
}

fn choose(endpoint: &Endpoint, request: &Request, habits: Habits) -> (Api, &'static dyn Wire) {
    let preset = endpoint.preset;
    let is_ollama = matches!(habits.ollama, Ollama::Suspected | Ollama::Reached);
    if is_ollama && let Some(wire) = endpoint.ollama_wire() {
        return (Api::Ollama, wire);
    }
    let has_tool = matches!(request.output, Output::Tool(_));
    let needs_responses = (has_tool && habits.has_tools_only_on_responses)
        || (preset.has_pdf_only_on_responses && has_pdf(request));
    match preset.responses {
        Some(wire) if needs_responses => (Api::Responses, wire),
        _ => (Api::Named, preset.wire),
    }
}

fn target(endpoint: &Endpoint, api: Api, habits: Habits, streaming: bool) -> Target<'_> {
    let preset = endpoint.preset;
    let is_stand_in = endpoint.is_stand_in();
    let is_vendors_model = preset.is_vendors_model(&endpoint.model, is_stand_in);
    let tool_choice = if api == Api::Ollama {
        ToolChoice::Impossible
    } else if habits.refuses_forced_tool {
        ToolChoice::Unforced
    } else if is_stand_in {
        ToolChoice::Required
    } else {
        preset.tool_choice
    };
    Target {
        vendor: preset.spec,
        model: &endpoint.model,
        takes_pdf: preset.pdf && api != Api::Ollama,
        takes_temperature: !habits.refuses_temperature,
        takes_seed: preset.seed && !habits.refuses_seed,
        gives_logprobs: preset.logprobs && !habits.refuses_logprobs[usize::from(streaming)],
        caching: if habits.refuses_cache_marks {
            Caching::Unmarked
        } else {
            preset.caching(&endpoint.model)
        },
        is_vendors_model,
        wants_other_limit_name: habits.wants_other_limit_name,
        tool_choice,
        may_omit_reason: (is_stand_in || preset.may_omit_reason) && api != Api::Ollama,
    }
}

fn url_of(mut base: Url, api: Api, body: &Body) -> Url {
    let has_version = base.path().ends_with("/v1");
    if let Ok(mut segments) = base.path_segments_mut() {
        segments.pop_if_empty();
        if api == Api::Ollama {
            if has_version {
                segments.pop();
            }
            segments.push("api");
        }
        segments.extend(&body.path);
    }
    if let Some((name, value)) = body.query {
        base.query_pairs_mut().append_pair(name, value);
    }
    base
}

/// The user's fields, in the words of the API that is used.
fn extra_body(endpoint: &Endpoint, api: Api) -> Map<String, Value> {
    let mut fields = endpoint.extra_body.clone();
    if api == Api::Responses
        && let Some(effort) = fields.remove("reasoning_effort")
    {
        fields.insert("reasoning".to_owned(), json!({"effort": effort}));
    }
    fields
}

fn framing(wire: &dyn Wire, streaming: bool) -> Framing {
    if !streaming {
        Framing::Whole
    } else if wire.streams_lines() {
        Framing::Lines
    } else {
        Framing::ServerSent
    }
}
