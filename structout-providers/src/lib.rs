//! Models for [`structout`]: OpenAI, Anthropic, Gemini, Mistral, Ollama, compatible servers and the
//! three large clouds over HTTP, and a model in the process behind the `local` feature.
//! Await a call on a tokio runtime, or pass it to [`structout::block_on`].
//!
//! ```no_run
//! use structout::{Client, Structured};
//!
//! # async fn run() -> Result<(), structout::Error> {
//! let client = Client::new(structout_providers::from_spec("ollama:llama3.2")?);
//! let primes = Vec::<u32>::generate(&client, "The first five primes").await?;
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "local")]
mod local;
#[cfg(feature = "_remote")]
mod remote;
#[cfg(any(feature = "_remote", feature = "local"))]
mod runtime;
#[cfg(any(feature = "_remote", feature = "local"))]
mod support;

#[cfg(feature = "local")]
pub use local::Local;
#[cfg(feature = "_remote")]
pub use remote::{Remote, Vendor};
/// The HTTP client, for [`Remote::http_client`].
#[cfg(feature = "_remote")]
pub use reqwest;

use structout::chat::Provider;
use structout::{Error, ErrorKind};

/// Each Cargo feature, with the spec prefixes that it enables.
const FEATURES: [(&str, &[&str]); 8] = [
    (
        "openai",
        &[
            "openai",
            "openai-responses",
            "azure",
            "groq",
            "deepseek",
            "openrouter",
            "vllm",
            "llama-server",
        ],
    ),
    ("anthropic", &["anthropic", "azure-anthropic"]),
    ("gemini", &["gemini"]),
    ("mistral", &["mistral"]),
    ("ollama", &["ollama"]),
    ("bedrock", &["bedrock"]),
    ("vertex", &["vertex"]),
    ("local", &["local"]),
];

/// A provider from `vendor:model`, with its key and address from the environment.
///
/// | Prefix | Key | Address |
/// | --- | --- | --- |
/// | `openai:`, `openai-responses:` | `OPENAI_API_KEY` | `OPENAI_BASE_URL`, ending in `/v1` |
/// | `anthropic:` | `ANTHROPIC_API_KEY` or `ANTHROPIC_AUTH_TOKEN` | `ANTHROPIC_BASE_URL` |
/// | `gemini:` | `GOOGLE_API_KEY` or `GEMINI_API_KEY` | `GOOGLE_GEMINI_BASE_URL` or `GEMINI_BASE_URL` |
/// | `mistral:` | `MISTRAL_API_KEY` | `MISTRAL_BASE_URL` |
/// | `ollama:` | `OLLAMA_API_KEY`, for the hosted service | `OLLAMA_HOST` |
/// | `azure:` | `AZURE_OPENAI_AD_TOKEN` or `AZURE_OPENAI_API_KEY` | `AZURE_OPENAI_ENDPOINT` |
/// | `azure-anthropic:` | `ANTHROPIC_FOUNDRY_AUTH_TOKEN` or `ANTHROPIC_FOUNDRY_API_KEY` | `ANTHROPIC_FOUNDRY_BASE_URL` or `ANTHROPIC_FOUNDRY_RESOURCE` |
/// | `bedrock:` | `AWS_BEARER_TOKEN_BEDROCK` | `AWS_ENDPOINT_URL_BEDROCK_RUNTIME`, `AWS_REGION` or `AWS_DEFAULT_REGION` |
/// | `vertex:` and Gemini | `GOOGLE_OAUTH_ACCESS_TOKEN` or `GOOGLE_API_KEY` | `GOOGLE_CLOUD_PROJECT` and `GOOGLE_CLOUD_LOCATION`, if any, and `GOOGLE_VERTEX_BASE_URL` |
/// | `vertex:` and Claude | `GOOGLE_OAUTH_ACCESS_TOKEN` | As for Gemini, but `ANTHROPIC_VERTEX_PROJECT_ID`, `CLOUD_ML_REGION` and `ANTHROPIC_VERTEX_BASE_URL` win |
/// | `groq:`, `deepseek:`, `openrouter:` | `GROQ_API_KEY` and so on | `GROQ_BASE_URL` and so on |
/// | `vllm:` | `VLLM_API_KEY`, if any | `VLLM_BASE_URL` |
/// | `llama-server:` | `LLAMA_API_KEY`, if any | `LLAMA_BASE_URL` |
/// | `local:` and a Hugging Face name or a folder | `HF_TOKEN`, if any | `HF_ENDPOINT` |
///
/// Where two variables are listed, the first that is set wins. The error for a missing variable names
/// the variable. `openai:` needs no key with a custom address, and also sends `OPENAI_ORG_ID` and
/// `OPENAI_PROJECT_ID`.
pub fn from_spec(spec: &str) -> Result<Box<dyn Provider>, Error> {
    from_spec_with(spec, &|name| std::env::var(name).ok())
}

/// [`from_spec`] with `env` in place of the process's environment, for tests. `local:` ignores
/// `env`, since a local model reads its variables only when it loads.
#[doc(hidden)]
#[cfg_attr(not(feature = "_remote"), allow(unused_variables))]
pub fn from_spec_with(
    spec: &str,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Box<dyn Provider>, Error> {
    let (prefix, model) = spec.split_once(':').unwrap_or_default();
    let prefix = prefix.trim().to_ascii_lowercase();
    let model = model.trim();
    if model.is_empty() {
        return Err(malformed_spec());
    }
    let feature = feature_of(&prefix).ok_or_else(malformed_spec)?;
    #[cfg(feature = "local")]
    if prefix == "local" {
        return Ok(Box::new(Local::new(model)));
    }
    #[cfg(feature = "_remote")]
    if let Some(vendor) = Vendor::named(&prefix) {
        let remote = Remote::from_variables(vendor, model.to_owned(), env)?;
        return Ok(Box::new(remote));
    }
    let message = format!("`{prefix}:` needs the `{feature}` feature of structout-providers");
    Err(Error::new(ErrorKind::Config, message))
}

fn feature_of(prefix: &str) -> Option<&'static str> {
    let (feature, _) = FEATURES
        .into_iter()
        .find(|(_, prefixes)| prefixes.contains(&prefix))?;
    Some(feature)
}

/// The error for a malformed spec. The spec is not quoted, since a key may have been passed by mistake.
fn malformed_spec() -> Error {
    let known = FEATURES.map(|(_, prefixes)| prefixes).concat().join(", ");
    let message = format!("write the model as `vendor:name`, where the vendor is one of {known}");
    Error::new(ErrorKind::Config, message)
}
