//! Text output without allocation.

use crate::shape::{Definitions, Number};

/// Writes text into a buffer. It keeps counting past the buffer's end, so an empty buffer measures a text.
pub(crate) struct Writer<'a> {
    buffer: &'a mut [u8],
    capacity: usize,
    pub len: usize,
    /// The last byte written.
    pub last: u8,
}

// Byte loops are used instead of slice methods, because each call costs the constant evaluator many steps.
impl<'a> Writer<'a> {
    pub const fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            capacity: buffer.len(),
            buffer,
            len: 0,
            last: 0,
        }
    }

    pub const fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub const fn bytes(&mut self, mut bytes: &[u8]) {
        if let [.., last] = bytes {
            self.last = *last;
        }
        if self.len >= self.capacity {
            self.len += bytes.len();
            return;
        }
        while let [byte, rest @ ..] = bytes {
            if self.len < self.capacity {
                self.buffer[self.len] = *byte;
            }
            self.len += 1;
            bytes = rest;
        }
    }

    /// Writes a JSON string.
    pub const fn quoted(&mut self, text: &str) {
        self.bytes(b"\"");
        self.escaped(text);
        self.bytes(b"\"");
    }

    pub const fn escaped(&mut self, text: &str) {
        const HEX: &[u8; 16] = b"0123456789abcdef";
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            match *byte {
                b'"' | b'\\' => self.bytes(&[b'\\', *byte]),
                b'\n' => self.bytes(b"\\n"),
                0..0x20 => {
                    self.bytes(b"\\u00");
                    let high = HEX[*byte as usize / 16];
                    let low = HEX[*byte as usize % 16];
                    self.bytes(&[high, low]);
                }
                _ => {
                    if self.len < self.capacity {
                        self.buffer[self.len] = *byte;
                    }
                    self.len += 1;
                }
            }
            bytes = rest;
        }
    }

    pub const fn number(&mut self, number: Number) {
        self.bytes(number.spell(&mut [0; 64]));
    }

    pub const fn count(&mut self, count: usize) {
        self.number(Number::whole(false, count as u128));
    }

    /// Writes a type's name, with a number added if an earlier type has the same name.
    pub const fn name(&mut self, definitions: &Definitions, index: usize) {
        let entry = &definitions.entries[index];
        let mut bytes = entry.definition.name.as_bytes();
        // The name is also part of a `$ref`, so replace each byte that a URI would need to escape.
        while let [byte, rest @ ..] = bytes {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => self.bytes(&[*byte]),
                _ => {
                    self.bytes(b".");
                    self.count(*byte as usize);
                }
            }
            bytes = rest;
        }
        if entry.name_index > 0 {
            self.bytes(b"-");
            self.count(entry.name_index as usize + 1);
        }
    }
}

/// The text of a compile error, assembled in a constant.
#[doc(hidden)]
pub struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    pub(crate) const fn new() -> Self {
        Self {
            bytes: [0; 512],
            len: 0,
        }
    }

    pub(crate) const fn push(&mut self, bytes: &[u8]) {
        let mut writer = Writer::new(&mut self.bytes);
        writer.len = self.len;
        writer.bytes(bytes);
        self.len = writer.len;
    }

    /// The text, up to the last character that fitted in the buffer.
    pub const fn as_str(&self) -> &str {
        let mut len = if self.len < self.bytes.len() {
            self.len
        } else {
            self.bytes.len()
        };
        loop {
            let (written, _) = self.bytes.split_at(len);
            match str::from_utf8(written) {
                Ok(text) => return text,
                Err(error) => len = error.valid_up_to(),
            }
        }
    }
}
