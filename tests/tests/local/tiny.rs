//! Each family on tiny random weights, against candle's own implementation of it.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{llama, qwen2, qwen3};
use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use structout::chat::{Provider, Request, Stop};
use structout::{Client, ErrorKind, Message, Structured};
use structout_providers::Local;

/// Sampling is random, so there is room for the longest reply that a test's grammar allows: a prompt
/// of 117 tokens, 26 of JSON, and 20 of white space in each of 14 gaps.
const CONTEXT: usize = 512;

/// One token for each of these characters, and then `<end>`.
fn alphabet() -> Vec<char> {
    (' '..='~').collect()
}

fn config(family: &str) -> Value {
    let mut config = json!({
        "model_type": family, "vocab_size": 96, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5,
        "rope_theta": 1000.0, "tie_word_embeddings": false, "hidden_act": "silu", "attention_bias": false,
        "sliding_window": CONTEXT, "max_window_layers": 2, "use_sliding_window": false, "eos_token_id": 95,
    });
    match family {
        "llama" => {
            config["rope_scaling"] = json!({
                "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64,
            });
        }
        "qwen3" => config["head_dim"] = json!(32),
        _ => {}
    }
    config
}

fn weights(family: &str) -> HashMap<String, Tensor> {
    let head = if family == "qwen3" { 32 } else { 16 };
    let mut shapes = vec![
        ("model.embed_tokens.weight".to_owned(), vec![96, 64]),
        ("lm_head.weight".into(), vec![96, 64]),
        ("model.norm.weight".into(), vec![64]),
    ];
    for layer in 0..2 {
        let mut add = |name: &str, shape: &[usize]| {
            shapes.push((format!("model.layers.{layer}.{name}"), shape.to_vec()))
        };
        for (name, rows) in [("q", 4 * head), ("k", 2 * head), ("v", 2 * head)] {
            add(&format!("self_attn.{name}_proj.weight"), &[rows, 64]);
            match family {
                "qwen2" => add(&format!("self_attn.{name}_proj.bias"), &[rows]),
                "qwen3" if name != "v" => add(&format!("self_attn.{name}_norm.weight"), &[head]),
                _ => {}
            }
        }
        add("self_attn.o_proj.weight", &[64, 4 * head]);
        add("mlp.gate_proj.weight", &[96, 64]);
        add("mlp.up_proj.weight", &[96, 64]);
        add("mlp.down_proj.weight", &[64, 96]);
        add("input_layernorm.weight", &[64]);
        add("post_attention_layernorm.weight", &[64]);
    }
    let mut rng = fastrand::Rng::with_seed(9);
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let centre = if name.contains("norm") { 1.0 } else { 0.0 };
        let values: Vec<f32> = (0..shape.iter().product())
            .map(|_| centre + (rng.f32() - 0.5) * 0.8)
            .collect();
        (name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap())
    };
    shapes.into_iter().map(tensor).collect()
}

/// Writes a model whose chat template is the messages' texts, in the Python idioms of real ones.
pub fn write_model(folder: &Path, family: &str) {
    let vocabulary: serde_json::Map<_, _> = alphabet()
        .iter()
        .enumerate()
        .map(|(id, c)| (c.to_string().replace(' ', "Ġ"), json!(id)))
        .collect();
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false});
    let end = json!({"id": 95, "content": "<end>", "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false});
    let tokenizer = json!({"added_tokens": [end], "pre_tokenizer": bytes, "decoder": bytes, "model": {"type": "BPE", "vocab": vocabulary, "merges": []}});
    let template = "{% for m in messages[::-1][::-1] %}\n{% if not m.role.startswith('sys') %}{{ m.content.strip().replace('\\n', ' ') }}{% endif %}\n{% endfor %}";
    let settings = json!({"eos_token": {"content": "<end>"}, "chat_template": template});
    for (name, json) in [
        ("config.json", config(family)),
        ("tokenizer.json", tokenizer),
        ("tokenizer_config.json", settings),
    ] {
        std::fs::write(folder.join(name), json.to_string()).unwrap();
    }
    candle_core::safetensors::save(&weights(family), folder.join("model.safetensors")).unwrap();
}

fn reference_reply(family: &str, prompt: &str, len: usize) -> String {
    let (config, weights) = (
        config(family),
        VarBuilder::from_tensors(weights(family), DType::F32, &Device::Cpu),
    );
    type Forward = dyn FnMut(&Tensor, usize) -> Tensor;
    let mut forward: Box<Forward> = match family {
        "llama" => {
            let config = serde_json::from_value::<llama::LlamaConfig>(config)
                .unwrap()
                .into_config(false);
            let (model, mut cache) = (
                llama::Llama::load(weights, &config).unwrap(),
                llama::Cache::new(true, DType::F32, &config, &Device::Cpu).unwrap(),
            );
            Box::new(move |tokens, offset| model.forward(tokens, offset, &mut cache).unwrap())
        }
        "qwen2" => {
            let mut model =
                qwen2::ModelForCausalLM::new(&serde_json::from_value(config).unwrap(), weights)
                    .unwrap();
            Box::new(move |tokens, offset| model.forward(tokens, offset).unwrap())
        }
        _ => {
            let mut model =
                qwen3::ModelForCausalLM::new(&serde_json::from_value(config).unwrap(), weights)
                    .unwrap();
            Box::new(move |tokens, offset| model.forward(tokens, offset).unwrap())
        }
    };
    let mut tokens: Vec<u32> = prompt.bytes().map(|byte| u32::from(byte - b' ')).collect();
    let mut offset = 0;
    for _ in 0..len {
        let logits = forward(
            &Tensor::new(&tokens[offset..], &Device::Cpu)
                .unwrap()
                .unsqueeze(0)
                .unwrap(),
            offset,
        );
        offset = tokens.len();
        tokens.push(
            logits
                .flatten_all()
                .unwrap()
                .argmax(0)
                .unwrap()
                .to_scalar()
                .unwrap(),
        );
    }
    tokens[prompt.len()..]
        .iter()
        .map_while(|token| alphabet().get(*token as usize).copied())
        .collect()
}

pub fn model(family: &str) -> (tempfile::TempDir, Local) {
    let folder = tempfile::tempdir().unwrap();
    write_model(folder.path(), family);
    let local = Local::new(folder.path().to_str().unwrap());
    (folder, local)
}

pub fn request(prompt: &str, max_tokens: u32) -> Request {
    let mut request = Request::new(prompt);
    request.max_tokens = Some(max_tokens);
    request
}

#[tokio::test]
async fn each_family_writes_what_the_reference_writes() {
    let prompt =
        &"A prompt that is longer than one step, so that it is read in two. ".repeat(4)[..260];
    for family in ["llama", "qwen2", "qwen3"] {
        let (_folder, local) = model(family);
        let reply = local
            .full_precision()
            .complete(&request(prompt, 30))
            .await
            .unwrap();
        assert_eq!(reply.text, reference_reply(family, prompt, 30), "{family}");
        assert!(
            reply.text.len() >= 10 && reply.usage.input_tokens == prompt.len() as u64,
            "{family}: {reply:?}"
        );
    }
}

#[tokio::test]
async fn calls_that_share_steps_and_a_prefix_write_what_each_writes_alone() {
    let shared = "A start that all of them have, and that is longer than one step of the reading. "
        .repeat(3);
    let requests = Vec::from_iter((0..7).map(|number| {
        let mut request = request(&format!("{shared}{}", "ab".repeat(number)), 40);
        request.temperature = Some(0.0);
        request
    }));
    let (folder, local) = model("qwen3");
    let together = join_all(requests.iter().map(|request| local.complete(request))).await;
    let mut texts = HashSet::new();
    for (request, reply) in requests.iter().zip(together) {
        let fresh = Local::new(folder.path().to_str().unwrap());
        let alone = fresh.complete(request).await.unwrap();
        assert_eq!(reply.unwrap().text, alone.text);
        texts.insert(alone.text);
    }
    assert!(texts.len() > 1, "a mix-up would not show: {texts:?}");
}

#[tokio::test]
async fn even_random_weights_keep_to_the_schema() {
    #[derive(Debug, Structured)]
    #[expect(dead_code)]
    struct Form {
        #[structured(pattern = "^[A-C]{2}$")]
        z: String,
        a: (bool, i8),
    }
    for family in ["llama", "qwen2", "qwen3"] {
        let (_folder, local) = model(family);
        let response = Form::generate(&Client::new(local), "Go")
            .strict(true)
            .attempts(1)
            .temperature(1.0)
            .response()
            .await
            .unwrap();
        assert!(
            response.attempts[0]
                .reply
                .text
                .replace(' ', "")
                .starts_with(r#"{"z""#),
            "{response:?}"
        );
    }
}

#[tokio::test]
async fn choices_reach_the_grammar_and_their_confidences_add_up() {
    let (_folder, local) = model("llama");
    let client = Client::new(local)
        .confidence(true)
        .temperature(50.0)
        .attempts(1)
        .strict(true);
    let ask = |seed| {
        String::generate(&client, "Go")
            .choices("", ["A", "AB", "C"])
            .seed(seed)
    };
    let mut seen = HashMap::new();
    for seed in 0..40 {
        let full = ask(seed).response().await.unwrap();
        assert_eq!(ask(seed).await.unwrap(), full.value);
        seen.insert(full.value.clone(), full.confidence("").unwrap());
    }
    assert_eq!(seen.len(), 3);
    assert!((seen.values().sum::<f64>() - 1.0).abs() < 1e-4, "{seen:?}");
}

#[tokio::test]
async fn limits_and_what_the_model_cannot_take() {
    let (folder, local) = model("llama");
    let kind = async |request: Request| local.complete(&request).await.unwrap_err().kind();
    assert_eq!(
        kind(Request::new("x".repeat(CONTEXT))).await,
        ErrorKind::ContextTooLong
    );
    assert_eq!(
        kind(Request::new(Message::user("a").pdf(*b"pdf"))).await,
        ErrorKind::BadRequest
    );
    assert_eq!(
        local.complete(&request("a", 2)).await.unwrap().stop,
        Stop::CutOff
    );
    // A user's `<end>` is five characters of text, and not the control token.
    assert_eq!(
        local
            .complete(&request("<end>", 1))
            .await
            .unwrap()
            .usage
            .input_tokens,
        5
    );

    std::fs::write(
        folder.path().join("config.json"),
        r#"{"model_type": "gpt2"}"#,
    )
    .unwrap();
    let error = Local::new(folder.path().to_str().unwrap())
        .load()
        .await
        .unwrap_err();
    assert!(
        error.message().contains("supported: llama, qwen2"),
        "{error}"
    );
}

#[tokio::test]
async fn an_end_token_of_the_generation_settings_ends_the_reply() {
    let (folder, local) = model("llama");
    let whole = local.complete(&request("Go", 9)).await.unwrap().text;
    let last = whole.chars().last().unwrap();
    let id = alphabet().iter().position(|known| *known == last);
    let settings = json!({"eos_token_id": [95, id]});
    std::fs::write(
        folder.path().join("generation_config.json"),
        settings.to_string(),
    )
    .unwrap();

    let local = Local::new(folder.path().to_str().unwrap());
    let reply = local.complete(&request("Go", 9)).await.unwrap();
    assert_eq!(reply.stop, Stop::Done);
    assert_eq!(reply.text, whole.split(last).next().unwrap());
}

#[test]
fn a_call_outside_tokio_is_an_error() {
    let (_folder, local) = model("llama");
    let error = local.load().now_or_never().unwrap().unwrap_err();
    assert!(error.message().contains("tokio"), "{error}");
}

#[tokio::test]
async fn a_config_with_fewer_layers_than_the_weights_is_refused() {
    let (folder, local) = model("llama");
    let mut config = config("llama");
    config["num_hidden_layers"] = json!(1);
    std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let error = local.load().await.unwrap_err();
    assert!(error.message().contains("more layers"), "{error}");
}
