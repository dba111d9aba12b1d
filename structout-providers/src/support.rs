//! What remote and local providers both need.

/// A variable that is set and not blank.
pub(crate) fn variable(env: &dyn Fn(&str) -> Option<String>, name: &str) -> Option<String> {
    let value = env(name)?;
    match value.trim() {
        "" => None,
        value => Some(value.to_owned()),
    }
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
