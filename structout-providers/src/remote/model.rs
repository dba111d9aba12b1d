//! Infers a model's version from its name, for the few capabilities that a server cannot be asked
//! about.

/// The major and minor version of a Claude model.
pub(super) fn claude(model: &str) -> Option<(u8, u8)> {
    version_after("claude", model)
}

/// The major and minor version of a model whose name has `gpt-`.
pub(super) fn gpt(model: &str) -> Option<(u8, u8)> {
    // Azure writes 3.5 as 35.
    version_after("gpt-", model).filter(|(major, _)| *major != 35)
}

pub(super) fn gemini(model: &str) -> Option<(u8, u8)> {
    version_after("gemini-", model)
}

/// Whether the model takes any number of optional and union fields, as Opus and Sonnet do from 5.6 on.
pub(super) fn is_claude_without_limits(model: &str) -> bool {
    let is_of_family = model.contains("claude-opus-") || model.contains("claude-sonnet-");
    is_of_family && claude(model) >= Some((5, 6))
}

fn version_after(family: &str, model: &str) -> Option<(u8, u8)> {
    let (_, rest) = model.split_once(family)?;
    let parts = rest.split(['-', '.', '@', ':']);
    let is_word = |part: &&str| !part.starts_with(|c: char| c.is_ascii_digit());
    // A date, which may follow either number, is too large to parse as a `u8`.
    let mut numbers = parts.skip_while(is_word).map(|part| part.parse().ok());
    let major = numbers.next()??;
    Some((major, numbers.next().flatten().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::{claude, gpt};

    #[test]
    fn a_date_or_a_size_is_no_version() {
        assert_eq!(claude("claude-sonnet-4-20250514"), Some((4, 0)));
        assert_eq!(claude("claude-3-7-sonnet-latest"), Some((3, 7)));
        assert_eq!(claude("anthropic/claude-opus-4.5"), Some((4, 5)));
        assert_eq!(claude("claude-mythos-preview"), None);
        assert_eq!(gpt("gpt-6.1-terra"), Some((6, 1)));
        assert_eq!(gpt("gpt-5-2025-08-07"), Some((5, 0)));
        assert_eq!(gpt("gpt-4o-2024-08-06"), None);
        assert_eq!(gpt("gpt-oss-120b"), None);
        assert_eq!(gpt("gpt-35-turbo"), None);
    }
}
