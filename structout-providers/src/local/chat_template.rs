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
        let embedded = match &settings["chat_template"] {
            Value::Array(named) => named
                .iter()
                .find(|entry| entry["name"] == "default")
                .map_or(&Value::Null, |entry| &entry["template"]),
            only => only,
        };
        let source = separate
            .or(embedded.as_str().map(str::to_owned))
            .ok_or_else(|| unusable("it has no chat template: use an instruction-tuned model"))?;
        let bad = |error| unusable(format_args!("its chat template: {error}"));
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .build()
                .map_err(bad)?,
        );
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
        let turns = request.messages.iter().map(|message| {
            (
                if message.role == Role::User {
                    "user"
                } else {
                    "assistant"
                },
                &message.text,
            )
        });
        let all = request
            .system
            .iter()
            .map(|system| ("system", system))
            .chain(turns);
        let context = json!({
            "messages": all.map(|(role, text)| json!({"role": role, "content": shield(text)})).collect::<Value>(),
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
