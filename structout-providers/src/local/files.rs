//! Names and reads the files in a model's folder.

use super::error::load_error;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use structout::Error;

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const GENERATION_CONFIG: &str = "generation_config.json";
pub(super) const TEMPLATE: &str = "chat_template.jinja";
pub(super) const WEIGHTS: &str = "model.safetensors";
pub(super) const INDEX: &str = "model.safetensors.index.json";

/// The files that a model needs besides its weights.
pub(super) const REQUIRED: [&str; 3] = [CONFIG, TOKENIZER_CONFIG, TOKENIZER];
pub(super) const OPTIONAL: [&str; 2] = [GENERATION_CONFIG, TEMPLATE];

/// Whether the folder has every file that a model needs.
pub(super) fn is_usable(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).is_file();
    let has_weights = weight_files(folder).is_ok_and(|names| names.iter().all(|name| has(name)));
    let settings = read_json(&folder.join(TOKENIZER_CONFIG)).unwrap_or_default();
    let has_template = has(TEMPLATE) || !settings["chat_template"].is_null();
    REQUIRED.into_iter().all(has) && has_weights && has_template
}

pub(super) fn weight_files(folder: &Path) -> Result<BTreeSet<String>, Error> {
    if !folder.join(INDEX).exists() {
        return Ok([WEIGHTS.to_owned()].into());
    }
    let index = read_json(&folder.join(INDEX))?;
    let Some(shards) = index["weight_map"].as_object() else {
        return Ok(BTreeSet::new());
    };
    shards.values().map(shard_name).collect()
}

fn shard_name(entry: &Value) -> Result<String, Error> {
    match entry.as_str() {
        Some(name) if is_plain_name(name) => Ok(name.to_owned()),
        _ => Err(load_error(format_args!("{INDEX} names the file {entry}"))),
    }
}

pub(super) fn read_json(path: &Path) -> Result<Value, Error> {
    let bytes = std::fs::read(path).map_err(|error| file_error(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| file_error(path, error))
}

pub(super) fn file_error(path: &Path, why: impl std::fmt::Display) -> Error {
    load_error(format_args!("{}: {why}", path.display()))
}

/// Whether the name is a safe path segment, which cannot escape a folder or a URL's path.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_plain)
}
