//! The table of vendors.

use super::preset::Preset;
use super::wire;
use structout::Dialect;

/// Each entry gives a feature, a variant, its prefix and its wire format, and then the fields in
/// which it differs from [`Preset::usual`].
macro_rules! vendors {
    ($(
        $(#[$doc:meta])*
        $feature:literal $vendor:ident = $spec:literal, $wire:expr, {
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
                                ..Preset::usual($spec, &$wire)
                            }
                        },
                    )*
                }
            }
        }
    };
}

vendors! {
    /// OpenAI's chat completions, or any server that imitates them.
    "openai" OpenAi = "openai", wire::Chat::OpenAi, {
        base_url: "https://api.openai.com",
        url_variable: "OPENAI_BASE_URL",
        key_variables: &["OPENAI_API_KEY"],
        dialect: Dialect::OpenAi,
        sees_schema: true,
        has_stand_ins: true,
    }
    /// OpenAI's Responses API.
    "openai" OpenAiResponses = "openai-responses", wire::Responses, {
        name: "openai",
        base_url: "https://api.openai.com",
        url_variable: "OPENAI_BASE_URL",
        key_variables: &["OPENAI_API_KEY"],
        dialect: Dialect::OpenAi,
        sees_schema: true,
        has_stand_ins: true,
    }
    /// Azure OpenAI. The model is the deployment's name, and the address must be set.
    "openai" Azure = "azure", wire::Chat::OpenAi, {
        name: "azure.ai.openai",
        base_path: "/openai/v1",
        url_variable: "AZURE_OPENAI_ENDPOINT",
        key_variables: &["AZURE_OPENAI_API_KEY"],
        key_header: Some("api-key"),
        dialect: Dialect::OpenAi,
        sees_schema: true,
    }
    /// Groq.
    "openai" Groq = "groq", wire::Chat::Compatible, {
        base_url: "https://api.groq.com/openai/v1",
        url_variable: "GROQ_BASE_URL",
        key_variables: &["GROQ_API_KEY"],
        pdf: false,
    }
    /// DeepSeek, which has no native output.
    "openai" DeepSeek = "deepseek", wire::Chat::Compatible, {
        base_url: "https://api.deepseek.com",
        base_path: "",
        url_variable: "DEEPSEEK_BASE_URL",
        key_variables: &["DEEPSEEK_API_KEY"],
        native: false,
        pdf: false,
    }
    /// OpenRouter.
    "openai" OpenRouter = "openrouter", wire::Chat::OpenRouter, {
        base_url: "https://openrouter.ai/api/v1",
        url_variable: "OPENROUTER_BASE_URL",
        key_variables: &["OPENROUTER_API_KEY"],
    }
    /// A vLLM server.
    "openai" Vllm = "vllm", wire::Chat::Compatible, {
        base_url: "http://localhost:8000",
        url_variable: "VLLM_BASE_URL",
        key_variables: &["VLLM_API_KEY"],
        needs_key: false,
        pdf: false,
    }
    /// llama.cpp's server.
    "openai" LlamaServer = "llama-server", wire::Chat::Compatible, {
        base_url: "http://localhost:8080",
        url_variable: "LLAMA_BASE_URL",
        key_variables: &["LLAMA_API_KEY"],
        needs_key: false,
        dialect: Dialect::Ollama,
        pdf: false,
    }
    /// Mistral.
    "mistral" Mistral = "mistral", wire::Chat::Mistral, {
        name: "mistral_ai",
        base_url: "https://api.mistral.ai",
        url_variable: "MISTRAL_BASE_URL",
        key_variables: &["MISTRAL_API_KEY"],
        dialect: Dialect::Mistral,
    }
    /// Anthropic's Messages API.
    "anthropic" Anthropic = "anthropic", wire::Anthropic, {
        base_url: "https://api.anthropic.com",
        url_variable: "ANTHROPIC_BASE_URL",
        key_variables: &["ANTHROPIC_API_KEY"],
        key_header: Some("x-api-key"),
        headers: &[("anthropic-version", "2023-06-01")],
        dialect: Dialect::Anthropic,
        sees_schema: true,
        json: false,
    }
    /// Google's Gemini API.
    "gemini" Gemini = "gemini", wire::Gemini, {
        name: "gcp.gemini",
        base_url: "https://generativelanguage.googleapis.com",
        base_path: "/v1beta",
        url_variable: "GEMINI_BASE_URL",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        key_header: Some("x-goog-api-key"),
        dialect: Dialect::Gemini,
    }
    /// Ollama's own API.
    "ollama" Ollama = "ollama", wire::Ollama, {
        base_url: "http://localhost:11434",
        base_path: "/api",
        url_variable: "OLLAMA_HOST",
        key_variables: &["OLLAMA_API_KEY"],
        needs_key: false,
        dialect: Dialect::Ollama,
        tool: false,
        pdf: false,
    }
}
