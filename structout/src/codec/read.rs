//! Reading a reply through the converter and the choices.

use super::plan::Plan;
use super::request::Codec;
use crate::answer::{Reading, Syntax};
use crate::chat::Reply;
use crate::constraint::{Choices, Respelling};
use crate::converter::ValueReader;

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
            Choices::check(&self.constraints.choices, &mut reading);
        }
        match &reply.patched {
            Some(patched) => reading.of_patched_text(&patched.repairs),
            None => reading,
        }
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
