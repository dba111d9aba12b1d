//! What the segmenter needs to know about the expected type, to find its value in a reply.

pub(crate) struct Target<'a> {
    /// The answer, or each of its rows, may be an object.
    pub objects: bool,
    pub lists: bool,
    pub scalars: bool,
    /// The answer is a list of objects, so consecutive objects count as one list.
    pub rows: bool,
    /// The answer's objects may have any key.
    pub any_key: bool,
    /// Whether the answer's objects have the given key, in any spelling.
    pub declares: Box<dyn Fn(&str) -> bool + 'a>,
    /// Whether the given word is the name of the answer's type.
    pub is_name: Box<dyn Fn(&str) -> bool + 'a>,
}

impl Target<'_> {
    /// The target for any JSON object or array.
    pub fn unknown() -> Self {
        Self {
            objects: true,
            lists: true,
            scalars: false,
            rows: false,
            any_key: true,
            declares: Box::new(|_| false),
            is_name: Box::new(|_| false),
        }
    }
}
