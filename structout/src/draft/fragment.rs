//! Detects from the surrounding text that a JSON value is only a fragment of a larger value.

use crate::read::{KeyAhead, is_blank, key_ahead, starts_with_ellipsis};

/// Whether a value's closing bracket came too early, so that more of the value follows.
pub(super) fn goes_on(before: &str, after: &str, is_key: impl Fn(&KeyAhead<'_>) -> bool) -> bool {
    let is_inside_string = after.starts_with('"') && !before.ends_with('"');
    if is_inside_string || has_orphan_closer(after) {
        return true;
    }
    let after_closers = after.trim_start_matches(|c| is_blank(c) || matches!(c, '}' | ']'));
    let Some(rest) = after_closers.strip_prefix([',', '，']) else {
        return false;
    };
    let rest = rest.trim_start_matches(is_blank);
    let is_member = key_ahead(rest).is_some_and(|key| is_key(&key));
    is_member || rest.starts_with('{') || starts_with_ellipsis(rest) || is_list_line(rest)
}

/// Whether the line above, or the current line so far, reads as an object member.
pub(super) fn follows_member(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    let before = before.strip_suffix('\n').unwrap_or(before);
    let line = before.rsplit('\n').next().unwrap_or_default().trim();
    let ends_member = line.ends_with([',', '，']) && line.contains([':', '：', '"', '}', ']']);
    let has_value =
        |key: KeyAhead<'_>| !key.rest.is_empty() && !key.rest.ends_with([':', '.', '!', '>']);
    ends_member || key_ahead(line).is_some_and(has_value)
}

/// Whether `text` starts with a line of quoted items, possibly truncated.
fn is_list_line(text: &str) -> bool {
    if !text.starts_with(['"', '\'']) {
        return false;
    }
    let line = text.split(['\n', '{', '[']).next().unwrap_or_default();
    let ends_item = line.trim_end().trim_end_matches(',').ends_with(['"', '\'']);
    let is_cut = line.len() == text.len() && text.matches('"').count() == 1;
    ends_item || is_cut
}

/// Whether the next bracket is a closer with data before it, as in `, "b"]` or `foo()"}`.
fn has_orphan_closer(text: &str) -> bool {
    let is_bracket = |byte| matches!(byte, b'{' | b'[' | b'}' | b']');
    let Some(at) = text.bytes().position(is_bracket) else {
        return false;
    };
    if text[at..].starts_with(['{', '[']) || text[..at].contains(['｛', '［']) {
        return false;
    }
    let stretch = text[..at].trim_matches(is_blank);
    let is_data = stretch.starts_with([',', '，'])
        || stretch.ends_with(['"', '\''])
        || key_ahead(stretch).is_some_and(|key| !key.bare);
    stretch.len() > 1 && is_data
}
