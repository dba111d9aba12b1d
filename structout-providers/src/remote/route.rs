//! Chooses which of a server's APIs a request goes to, and builds the HTTP request.

use super::endpoint::Endpoint;
use super::http::{Framing, Key, Post};
use super::quirks::{OllamaDetection, Quirks};
use super::wire::{
    Body, Caching, ReplyReader, SecretScanner, Target, ToolChoice, Wire, WireRequest, has_pdf,
};
use reqwest::Url;
use serde_json::{Map, Value, json};
use structout::chat::{Output, Request};
use structout::{Error, ErrorKind};

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    /// The API that the user has named.
    Named,
    /// The Responses API, in place of chat completions.
    Responses,
    /// Ollama's native API, in place of its OpenAI-compatible API.
    Ollama,
}

pub(super) struct Route<'a> {
    pub api: Api,
    pub quirks: Quirks,
    pub wire: &'static dyn Wire,
    pub wire_request: WireRequest<'a>,
    pub post: Post,
}

impl<'a> Route<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        streaming: bool,
        mut quirks: Quirks,
    ) -> Result<Self, Error> {
        let mut base = endpoint.base()?;
        if quirks.wants_other_path {
            switch_path(&mut base);
        }
        if base.port() == Some(OLLAMA_PORT) {
            quirks.ollama = quirks.ollama.max(OllamaDetection::Suspected);
        }
        let (api, wire) = choose(endpoint, request, quirks);
        let wire_request =
            WireRequest::new(target(endpoint, api, quirks, streaming), request, streaming)?;
        let body = wire.encode(&wire_request);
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
            quirks,
            wire,
            wire_request,
            post,
        })
    }

    /// A reader for the response to a request that is sent with `key`.
    pub fn reader(&self, endpoint: &Endpoint, key: Option<&Key>) -> ReplyReader<'a> {
        let request = self.wire_request.request;
        let is_in_prompt = |secret: &str| {
            let texts = request.messages.iter().map(|message| &message.text);
            texts
                .chain(&request.system)
                .any(|text| text.contains(secret))
        };
        let secrets = endpoint.connection.secrets(&self.post.url, key);
        let scanner = SecretScanner(secrets.forbidden_in_replies(is_in_prompt));
        ReplyReader::new(
            self.wire,
            self.wire_request,
            endpoint.limits.max_body_bytes,
            scanner,
        )
    }
}

/// Switches between `/v1` and `/openai/v1`. Bedrock serves each model under only one of them.
fn switch_path(base: &mut Url) {
    let Some(root) = base.path().strip_suffix("/v1") else {
        return;
    };
    let path = match root.strip_suffix("/openai") {
        Some(root) => format!("{root}/v1"),
        None => format!("{root}/openai/v1"),
    };
    base.set_path(&path);
}

fn choose(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> (Api, &'static dyn Wire) {
    let preset = endpoint.preset;
    let is_ollama = matches!(
        quirks.ollama,
        OllamaDetection::Suspected | OllamaDetection::Confirmed
    );
    if is_ollama && let Some(wire) = endpoint.ollama_wire() {
        return (Api::Ollama, wire);
    }
    let has_tool = matches!(request.output, Output::Tool(_)) || !request.tools.is_empty();
    let needs_responses = (has_tool && quirks.has_tools_only_on_responses)
        || (preset.has_pdf_only_on_responses && has_pdf(request));
    match preset.responses {
        Some(wire) if needs_responses => (Api::Responses, wire),
        _ => (Api::Named, preset.wire),
    }
}

fn target(endpoint: &Endpoint, api: Api, quirks: Quirks, streaming: bool) -> Target<'_> {
    let preset = endpoint.preset;
    let is_compatible_server = endpoint.is_compatible_server();
    let is_vendors_model = preset.is_vendors_model(&endpoint.model, is_compatible_server);
    let tool_choice = if api == Api::Ollama {
        ToolChoice::Impossible
    } else if quirks.refuses_forced_tool {
        ToolChoice::Unforced
    } else if is_compatible_server {
        ToolChoice::Required
    } else {
        preset.tool_choice
    };
    Target {
        vendor: preset.spec,
        model: &endpoint.model,
        takes_pdf: preset.pdf && api != Api::Ollama,
        takes_temperature: !quirks.refuses_temperature,
        takes_seed: preset.seed && !quirks.refuses_seed,
        gives_logprobs: preset.logprobs && !quirks.refuses_logprobs[usize::from(streaming)],
        caching: if quirks.refuses_cache_marks {
            Caching::Unmarked
        } else {
            preset.caching(&endpoint.model)
        },
        is_vendors_model,
        wants_other_max_tokens_name: quirks.wants_other_max_tokens_name,
        wants_inner_effort: quirks.wants_inner_effort,
        writes_until_context_ends: preset.writes_until_context_ends,
        tool_choice,
        native_with_tools: preset.native_with_tools(&endpoint.model, is_compatible_server)
            && api != Api::Ollama,
        may_omit_reason: (is_compatible_server || preset.may_omit_reason) && api != Api::Ollama,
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

/// The user's extra body fields, translated for the chosen API.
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
