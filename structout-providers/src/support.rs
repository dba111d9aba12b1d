//! Helpers that the remote and local providers share.

use structout::{Error, ErrorKind};

/// The trimmed value of an environment variable, unless it is unset or blank.
pub(crate) fn variable(env: &dyn Fn(&str) -> Option<String>, name: &str) -> Option<String> {
    let value = env(name)?;
    match value.trim() {
        "" => None,
        value => Some(value.to_owned()),
    }
}

/// Fails outside a tokio runtime, where tokio's timers and tasks would panic.
pub(crate) fn require_tokio() -> Result<(), Error> {
    if tokio::runtime::Handle::try_current().is_ok() {
        return Ok(());
    }
    let message =
        "this provider needs a tokio runtime: await the call inside one, as under `#[tokio::main]`";
    Err(Error::new(ErrorKind::Config, message))
}

/// The message of an HTTP error with its causes. The URL is left out, since it may hold credentials.
pub(crate) fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut text = error.to_string();
    let mut source = std::error::Error::source(&error);
    while let Some(cause) = source {
        text += &format!(": {cause}");
        source = cause.source();
    }
    text
}
