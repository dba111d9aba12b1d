//! What sets one vendor apart from another that speaks the same API.

use super::address::{BasePath, UrlRules};
use super::cloud::Cloud;
use super::model::{self, is_claude_without_limits};
use super::wire::{Caching, ToolChoice, Wire};
use structout::Dialect;
use structout::chat::Profile;

/// Words of a name that show a model on Azure not to be OpenAI's.
const OTHER_FAMILIES: [&str; 14] = [
    "mistral",
    "ministral",
    "magistral",
    "codestral",
    "llama",
    "deepseek",
    "phi",
    "grok",
    "cohere",
    "oss",
    "gptoss",
    "kimi",
    "qwen",
    "glm",
];

pub(super) struct Preset {
    /// The prefix for `from_spec`.
    pub spec: &'static str,
    /// OpenTelemetry's name for the vendor.
    pub name: &'static str,
    pub wire: &'static dyn Wire,
    /// The Responses API, if the server has it beside `wire`.
    pub responses: Option<&'static dyn Wire>,
    /// Ollama's own API, if the server may turn out to be Ollama.
    pub ollama: Option<&'static dyn Wire>,
    /// Its batch API.
    #[cfg(feature = "_jobs")]
    pub jobs: Option<BatchKind>,
    /// Set if the model's name chooses among several presets. Nothing else of this one then counts.
    pub by_model: Option<fn(&str) -> &'static Preset>,
    /// Set if the address is made of a region or a project.
    pub cloud: Option<&'static Cloud>,
    pub base_url: &'static str,
    pub base_path: BasePath,
    /// In each list of variables, the first that is set wins.
    pub url_variables: &'static [&'static str],
    pub key_variables: &'static [&'static str],
    /// The one of them that holds a bearer token, and so does not go into `key_header`.
    pub token_variable: Option<&'static str>,
    pub needs_key: bool,
    /// The header for the key, if not `Authorization: Bearer`.
    pub key_header: Option<&'static str>,
    /// The same for the token of a token source.
    pub token_header: Option<&'static str>,
    pub headers: &'static [(&'static str, &'static str)],
    /// Headers, and the variables that give their values.
    pub header_variables: &'static [(&'static str, &'static str)],
    pub dialect: Dialect,
    pub tool_dialect: Option<Dialect>,
    pub native: bool,
    pub sees_schema: bool,
    pub tool_choice: ToolChoice,
    pub json: bool,
    pub pdf: bool,
    pub seed: bool,
    pub logprobs: bool,
    /// How it is asked to cache a prompt, unless that depends on the model.
    pub caching: Caching,
    /// Whether each model keeps to the rules of its own maker's API.
    pub is_router: bool,
    pub has_pdf_only_on_responses: bool,
    /// Whether a reply may be complete though it has no finish reason.
    pub may_omit_reason: bool,
    /// Whether another address may be any server that imitates this vendor.
    pub allows_compatible_servers: bool,
    /// Whether the vendor's own address also has other makers' models.
    pub hosts_other_families: bool,
}

/// Which batch API a vendor has. `jobs` maps each to its implementation.
#[cfg(feature = "_jobs")]
#[derive(Clone, Copy)]
pub(super) enum BatchKind {
    #[cfg(feature = "openai")]
    OpenAiChat,
    #[cfg(feature = "openai")]
    OpenAiResponses,
    #[cfg(feature = "mistral")]
    Mistral,
    #[cfg(feature = "anthropic")]
    Anthropic,
    #[cfg(feature = "gemini")]
    Gemini,
}

impl Preset {
    /// What holds for Claude wherever it is served.
    #[cfg(feature = "anthropic")]
    pub const CLAUDE: Self = Self {
        base_path: BasePath::Always("/v1"),
        headers: &[("anthropic-version", "2023-06-01")],
        dialect: Dialect::Anthropic,
        // The limits bind strict schemas, which the tool is not.
        tool_dialect: Some(Dialect::Full),
        sees_schema: true,
        json: false,
        caching: Caching::Control,
        seed: false,
        logprobs: false,
        ..Self::defaults(&super::wire::Anthropic)
    };

    pub const fn named(self, spec: &'static str) -> Self {
        Self {
            spec,
            name: spec,
            ..self
        }
    }

    pub const fn defaults(wire: &'static dyn Wire) -> Self {
        Self {
            spec: "",
            name: "",
            wire,
            responses: None,
            ollama: None,
            #[cfg(feature = "_jobs")]
            jobs: None,
            by_model: None,
            cloud: None,
            base_url: "",
            base_path: BasePath::IfNone("/v1"),
            url_variables: &[],
            key_variables: &[],
            token_variable: None,
            needs_key: true,
            key_header: None,
            token_header: None,
            headers: &[],
            header_variables: &[],
            dialect: Dialect::OpenAiCompatible,
            tool_dialect: None,
            native: true,
            sees_schema: false,
            tool_choice: ToolChoice::Named,
            json: true,
            pdf: true,
            seed: true,
            logprobs: true,
            caching: Caching::Unmarked,
            is_router: false,
            has_pdf_only_on_responses: false,
            may_omit_reason: false,
            allows_compatible_servers: false,
            hosts_other_families: false,
        }
    }

    pub fn url_rules(&self) -> UrlRules {
        UrlRules {
            default_url: self.base_url,
            base_path: self.base_path,
            needs_key: self.needs_key,
        }
    }

    pub fn profile(&self, model: &str, is_compatible_server: bool) -> Profile {
        let mut profile = Profile::new(self.name, model);
        profile.dialect = if is_compatible_server {
            Dialect::OpenAiCompatible
        } else {
            self.dialect
        };
        profile.tool_dialect = self.tool_dialect;
        profile.limits_schema_size = !is_claude_without_limits(model);
        profile.sees_schema =
            self.sees_schema && self.is_vendors_model(model, is_compatible_server);
        profile.native = self.native;
        profile.tool = self.tool_choice != ToolChoice::Impossible;
        profile.json = self.json;
        profile
    }

    /// Whether the model is the API's owner's, and not another's behind the same API.
    pub fn is_vendors_model(&self, model: &str, is_compatible_server: bool) -> bool {
        let name = model.rsplit('/').next().unwrap_or_default().to_lowercase();
        if is_compatible_server {
            // Only the name shows that a gateway leads to one of OpenAI's models.
            let version = name.strip_prefix("gpt-").or(name.strip_prefix('o'));
            return version.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        }
        // On Azure a deployment can have any name, and is OpenAI's unless the name says otherwise.
        let mut words = name.split(|c: char| !c.is_alphabetic());
        !self.hosts_other_families || !words.any(is_other_family)
    }

    pub fn caching(&self, model: &str) -> Caching {
        // Earlier models of OpenAI's cache any prefix by themselves.
        let has_breakpoints = model::gpt(model) >= Some((5, 6));
        match self.caching {
            _ if self.is_router && model.contains("claude") => Caching::Control,
            Caching::Breakpoint if !has_breakpoints => Caching::Unmarked,
            caching => caching,
        }
    }

    /// The variables for a key, for a message.
    pub fn key_names(&self) -> String {
        self.key_variables.join(" or ")
    }
}

/// No other word begins with one of the longer names, so more may follow those, as in `DeepSeekR1`.
fn is_other_family(word: &str) -> bool {
    let names = |family: &&str| word == *family || (family.len() > 6 && word.starts_with(family));
    OTHER_FAMILIES.iter().any(names)
}
