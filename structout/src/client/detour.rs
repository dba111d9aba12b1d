//! Going straight to where an earlier run of the call found its answer.

use super::backend::Backend;
use super::fallback::{Outcome, Router};
use super::leg::Conversation;
use super::stores::CachedRoute;
use crate::chat::{Error, ErrorKind};
use crate::convert::Converter;
use crate::job::Plan;

impl<C: Converter> Router<'_, C> {
    /// `None` if the cache knows no detour, or no longer has what it leads to.
    pub async fn by_known_detour(&self) -> Option<Outcome<C::Output>> {
        let CachedRoute::By { provider, way } = self.stores.cache?.detour(self.job.prompt)? else {
            let why = "the source was too much for the model in an earlier run";
            return Some(Err(Error::new(ErrorKind::ContextTooLong, why)));
        };
        let backend = self.backends.get(provider)?;
        let plan = backend.plan_by(way, self.job.converter.schema(), self.job.guidance)?;
        let leg = Conversation {
            may_send: false,
            ..self.leg(backend, &plan, 0)
        };
        match leg.run().await {
            Err(error) if !error.is_parked() => None,
            outcome => Some(outcome),
        }
    }

    /// For the leg that has answered.
    pub fn keep_detour(&self, backend: &Backend, plan: &Plan) {
        let Some(cache) = self.stores.cache else {
            return;
        };
        let provider = self.backends.element_offset(backend).unwrap_or(0);
        let way = plan.way();
        let schema = self.job.converter.schema();
        if provider > 0 || backend.usual_way(self.mode(), schema, self.job.guidance) != Some(way) {
            cache.keep_detour(self.job.prompt, CachedRoute::By { provider, way });
        }
    }
}
