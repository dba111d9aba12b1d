//! The router, which tries each provider in turn, and on each provider ever simpler plans.

use super::accepted::Accepted;
use super::conversation::Conversation;
use super::settings::Settings;
use crate::chat::{Error, ErrorKind, Mode, Outlook, Retries};
use crate::codec::{Codec, Plan, PlanKey, Subject};
use crate::send::{
    Backend, CachedRoute, CallStats, EventSender, LiveTransport, RowLimiter, SendContext, Transport,
};
use crate::tool::ToolRunner;

/// The transport, the stream and the limiter that a call runs with.
#[derive(Clone, Copy)]
pub(crate) struct CallContext<'a> {
    pub transport: &'a dyn Transport,
    /// The channel to the stream, if the call is streamed.
    pub events: Option<&'a EventSender>,
    /// The batch's limiter, if the call is a row of a batch.
    pub limiter: Option<&'a RowLimiter<'a>>,
    pub retries: Retries,
}

impl CallContext<'_> {
    /// The context of a plain call.
    pub const LIVE: Self = Self {
        transport: &LiveTransport,
        events: None,
        limiter: None,
        retries: Retries::ByProvider,
    };
}

/// Gets a valid answer to one prompt from one of a client's providers.
#[derive(Clone, Copy)]
pub(crate) struct Router<'a> {
    pub codec: Codec<'a>,
    pub settings: &'a Settings,
    /// The provider, and then its fallbacks.
    pub backends: &'a [Backend],
    pub context: CallContext<'a>,
    pub stats: &'a CallStats,
    pub tools: Option<&'a dyn ToolRunner>,
    #[cfg(feature = "eval")]
    pub pool: Option<&'a crate::constraint::Pool<'a>>,
}

impl Router<'_> {
    /// The route by which an earlier run got its answer, if a cache has it.
    pub fn cached_route(&self) -> Option<CachedRoute> {
        self.context.transport.cached_route(self.codec.prompt)
    }

    /// Tries the `cached` route first, and then each provider.
    pub async fn answer(&self, cached: Option<CachedRoute>) -> Result<Accepted, Error> {
        let prompt = self.codec.prompt;
        if prompt.messages().is_empty() && prompt.source.is_none() {
            let error = Error::new(ErrorKind::Config, "the prompt is empty");
            return Err(error.with_outlook(Outlook::Isolated));
        }
        #[cfg(feature = "eval")]
        if let Some(pool) = self.pool {
            return Box::pin(self.answer_with_neighbours(pool, cached)).await;
        }
        self.answer_as_it_stands(cached).await
    }

    pub(super) async fn answer_as_it_stands(
        &self,
        cached: Option<CachedRoute>,
    ) -> Result<Accepted, Error> {
        match cached {
            Some(CachedRoute::Answered { provider, plan }) => {
                Box::pin(self.answer_by_route(provider, plan)).await
            }
            _ => self.answer_anew().await,
        }
    }

    async fn answer_by_route(&self, provider: usize, plan: PlanKey) -> Result<Accepted, Error> {
        let recorded_failure = match self.replay(provider, plan).await {
            Some(Ok(accepted)) => return Ok(accepted),
            Some(Err(error)) => error.kind().is_about_reply(),
            None => false,
        };
        self.stats.forget_cache_hits();
        match self.answer_anew().await {
            // A replay lacks the requests that were refused on the way to the recorded failure.
            Err(miss) if recorded_failure && miss.kind() == ErrorKind::Config => {
                self.stats.forget_cache_hits();
                self.replay(provider, plan).await.unwrap_or(Err(miss))
            }
            outcome => outcome,
        }
    }

    async fn answer_anew(&self) -> Result<Accepted, Error> {
        match self.context.limiter.filter(|_| self.has_fallback()) {
            // A row only waits once every provider has failed it, and then starts with the first again.
            Some(limiter) => {
                let try_all = |is_retry| async move {
                    // Once all providers have failed a row, their own retries only hide their limits.
                    let retries =
                        match is_retry || limiter.batch.read(|server| server.has_retried()) {
                            true => Retries::ByBatch,
                            false => Retries::BeforeFallback,
                        };
                    let context = CallContext {
                        retries,
                        ..self.context
                    };
                    Router { context, ..*self }.try_providers().await
                };
                Box::pin(limiter.retry_while_transient(try_all)).await
            }
            None => self.try_providers().await,
        }
    }

    fn has_fallback(&self) -> bool {
        self.backends.len() > 1
    }

    /// Replays a cached route. `None` if the client no longer has that route.
    async fn replay(&self, provider: usize, plan: PlanKey) -> Option<Result<Accepted, Error>> {
        let backend = self.backends.get(provider)?;
        let plan = backend.plan_by_key(plan, &self.codec)?;
        let context = SendContext {
            is_replay: true,
            ..self.send_context(backend, &plan)
        };
        Some(self.converse(context, 0).await)
    }

    async fn try_providers(&self) -> Result<Accepted, Error> {
        let mut failure = None;
        for (position, backend) in self.backends.iter().enumerate() {
            let plan = match self.first_plan(backend) {
                Ok(plan) => plan,
                // A fallback that lacks the mode or tools must not hide why it was needed.
                Err(_) if position > 0 => continue,
                Err(error) => return Err(error),
            };
            let (outcome, plan) = self.try_plans(backend, plan).await;
            let kind = outcome.as_ref().err().map(Error::kind);
            if kind.is_none_or(ErrorKind::is_about_reply) {
                let transport = self.context.transport;
                transport.note_answered(&self.codec, position, &plan);
            }
            match outcome {
                Err(error) if calls_for_fallback(error.kind()) => {
                    failure = Some(self.more_telling(failure, error));
                }
                outcome => return outcome,
            }
        }
        Err(failure.unwrap_or_else(|| Error::new(ErrorKind::Config, "the client has no provider")))
    }

    fn first_plan(&self, backend: &Backend) -> Result<Plan, Error> {
        if self.tools.is_some() && !backend.profile.user_tools {
            let why = format!(
                "the provider `{}` takes no tools: if it offers the model `Request::tools`, set `user_tools` in its `Profile`",
                backend.profile.name
            );
            return Err(Error::new(ErrorKind::Config, why));
        }
        backend.plan(self.settings.mode, &self.codec)
    }

    /// The error to report of two providers'. A batch is told of the one that is up, and only busy.
    fn more_telling(&self, earlier: Option<Error>, later: Error) -> Error {
        let is_down = self.context.limiter.is_some() && later.kind() == ErrorKind::Unavailable;
        let busy = earlier.filter(|earlier| is_down && earlier.kind() == ErrorKind::RateLimit);
        busy.unwrap_or(later)
    }

    /// Tries the choices in the schema, then in the prompt, and then the prompt alone, for as long as
    /// the server refuses. Returns the outcome and its plan.
    async fn try_plans(&self, backend: &Backend, plan: Plan) -> (Result<Accepted, Error>, Plan) {
        self.stats.begin_provider();
        let may_use_prompt = self.settings.mode == Mode::Auto && plan.mode == Mode::Native;
        let (mut plan, without_choices) = match backend.with_choices(&plan, &self.codec) {
            Some(narrowed) => (narrowed, Some(plan)),
            None => (plan, None),
        };
        let prompt = may_use_prompt.then_some(Plan::PROMPT);
        let mut plainer = without_choices.into_iter().chain(prompt);
        let at_start = self.stats.answers();
        // A server that refuses a schema beside tools may well take it alone.
        let has_both = self.tools.is_some() && backend.profile.native_with_tools;
        let mut refused: Option<(Plan, Error)> = None;
        loop {
            let before = self.stats.attempts();
            let context = self.send_context(backend, &plan);
            let outcome = self
                .converse(context, self.stats.answers() - at_start)
                .await;
            // Long lists of choices may be why the prompt does not fit, and the schema enforces them anyway.
            let is_too_long = |error: &Error| error.kind() == ErrorKind::ContextTooLong;
            if outcome.as_ref().is_err_and(is_too_long)
                && let Some(shorter) = plan.without_long_lists(self.codec.constraints)
            {
                plan = shorter;
                continue;
            }
            // If the server refuses this plan too, what has changed was not the cause.
            let has_worked = self.stats.attempts() > before;
            if let Some((earlier, refusal)) = refused.take()
                && has_worked
                && !has_both
                && will_recur(&refusal)
            {
                backend.remember_refusal(&earlier, refusal.kind(), &self.codec);
            }
            let refusal = match outcome {
                Err(error) if is_refusal_of(&plan, error.kind()) => error,
                outcome => return (outcome, plan),
            };
            let Some(next) = plainer.next() else {
                return (Err(refusal), plan);
            };
            refused = Some((std::mem::replace(&mut plan, next), refusal));
        }
    }

    async fn converse(
        &self,
        context: SendContext<'_>,
        used_attempts: usize,
    ) -> Result<Accepted, Error> {
        let profile = &context.backend.profile;
        let beside_tools = self.tools.map(|_| context.plan.beside_tools(profile));
        let context = SendContext {
            plan: beside_tools.as_ref().unwrap_or(context.plan),
            ..context
        };
        let conversation = Conversation::new(
            &self.codec,
            self.settings,
            self.context.transport,
            self.tools,
            context,
            used_attempts,
        )?;
        conversation.run().await
    }

    fn send_context<'s>(&'s self, backend: &'s Backend, plan: &'s Plan) -> SendContext<'s> {
        let CallContext {
            events, limiter, ..
        } = self.context;
        SendContext {
            backend,
            plan,
            prompt: self.codec.prompt,
            vote: self.codec.generation.vote,
            is_closing_question: self.codec.subject == Subject::Question,
            stats: self.stats,
            events,
            budget: self.settings.budget,
            rates: self.settings.rates,
            limiter,
            retries: self.context.retries,
            is_replay: false,
        }
    }
}

fn calls_for_fallback(kind: ErrorKind) -> bool {
    use ErrorKind::{BadResponse, Invalid, Quota, RateLimit, Timeout, Unavailable};
    matches!(
        kind,
        Invalid | Unavailable | Timeout | RateLimit | Quota | BadResponse
    )
}

/// Whether the error means that the server refuses the plan. Any bad request counts if the schema has
/// choices in it, since servers word their rejection of a long list, or of a character in it, in many
/// ways.
fn is_refusal_of(plan: &Plan, kind: ErrorKind) -> bool {
    match kind {
        ErrorKind::UnsupportedMode | ErrorKind::UnsupportedSchema => true,
        ErrorKind::BadRequest => plan.fingerprint_of_choices().is_some(),
        _ => false,
    }
}

/// Whether a refusal should be remembered. A server that has failed on the schema once, without blaming
/// it outright, gets another chance.
fn will_recur(refusal: &Error) -> bool {
    refusal.outlook() == Outlook::Lasting || matches!(refusal.status(), Some(400..500))
}
