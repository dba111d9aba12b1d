//! Helpers that the remote and local providers share.

/// The trimmed value of an environment variable, unless it is unset or blank.
pub(crate) fn variable(env: &dyn Fn(&str) -> Option<String>, name: &str) -> Option<String> {
    let value = env(name)?;
    match value.trim() {
        "" => None,
        value => Some(value.to_owned()),
    }
}

/// The message of an error with its causes. An HTTP error must be without its URL, which may hold credentials.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    let mut source = error.source();
    while let Some(cause) = source {
        text += &format!(": {cause}");
        source = cause.source();
    }
    text
}
