//! What sets one vendor apart from another that speaks the same API.

use super::wire::{Target, Wire};
use reqwest::Url;
use structout::chat::Profile;
use structout::{Dialect, Error, ErrorKind};

/// Parts of a name that show a model on Azure not to be OpenAI's.
const OTHER_FAMILIES: [&str; 8] = [
    "mistral",
    "ministral",
    "llama",
    "deepseek",
    "phi-",
    "grok",
    "cohere",
    "oss",
];

pub(super) struct Preset {
    /// The prefix for `from_spec`.
    pub spec: &'static str,
    /// OpenTelemetry's name for the vendor.
    pub name: &'static str,
    pub wire: &'static dyn Wire,
    pub base_url: &'static str,
    /// The path that a bare origin gets.
    pub base_path: &'static str,
    pub url_variable: &'static str,
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    /// The header for the key, if not `Authorization: Bearer`.
    pub key_header: Option<&'static str>,
    pub headers: &'static [(&'static str, &'static str)],
    pub dialect: Dialect,
    pub native: bool,
    pub sees_schema: bool,
    pub tool: bool,
    pub json: bool,
    pub pdf: bool,
    /// Whether another address may be any server that imitates this vendor.
    pub has_stand_ins: bool,
}

impl Preset {
    pub const fn usual(spec: &'static str, wire: &'static dyn Wire) -> Self {
        Self {
            spec,
            name: spec,
            wire,
            base_url: "",
            base_path: "/v1",
            url_variable: "",
            key_variables: &[],
            needs_key: true,
            key_header: None,
            headers: &[],
            dialect: Dialect::OpenAiCompatible,
            native: true,
            sees_schema: false,
            tool: true,
            json: true,
            pdf: true,
            has_stand_ins: false,
        }
    }

    pub fn target<'a>(&self, model: &'a str, is_stand_in: bool) -> Target<'a> {
        Target {
            vendor: self.spec,
            model,
            takes_pdf: self.pdf,
            is_vendors_model: self.is_vendors_model(model, is_stand_in),
        }
    }

    pub fn profile(&self, model: &str, is_stand_in: bool) -> Profile {
        let target = self.target(model, is_stand_in);
        let mut profile = Profile::new(self.name, model);
        profile.dialect = if is_stand_in {
            Dialect::OpenAiCompatible
        } else {
            self.dialect
        };
        profile.sees_schema = self.sees_schema && target.is_vendors_model;
        profile.native = self.native;
        profile.tool = self.tool;
        profile.json = self.json;
        profile
    }

    fn is_vendors_model(&self, model: &str, is_stand_in: bool) -> bool {
        let name = model.rsplit('/').next().unwrap_or_default().to_lowercase();
        if is_stand_in {
            // Only the name shows that a gateway leads to one of OpenAI's models.
            let version = name.strip_prefix("gpt-").or(name.strip_prefix('o'));
            return version.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        }
        // On Azure a deployment can have any name, and is OpenAI's unless the name says otherwise.
        let is_other_family = OTHER_FAMILIES.iter().any(|family| name.contains(family));
        self.dialect != Dialect::OpenAi || !is_other_family
    }

    /// The URL that the wire format's path is added to.
    pub fn base(&self, custom: Option<&str>) -> Result<Url, Error> {
        let text = custom.unwrap_or(self.base_url).trim();
        // As in `OLLAMA_HOST=0.0.0.0`. Only a server that needs no key is taken to be plain HTTP.
        let is_bare_host = !text.contains("://") && !self.needs_key;
        let mut url = if is_bare_host {
            self.at_bare_host(text)?
        } else {
            http_url(text)?
        };
        // OpenAI's convention has the version in the base URL. The others have an origin, perhaps
        // with the path of a gateway.
        let mut path = url.path().trim_end_matches('/').to_owned();
        let has_own_version = !path.is_empty() && self.wire.has_version_in_base();
        if !has_own_version && !path.ends_with(self.base_path) {
            path.push_str(self.base_path);
        }
        url.set_path(&path);
        Ok(url)
    }

    fn at_bare_host(&self, host: &str) -> Result<Url, Error> {
        let mut url = http_url(&format!("http://{host}"))?;
        // Parsing drops the scheme's default port, so only the text still shows it.
        let has_port = url.port().is_some() || host.trim_end_matches('/').ends_with(":80");
        if !has_port {
            let usual = Url::parse(self.base_url).ok();
            _ = url.set_port(usual.and_then(|usual| usual.port()));
        }
        Ok(url)
    }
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
