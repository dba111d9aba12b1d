//! Reading a reply through the converter and the choices.

use super::plan::Plan;
use super::request::Codec;
use crate::answer::{Reading, Syntax};
use crate::chat::{Reply, Stop};
use crate::constraint::{Choices, Respelling};
use crate::converter::ValueReader;
use crate::scope::{Detail, Scope};

impl<'a> Codec<'a> {
    pub(super) fn reader(&self) -> ValueReader<'a> {
        ValueReader::new(self.converter, self.scope)
    }

    /// Reads a reply. If the reading is valid, the value is left in the reader's slot.
    pub(super) fn read(&self, reader: &mut ValueReader<'_>, plan: &Plan, reply: &Reply) -> Reading {
        // Choices and quotes are checked on the JSON, so that is what the value must come from.
        let needs_json = self.constraints.has_rules();
        let mut reading = match &reply.patched {
            Some(_) => reader.read_json(&reply.text),
            None => plan.with_lift(|lift| reader.read_reply(&reply.text, lift, needs_json)),
        };
        if self.constraints.has_choices() {
            if let Some(respelling) = self.respelling(&reading, reply) {
                reading = respelling.apply(reading, &mut |json| reader.read_json(json));
            }
            Choices::check(
                &self.constraints.choices,
                &mut reading,
                self.scope.is_of_chunk,
            );
        }
        match &reply.patched {
            Some(patched) => reading.of_patched_text(&patched.repairs),
            None => reading,
        }
    }

    /// Reads a reply without writing out its answer, which only a response or a retry would use. `None`
    /// if the call has a use for the answer, or if the reply turns out to need a retry.
    pub(super) fn decode_without_json(
        &self,
        plan: &Plan,
        reply: &Reply,
    ) -> Option<(ValueReader<'a>, Reading)> {
        let is_plain = self.wants_only_value && self.scope.detail == Detail::Answer;
        let is_ordinary =
            reply.stop == Stop::Done && reply.question.is_none() && reply.tool_calls.is_empty();
        if !is_plain || !is_ordinary || self.converter.syntax().is_none() {
            return None;
        }
        let scope = Scope {
            detail: Detail::Repairs,
            ..self.scope
        };
        let mut reader = ValueReader::new(self.converter, scope);
        let reading = self.read(&mut reader, plan, reply);
        reading.is_clear().then_some((reader, reading))
    }

    fn respelling(&self, reading: &Reading, reply: &Reply) -> Option<Respelling> {
        if self.scope.options.is_strict() {
            return None;
        }
        let lines = self.converter.syntax().and_then(Syntax::lines);
        let bare_reply = lines.map(|_| &*reply.text);
        Respelling::of(
            &self.constraints.choices,
            reading.answer.as_ref()?,
            bare_reply,
        )
    }
}
