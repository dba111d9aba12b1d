//! The settings of an endpoint that can change a reply, as text for cache keys.
//!
//! Credentials are left out, so that a new key, or no key, finds the same entries.

use super::preset::Preset;
use reqwest::Url;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

/// The name endings that mark a credential. An unlisted credential only causes cache misses, and is
/// not stored either. A longer list could serve a reply for the wrong route, as with
/// `x-routing-key`.
const CREDENTIAL_ENDINGS: [&str; 8] = [
    "apikey",
    "auth",
    "authorization",
    "cookie",
    "secret",
    "signature",
    "subscriptionkey",
    "token",
];

pub(super) fn address(base: &Url) -> String {
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, value) in base.query_pairs().filter(|(name, _)| !is_credential(name)) {
        values.entry(name).or_default().push(value);
    }
    let as_json = |values: Vec<_>| match &values[..] {
        [only] => json!(only),
        several => json!(several),
    };
    let named = values
        .into_iter()
        .map(|(name, values)| (name, as_json(values)));
    let query: BTreeMap<_, _> = named.collect();
    json!([base.origin().ascii_serialization(), base.path(), query]).to_string()
}

pub(super) fn settings(
    preset: &Preset,
    extra_body: &Map<String, Value>,
    user_headers: &[(String, String)],
) -> String {
    let names_account = |name: &str| {
        let mut headers = preset.header_variables.iter();
        headers.any(|(header, _)| header.eq_ignore_ascii_case(name))
    };
    let headers: BTreeMap<_, _> = user_headers
        .iter()
        .filter(|(name, _)| !is_credential(name) && !names_account(name))
        .map(|(name, value)| (name.to_ascii_lowercase(), value))
        .collect();
    let mut settings = json!([preset.spec, extra_body, headers]);
    settings.sort_all_objects();
    settings.to_string()
}

pub(super) fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    name == "key" || CREDENTIAL_ENDINGS.iter().any(|end| name.ends_with(end))
}
