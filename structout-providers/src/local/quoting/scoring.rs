//! Scores the candidates of consecutive optional quoted fields, and then writes the fields together.

use super::assignment::{SourceText, assignments};
use super::candidates::{BeamSearch, Candidate, QuoteField};
use super::marks::keys_of_optional_texts;
use crate::local::error::inference_error;
use crate::local::scorer::{Scorer, log_sum_exp};
use crate::local::vocabulary::Vocabulary;
use llguidance::Matcher;
use llguidance::toktrie::TokenizerEnv;
use serde_json::Value;
use structout::Error;
use structout::chat::Source;

/// The margin for the draft that later fields are scored after: a field is filled if its best
/// quote's logprob is less than this far below that of `null`.
const DRAFT_MARGIN: f32 = 1.0;

pub struct QuoteScorer {
    /// The keys of the optional quoted fields, each as JSON followed by a colon.
    keys: Vec<String>,
    source_text: SourceText,
}

impl QuoteScorer {
    pub fn new(schema: &Value, source: &Source) -> Self {
        let written = |key: &str| format!("{}:", Value::from(key));
        Self {
            keys: keys_of_optional_texts(schema)
                .into_iter()
                .map(written)
                .collect(),
            source_text: SourceText::new(source.pieces()),
        }
    }

    /// Whether `reply` ends just before the value of an optional quoted field.
    pub fn is_before_field(&self, reply: &[u8]) -> bool {
        let mut before_key = self
            .keys
            .iter()
            .filter_map(|key| reply.trim_ascii_end().strip_suffix(key.as_bytes()));
        before_key.any(|before| before.ends_with(b"{") || before.ends_with(b", "))
    }

    /// Chooses the values of the current field and of the optional quoted fields right after it.
    /// Advances `matcher`, and returns the tokens with their logprobs.
    pub fn write(
        &self,
        scorer: &mut Scorer<'_>,
        matcher: &mut Matcher,
        context: &[u32],
    ) -> Result<Vec<(u32, f64)>, Error> {
        let vocabulary = scorer.vocabulary();
        let fields = self.score_fields(scorer, matcher.clone(), context.to_vec())?;
        let mut written = Vec::new();
        for (field, quote) in fields.iter().zip(assignments(&fields, &self.source_text)) {
            let (tokens, _) = consume_value(quote, matcher, vocabulary)?;
            let logprobs = std::iter::once(logprob_of(quote, field)).chain(std::iter::repeat(0.0));
            written.extend(tokens.into_iter().zip(logprobs));
        }
        Ok(written)
    }

    fn score_fields(
        &self,
        scorer: &mut Scorer<'_>,
        mut matcher: Matcher,
        mut context: Vec<u32>,
    ) -> Result<Vec<QuoteField>, Error> {
        let mut fields = Vec::new();
        loop {
            let search = BeamSearch {
                scorer,
                matcher: &matcher,
                context: &context,
            };
            let field = search.field()?;
            let draft = field
                .candidates
                .first()
                .filter(|best| best.logprob + field.log_odds > -DRAFT_MARGIN);
            let (tokens, forced) = consume_value(draft, &mut matcher, scorer.vocabulary())?;
            context.extend(tokens);
            fields.push(field);
            let next_key = forced.strip_prefix(b", ");
            if !self.keys.iter().any(|key| next_key == Some(key.as_bytes())) {
                return Ok(fields);
            }
        }
    }
}

/// Advances `matcher` over a value and the text that is forced after it, tokenized together as a
/// model would write them. Returns the tokens and the forced bytes.
fn consume_value(
    quote: Option<&Candidate>,
    matcher: &mut Matcher,
    vocabulary: &Vocabulary,
) -> Result<(Vec<u32>, Vec<u8>), Error> {
    let mut ahead = matcher.clone();
    let mut bytes = ahead.compute_ff_bytes();
    // Keep only a leading space of the forced bytes: if only `null` can follow, they include all of
    // `null`.
    bytes.truncate(usize::from(bytes.starts_with(b" ")));
    bytes.extend(
        Value::from(quote.map(|quote| &*quote.text))
            .to_string()
            .bytes(),
    );
    ahead
        .consume_tokens(&vocabulary.tokenize_bytes(&bytes))
        .map_err(inference_error)?;
    let forced = ahead.compute_ff_bytes().trim_ascii_end().to_vec();
    bytes.extend(&forced);
    let mut tokens = vocabulary.tokenize_bytes(&bytes);
    matcher.consume_tokens(&tokens).map_err(inference_error)?;
    tokens.extend(matcher.consume_ff_tokens());
    Ok((tokens, forced))
}

/// The logprob of a field's value by the model's own odds, so that a value it did not favour ranks low.
fn logprob_of(quote: Option<&Candidate>, field: &QuoteField) -> f64 {
    let against = |log_odds: f32| -log_sum_exp([0.0, log_odds].into_iter());
    f64::from(quote.map_or(against(field.log_odds), |quote| {
        against(-field.log_odds) + quote.logprob
    }))
}
