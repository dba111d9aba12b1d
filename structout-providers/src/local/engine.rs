//! A loaded model: its network, tokenizer, chat template and grammar compiler.

use super::batcher::Batcher;
use super::chat_template::{ChatTemplate, token};
use super::error::load_error;
use super::files::{self, read_json, weight_files};
use super::prefix_cache::PrefixCache;
use super::quoting::{self, QuoteWriter};
use super::tools;
use super::vocabulary::Vocabulary;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::{Arc, Mutex};
use structout::chat::{Output, Request, ToolDefinition};
use structout::{Error, ErrorKind};
use structout_inference::{Config, Network};

pub(super) struct Engine {
    pub batcher: Batcher,
    pub vocabulary: Arc<Vocabulary>,
    pub template: ChatTemplate,
    pub context_len: usize,
    pub prefix_cache: Mutex<PrefixCache>,
    grammars: ParserFactory,
}

/// The decoding constraints that keep the output within a request's schema and source.
#[derive(Default)]
pub(super) struct Constraint {
    pub matcher: Option<Matcher>,
    pub quote_writer: Option<QuoteWriter>,
}

impl Engine {
    pub fn load(folder: &Path, is_quantized: bool) -> Result<Self, Error> {
        let json = read_json(&folder.join(files::CONFIG))?;
        let settings = read_json(&folder.join(files::TOKENIZER_CONFIG))?;
        let config = Config::new(&json).map_err(load_error)?;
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
        // The tokenizer's JSON is large, and the weights are about to need the memory.
        drop(tokenizer);
        let mut grammars =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(load_error)?;
        grammars.quiet();
        // The default lexer fuel is too low for the substrings of a source that fills the context.
        let limits = grammars.limits_mut();
        limits.initial_lexer_fuel *= 100;
        limits.step_lexer_fuel *= 100;

        Ok(Self {
            batcher: Batcher::new(network(folder, &config, is_quantized)?),
            vocabulary,
            template,
            context_len: config.context_len(),
            prefix_cache: Mutex::new(PrefixCache::default()),
            grammars,
        })
    }

    pub fn constraint(&self, request: &Request) -> Result<Constraint, Error> {
        let mut schema: Value = match &request.output {
            Output::Text => return Ok(Constraint::default()),
            Output::Json => json!({"type": "object"}),
            Output::Native(schema) | Output::Tool(schema) => {
                serde_json::from_str(&schema.json).map_err(|error| refused(&error))?
            }
            _ => {
                let why = "the local model does not know this kind of output";
                return Err(Error::new(ErrorKind::UnsupportedMode, why));
            }
        };
        let options = json_options();
        let source = request.source.as_ref();
        quoting::push_marks_down(&mut schema);
        // Quote scoring is only for greedy decoding: it picks the likeliest quotes, and a
        // temperature asks for sampling.
        let is_greedy = request
            .temperature
            .is_none_or(|temperature| temperature <= 0.0);
        let quote_writer = source
            .filter(|_| is_greedy)
            .map(|source| QuoteWriter::new(schema.clone(), source));
        let grammar = match source.and_then(|source| quoting::grammar(&schema, source, &options)) {
            Some(lark) => TopLevelGrammar::from_lark(lark),
            None => {
                schema["x-guidance"] = options;
                TopLevelGrammar::from_json_schema(schema)
            }
        };
        let parser = self
            .grammars
            .create_parser(grammar)
            .map_err(|error| refused(&error))?;
        Ok(Constraint {
            matcher: Some(Matcher::new(Ok(parser))),
            quote_writer,
        })
    }

    /// The grammar of one tool call. If a schema gives none, the arguments are only held to be an object.
    pub fn call_matcher(&self, tools: &[ToolDefinition]) -> Result<Matcher, Error> {
        let compile = |is_strict: bool| {
            let schema_of = |tool: &ToolDefinition| {
                let own = serde_json::from_str(&tool.parameters).ok();
                let own = own.filter(|own: &Value| own.is_object() && is_strict);
                let mut schema = own.unwrap_or_else(|| json!({"type": "object"}));
                schema["x-guidance"] = json_options();
                // A model that has begun `\u00eb` must be able to finish it.
                schema["x-guidance"]["json_allow_general_unicode_escapes"] = true.into();
                schema
            };
            let lark = tools::grammar(tools, schema_of);
            self.grammars
                .create_parser(TopLevelGrammar::from_lark(lark))
        };
        let parser = compile(true).or_else(|_| compile(false));
        Ok(Matcher::new(Ok(parser.map_err(|error| refused(&error))?)))
    }
}

/// White space is bounded, since a model can write it without end. It is not forbidden, since a small
/// model then often leaves a list empty.
fn json_options() -> Value {
    json!({"whitespace_pattern": "[ \n]{1,20}"})
}

fn refused(why: &dyn std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::UnsupportedSchema,
        format_args!("the schema gives no grammar: {why}"),
    )
}

fn network(folder: &Path, config: &Config, is_quantized: bool) -> Result<Network, Error> {
    let files = Vec::from_iter(weight_files(folder)?.iter().map(|name| folder.join(name)));
    Network::load(config, &files, is_quantized).map_err(load_error)
}
