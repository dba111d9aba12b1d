//! A frame: a whole response body, or a single event of a stream.

pub(in crate::remote) struct Frame {
    pub text: String,
    /// Whether the stream labels the frame as an error.
    pub is_error: bool,
}

impl Frame {
    pub(super) fn error(text: String) -> Self {
        Self {
            text,
            is_error: true,
        }
    }
}

impl From<String> for Frame {
    fn from(text: String) -> Self {
        Self {
            text,
            is_error: false,
        }
    }
}
