//! Beam search for the candidate quotes of a single field.

use crate::local::error::inference_error;
use crate::local::scorer::{Scorer, log_sum_exp};
use llguidance::Matcher;
use structout::Error;

/// The maximum number of branches that are decoded to their end.
const MAX_TRIES: usize = 3;

/// The pruning margin: a branch whose logprob is this far below the best candidate's is dropped.
const BEAM_WIDTH: f32 = 1.5;

/// The log-odds below which the search is skipped: `null` is then 150 times likelier than a quote.
const MIN_LOG_ODDS: f32 = -5.0;

/// The search result for a field that takes a quote or `null`.
pub(super) struct QuoteField {
    /// The log-odds that the model starts a quote rather than `null`.
    pub log_odds: f32,
    /// The candidate quotes, likeliest first.
    pub candidates: Vec<Candidate>,
}

pub(super) struct Candidate {
    pub text: String,
    /// The logprob of the text and its closing quote mark, given that a quote has started. It is
    /// taken before the grammar's mask, so it is low if the model prefers text that the source does
    /// not have.
    pub logprob: f32,
}

/// A partial quote in the search.
struct Branch {
    tokens: Vec<u32>,
    logprob: f32,
}

pub(super) struct BeamSearch<'a, 'e> {
    pub scorer: &'a mut Scorer<'e>,
    /// The grammar's state. Like `context`, it stands just before the field's value.
    pub matcher: &'a Matcher,
    pub context: &'a [u32],
}

impl BeamSearch<'_, '_> {
    pub fn field(mut self) -> Result<QuoteField, Error> {
        let vocabulary = self.scorer.vocabulary();
        let next = self.after(&[])?;
        let opening_with = |byte: u8| {
            let opens = move |(token, _): &(u32, f32)| {
                vocabulary.bytes(*token).trim_ascii_start().first() == Some(&byte)
            };
            next.allowed.iter().copied().filter(opens)
        };
        let quote_logprob = log_sum_exp(opening_with(b'"').map(|(_, logprob)| logprob));
        let null_logprob = log_sum_exp(opening_with(b'n').map(|(_, logprob)| logprob));
        let mut field = QuoteField {
            log_odds: quote_logprob - null_logprob,
            candidates: Vec::new(),
        };
        let start = |(token, logprob): (u32, f32)| Branch {
            tokens: vec![token],
            logprob: logprob - quote_logprob,
        };
        let mut branches: Vec<_> = opening_with(b'"').map(start).collect();
        for _ in (0..MAX_TRIES).filter(|_| field.log_odds > MIN_LOG_ODDS) {
            branches.sort_by(|left, right| left.logprob.total_cmp(&right.logprob));
            let Some(branch) = branches.pop() else { break };
            self.follow(branch, &mut branches, &mut field.candidates)?;
        }
        field
            .candidates
            .sort_by(|left, right| right.logprob.total_cmp(&left.logprob));
        Ok(field)
    }

    /// Decodes `branch` greedily. Each possible end of the quote goes into `found`, and each
    /// runner-up token into `others`.
    fn follow(
        &mut self,
        mut branch: Branch,
        others: &mut Vec<Branch>,
        found: &mut Vec<Candidate>,
    ) -> Result<(), Error> {
        let vocabulary = self.scorer.vocabulary();
        loop {
            let best = found
                .iter()
                .map(|known| known.logprob)
                .fold(f32::NEG_INFINITY, f32::max);
            if branch.logprob < best - BEAM_WIDTH {
                return Ok(());
            }
            let written: Vec<u8> = branch
                .tokens
                .iter()
                .flat_map(|token| vocabulary.bytes(*token))
                .copied()
                .collect();
            if let Some(text) = closed_string(&written) {
                found.push(Candidate {
                    text,
                    logprob: branch.logprob,
                });
                return Ok(());
            }
            let NextTokens {
                mut allowed,
                closing_logprob,
            } = self.after(&branch.tokens)?;
            if let Some(text) = closed_string(&[&written[..], b"\""].concat()) {
                let closers = allowed
                    .extract_if(.., |(token, _)| vocabulary.bytes(*token).starts_with(b"\""));
                if closers.count() > 0 {
                    found.push(Candidate {
                        text,
                        logprob: branch.logprob + closing_logprob,
                    });
                }
            }
            allowed.sort_by(|left, right| right.1.total_cmp(&left.1));
            let mut longer = allowed
                .iter()
                .take(MAX_TRIES)
                .map(|(token, logprob)| Branch {
                    tokens: [&branch.tokens[..], &[*token]].concat(),
                    logprob: branch.logprob + logprob,
                });
            let Some(likeliest) = longer.next() else {
                return Ok(());
            };
            others.extend(longer);
            branch = likeliest;
        }
    }

    fn after(&mut self, tokens: &[u32]) -> Result<NextTokens, Error> {
        let vocabulary = self.scorer.vocabulary();
        let mut matcher = self.matcher.clone();
        matcher.consume_tokens(tokens).map_err(inference_error)?;
        let mask = matcher.compute_mask_or_eos().map_err(inference_error)?;
        let logprobs = self.scorer.logprobs(&[self.context, tokens].concat())?;
        let logprob = |token: u32| Some((token, *logprobs.get(token as usize)?));
        let closers = vocabulary.string_ends.iter().copied().filter_map(logprob);
        Ok(NextTokens {
            closing_logprob: log_sum_exp(closers.map(|(_, logprob)| logprob)),
            allowed: mask.to_list().into_iter().filter_map(logprob).collect(),
        })
    }
}

/// The logprobs of the tokens that may come next.
struct NextTokens {
    allowed: Vec<(u32, f32)>,
    /// The logprob of closing the string, summed over all tokens that start with a quote mark.
    closing_logprob: f32,
}

/// The JSON string that `bytes` starts with, if the string is closed.
fn closed_string(bytes: &[u8]) -> Option<String> {
    serde_json::Deserializer::from_slice(bytes)
        .into_iter()
        .next()?
        .ok()
}
