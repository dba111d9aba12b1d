//! Keeps keys out of text that a server wrote.

const REDACTED: &str = "[redacted]";

/// A word that shares this many characters in a row with a secret gives part of it away.
const TELLING_RUN: usize = 12;

/// A shorter secret could be part of any word, so it is only looked for as a word of its own.
const MIN_DISTINCT_LEN: usize = 6;

pub(in crate::remote) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn new(secrets: Vec<String>) -> Self {
        Self(secrets)
    }

    /// `text` without any word that holds a secret, a long part of one, or a masked form of one.
    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            if secret.len() >= MIN_DISTINCT_LEN {
                text = text.replace(secret.as_str(), REDACTED);
            }
        }
        let mut redacted = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let separator = &piece[word.len()..];
            let is_telling = self.0.iter().any(|secret| reveals(word, secret));
            redacted.push_str(if is_telling { REDACTED } else { word });
            redacted.push_str(separator);
        }
        redacted
    }

    /// The start of `text`, redacted, in at most `max_bytes`.
    pub fn excerpt(&self, text: &str, max_bytes: usize) -> String {
        // Cut with room to spare, so that no key is left in half before it is recognised.
        let start = &text[..text.floor_char_boundary(4 * max_bytes)];
        let mut excerpt = self.redact(start);
        excerpt.truncate(excerpt.floor_char_boundary(max_bytes));
        excerpt
    }
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '*' | '+' | '/')
}

fn reveals(word: &str, secret: &str) -> bool {
    let is_secret = word == secret && word.len() > 2;
    is_secret || is_masked_form(word, secret) || shares_run(word, secret)
}

/// Such as `sk-proj-********wxyz`.
fn is_masked_form(word: &str, secret: &str) -> bool {
    let Some((start, end)) = word.split_once("**") else {
        return false;
    };
    let end = end.trim_start_matches('*');
    let shows_enough = start.len() + end.len() > 2;
    shows_enough && secret.starts_with(start) && secret.ends_with(end)
}

fn shares_run(word: &str, secret: &str) -> bool {
    let is_in_secret = |run: &[u8]| secret.as_bytes().windows(TELLING_RUN).any(|own| own == run);
    word.as_bytes().windows(TELLING_RUN).any(is_in_secret)
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn whole_partial_and_masked_keys_are_hidden() {
        let key = "sk-proj-0123456789abcdefwxyz";
        let secrets = Secrets::new(vec![key.to_owned()]);
        for echo in [key, "sk-proj-0123456789", "sk-proj-********wxyz"] {
            assert_eq!(
                secrets.redact(&format!("Bad key: {echo}. Größe?")),
                "Bad key: [redacted]. Größe?"
            );
        }
        let short = Secrets::new(vec!["x".to_owned(), String::new()]);
        assert_eq!(
            short.redact("**Note** the x-api-key"),
            "**Note** the x-api-key"
        );
    }
}
