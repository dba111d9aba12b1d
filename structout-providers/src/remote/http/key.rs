//! An API key or a token, with the header that carries it.

#[derive(Clone)]
pub(in crate::remote) struct Key {
    pub value: String,
    /// With none, it is sent as a bearer token.
    pub header: Option<&'static str>,
}
