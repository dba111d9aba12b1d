//! Follows a JSON reply byte by byte, to know which value comes next.
//!
//! The grammar lets only valid JSON through, so nothing is checked here.

/// A step from a value to one of its parts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    BeforeValue,
    BeforeKey,
    InKey,
    InString,
    /// In a number, or a word such as `null`.
    InScalar,
    /// After a key or a value.
    After,
}

#[derive(Clone, Default)]
pub(super) struct Cursor {
    path: Vec<Step>,
    state: State,
    is_escaped: bool,
    /// The JSON of the key that is being written.
    key: Vec<u8>,
}

impl Cursor {
    /// The path of the value that comes next, is being written, or has just ended.
    pub fn path(&self) -> &[Step] {
        &self.path
    }

    pub fn is_before_value(&self) -> bool {
        self.state == State::BeforeValue
    }

    /// The path of the list whose item has just ended, so that it goes on or ends next.
    pub fn list_after_item(&self) -> Option<&[Step]> {
        match self.path.split_last() {
            Some((Step::Index(_), list)) if self.state == State::After => Some(list),
            _ => None,
        }
    }

    /// The path of the innermost list around the cursor, and the index of its current item.
    pub fn item(&self) -> Option<(&[Step], usize)> {
        let mut steps = self.path.iter().enumerate().rev();
        steps.find_map(|(depth, step)| match step {
            Step::Index(index) => Some((&self.path[..depth], *index)),
            Step::Key(_) => None,
        })
    }

    /// Notes that the value is complete, which the bytes of a number do not show.
    pub fn end_value(&mut self) {
        self.state = State::After;
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.state = match self.state {
                State::InKey | State::InString => self.in_string(byte),
                _ => self.outside_strings(byte),
            };
        }
    }

    fn in_string(&mut self, byte: u8) -> State {
        let was_escaped = self.is_escaped;
        self.is_escaped = !was_escaped && byte == b'\\';
        if self.state == State::InKey {
            self.key.push(byte);
        }
        if was_escaped || byte != b'"' {
            return self.state;
        }
        if let (State::InKey, Some(last)) = (self.state, self.path.last_mut()) {
            *last = Step::Key(serde_json::from_slice(&self.key).unwrap_or_default());
        }
        State::After
    }

    fn outside_strings(&mut self, byte: u8) -> State {
        match (byte, self.path.last_mut()) {
            (b'"', _) if self.state == State::BeforeKey => {
                self.key = vec![byte];
                State::InKey
            }
            (b'"', _) => State::InString,
            (b'{', _) => {
                self.path.push(Step::Key(String::new()));
                State::BeforeKey
            }
            (b'[', _) => {
                self.path.push(Step::Index(0));
                State::BeforeValue
            }
            (b'}' | b']', _) => {
                self.path.pop();
                State::After
            }
            (b',', Some(Step::Index(index))) => {
                *index += 1;
                State::BeforeValue
            }
            (b',', _) => State::BeforeKey,
            (b':', _) => State::BeforeValue,
            _ if byte.is_ascii_whitespace() => self.state,
            _ => State::InScalar,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Cursor, Step};

    fn after(text: &str) -> Cursor {
        let mut cursor = Cursor::default();
        cursor.advance(text.as_bytes());
        cursor
    }

    #[test]
    fn punctuation_in_strings_and_keys_is_text() {
        let cursor = after(r#"{"a": "],{\\", "b\"[": [[1], {"x": "\":"}, {"y": "#);
        let key = |name: &str| Step::Key(name.into());
        assert_eq!(cursor.path(), [key("b\"["), Step::Index(2), key("y")]);
        assert!(cursor.is_before_value());
        assert!(!after(r#"{"a": "b: "#).is_before_value());
    }

    #[test]
    fn only_a_whole_item_is_followed_by_the_choice_to_go_on() {
        for whole in [r#"["a""#, r#"[{"a": 1}"#, "[[]"] {
            assert!(after(whole).list_after_item().is_some(), "{whole}");
        }
        for other in ["[1", r#"["a"#, r#"[{"a": "b""#, r#"["a", "#, r#"["a"]"#] {
            assert!(after(other).list_after_item().is_none(), "{other}");
        }
    }
}
