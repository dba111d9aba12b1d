//! Parses and validates a model's `config.json`.

use super::error::load_error;
use serde::Deserialize;
use serde_json::Value;
use std::f32::consts::TAU;
use structout::Error;

#[derive(Deserialize)]
pub(super) struct Config {
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f64,
    pub hidden_size: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    /// The RoPE settings of newer files, in place of `rope_theta` and `rope_scaling`.
    rope_parameters: Option<Rope>,
    #[serde(default)]
    use_sliding_window: bool,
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
    pub fn new(json: &Value) -> Result<Self, Error> {
        let family = &json["model_type"];
        if !matches!(family.as_str(), Some("llama" | "qwen2" | "qwen3")) {
            return Err(load_error(format_args!(
                "its type is {family}, and only llama, qwen2 and qwen3 are supported"
            )));
        }
        if !json["quantization_config"].is_null() {
            return Err(load_error(
                "its weights are already quantized: use the original model",
            ));
        }
        let config = Self::deserialize(json)
            .map_err(|error| load_error(format_args!("config.json: {error}")))?;
        if config.use_sliding_window {
            return Err(load_error("sliding-window attention is not supported"));
        }
        if config.num_hidden_layers == 0 {
            return Err(load_error("config.json: it has no layers"));
        }
        let heads = config.num_attention_heads;
        let heads_fit = heads > 0
            && heads.is_multiple_of(config.key_value_heads())
            && config.head_size().is_multiple_of(2);
        if !heads_fit {
            return Err(load_error(
                "config.json: its numbers of attention heads do not fit together",
            ));
        }
        config.rope()?;
        Ok(config)
    }

    pub fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim
            .unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The RoPE settings that hold, if they are of a supported kind.
    fn rope(&self) -> Result<Option<&Rope>, Error> {
        // As in transformers, `rope_scaling` wins, since users add it to a newer file by hand.
        let rope = self.rope_scaling.as_ref().or(self.rope_parameters.as_ref());
        match rope.map(Rope::kind) {
            None | Some("default" | "llama3") => Ok(rope),
            Some(other) => Err(load_error(format_args!(
                "RoPE scaling of type {other} is not supported"
            ))),
        }
    }

    /// The RoPE frequencies: the angle by which each pair of a head's values rotates per position.
    pub fn rotary_frequencies(&self) -> Result<Vec<f32>, Error> {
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
