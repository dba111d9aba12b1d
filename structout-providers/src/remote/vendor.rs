//! The `Vendor` enum, and each vendor's preset.

use super::address::BasePath;
#[cfg(feature = "_jobs")]
use super::preset::BatchKind;
use super::preset::Preset;
#[cfg(any(feature = "openai", feature = "gemini", feature = "ollama"))]
use {super::wire, structout::Dialect};

#[cfg(feature = "openai")]
const OPENAI_ACCOUNT: &[(&str, &str)] = &[
    ("OpenAI-Organization", "OPENAI_ORG_ID"),
    ("OpenAI-Project", "OPENAI_PROJECT_ID"),
];

/// Defines `Vendor` and its presets. Each entry gives a feature, a variant, a spec prefix and a
/// base preset, and then the fields that override the base.
macro_rules! vendors {
    ($(
        $(#[$doc:meta])*
        $feature:literal $vendor:ident = $spec:literal, $like:expr, {
            $($field:ident: $value:expr,)*
        }
    )*) => {
        /// An API, and the vendor or server that offers it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Vendor {
            $(
                $(#[$doc])*
                #[cfg(feature = $feature)]
                $vendor,
            )*
        }

        impl Vendor {
            pub(crate) fn named(spec: &str) -> Option<Self> {
                match spec {
                    $(
                        #[cfg(feature = $feature)]
                        $spec => Some(Self::$vendor),
                    )*
                    _ => None,
                }
            }

            pub(super) fn preset(self) -> &'static Preset {
                match self {
                    $(
                        #[cfg(feature = $feature)]
                        Self::$vendor => const {
                            &Preset {
                                $($field: $value,)*
                                ..$like.named($spec)
                            }
                        },
                    )*
                }
            }
        }
    };
}

vendors! {
    /// OpenAI's chat completions, or any compatible server.
    "openai" OpenAi = "openai", Preset::defaults(&wire::Chat::OpenAi), {
        responses: Some(&wire::Responses),
        jobs: Some(BatchKind::OpenAiChat),
        base_url: "https://api.openai.com",
        url_variables: &["OPENAI_BASE_URL"],
        key_variables: &["OPENAI_API_KEY"],
        header_variables: OPENAI_ACCOUNT,
        ollama: Some(&wire::Ollama),
        dialect: Dialect::OpenAi,
        caching: wire::Caching::Breakpoint,
        sees_schema: true,
        allows_compatible_servers: true,
    }
    /// OpenAI's Responses API.
    "openai" OpenAiResponses = "openai-responses", Preset::defaults(&wire::Responses), {
        name: "openai",
        jobs: Some(BatchKind::OpenAiResponses),
        base_url: "https://api.openai.com",
        url_variables: &["OPENAI_BASE_URL"],
        key_variables: &["OPENAI_API_KEY"],
        header_variables: OPENAI_ACCOUNT,
        ollama: Some(&wire::Ollama),
        dialect: Dialect::OpenAi,
        caching: wire::Caching::Breakpoint,
        sees_schema: true,
        allows_compatible_servers: true,
    }
    /// Azure OpenAI. The model is the deployment's name, and the address must be set.
    "openai" Azure = "azure", Preset::defaults(&wire::Chat::OpenAi), {
        responses: Some(&wire::Responses),
        name: "azure.ai.openai",
        base_path: BasePath::V1Under("/openai"),
        url_variables: &["AZURE_OPENAI_ENDPOINT"],
        key_variables: &["AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY"],
        token_variable: Some("AZURE_OPENAI_AD_TOKEN"),
        key_header: Some("api-key"),
        has_pdf_only_on_responses: true,
        hosts_other_families: true,
        dialect: Dialect::OpenAi,
        caching: wire::Caching::Breakpoint,
        sees_schema: true,
    }
    /// Groq's OpenAI-compatible API.
    "openai" Groq = "groq", Preset::defaults(&wire::Chat::Compatible), {
        base_url: "https://api.groq.com",
        base_path: BasePath::V1Under("/openai"),
        url_variables: &["GROQ_BASE_URL"],
        key_variables: &["GROQ_API_KEY"],
        logprobs: false,
        pdf: false,
    }
    /// DeepSeek, which has no native output.
    "openai" DeepSeek = "deepseek", Preset::defaults(&wire::Chat::Compatible), {
        base_url: "https://api.deepseek.com",
        base_path: BasePath::IfNone(""),
        url_variables: &["DEEPSEEK_BASE_URL"],
        key_variables: &["DEEPSEEK_API_KEY"],
        seed: false,
        native: false,
        pdf: false,
    }
    /// OpenRouter, which routes to many makers' models.
    "openai" OpenRouter = "openrouter", Preset::defaults(&wire::Chat::OpenRouter), {
        base_url: "https://openrouter.ai/api/v1",
        url_variables: &["OPENROUTER_BASE_URL"],
        key_variables: &["OPENROUTER_API_KEY"],
        caching: wire::Caching::Breakpoint,
        is_router: true,
        may_omit_reason: true,
    }
    /// A vLLM server.
    "openai" Vllm = "vllm", Preset::defaults(&wire::Chat::Compatible), {
        base_url: "http://localhost:8000",
        url_variables: &["VLLM_BASE_URL"],
        key_variables: &["VLLM_API_KEY"],
        dialect: Dialect::Vllm,
        writes_until_context_ends: true,
        may_omit_reason: true,
        needs_key: false,
        pdf: false,
    }
    /// llama.cpp's server.
    "openai" LlamaServer = "llama-server", Preset::defaults(&wire::Chat::Compatible), {
        base_url: "http://localhost:8080",
        url_variables: &["LLAMA_BASE_URL"],
        key_variables: &["LLAMA_API_KEY"],
        may_omit_reason: true,
        tool_choice: wire::ToolChoice::Required,
        needs_key: false,
        dialect: Dialect::Ollama,
        pdf: false,
    }
    /// Mistral's chat completions.
    "mistral" Mistral = "mistral", Preset::defaults(&wire::Chat::Mistral), {
        name: "mistral_ai",
        jobs: Some(BatchKind::Mistral),
        base_url: "https://api.mistral.ai",
        base_path: BasePath::Always("/v1"),
        url_variables: &["MISTRAL_BASE_URL"],
        key_variables: &["MISTRAL_API_KEY"],
        dialect: Dialect::Mistral,
        caching: wire::Caching::Key,
        logprobs: false,
    }
    /// Anthropic's Messages API.
    "anthropic" Anthropic = "anthropic", Preset::CLAUDE, {
        jobs: Some(BatchKind::Anthropic),
        base_url: "https://api.anthropic.com",
        url_variables: &["ANTHROPIC_BASE_URL"],
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        token_variable: Some("ANTHROPIC_AUTH_TOKEN"),
        key_header: Some("x-api-key"),
    }
    /// Claude on Azure. The model is the deployment's name, and the address must be set.
    "anthropic" AzureAnthropic = "azure-anthropic", Preset::CLAUDE, {
        name: "azure.ai.inference",
        cloud: Some(&super::cloud::FOUNDRY),
        base_path: BasePath::V1Under("/anthropic"),
        url_variables: &["ANTHROPIC_FOUNDRY_BASE_URL"],
        key_variables: &["ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY"],
        token_variable: Some("ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
        key_header: Some("x-api-key"),
    }
    /// Amazon Bedrock. The model's id chooses the API, and a [region](crate::Remote::region) must be set.
    "bedrock" Bedrock = "bedrock", Preset::CLAUDE, {
        by_model: Some(super::cloud::bedrock::preset_for),
    }
    /// Gemini and Claude on Vertex AI, in a [project](crate::Remote::project) or in express mode.
    "vertex" Vertex = "vertex", Preset::CLAUDE, {
        by_model: Some(super::cloud::vertex::preset_for),
    }
    /// Google's Gemini API.
    "gemini" Gemini = "gemini", Preset::defaults(&wire::Gemini), {
        name: "gcp.gemini",
        jobs: Some(BatchKind::Gemini),
        base_url: "https://generativelanguage.googleapis.com",
        base_path: BasePath::Always("/v1beta"),
        url_variables: &["GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"],
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        key_header: Some("x-goog-api-key"),
        dialect: Dialect::Gemini,
    }
    /// Ollama's native API.
    "ollama" Ollama = "ollama", Preset::defaults(&wire::Ollama), {
        base_url: "http://localhost:11434",
        base_path: BasePath::Always("/api"),
        url_variables: &["OLLAMA_HOST"],
        key_variables: &["OLLAMA_API_KEY"],
        needs_key: false,
        dialect: Dialect::Ollama,
        tool_choice: wire::ToolChoice::Impossible,
        pdf: false,
    }
}
