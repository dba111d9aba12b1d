//! Presets: the settings in which vendors differ, even when they share an API.

use super::address::{BasePath, UrlRules};
use super::cloud::Cloud;
use super::model::{self, is_claude_without_limits};
use super::wire::{Caching, ToolChoice, Wire};
use structout::Dialect;
use structout::chat::Profile;

/// The words in an Azure deployment's name that show the model not to be OpenAI's.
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
    /// The Responses API, if the server has it besides `wire`.
    pub responses: Option<&'static dyn Wire>,
    /// Ollama's native API, if the server may turn out to be Ollama.
    pub ollama: Option<&'static dyn Wire>,
    /// The vendor's batch API, if any.
    #[cfg(feature = "_jobs")]
    pub jobs: Option<BatchKind>,
    /// Chooses another preset by the model's name. If set, all other fields of this preset are ignored.
    pub by_model: Option<fn(&str) -> &'static Preset>,
    /// The cloud platform, if the address is built from a region or a project.
    pub cloud: Option<&'static Cloud>,
    pub base_url: &'static str,
    pub base_path: BasePath,
    /// The environment variables for the base URL. In each list of variables, the first that is set
    /// wins.
    pub url_variables: &'static [&'static str],
    pub key_variables: &'static [&'static str],
    /// The entry of `key_variables` that holds a bearer token, which does not go into `key_header`.
    pub token_variable: Option<&'static str>,
    pub needs_key: bool,
    /// The header for the key, if not `Authorization: Bearer`.
    pub key_header: Option<&'static str>,
    /// The header for a token source's token, if not `Authorization: Bearer`.
    pub token_header: Option<&'static str>,
    pub headers: &'static [(&'static str, &'static str)],
    /// Optional headers, each with the environment variable that gives its value.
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
    /// How prompt caching is requested. The `caching` method adjusts this for the model.
    pub caching: Caching,
    /// Whether the vendor is a router, where each model follows the rules of its own maker's API.
    pub is_router: bool,
    pub has_pdf_only_on_responses: bool,
    /// Whether a reply may be complete without a finish reason.
    pub may_omit_reason: bool,
    /// Whether the server lowers the output limit to the room in its context, and has no limit of its own.
    pub writes_until_context_ends: bool,
    /// Whether a custom base URL may be any server that is compatible with this vendor.
    pub allows_compatible_servers: bool,
    /// Whether the vendor's own address also serves other makers' models.
    pub hosts_other_families: bool,
}

/// The batch API that a vendor has. `jobs` maps each variant to its implementation.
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
    /// The base preset for Claude, wherever it is served.
    #[cfg(feature = "anthropic")]
    pub const CLAUDE: Self = Self {
        base_path: BasePath::Always("/v1"),
        headers: &[("anthropic-version", "2023-06-01")],
        dialect: Dialect::Anthropic,
        // The tool takes any schema: Anthropic's limits bind only strict schemas, and the tool is
        // not strict.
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
            writes_until_context_ends: false,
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
        profile.user_tools = true;
        profile.native_with_tools = self.native_with_tools(model, is_compatible_server);
        profile
    }

    /// Whether the model can call tools under a native schema. A mistake here fails in silence, so both
    /// the API and the model's name must say so.
    pub fn native_with_tools(&self, model: &str, is_compatible_server: bool) -> bool {
        let is_named = match self.dialect {
            Dialect::OpenAi => self.is_vendors_model(model, false) && !model.contains("gpt-oss"),
            Dialect::Anthropic => model.contains("claude"),
            Dialect::Gemini => model::gemini(model) >= Some((3, 0)),
            _ => false,
        };
        is_named && !is_compatible_server && !self.is_router
    }

    /// Whether the model is made by the API's owner, rather than by another maker behind the same API.
    pub fn is_vendors_model(&self, model: &str, is_compatible_server: bool) -> bool {
        let name = model.rsplit('/').next().unwrap_or_default().to_lowercase();
        if is_compatible_server {
            // Behind a gateway, only the model's name shows that the model is OpenAI's.
            let version = name.strip_prefix("gpt-").or(name.strip_prefix('o'));
            return version.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        }
        // On Azure a deployment can have any name, and is OpenAI's unless the name says otherwise.
        let mut words = name.split(|c: char| !c.is_alphabetic());
        !self.hosts_other_families || !words.any(is_other_family)
    }

    pub fn caching(&self, model: &str) -> Caching {
        // OpenAI's models before 5.6 cache any prefix automatically, with no breakpoints.
        let has_breakpoints = model::gpt(model) >= Some((5, 6));
        match self.caching {
            _ if self.is_router && model.contains("claude") => Caching::Control,
            Caching::Breakpoint if !has_breakpoints => Caching::Unmarked,
            caching => caching,
        }
    }

    /// The key's environment variables, joined for an error message.
    pub fn key_names(&self) -> String {
        self.key_variables.join(" or ")
    }
}

/// Whether `word` names another maker's model family. A long family name also matches as a prefix,
/// as in `DeepSeekR1`, since no other word starts that way.
fn is_other_family(word: &str) -> bool {
    let names = |family: &&str| word == *family || (family.len() > 6 && word.starts_with(family));
    OTHER_FAMILIES.iter().any(names)
}
