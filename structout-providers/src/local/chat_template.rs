//! The model's own way to write a conversation.

use super::unusable;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind as JinjaErrorKind};
use serde_json::{Value, json};
use structout::chat::{Request, Role};
use structout::{Error, ErrorKind};

pub(super) struct ChatTemplate {
    environment: Environment<'static>,
    bos_token: Value,
    eos_token: Value,
}

/// The text of a token in `tokenizer_config.json`, which may be wrapped in an object.
pub(super) fn token<'a>(settings: &'a Value, name: &str) -> &'a Value {
    settings[name].get("content").unwrap_or(&settings[name])
}

impl ChatTemplate {
    /// `separate` is the content of `chat_template.jinja`, where newer models keep it.
    pub fn new(settings: &Value, separate: Option<String>) -> Result<Self, Error> {
        let embedded = embedded_source(settings).map(str::to_owned);
        let Some(source) = separate.or(embedded) else {
            return Err(unusable(
                "it has no chat template: use an instruction-tuned model",
            ));
        };
        let bad = |error| unusable(format_args!("its chat template: {error}"));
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
        environment
            .add_template_owned("chat", source)
            .map_err(bad)?;
        let text = |name| json!(token(settings, name).as_str().unwrap_or_default());
        Ok(Self {
            environment,
            bos_token: text("bos_token"),
            eos_token: text("eos_token"),
        })
    }

    pub fn render(
        &self,
        request: &Request,
        shield: impl Fn(&str) -> String,
    ) -> Result<String, Error> {
        let turn = |role: &str, text: &str| json!({"role": role, "content": shield(text)});
        let mut turns = Vec::new();
        if let Some(system) = &request.system {
            turns.push(turn("system", system));
        }
        for message in &request.messages {
            let role = role_name(message.role)?;
            turns.push(turn(role, &message.text));
        }
        let context = json!({
            "messages": turns,
            "add_generation_prompt": true,
            // The grammar leaves no room for Qwen3's reasoning.
            "enable_thinking": false,
            "bos_token": self.bos_token,
            "eos_token": self.eos_token,
        });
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

/// The template in `tokenizer_config.json`, which may hold several by name.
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
