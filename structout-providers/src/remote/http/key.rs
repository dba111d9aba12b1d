//! An API key or a token, with the header that carries it.

#[derive(Clone)]
pub(in crate::remote) struct Key {
    pub value: String,
    /// The header that carries the key. With `None`, the key is sent as a bearer token.
    pub header: Option<&'static str>,
}
