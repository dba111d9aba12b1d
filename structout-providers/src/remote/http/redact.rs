//! Redacts secrets from text that a server wrote.

const REDACTED: &str = "[redacted]";

/// The number of consecutive characters of a secret that count as a leak when a word has them.
const MIN_LEAKED_LEN: usize = 12;

/// The minimum length for replacing a secret anywhere. A shorter secret could be part of any word,
/// so it only matches a whole word.
const MIN_DISTINCT_LEN: usize = 6;

/// The minimum length of a real secret. A shorter value may be a placeholder, such as `ollama`,
/// that a model may well write.
const MIN_REAL_LEN: usize = 16;

pub(in crate::remote) struct Secrets {
    key: Option<String>,
    /// The secrets besides the key: header values and parts of the URL.
    others: Vec<String>,
}

impl Secrets {
    pub(super) fn new(key: Option<String>, others: Vec<String>) -> Self {
        Self { key, others }
    }

    /// The secrets that no reply may contain. A header may be as public as a site's address, so the
    /// model may repeat a value for which `is_in_prompt` holds.
    pub fn forbidden_in_replies(&self, is_in_prompt: impl Fn(&str) -> bool) -> Vec<String> {
        let is_real = |secret: &&String| secret.len() >= MIN_REAL_LEN;
        let others = self
            .others
            .iter()
            .filter(is_real)
            .filter(|other| !is_in_prompt(other));
        self.key
            .iter()
            .filter(is_real)
            .chain(others)
            .cloned()
            .collect()
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.key.iter().chain(&self.others)
    }

    /// Redacts each word of `text` that holds a secret, a long part of a secret, or a masked secret.
    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in self.all() {
            if secret.len() >= MIN_DISTINCT_LEN {
                text = text.replace(secret.as_str(), REDACTED);
            }
        }
        let mut redacted = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let separator = &piece[word.len()..];
            let leaks_secret = self.all().any(|secret| reveals(word, secret));
            redacted.push_str(if leaks_secret { REDACTED } else { word });
            redacted.push_str(separator);
        }
        redacted
    }

    /// The start of `text`, redacted, in at most `max_bytes`.
    pub fn excerpt(&self, text: &str, max_bytes: usize) -> String {
        // The first cut leaves room to spare, so that no key is halved before it is recognised.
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
    is_secret || is_masked_form(word, secret) || shares_substring(word, secret)
}

/// Whether `word` is `secret` with its middle masked, such as `sk-proj-********wxyz`.
fn is_masked_form(word: &str, secret: &str) -> bool {
    let Some((start, end)) = word.split_once("**") else {
        return false;
    };
    let end = end.trim_start_matches('*');
    let shows_enough = start.len() + end.len() > 2;
    shows_enough && secret.starts_with(start) && secret.ends_with(end)
}

fn shares_substring(word: &str, secret: &str) -> bool {
    let is_in_secret = |run: &[u8]| {
        secret
            .as_bytes()
            .windows(MIN_LEAKED_LEN)
            .any(|own| own == run)
    };
    word.as_bytes().windows(MIN_LEAKED_LEN).any(is_in_secret)
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn whole_partial_and_masked_keys_are_hidden() {
        let key = "sk-proj-0123456789abcdefwxyz";
        let secrets = Secrets::new(Some(key.to_owned()), Vec::new());
        for echo in [key, "sk-proj-0123456789", "sk-proj-********wxyz"] {
            assert_eq!(
                secrets.redact(&format!("Bad key: {echo}. Größe?")),
                "Bad key: [redacted]. Größe?"
            );
        }
        let short = Secrets::new(None, vec!["x".to_owned(), String::new()]);
        assert_eq!(
            short.redact("**Note** the x-api-key"),
            "**Note** the x-api-key"
        );
    }
}
