//! Renders a conversation with the model's Jinja chat template.

use super::error::load_error;
use super::tools;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind as JinjaErrorKind};
use serde_json::{Value, json};
use std::fmt::Write;
use structout::chat::{Message, Output, Request, Role};
use structout::{Error, ErrorKind};

pub(super) struct ChatTemplate {
    environment: Environment<'static>,
    /// The template variables that never change: special tokens and switches.
    constants: Value,
    has_tools: bool,
}

/// The text of a token in `tokenizer_config.json`, which may be wrapped in an object.
pub(super) fn token<'a>(settings: &'a Value, name: &str) -> &'a Value {
    settings[name].get("content").unwrap_or(&settings[name])
}

impl ChatTemplate {
    /// Compiles the template. `separate` is the content of `chat_template.jinja`, which newer
    /// models have.
    pub fn new(settings: &Value, separate: Option<String>) -> Result<Self, Error> {
        let embedded = embedded_source(settings).map(str::to_owned);
        let Some(source) = separate.or(embedded) else {
            return Err(load_error(
                "it has no chat template: use an instruction-tuned model",
            ));
        };
        let bad = |error| load_error(format_args!("its chat template: {error}"));
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()
            .map_err(bad)?;
        let mut environment = Environment::new();
        environment.set_syntax(syntax);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |why: String| {
            Err::<(), _>(minijinja::Error::new(JinjaErrorKind::InvalidOperation, why))
        });
        environment.add_function("strftime_now", strftime_now);
        environment.add_filter("tojson", tojson);
        // The `iterable` test follows Python, where `tools` is not iterable while it is none.
        environment.add_test("iterable", |value: &minijinja::Value| {
            !value.is_none() && value.try_iter().is_ok()
        });
        environment
            .add_template_owned("chat", without_generation_tags(&source))
            .map_err(bad)?;
        Ok(Self {
            environment,
            constants: constants(settings),
            has_tools: source.contains(tools::OPENER),
        })
    }

    /// Whether the template offers tools in the syntax that we read.
    pub fn has_tools(&self) -> bool {
        self.has_tools
    }

    pub fn render(
        &self,
        request: &Request,
        escape_controls: impl Fn(&str) -> String,
    ) -> Result<String, Error> {
        let turn = |role: &str, content: String| json!({"role": role, "content": content});
        let mut turns = Vec::new();
        if let Some(system) = &request.system {
            turns.push(turn("system", escape_controls(system)));
        }
        for message in &request.messages {
            let role = role_name(message.role)?;
            turns.push(turn(role, content(message, &escape_controls)));
        }
        let mut context = self.constants.clone();
        context["messages"] = turns.into();
        // Free text is not held to an answer by any grammar, so there the tools must go.
        let shows_tools = request.may_call_tools() || request.output != Output::Text;
        let shown = request.tools.iter().filter(|_| shows_tools);
        let as_json =
            |tool| minijinja::Value::from_safe_string(escape_controls(&tools::definition(tool)));
        let tools = Some(Vec::from_iter(shown.map(as_json))).filter(|all| !all.is_empty());
        let context = minijinja::context! { tools, ..minijinja::Value::from(Serde(context)) };
        let rendered = self
            .environment
            .get_template("chat")
            .and_then(|template| template.render(context));
        rendered.map_err(|error| {
            Error::new(
                ErrorKind::BadRequest,
                format_args!("the model's chat template refuses the conversation: {error}"),
            )
        })
    }
}

/// A message's text and its calls. Not every template that offers tools writes their calls.
fn content(message: &Message, escape: impl Fn(&str) -> String) -> String {
    let text = Some(escape(message.text.as_str())).filter(|text| !text.is_empty());
    let calls = message
        .tool_calls
        .iter()
        .map(|call| tools::written(call, &escape));
    Vec::from_iter(text.into_iter().chain(calls)).join("\n")
}

/// The `tojson` filter. Unlike minijinja's, it escapes no HTML, and takes a tool as the JSON that it is.
fn tojson(value: &minijinja::Value, _: minijinja::value::Rest<minijinja::Value>) -> String {
    match value.as_str().filter(|_| value.is_safe()) {
        Some(json) => json.to_owned(),
        None => serde_json::to_string(value).unwrap_or_default(),
    }
}

fn constants(settings: &Value) -> Value {
    let mut constants = json!({
        "add_generation_prompt": true,
        // Thinking is off, since the grammar leaves no room for Qwen3's reasoning.
        "enable_thinking": false,
        "documents": null,
        "bos_token": "",
        "eos_token": "",
        "additional_special_tokens": settings["additional_special_tokens"],
    });
    for source in [settings, &settings["extra_special_tokens"]] {
        let names = source
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys());
        for name in names.filter(|name| name.ends_with("_token")) {
            if let Some(text) = token(source, name).as_str() {
                constants[name] = text.into();
            }
        }
    }
    constants
}

/// The `strftime_now` template function. If it is missing, Llama 3.2's template gives a fixed date.
fn strftime_now(format: &str) -> Result<String, minijinja::Error> {
    let mut text = String::new();
    write!(text, "{}", chrono::Local::now().format(format)).map_err(|_| {
        minijinja::Error::new(
            JinjaErrorKind::InvalidOperation,
            "the format of a date is not valid",
        )
    })?;
    Ok(text)
}

/// Replaces `{% generation %}` blocks with `{% if true %}`. The tag marks the model's own words for
/// training, and only prints its body.
fn without_generation_tags(source: &str) -> String {
    let rewrite = |after_opening: &str| {
        let (tag, _) = after_opening.split_once("%}").unwrap_or_default();
        match tag.trim_matches(['-', '+']).trim() {
            "generation" => after_opening.replacen("generation", "if true", 1),
            "endgeneration" => after_opening.replacen("endgeneration", "endif", 1),
            _ => after_opening.to_owned(),
        }
    };
    let pieces: Vec<_> = source.split("{%").map(rewrite).collect();
    pieces.join("{%")
}

/// The template in `tokenizer_config.json`, which may hold several named templates.
fn embedded_source(settings: &Value) -> Option<&str> {
    match &settings["chat_template"] {
        Value::Array(named) => {
            let default = named.iter().find(|entry| entry["name"] == "default")?;
            default["template"].as_str()
        }
        only => only.as_str(),
    }
}

fn role_name(role: Role) -> Result<&'static str, Error> {
    match role {
        Role::User => Ok("user"),
        Role::Assistant => Ok("assistant"),
        Role::Tool => Ok("tool"),
        _ => Err(Error::new(
            ErrorKind::BadRequest,
            format_args!("the local model does not know the role {role:?}"),
        )),
    }
}
