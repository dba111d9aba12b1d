//! Takes over from token-by-token decoding wherever the reply has quoted values.

use super::cursor::Cursor;
use super::draft::{Choice, Draft, len_before_choice};
use super::fields::{Chooser, Lists};
use super::slot::Slot;
use super::source_index::SourceIndex;
use crate::local::reply_stream::ReplyStream;
use crate::local::sampler::SampledToken;
use crate::local::scorer::Scorer;
use llguidance::Matcher;
use serde_json::Value;
use structout::Error;
use structout::chat::Source;

pub struct QuoteWriter {
    schema: Value,
    source: SourceIndex,
    lists: Lists,
    cursor: Cursor,
    /// The number of the reply's bytes that the cursor has passed.
    read: usize,
}

impl QuoteWriter {
    pub fn new(schema: Value, source: &Source) -> Self {
        Self {
            schema,
            source: SourceIndex::of(source),
            lists: Lists::new(),
            cursor: Cursor::default(),
            read: 0,
        }
    }

    /// Writes on for as long as the choices are of quoted values and their lists. It starts only if
    /// such a choice comes within the `chosen` token, or else within the forced text, and returns
    /// whether one did.
    pub(in crate::local) fn write(
        &mut self,
        scorer: &mut Scorer<'_>,
        matcher: &mut Matcher,
        reply: &mut ReplyStream<'_>,
        chosen: Option<&SampledToken>,
    ) -> Result<bool, Error> {
        self.cursor.advance(&reply.bytes()[self.read..]);
        self.read = reply.bytes().len();
        let vocabulary = scorer.vocabulary();
        let ahead = match chosen {
            Some(chosen) => vocabulary.bytes(chosen.token).to_vec(),
            None => matcher.compute_ff_bytes(),
        };
        let Some(len) = len_before_choice(&self.schema, &self.cursor, &ahead) else {
            return Ok(false);
        };
        let mut draft = Draft::new(
            &self.schema,
            vocabulary,
            matcher.clone(),
            self.cursor.clone(),
        );
        if let Some(chosen) = chosen {
            draft.push_chosen(&ahead[..len], chosen.logprob)?;
        }
        draft.push_forced()?;

        while let Some(choice) = draft.next_choice() {
            draft.commit(matcher, reply)?;
            if reply.is_cut_off() {
                return Ok(true);
            }
            let mut chooser = Chooser {
                scorer,
                source: &self.source,
                lists: &mut self.lists,
                context: reply.context(),
            };
            draft = match choice {
                Choice::Value(Slot::Quoted { .. }) => chooser.fields(&draft)?,
                Choice::Value(Slot::List { is_optional }) => {
                    chooser.first_item(&draft, is_optional)?
                }
                Choice::NextItem => chooser.next_item(&draft)?,
            };
        }
        draft.finish(matcher, reply)?;
        Ok(true)
    }
}
