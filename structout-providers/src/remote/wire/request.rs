//! A request together with the capabilities of the model that it goes to.

use super::prompt_cache::{CacheMarks, Caching};
use crate::remote::model;
use structout::chat::{Attachment, Effort, Output, OutputSchema, Request, Role, ToolDefinition};
use structout::{Error, ErrorKind};

/// The model that a request goes to, and what the model supports.
#[derive(Clone, Copy)]
#[cfg_attr(not(all(feature = "openai", feature = "gemini")), expect(dead_code))]
pub(in crate::remote) struct Target<'a> {
    /// The vendor's name, for error messages.
    pub vendor: &'a str,
    pub model: &'a str,
    pub takes_pdf: bool,
    pub takes_temperature: bool,
    pub takes_seed: bool,
    pub gives_logprobs: bool,
    pub caching: Caching,
    /// Whether the model is made by the API's owner, rather than by another maker behind the same API.
    pub is_vendors_model: bool,
    /// Whether the server has rejected the output limit's usual field name for this kind of model.
    pub wants_other_max_tokens_name: bool,
    /// Whether the server has rejected its lowest or highest level, which we sent for `Off` or `Max`.
    pub wants_inner_effort: bool,
    /// Whether the server lowers the output limit to the room in its context, and has no limit of its own.
    pub writes_until_context_ends: bool,
    pub tool_choice: ToolChoice,
    /// Whether the server is known to take tools beside a schema, and a choice of none of them.
    pub native_with_tools: bool,
    /// Whether a reply may be complete without a finish reason.
    pub may_omit_reason: bool,
}

/// How a model is made to call the only tool that it is offered.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum ToolChoice {
    Named,
    /// The call is forced with `"required"`, for a server that ignores a named choice.
    Required,
    /// The call is only asked for, in the system prompt.
    Unforced,
    /// No tool is offered: the model is shown the schema, and held to it with native output.
    Impossible,
}

/// The kinds of [`Output`] that the wire formats support, so that they need no arm for other kinds.
#[derive(Clone, Copy)]
pub(super) enum OutputFormat<'a> {
    Text,
    Json,
    Native(&'a OutputSchema),
    Tool(&'a OutputSchema),
}

/// A request that has been validated against its target.
#[derive(Clone, Copy)]
pub(in crate::remote) struct WireRequest<'a> {
    pub(super) target: Target<'a>,
    pub request: &'a Request,
    pub(super) output_format: OutputFormat<'a>,
    pub streaming: bool,
    pub(super) marks: CacheMarks,
}

impl<'a> WireRequest<'a> {
    pub fn new(target: Target<'a>, request: &'a Request, streaming: bool) -> Result<Self, Error> {
        if !target.takes_pdf && has_pdf(request) {
            let message = format!(
                "{} cannot take a PDF: send its text, or its pages as images",
                target.vendor
            );
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        if has_unknown_role(request) {
            let message = format!("{} cannot take a message of this role", target.vendor);
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        let output_format = match &request.output {
            Output::Text => OutputFormat::Text,
            Output::Json => OutputFormat::Json,
            Output::Native(schema) => OutputFormat::Native(schema),
            Output::Tool(schema) if target.tool_choice == ToolChoice::Impossible => {
                OutputFormat::Native(schema)
            }
            Output::Tool(schema) => OutputFormat::Tool(schema),
            _ => {
                let message = format!("{} cannot give this kind of output", target.vendor);
                return Err(Error::new(ErrorKind::UnsupportedMode, message));
            }
        };
        Ok(Self {
            target,
            request,
            output_format,
            streaming,
            marks: CacheMarks::of(request, target.caching),
        })
    }

    /// Whether the request asks for structured output rather than plain text.
    pub(super) fn is_structured(&self) -> bool {
        !matches!(self.output_format, OutputFormat::Text)
    }

    pub(super) fn offers_tool(&self) -> bool {
        matches!(self.output_format, OutputFormat::Tool(_))
    }

    /// The user's tools that are sent. Once they may not be called, most servers do best without them.
    pub(super) fn user_tools(&self) -> &'a [ToolDefinition] {
        match self.request.may_call_tools() || self.target.native_with_tools {
            true => &self.request.tools,
            false => &[],
        }
    }

    /// The name that a tool call must have to be the answer. Some gateways turn a native schema
    /// into a tool.
    pub(super) fn tool_name(&self) -> Option<&'a str> {
        let is_users = |name: &str| self.request.tools.iter().any(|tool| tool.name == name);
        match self.output_format {
            OutputFormat::Native(schema) if is_users(&schema.name) => None,
            OutputFormat::Native(schema) | OutputFormat::Tool(schema) => Some(&schema.name),
            OutputFormat::Text | OutputFormat::Json => None,
        }
    }

    pub(super) fn temperature(&self) -> Option<f64> {
        self.request
            .temperature
            .filter(|_| self.target.takes_temperature)
    }

    pub fn seed(&self) -> Option<u32> {
        self.request.seed.filter(|_| self.target.takes_seed)
    }

    /// Whether to request logprobs. A tool call's arguments never come with logprobs.
    pub fn wants_logprobs(&self) -> bool {
        self.request.logprobs && self.target.gives_logprobs && !self.offers_tool()
    }

    /// Whether the level of reasoning is our substitute for one that Gemini does not have.
    pub fn has_substitute_effort(&self) -> bool {
        let has_levels = model::gemini(self.target.model).is_none_or(|(major, _)| major >= 3);
        let is_gemini = matches!(self.target.vendor, "gemini" | "vertex")
            && !self.target.model.contains("claude");
        is_gemini
            && has_levels
            && matches!(
                self.request.reasoning_effort,
                Some(Effort::Off | Effort::Max)
            )
    }

    pub fn has_cache_mark(&self) -> bool {
        self.marks.is_any() || self.marks.caching == Caching::Breakpoint
    }

    /// The system prompt, with an added instruction if the tool call cannot be forced.
    pub(super) fn system(&self) -> Option<String> {
        let instruction = match (&self.request.output, self.target.tool_choice) {
            (Output::Tool(schema), ToolChoice::Unforced) => {
                format!("Answer only by calling the tool `{}`, once.", schema.name)
            }
            (Output::Tool(schema), ToolChoice::Impossible) => {
                format!("Answer only with JSON of this schema:\n{}", schema.json)
            }
            _ => return self.request.system.clone(),
        };
        Some(match &self.request.system {
            Some(system) => format!("{system}\n\n{instruction}"),
            None => instruction,
        })
    }
}

fn has_unknown_role(request: &Request) -> bool {
    let mut roles = request.messages.iter().map(|message| &message.role);
    roles.any(|role| !matches!(role, Role::User | Role::Assistant | Role::Tool))
}

pub(in crate::remote) fn has_pdf(request: &Request) -> bool {
    request
        .messages
        .iter()
        .flat_map(|message| &message.attachments)
        .any(Attachment::is_pdf)
}
