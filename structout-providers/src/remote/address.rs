//! Normalises a base URL, from any form that a vendor's own tools accept.

use reqwest::Url;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use structout::{Error, ErrorKind};

/// The paths of full request URLs. A URL with such an ending shows exactly where the base ends.
const REQUEST_PATHS: [&str; 2] = ["/chat/completions", "/responses"];

/// The rule for completing the path of a base URL.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each feature has only some of the vendors")]
pub(super) enum BasePath {
    /// Adds the given path if the URL has none. In OpenAI's convention the version is part of the
    /// base URL.
    IfNone(&'static str),
    /// Adds the given path unless the URL ends with it, even after a gateway's own path.
    Always(&'static str),
    /// Adds whatever is missing of the given path followed by `/v1`.
    V1Under(&'static str),
}

/// How a vendor's base URL is completed.
#[derive(Clone, Copy)]
pub(super) struct UrlRules {
    pub default_url: &'static str,
    pub base_path: BasePath,
    pub needs_key: bool,
}

/// The base URL, to which the wire format's path is added.
pub(super) fn base(rules: UrlRules, custom: Option<&str>) -> Result<Url, Error> {
    let text = custom.unwrap_or(rules.default_url);
    let text = text.trim().trim_matches(['"', '\'']).trim();
    // A host with no scheme is taken for plain HTTP only if the server needs no key.
    let is_bare_host = !text.contains("://") && !rules.needs_key;
    let mut url = if is_bare_host {
        at_bare_host(text, rules)?
    } else {
        http_url(text)?
    };
    // The unspecified address becomes loopback: a server can listen on it, but not every system can
    // connect to it.
    match ip_of(&url) {
        Some(IpAddr::V4(Ipv4Addr::UNSPECIFIED)) => _ = url.set_ip_host(Ipv4Addr::LOCALHOST.into()),
        Some(IpAddr::V6(Ipv6Addr::UNSPECIFIED)) => _ = url.set_ip_host(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    let path = full_path(url.path().trim_end_matches('/'), rules.base_path);
    url.set_path(&path);
    Ok(url)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match ip_of(url) {
        Some(address) => address.to_canonical().is_loopback(),
        None => {
            let name = url.host_str().unwrap_or_default().trim_end_matches('.');
            name == "localhost" || name.ends_with(".localhost")
        }
    }
}

fn ip_of(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

fn full_path(path: &str, rule: BasePath) -> String {
    if let Some(base) = REQUEST_PATHS.iter().find_map(|end| path.strip_suffix(end)) {
        return base.to_owned();
    }
    let missing = match rule {
        BasePath::IfNone(default) if path.is_empty() => default,
        BasePath::Always(default) if !path.ends_with(default) => default,
        BasePath::V1Under(api) if path.ends_with(api) => "/v1",
        BasePath::V1Under(api) if !path.contains(&format!("{api}/")) && !path.ends_with("/v1") => {
            &format!("{api}/v1")
        }
        _ => "",
    };
    format!("{path}{missing}")
}

/// Parses a host with no scheme, as in `OLLAMA_HOST`: `example.com`, `:11434`, `::1` or `host:80/path`.
fn at_bare_host(text: &str, rules: UrlRules) -> Result<Url, Error> {
    let (authority, path) = text.split_once('/').unwrap_or((text, ""));
    if authority.eq_ignore_ascii_case("ollama.com") {
        return http_url(&format!("https://{text}"));
    }
    let authority = if authority.parse::<Ipv6Addr>().is_ok() {
        format!("[{authority}]")
    } else if authority.is_empty() || authority.starts_with(':') {
        format!("127.0.0.1{authority}")
    } else {
        authority.to_owned()
    };
    let mut url = http_url(&format!("http://{authority}/{path}"))?;
    // Parsing drops the scheme's default port, so an explicit `:80` only shows in the text.
    let has_port = url.port().is_some() || authority.ends_with(":80");
    if !has_port {
        let default = Url::parse(rules.default_url).ok();
        _ = url.set_port(default.and_then(|default| default.port()));
    }
    Ok(url)
}

fn http_url(text: &str) -> Result<Url, Error> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(Error::new(
            ErrorKind::Config,
            "the base URL must be set, and start with http:// or https://",
        )),
    }
}

#[cfg(all(test, feature = "openai", feature = "ollama"))]
mod tests {
    use super::{Url, base, is_loopback};
    use crate::Vendor::{Azure, Groq, Ollama, OpenAi};

    #[test]
    fn each_form_of_an_address_leads_where_the_vendors_tools_lead() {
        for (vendor, written, expected) in [
            (Ollama, ":11500", "http://127.0.0.1:11500/api"),
            (Ollama, "::1", "http://[::1]:11434/api"),
            (Ollama, "[::]:80", "http://[::1]/api"),
            (Ollama, "0.0.0.0", "http://127.0.0.1:11434/api"),
            (Ollama, "http://0.0.0.0:9/", "http://127.0.0.1:9/api"),
            (Ollama, " \"box:9\" ", "http://box:9/api"),
            (Ollama, "'http://box'", "http://box/api"),
            (Ollama, "box:80/path", "http://box/path/api"),
            (Ollama, "box/path", "http://box:11434/path/api"),
            (Ollama, "ollama.com", "https://ollama.com/api"),
            (Groq, "https://gw", "https://gw/openai/v1"),
            (Groq, "https://gw/groq/", "https://gw/groq/openai/v1"),
            (Groq, "https://gw/openai/v1", "https://gw/openai/v1"),
            (Groq, "https://gw/v1", "https://gw/v1"),
            (
                Azure,
                "https://gw/azure-openai/a",
                "https://gw/azure-openai/a/openai/v1",
            ),
            (Azure, "https://gw/openai/", "https://gw/openai/v1"),
            (
                Azure,
                "https://gw/openai/deployments/a?v=1",
                "https://gw/openai/deployments/a?v=1",
            ),
            (OpenAi, "http://box", "http://box/v1"),
            (OpenAi, "http://box/api/v4", "http://box/api/v4"),
            (OpenAi, "http://box/chat/completions", "http://box/"),
        ] {
            let found = base(vendor.preset().url_rules(), Some(written)).unwrap();
            assert_eq!(found.as_str(), expected, "{written}");
        }
    }

    #[test]
    fn this_host_is_known_by_each_of_its_names() {
        for (host, expected) in [
            ("LOCALHOST.", true),
            ("llm.localhost", true),
            ("127.0.0.2", true),
            ("[::1]", true),
            ("[::ffff:127.0.0.1]", true),
            ("localhost.example.com", false),
            ("192.0.2.1", false),
        ] {
            let url = Url::parse(&format!("http://{host}")).unwrap();
            assert_eq!(is_loopback(&url), expected, "{host}");
        }
    }
}
