//! The model that the examples run on.

use structout::chat::Provider;
use structout::{Client, Error};

/// The best that we have measured among models that download in a minute.
const DEFAULT_MODEL: &str = "local:ibm-granite/granite-4.0-350m";

/// The model that `STRUCTOUT_MODEL` names, such as `ollama:llama3.2`, or else the default.
pub fn provider() -> Result<Box<dyn Provider>, Error> {
    structout_providers::from_spec(
        &std::env::var("STRUCTOUT_MODEL").unwrap_or_else(|_| DEFAULT_MODEL.into()),
    )
}

/// A client for that model. The limit on tokens stops a small one that repeats itself.
pub fn client() -> Result<Client, Error> {
    Ok(Client::new(provider()?).max_tokens(2000))
}

/// The program's arguments as one prompt, or else `default`.
pub fn prompt_or(default: &str) -> String {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments.is_empty() {
        default.into()
    } else {
        arguments.join(" ")
    }
}
