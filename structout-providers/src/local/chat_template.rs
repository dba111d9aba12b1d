//! Renders a conversation with the model's Jinja chat template.

use super::error::load_error;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind as JinjaErrorKind};
use serde_json::{Value, json};
use std::fmt::Write;
use structout::chat::{Request, Role};
use structout::{Error, ErrorKind};

pub(super) struct ChatTemplate {
    environment: Environment<'static>,
    /// The template variables that never change: special tokens and switches.
    constants: Value,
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
        })
    }

    pub fn render(
        &self,
        request: &Request,
        escape_controls: impl Fn(&str) -> String,
    ) -> Result<String, Error> {
        let turn = |role: &str, text: &str| json!({"role": role, "content": escape_controls(text)});
        let mut turns = Vec::new();
        if let Some(system) = &request.system {
            turns.push(turn("system", system));
        }
        for message in &request.messages {
            let role = role_name(message.role)?;
            turns.push(turn(role, &message.text));
        }
        let mut context = self.constants.clone();
        context["messages"] = turns.into();
        let rendered = self
            .environment
            .get_template("chat")
            .and_then(|template| template.render(Serde(context)));
        rendered.map_err(|error| {
            Error::new(
                ErrorKind::BadRequest,
                format_args!("the model's chat template refuses the conversation: {error}"),
            )
        })
    }
}

fn constants(settings: &Value) -> Value {
    let mut constants = json!({
        "add_generation_prompt": true,
        // Thinking is off, since the grammar leaves no room for Qwen3's reasoning.
        "enable_thinking": false,
        "tools": null,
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
        _ => Err(Error::new(
            ErrorKind::BadRequest,
            format_args!("the local model does not know the role {role:?}"),
        )),
    }
}
