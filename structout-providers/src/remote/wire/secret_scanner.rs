//! Detects secrets in a reply, which would spread into violations, attempts and the next prompt.

/// Scans for secrets that are too long for a model to write by chance.
pub(in crate::remote) struct SecretScanner(pub Vec<String>);

impl SecretScanner {
    /// Whether a secret overlaps the last `new_bytes` of `text`. Only the tail is searched, so a
    /// stream takes linear time.
    pub(super) fn is_in_tail(&self, text: &str, new_bytes: usize) -> bool {
        self.0.iter().any(|secret| {
            let start = text.len().saturating_sub(new_bytes + secret.len());
            text[text.floor_char_boundary(start)..].contains(secret)
        })
    }

    /// `text` without any suffix that may be the start of a secret.
    pub(super) fn safe_start<'t>(&self, text: &'t str) -> &'t str {
        let start_of = |secret: &String| {
            let earliest = text.len().saturating_sub(secret.len());
            let mut starts = (earliest..text.len()).filter(|at| text.is_char_boundary(*at));
            starts.find(|at| secret.starts_with(&text[*at..]))
        };
        let end = self.0.iter().filter_map(start_of).min();
        &text[..end.unwrap_or(text.len())]
    }
}
