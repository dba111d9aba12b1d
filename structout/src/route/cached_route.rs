//! Going straight to where an earlier run of the call found its answer.

use super::conversation::Conversation;
use super::router::{Routed, Router};
use crate::chat::{Error, ErrorKind};
use crate::codec::Plan;
use crate::convert::Converter;
use crate::send::{Backend, CachedRoute};

impl<C: Converter> Router<'_, C> {
    /// `None` if the cache knows no detour, or no longer has what it leads to.
    pub async fn by_known_detour(&self) -> Option<Routed<C::Output>> {
        let CachedRoute::By { provider, way } = self.stores.cache?.detour(self.codec.prompt)?
        else {
            let why = "the source was too much for the model in an earlier run";
            return Some(Err(Error::new(ErrorKind::ContextTooLong, why)));
        };
        let backend = self.backends.get(provider)?;
        let plan = backend.plan_by(way, self.codec.converter.schema(), self.codec.constraints)?;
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
        let schema = self.codec.converter.schema();
        if provider > 0
            || backend.usual_way(self.mode(), schema, self.codec.constraints) != Some(way)
        {
            cache.keep_detour(self.codec.prompt, CachedRoute::By { provider, way });
        }
    }
}
