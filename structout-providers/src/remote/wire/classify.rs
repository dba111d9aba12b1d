//! Classifies an error response by its status and text.

use crate::remote::failure::RejectedParam;
use structout::ErrorKind;
use structout::chat::{Message, Outlook};

const AUTH: [&str; 4] = [
    "api_key_invalid",
    "incorrect api key",
    "invalid_api_key",
    "authentication_error",
];
const QUOTA: [&str; 7] = [
    "insufficient_quota",
    "spend_limit",
    "usage_limit_exceeded",
    "credit_balance",
    "credit balance",
    "billing_error",
    "api usage limits",
];
const CONTEXT: [&str; 13] = [
    "maximum model length",
    "exceed model maximum",
    "maximum prompt length",
    "context_length",
    "context length",
    "context window",
    "context size",
    "exceed_context",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens allowed",
    "too large for model",
];
/// Phrases for a fault of the schema. Ollama and llama-server report some of these faults with a 500.
const SCHEMA: [&str; 11] = [
    "invalid schema",
    "invalid json schema",
    "schemas contains",
    "schema is too",
    "too many states",
    "unsupported keyword",
    "grammar",
    ".schema",
    "schema conversion",
    "failed to parse input",
    "load model vocabulary required for format",
];
const MODE: [&str; 15] = [
    "tool choice requires",
    "response_format",
    "response format",
    "output format",
    "output_config",
    "text.format",
    "json_schema",
    "json mode",
    "structured output",
    "structured_output",
    "allowedpartnermodelfeatures",
    "tool_choice",
    "support tools",
    "function tools",
    "requested parameters",
];
/// Phrases that may blame the schema. They are vague, so the other lists are checked first.
const PERHAPS_SCHEMA: [&str; 2] = ["schema", "request contains an invalid argument"];
const FILTERED: [&str; 2] = ["\"content_filter\"", "content_policy_violation"];
/// Phrases for a request with more tokens than the account may use in a whole minute, so that no
/// retry helps.
const OVERSIZED: [&str; 1] = ["request too large"];
/// Phrases for a limit that lifts only the next day.
const DAILY: [&str; 2] = ["perday", "tokens per day"];
/// How vLLM ends the 503 for a full queue.
const FULL_QUEUE: [&str; 1] = ["on a different instance"];
/// Phrases for a bad model name or parameter, which would fail every request alike. A batch stops
/// at other words too, only later.
const SETUP: [&str; 16] = [
    "model not found",
    "model identifier is invalid",
    "on-demand throughput",
    "supported api model names",
    "organization_on_hold",
    "inference_geo_required",
    "cmek_key_disabled",
    "failed_precondition",
    "supported on this route",
    "model_not_found",
    "invalid_model",
    "not a valid model",
    "model not exist",
    "unsupported_parameter",
    "unknown_parameter",
    "extra_forbidden",
];
/// Phrases of a server that is not set up for tools. llama-server says so with a 500.
const NO_TOOLS: [&str; 3] = ["--jinja", "--enable-auto-tool-choice", "support tools"];
/// Parts of the error codes with which the Responses API fails a request that can never work.
const REQUEST_CODES: [&str; 6] = [
    "invalid_",
    "unsupported_",
    "image",
    "_mismatch",
    "_not_found",
    "_too_large",
];
/// Phrases for a supported parameter whose value is out of range, which the user must fix.
const OUT_OF_RANGE: [&str; 7] = [
    "too large",
    "up to",
    "at most",
    "maximum",
    "less than",
    "between",
    "range",
];
/// Phrases for a parameter that is not supported.
const REFUSED: [&str; 9] = [
    "unsupported",
    "not support",
    "deprecated",
    "unrecognized",
    "unknown",
    "not permitted",
    "not allowed",
    "extra_forbidden",
    "only be set",
];

pub(super) struct ErrorInfo<'a> {
    /// The response's status, or the one that an error inside a 200 names.
    pub status: Option<u16>,
    pub code: &'a str,
    /// The whole error text, in lower case.
    pub text: &'a str,
    /// The request's messages, which the error may repeat.
    pub messages: &'a [Message],
    pub is_json: bool,
    /// Whether the request asked for structured output, so that the output mode can be the cause.
    pub is_structured: bool,
    pub has_effort: bool,
    pub has_user_tools: bool,
}

impl ErrorInfo<'_> {
    /// The kind of error. The status is checked first, since a busy server's message may repeat any
    /// name.
    pub fn kind(&self) -> ErrorKind {
        match self.status {
            Some(400 | 404 | 500) if self.lacks_tools() => ErrorKind::BadRequest,
            Some(401) => ErrorKind::Auth,
            Some(402) => ErrorKind::Quota,
            Some(403 | 429) if self.mentions(&QUOTA) => ErrorKind::Quota,
            Some(403) if self.mentions(&["moderation", "flagged"]) => ErrorKind::Refused,
            Some(403) => ErrorKind::Auth,
            Some(408 | 504) => ErrorKind::Timeout,
            Some(413) if self.mentions(&["rate_limit"]) => ErrorKind::Quota,
            Some(413) => ErrorKind::ContextTooLong,
            Some(429) if self.mentions(&DAILY) || self.mentions(&OVERSIZED) => ErrorKind::Quota,
            Some(429) => ErrorKind::RateLimit,
            Some(503) if self.mentions(&FULL_QUEUE) => ErrorKind::RateLimit,
            Some(409 | 502..) => ErrorKind::Unavailable,
            Some(500) if !self.is_json => ErrorKind::Unavailable,
            None if self.mentions(&["overloaded", "service_unavailable"]) => ErrorKind::Unavailable,
            None if self.mentions(&["rate_limit_e", "too_many_requests"]) => ErrorKind::RateLimit,
            _ => self.kind_by_text(),
        }
    }

    fn kind_by_text(&self) -> ErrorKind {
        let blames_request = match self.status {
            Some(status) => (400..500).contains(&status),
            None => self.mentions(&["invalid_request"]) || self.has_code(&REQUEST_CODES),
        };
        let can_blame_schema =
            self.is_structured && matches!(self.status, None | Some(400 | 422 | 500));
        let can_blame_mode = self.is_structured && (blames_request || self.status == Some(501));
        let is_by_policy = self.has_code(&["policy"])
            || (self.code == "invalid_prompt" && self.mentions(&["policy", "safety"]));
        // Schema errors are checked first: they name the user's fields, and a field may be called
        // `credit_balance`.
        if can_blame_schema && self.mentions(&SCHEMA) {
            ErrorKind::UnsupportedSchema
        } else if self.says_itself(&QUOTA) {
            ErrorKind::Quota
        } else if self.says_itself(&AUTH) {
            ErrorKind::Auth
        } else if self.mentions(&CONTEXT) {
            ErrorKind::ContextTooLong
        } else if self.mentions(&FILTERED) || is_by_policy {
            ErrorKind::Refused
        } else if blames_request && self.blames_effort() {
            // An effort error is not a mode error, though Anthropic has both effort and format in
            // `output_config`.
            ErrorKind::BadRequest
        } else if can_blame_mode && self.mentions(&MODE) {
            ErrorKind::UnsupportedMode
        } else if can_blame_schema && blames_request && self.mentions(&PERHAPS_SCHEMA) {
            ErrorKind::UnsupportedSchema
        } else if blames_request {
            ErrorKind::BadRequest
        } else if self.mentions(&["rate_limit", "rate limit"]) {
            ErrorKind::RateLimit
        } else {
            ErrorKind::Unavailable
        }
    }

    pub fn outlook(&self, kind: ErrorKind) -> Outlook {
        let is_oversized = self.status == Some(413) || self.mentions(&OVERSIZED);
        // A server also reports a schema error for output that it cannot parse, which is no lasting
        // fault.
        let is_schema_at_fault =
            self.mentions(&["schema"]) || (self.status == Some(400) && self.mentions(&SCHEMA));
        let is_setup = matches!(self.status, Some(404 | 405 | 407)) || self.mentions(&SETUP);
        match kind {
            // A server's timeout is retried: unlike after our own timeout, the server is known to
            // have given up.
            ErrorKind::RateLimit | ErrorKind::Unavailable | ErrorKind::Timeout => Outlook::Passing,
            ErrorKind::Auth | ErrorKind::UnsupportedMode => Outlook::Lasting,
            ErrorKind::Quota if !is_oversized => Outlook::Lasting,
            ErrorKind::UnsupportedSchema if is_schema_at_fault => Outlook::Lasting,
            ErrorKind::BadRequest if is_setup || self.blames_effort() || self.lacks_tools() => {
                Outlook::Lasting
            }
            _ => Outlook::Isolated,
        }
    }

    /// The parameter that the server has rejected, if any.
    pub fn rejected_param(&self) -> Option<RejectedParam> {
        // Logprobs count at any status: OpenAI rejects them with a 403, and self-hosted servers
        // with a 500.
        if self.mentions(&["logprob", "log prob", "log-prob"]) {
            return Some(RejectedParam::Logprobs);
        }
        if !matches!(self.status, Some(400 | 404 | 422)) {
            return None;
        }
        if self.mentions(&["function tools"]) && self.mentions(&["responses"]) {
            Some(RejectedParam::ToolsOnChat)
        } else if let Some(rejected_param) = self.first_named_param() {
            Some(rejected_param)
        } else if self.mentions(&["tool"]) && self.mentions(&["choice", "forc"]) {
            Some(RejectedParam::ForcedTool)
        } else if self.mentions(&["requested parameters"]) {
            Some(RejectedParam::Unspecified)
        } else if self.mentions(&["supported on this route"]) {
            Some(RejectedParam::Path)
        } else if self.blames_effort() {
            Some(RejectedParam::Effort)
        } else {
            None
        }
    }

    /// The unsupported parameter that the error names first, since a list of supported parameters
    /// may follow.
    fn first_named_param(&self) -> Option<RejectedParam> {
        if !self.mentions(&REFUSED) || self.mentions(&OUT_OF_RANGE) {
            return None;
        }
        let parameters = [
            ("temperature", RejectedParam::Temperature),
            ("max_tokens", RejectedParam::MaxTokensName),
            ("max_completion_tokens", RejectedParam::MaxTokensName),
            ("tool_choice", RejectedParam::ForcedTool),
            ("seed", RejectedParam::Seed),
        ];
        let place_of =
            |(name, rejected_param)| Some((self.text.find::<&str>(name)?, rejected_param));
        let (_, first) = parameters
            .into_iter()
            .filter_map(place_of)
            .min_by_key(|(at, _)| *at)?;
        Some(first)
    }

    fn lacks_tools(&self) -> bool {
        self.has_user_tools && self.mentions(&NO_TOOLS)
    }

    fn blames_effort(&self) -> bool {
        self.has_effort && self.mentions(&["effort", "think"])
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// Whether the error has one of the phrases, other than in a passage that it repeats from the request.
    fn says_itself(&self, phrases: &[&str]) -> bool {
        const MARGIN_BYTES: usize = 8;
        let text = self.text;
        let is_in_request = |passage: &str| {
            let mut texts = self.messages.iter().map(|message| &message.text);
            texts.any(|text| text.to_lowercase().contains(passage))
        };
        let is_echo = |(start, phrase): (usize, &str)| {
            let end = start + phrase.len();
            let with_lead =
                &text[text.floor_char_boundary(start.saturating_sub(MARGIN_BYTES))..end];
            let with_tail = &text[start..text.ceil_char_boundary(end + MARGIN_BYTES)];
            is_in_request(with_lead) || is_in_request(with_tail)
        };
        let first_of = |phrase: &&str| text.match_indices(*phrase).next();
        !phrases.iter().filter_map(first_of).all(is_echo)
    }

    fn has_code(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.code.contains(part))
    }
}
