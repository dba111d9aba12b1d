//! The verdict on the merged answer.

use super::plan::Plan;
use super::request::Codec;
use super::verdict::Valid;
use crate::chat::{Error, Patched, Reply};
use crate::convert::Converter;

impl<C: Converter> Codec<'_, C> {
    /// Holds an answer in the type's own form to the type, the choices and the checks. The job must
    /// have no source, since each quote has been placed in its own chunk.
    pub async fn judge_merged(&self, json: &str) -> Result<Valid<C::Output>, Error> {
        let reply = Reply {
            patched: Some(Patched::default()),
            ..Reply::new(json)
        };
        if !self.checks.has_async() {
            return Ok(self.judge(&Plan::PROMPT, &reply).outcome?);
        }
        let valid = self.judge_async(&Plan::PROMPT, &reply).await.outcome?;
        Ok(self.value_again(&Plan::PROMPT, &reply, valid)?)
    }
}
