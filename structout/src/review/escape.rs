//! HTML escaping.

use std::fmt::{self, Write};

/// Escapes text for an element's content, or for an attribute in double quotes.
#[doc(hidden)]
pub fn escaped(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        for c in text.chars() {
            match c {
                '&' => f.write_str("&amp;")?,
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                '"' => f.write_str("&quot;")?,
                // An HTML parser turns a raw carriage return into a line feed.
                '\r' => f.write_str("&#13;")?,
                // HTML has no way to write NUL.
                '\0' => f.write_char(char::REPLACEMENT_CHARACTER)?,
                // A bidi control would make the page show the text in another order than it has.
                '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    write!(f, "⟨U+{:X}⟩", c as u32)?
                }
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    })
}
