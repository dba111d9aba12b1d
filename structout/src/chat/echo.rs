//! Removes from a server's error message what it has echoed of a source.

use std::collections::HashMap;

/// The shortest run of bytes that counts as an echo.
const RUN_BYTES: usize = 12;

/// `message` with a mark in place of each run that `source` has too. `None` if there is none.
pub(super) fn without_echo(message: &str, source: &str) -> Option<String> {
    let mut starts: HashMap<&[u8; RUN_BYTES], Vec<usize>> = HashMap::new();
    for (at, run) in message.as_bytes().array_windows().enumerate() {
        starts.entry(run).or_default().push(at);
    }
    let mut is_echo = vec![false; message.len()];
    for run in source.as_bytes().array_windows() {
        for at in starts.remove(run).unwrap_or_default() {
            is_echo[at..at + RUN_BYTES].fill(true);
        }
    }
    if !is_echo.contains(&true) {
        return None;
    }
    let mut kept = String::new();
    let mut is_in_echo = false;
    for (at, c) in message.char_indices() {
        let follows_echo = std::mem::replace(
            &mut is_in_echo,
            is_echo[at..at + c.len_utf8()].contains(&true),
        );
        match (is_in_echo, follows_echo) {
            (false, _) => kept.push(c),
            (true, false) => kept.push_str("[source text]"),
            (true, true) => {}
        }
    }
    Some(kept)
}
