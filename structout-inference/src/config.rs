//! Parses and validates a model's `config.json`.

use crate::error::LoadError;
use serde::Deserialize;
use serde_json::Value;
use std::f32::consts::TAU;

const FAMILIES: [&str; 5] = ["llama", "qwen2", "qwen3", "smollm3", GRANITE];

/// The type of Granite 4. Only its models with no Mamba layers and no experts are supported.
const GRANITE: &str = "granitemoehybrid";

/// The settings of a model that this crate can run.
#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) rms_norm_eps: f32,
    pub(crate) hidden_size: usize,
    max_position_embeddings: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    hidden_act: Option<String>,
    layer_types: Option<Vec<String>>,
    num_local_experts: Option<usize>,
    #[serde(default)]
    use_sliding_window: bool,

    position_embedding_type: Option<String>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    /// The RoPE settings of newer files, in place of `rope_theta` and `rope_scaling`.
    rope_parameters: Option<Rope>,
    /// For each layer of SmolLM3, and despite the name: 1 if it has RoPE, and else 0.
    no_rope_layers: Option<Vec<u8>>,
    no_rope_layer_interval: Option<usize>,

    // Granite's factors.
    #[serde(default = "one")]
    pub(crate) embedding_multiplier: f32,
    #[serde(default = "one")]
    pub(crate) residual_multiplier: f32,
    #[serde(default = "one")]
    attention_multiplier: f32,
    #[serde(default = "one")]
    pub(crate) logits_scaling: f32,
}

fn one() -> f32 {
    1.0
}

#[derive(Deserialize)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
}

impl Config {
    /// Reads `config.json`, and refuses a model that cannot run here.
    pub fn new(json: &Value) -> Result<Self, LoadError> {
        let family = &json["model_type"];
        if !FAMILIES.iter().any(|known| family == known) {
            let known = FAMILIES.join(", ");
            return Err(LoadError::new(format_args!(
                "its type is {family}, and only these are supported: {known}"
            )));
        }
        if !json["quantization_config"].is_null() {
            return Err(LoadError::new(
                "its weights are already quantized: use the original model",
            ));
        }
        let config = Self::deserialize(json)
            .map_err(|error| LoadError::new(format_args!("config.json: {error}")))?;
        if let Some(feature) = config.unsupported_feature() {
            return Err(LoadError::new(format_args!(
                "it has {feature}, which the embedded model cannot run"
            )));
        }
        config.check_sizes()?;
        config.rope()?;
        Ok(config)
    }

    /// The most tokens that a prompt and its reply can have together.
    pub fn context_len(&self) -> usize {
        self.max_position_embeddings
    }

    fn unsupported_feature(&self) -> Option<String> {
        let is_plain = |kind: &&String| ["attention", "full_attention"].contains(&kind.as_str());
        if let Some(kind) = self
            .layer_types
            .iter()
            .flatten()
            .find(|kind| !is_plain(kind))
        {
            return Some(format!("layers of type {kind}"));
        }
        if let Some(activation) = self.hidden_act.as_ref().filter(|name| *name != "silu") {
            return Some(format!("the activation {activation}"));
        }
        let has_rope = self.position_embedding_type.as_deref() == Some("rope");
        let feature = if self.use_sliding_window {
            "sliding-window attention"
        } else if self.num_local_experts.is_some_and(|count| count > 0) {
            "a mixture of experts"
        } else if self.is_granite() && self.layer_types.is_none() {
            // This is the default in transformers.
            "layers of type mamba"
        } else if self.is_granite() && !has_rope {
            "no rotary position embeddings"
        } else {
            return None;
        };
        Some(feature.to_owned())
    }

    fn check_sizes(&self) -> Result<(), LoadError> {
        let layers = self.num_hidden_layers;
        let heads = self.num_attention_heads;
        let heads_fit = heads > 0
            && heads.is_multiple_of(self.key_value_heads())
            && self.head_size().is_multiple_of(2);
        let rope_flags = self.no_rope_layers.as_ref().map_or(layers, Vec::len);
        let fault = if layers == 0 {
            "it has no layers"
        } else if !heads_fit {
            "its numbers of attention heads do not fit together"
        } else if rope_flags < layers {
            "`no_rope_layers` is shorter than the number of layers"
        } else {
            return Ok(());
        };
        Err(LoadError::new(format_args!("config.json: {fault}")))
    }

    pub(crate) fn is_granite(&self) -> bool {
        self.model_type == GRANITE
    }

    /// The factor on the product of a query and a key.
    pub(crate) fn attention_scale(&self) -> f32 {
        if self.is_granite() {
            self.attention_multiplier
        } else {
            (self.head_size() as f32).sqrt().recip()
        }
    }

    pub(crate) fn has_rope(&self, layer: usize) -> bool {
        const DEFAULT_INTERVAL: usize = 4;
        match &self.no_rope_layers {
            _ if self.model_type != "smollm3" => true,
            Some(flags) => flags[layer] != 0,
            None => {
                let interval = self.no_rope_layer_interval.unwrap_or(DEFAULT_INTERVAL);
                !(layer + 1).is_multiple_of(interval)
            }
        }
    }

    pub(crate) fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub(crate) fn head_size(&self) -> usize {
        self.head_dim
            .unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The RoPE settings that hold, if they are of a supported kind.
    fn rope(&self) -> Result<Option<&Rope>, LoadError> {
        // As in transformers, `rope_scaling` wins, since users add it to a newer file by hand.
        let rope = self.rope_scaling.as_ref().or(self.rope_parameters.as_ref());
        match rope.map(Rope::kind) {
            None | Some("default" | "llama3") => Ok(rope),
            Some(other) => Err(LoadError::new(format_args!(
                "RoPE scaling of type {other} is not supported"
            ))),
        }
    }

    /// The RoPE frequencies: the angle by which each pair of a head's values rotates per position.
    pub(crate) fn rotary_frequencies(&self) -> Result<Vec<f32>, LoadError> {
        let mut ropes = self.rope_scaling.iter().chain(&self.rope_parameters);
        let theta = ropes.find_map(|rope| rope.rope_theta);
        let theta = theta.or(self.rope_theta).unwrap_or(10_000.0);
        let size = self.head_size();
        let plain = (0..size)
            .step_by(2)
            .map(|index| theta.powf(-(index as f32) / size as f32));
        Ok(match self.rope()?.filter(|rope| rope.kind() == "llama3") {
            Some(rope) => plain
                .map(|frequency| rope.llama3_scale(frequency))
                .collect(),
            None => plain.collect(),
        })
    }
}

impl Rope {
    fn kind(&self) -> &str {
        let named = self.rope_type.as_deref().or(self.r#type.as_deref());
        named.unwrap_or("default")
    }

    /// Llama 3's RoPE scaling: divides low frequencies by `factor`, keeps high frequencies, and
    /// blends the rest.
    fn llama3_scale(&self, frequency: f32) -> f32 {
        let low = self.low_freq_factor.unwrap_or(1.0);
        let high = self.high_freq_factor.unwrap_or(4.0);
        let turns = self.original_max_position_embeddings.unwrap_or(8192.0) * frequency / TAU;
        let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
        frequency * (kept + (1.0 - kept) / self.factor.unwrap_or(8.0))
    }
}
