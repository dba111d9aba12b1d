//! What remote and local providers both need.

use structout::{Error, ErrorKind};

/// A variable that is set and not blank.
pub(crate) fn variable(env: &dyn Fn(&str) -> Option<String>, name: &str) -> Option<String> {
    let value = env(name)?;
    match value.trim() {
        "" => None,
        value => Some(value.to_owned()),
    }
}

/// Tokio's timers and tasks panic outside its runtime.
pub(crate) fn require_tokio() -> Result<(), Error> {
    if tokio::runtime::Handle::try_current().is_ok() {
        return Ok(());
    }
    let message =
        "this provider needs a tokio runtime: await the call inside one, as under `#[tokio::main]`";
    Err(Error::new(ErrorKind::Config, message))
}

/// An HTTP error with its causes. Its URL is left out, since that may hold credentials.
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
