//! Decides whether a list has another item, by trying to write one.
//!
//! A small model ends a list too early, or never. How sure it is of the item's own words tells more
//! than the comma does.

use super::draft::{Choice, Draft};
use super::fields::{Chooser, write};
use super::search::{MIN_LOG_ODDS, TOP_TOKENS, total_logprob};
use super::slot::{Kind, Slot};
use llguidance::toktrie::TokenizerEnv;
use structout::Error;

/// A list has another item if its anchor's score, plus the log-odds of going on with this weight, is
/// above `MIN_ANCHOR_SCORE`.
const LOG_ODDS_WEIGHT: f32 = 0.3;
const MIN_ANCHOR_SCORE: f32 = -1.5;

/// A cap on the log-odds of going on, since a model that repeats itself is sure of each comma.
const MAX_LOG_ODDS: f32 = 5.0;

impl Chooser<'_, '_> {
    pub fn first_item<'d>(
        &mut self,
        draft: &Draft<'d>,
        is_optional: bool,
    ) -> Result<Draft<'d>, Error> {
        let mut end = draft.with("[]")?;
        if is_optional {
            let mut null = draft.clone();
            null.push_value("null", 0.0)?;
            if self.log_odds(&null, &end)? > 0.0 {
                end = null;
            }
        }
        let Some(more) = opened(draft)? else {
            return Ok(end);
        };
        Ok(self.item(&more, &end)?.unwrap_or(end))
    }

    pub fn next_item<'d>(&mut self, draft: &Draft<'d>) -> Result<Draft<'d>, Error> {
        let end = draft.with("]")?;
        if !draft.accepts(b",") {
            return Ok(end);
        }
        Ok(self.item(&draft.with(",")?, &end)?.unwrap_or(end))
    }

    /// The draft `more` with the first values of an item, if the model has one to give.
    fn item<'d>(&mut self, more: &Draft<'d>, end: &Draft<'_>) -> Result<Option<Draft<'d>>, Error> {
        let log_odds = self.log_odds(more, end)?;
        if log_odds < MIN_LOG_ODDS {
            return Ok(None);
        }
        let least_score = MIN_ANCHOR_SCORE - LOG_ODDS_WEIGHT * log_odds.min(MAX_LOG_ODDS);
        let written = write(more, &self.search_fields(more, Some(least_score))?)?;
        let Some((anchor, span)) = &written.anchor else {
            return Ok(None);
        };
        let list = more
            .cursor
            .item()
            .and_then(|(path, _)| self.lists.get(path));
        let is_repeated = list.is_some_and(|list| {
            list.has_anchor_at(span.start) && list.items.contains(&written.values)
        });
        if is_repeated || anchor.score() < least_score {
            return Ok(None);
        }
        self.note(more, &written);
        Ok(Some(written.draft))
    }

    /// The log-odds of one draft against another, at the token where they part.
    fn log_odds(&mut self, one: &Draft<'_>, other: &Draft<'_>) -> Result<f32, Error> {
        let vocabulary = self.scorer.vocabulary();
        let texts = [one, other].map(text_with_quote_mark);
        let tokens = texts.each_ref().map(|text| vocabulary.tokenize_bytes(text));
        let (shared, own) = tokens[0].split_at(common_prefix_len(&tokens[0], &tokens[1]));
        let context = [self.context, shared].concat();
        let next = self
            .scorer
            .logprobs(&context, || own.to_vec())?
            .likeliest(TOP_TOKENS);

        let start: usize = shared
            .iter()
            .map(|token| vocabulary.bytes(*token).len())
            .sum();
        let parting = common_prefix_len(&texts[0], &texts[1]);
        let [one, other] = [0, 1].map(|side| {
            let usual = tokens[side]
                .get(shared.len())
                .map(|token| vocabulary.bytes(*token));
            let decisive = without_spaces(texts[side].get(start..=parting).unwrap_or_default());
            let says_so =
                |bytes: &[u8]| Some(bytes) == usual || without_spaces(bytes).starts_with(&decisive);
            total_logprob(vocabulary, &next, says_so)
        });
        Ok(one - other)
    }
}

/// The draft with a list opened up to its first quoted value. `None` if the list can have no item.
fn opened<'d>(draft: &Draft<'d>) -> Result<Option<Draft<'d>>, Error> {
    let list = draft.with("[")?;
    // The start of a record or a tuple is not forced here, since the list may also end.
    if let Some(bracket) = ["{", "["]
        .into_iter()
        .find(|bracket| list.accepts(bracket.as_bytes()))
    {
        return list.with(bracket).map(Some);
    }
    let has_bare_items = matches!(list.next_choice(), Some(Choice::Value(Slot::Quoted { .. })));
    Ok(has_bare_items.then_some(list))
}

/// The draft's text, with the quote mark that follows it if a string comes next.
fn text_with_quote_mark(draft: &Draft<'_>) -> Vec<u8> {
    let mut text = draft.text().to_vec();
    if let Some(Choice::Value(Slot::Quoted { kind, .. })) = draft.next_choice()
        && kind != Kind::Number
    {
        text.push(b'"');
    }
    text
}

fn common_prefix_len<T: PartialEq>(one: &[T], other: &[T]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

fn without_spaces(bytes: &[u8]) -> Vec<u8> {
    let kept = bytes.iter().filter(|byte| !byte.is_ascii_whitespace());
    kept.copied().collect()
}
