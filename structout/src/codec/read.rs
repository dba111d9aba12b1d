//! A reply through the converter and the choices.

use super::custom;
use super::plan::Plan;
use super::request::Codec;
use crate::answer::{self, AsJson, Reading};
use crate::chat::Reply;
use crate::constraint::{Choices, Respelling};
use crate::convert::Converter;
use crate::report::{Repair, RepairKind};
use crate::scope::Scope;

impl<C: Converter> Codec<'_, C> {
    pub(crate) fn read(&self, plan: &Plan, reply: &Reply) -> Reading<C::Output> {
        let reread = |json: &str| read_own_form(self.converter, json, &self.scope);
        let mut reading = match &reply.patched {
            Some(_) => reread(&reply.text),
            None => self.read_text(plan, &reply.text),
        };
        if self.constraints.has_choices() {
            if let Some(respelling) = self.respelling(&reading, reply) {
                reading = respelling.apply(reading, reread);
            }
            reading = Choices::hold(&self.constraints.choices, reading);
        }
        match &reply.patched {
            Some(patched) => reading.of_no_reply(&patched.repairs),
            None => reading,
        }
    }

    fn respelling(&self, reading: &Reading<C::Output>, reply: &Reply) -> Option<Respelling> {
        if self.scope.options.is_strict() {
            return None;
        }
        let has_lines = self
            .converter
            .inner()
            .is_some_and(|inner| inner.0.lines().is_some());
        let bare_reply = has_lines.then_some(&*reply.text);
        Respelling::of(
            &self.constraints.choices,
            reading.own_form.as_ref()?,
            bare_reply,
        )
    }

    fn read_text(&self, plan: &Plan, reply: &str) -> Reading<C::Output> {
        let Some(inner) = self.converter.inner() else {
            // Choices and quotes are held on the JSON, so that is what the value must come from.
            let needs_json = self.constraints.has_rules();
            return custom::read(self.converter, reply, plan, &self.scope, needs_json);
        };
        let mut reading = plan.with_lift(|lift| answer::read(reply, inner.0, &self.scope, lift));
        if let Ok(parsed) = &mut reading.outcome
            && inner.0.has_only_undeclared_keys(&parsed.value)
        {
            let whole = Some(0..reply.len());
            parsed
                .repairs
                .push(Repair::of_whole(RepairKind::NoDeclaredKey, whole));
        }
        reading
    }
}

/// Reads JSON in the type's own form, whatever the converter's format is.
pub(crate) fn read_own_form<C: Converter>(
    converter: &C,
    json: &str,
    scope: &Scope,
) -> Reading<C::Output> {
    match converter.inner() {
        Some(inner) => answer::read(json, &AsJson(inner.0), scope, None),
        None => custom::read(converter, json, &Plan::PROMPT, scope, false),
    }
}
