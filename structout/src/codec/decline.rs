//! Tells the `NO_ANSWER` marker in a reply from the same text in the user's data.

use super::request::Codec;
use crate::answer::{self, Declined, has_mark};
use crate::chat::Reply;
use crate::source::Source;
use crate::words::NO_ANSWER;

impl Codec<'_> {
    /// The model's reason for declining, if `NO_ANSWER` in the reply is the mark and not data.
    /// `is_clear_value` says that the reply also gives a value with no doubtful repair.
    pub(crate) fn reason_to_decline(&self, reply: &Reply, is_clear_value: bool) -> Option<String> {
        if self.is_plain_text() {
            return None;
        }
        let Declined {
            reason,
            is_whole_reply,
            has_colon,
        } = answer::declined(&reply.text, &self.scope.options)?;
        let lists = self.constraints.choices.iter().map(|choices| &choices.list);
        let is_in_type = has_mark(&self.converter.format())
            || self.converter.schema().is_some_and(has_mark)
            || lists
                .flat_map(|list| list.values())
                .any(|value| has_mark(value));
        let is_ours = !is_in_type && !self.users_texts().any(has_mark);
        let with_colon = format!("{NO_ANSWER}:");
        let has_our_form = has_colon && !self.users_texts().any(|text| text.contains(&with_colon));
        let was_offered = reply.question.is_some();
        let declines = match (is_clear_value, is_whole_reply) {
            (true, true) => is_ours || (!is_in_type && (has_colon || was_offered)),
            (true, false) => was_offered && (is_ours || has_our_form),
            (false, true) => has_colon || !is_in_type,
            (false, false) if has_colon => has_our_form || was_offered,
            (false, false) => is_ours && was_offered,
        };
        declines.then_some(reason)
    }

    fn users_texts(&self) -> impl Iterator<Item = &str> {
        let messages = self.prompt.messages().iter();
        let texts = messages.map(|message| message.text.as_str());
        let examples = self.constraints.examples.iter();
        let examples = examples.map(|example| example.text.as_str());
        let source = self.prompt.source.as_ref().map(Source::text);
        texts
            .chain(examples)
            .chain(source)
            .chain(self.generation.system.as_deref())
    }
}
