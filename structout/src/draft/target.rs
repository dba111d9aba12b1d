//! What is asked for, as far as finding it in a reply needs to know.

pub(crate) struct Target<'a> {
    /// The answer, or each of its rows, may be an object.
    pub objects: bool,
    pub lists: bool,
    pub scalars: bool,
    /// The answer is a list of objects, so several in a row make one.
    pub rows: bool,
    /// Its objects may have any key.
    pub any_key: bool,
    /// Whether its objects have this key, in any spelling.
    pub declares: Box<dyn Fn(&str) -> bool + 'a>,
    /// Whether this is the name of its type.
    pub is_name: Box<dyn Fn(&str) -> bool + 'a>,
}

impl Target<'_> {
    /// Any JSON that has brackets.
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
