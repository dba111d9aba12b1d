//! A loaded model.

use super::chat_template::{ChatTemplate, token};
use super::config::Config;
use super::files::{self, file_error, read_json, weight_files};
use super::transformer::Transformer;
use super::unusable;
use super::vocabulary::Vocabulary;
use candle_core::Device;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use structout::chat::Output;
use structout::{Error, ErrorKind};

pub(super) struct Engine {
    pub transformer: Transformer,
    pub vocabulary: Arc<Vocabulary>,
    pub template: ChatTemplate,
    pub context_len: usize,
    grammars: ParserFactory,
}

impl Engine {
    pub fn load(folder: &Path, is_quantized: bool) -> Result<Self, Error> {
        let json = read_json(&folder.join(files::CONFIG))?;
        let settings = read_json(&folder.join(files::TOKENIZER_CONFIG))?;
        let config = Config::new(&json)?;
        let separate_template = std::fs::read_to_string(folder.join(files::TEMPLATE)).ok();
        let template = ChatTemplate::new(&settings, separate_template)?;

        let path = folder.join(files::GENERATION_CONFIG);
        let generation = if path.exists() {
            read_json(&path)?
        } else {
            Value::Null
        };
        let mut ends = vec![token(&settings, "eos_token")];
        for listed in [&json["eos_token_id"], &generation["eos_token_id"]] {
            match listed {
                Value::Array(ids) => ends.extend(ids),
                only => ends.push(only),
            }
        }
        let tokenizer = read_json(&folder.join(files::TOKENIZER))?;
        let vocabulary = Arc::new(Vocabulary::new(&tokenizer, &ends)?);
        // As JSON it is large, and the weights are about to need the memory.
        drop(tokenizer);
        let mut grammars =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(unusable)?;
        grammars.quiet();

        let mut tensors = HashMap::new();
        for name in &weight_files(folder)? {
            let path = folder.join(name);
            let loaded = candle_core::safetensors::load(&path, &Device::Cpu);
            tensors.extend(loaded.map_err(|error| file_error(&path, error))?);
        }
        let frequencies = config.rotary_frequencies()?;
        let transformer =
            Transformer::new(&config, &frequencies, tensors, is_quantized).map_err(unusable)?;
        Ok(Self {
            transformer,
            vocabulary,
            template,
            context_len: config.max_position_embeddings,
            grammars,
        })
    }

    /// What keeps the output within the request's schema.
    pub fn matcher(&self, output: &Output) -> Result<Option<Matcher>, Error> {
        let refused = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::UnsupportedSchema,
                format_args!("the schema gives no grammar: {why}"),
            )
        };
        let mut schema: Value = match output {
            Output::Text => return Ok(None),
            Output::Json => json!({"type": "object"}),
            Output::Native(schema) | Output::Tool(schema) => {
                serde_json::from_str(&schema.json).map_err(|error| refused(&error))?
            }
            _ => {
                let why = "the local model does not know this kind of output";
                return Err(Error::new(ErrorKind::UnsupportedMode, why));
            }
        };
        // Unbounded, a model can write white space without end. With none, a small one often
        // leaves a list empty.
        schema["x-guidance"] = json!({"whitespace_pattern": "[ \n]{1,20}"});
        let grammar = TopLevelGrammar::from_json_schema(schema);
        let parser = self
            .grammars
            .create_parser(grammar)
            .map_err(|error| refused(&error))?;
        Ok(Some(Matcher::new(Ok(parser))))
    }
}
