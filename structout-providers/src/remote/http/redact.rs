//! Keeps keys out of text that a server wrote.

/// A word that shares this many characters in a row with a secret gives part of it away.
const TELLING_RUN: usize = 12;

/// `text` without any word that holds a secret, a long part of one, or a masked form of one.
pub(super) fn redact(text: &str, secrets: &[&str]) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '*' | '+' | '/');
    let long = secrets.iter().filter(|secret| secret.len() >= 6);
    let text = long.fold(text.to_owned(), |text, secret| {
        text.replace(secret, "[redacted]")
    });
    let reveals = |word: &str, secret: &&str| {
        let (start, end) = word.split_once("**").unwrap_or_default();
        let end = end.trim_start_matches('*');
        (word == *secret && word.len() > 2)
            || (start.len() + end.len() > 2 && secret.starts_with(start) && secret.ends_with(end))
            || word
                .as_bytes()
                .windows(TELLING_RUN)
                .any(|run| secret.as_bytes().windows(TELLING_RUN).any(|own| own == run))
    };
    let pieces = text.split_inclusive(|c| !is_word(c)).flat_map(|piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
        [
            if secrets.iter().any(|secret| reveals(word, secret)) {
                "[redacted]"
            } else {
                word
            },
            separator,
        ]
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn whole_partial_and_masked_keys_are_hidden() {
        let key = "sk-proj-0123456789abcdefwxyz";
        for echo in [key, "sk-proj-0123456789", "sk-proj-********wxyz"] {
            assert_eq!(
                redact(&format!("Bad key: {echo}. Größe?"), &[key]),
                "Bad key: [redacted]. Größe?"
            );
        }
        assert_eq!(
            redact("**Note** the x-api-key", &["x", ""]),
            "**Note** the x-api-key"
        );
    }
}
