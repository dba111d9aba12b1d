//! JSON that stands among server-sent events with no `data:` before it, as Gemini's errors do.
//! The standard has such lines ignored.

#[derive(Default)]
pub(super) struct Stray {
    bytes: Vec<u8>,
    line: Line,
}

#[derive(Default, PartialEq)]
enum Line {
    #[default]
    NotBegun,
    Stray,
    Other,
}

impl Stray {
    /// Takes in a line or a part of one. Gives the JSON before it, if this shows that to be over.
    pub fn push(&mut self, piece: &[u8]) -> Option<String> {
        let mut finished = None;
        if self.line == Line::NotBegun {
            let is_open = !self.bytes.is_empty();
            self.line = match piece.first()? {
                b'{' | b'[' => Line::Stray,
                byte if is_open && !byte.is_ascii_alphabetic() && *byte != b':' => Line::Stray,
                _ => {
                    finished = self.take();
                    Line::Other
                }
            };
        }
        if self.line == Line::Stray {
            self.bytes.extend_from_slice(piece);
        }
        if piece.ends_with(b"\n") {
            self.line = Line::NotBegun;
        }
        finished
    }

    pub fn take(&mut self) -> Option<String> {
        let bytes = std::mem::take(&mut self.bytes);
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }
}
