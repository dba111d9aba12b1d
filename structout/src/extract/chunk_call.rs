//! The call for one chunk of a source, which has its own attempts and fallbacks.

use super::converter::{AnswerCheck, ChunkConverter};
use crate::chat::{Error, ErrorKind, Mode, Prompt};
use crate::codec::{Codec, Subject};
use crate::constraint::Constraints;
use crate::dialect::SchemaCache;
use crate::report::Repair;
use crate::route::{Accepted, AcceptedBody, CallContext, Router};
use crate::schema::{MergePlan, Schema};
use crate::scope::Scope;
use crate::send::{CachedRoute, CallStats, ChunkPolicy, RecordedAttempt};
use crate::source::{Seams, Source};
use crate::sync::OnDrop;
use crate::value::AnswerNode;

/// What the calls for the chunks of one source share.
pub(super) struct ChunkCalls<'a> {
    /// The router of the whole call.
    pub router: &'a Router<'a>,
    pub source: &'a Source,
    pub merge_plan: MergePlan,
    pub whole_schema: &'a Schema,
    subject: Subject,
    /// The schema of a chunk's answer, in which any field may be left out.
    schema: String,
    constraints: Constraints,
}

/// How the call for one chunk has ended.
pub(super) struct ChunkOutcome {
    pub result: Result<ValidAnswer, Error>,
    pub attempts: Vec<RecordedAttempt>,
}

pub(super) struct ValidAnswer {
    pub node: AnswerNode,
    pub repairs: Vec<Repair>,
    pub mode: Mode,
}

/// Whether the error says that the input or the output was too long, so that a smaller chunk may work.
pub(super) fn is_too_long(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::ContextTooLong | ErrorKind::CutOff)
}

impl<'a> ChunkCalls<'a> {
    /// Prepares the calls. `None` if the converter has no schema, since its answers then cannot be merged.
    pub fn new(router: &'a Router<'a>, source: &'a Source, schemas: &SchemaCache) -> Option<Self> {
        let whole = router.codec.constraints;
        let whole_schema = whole.schema.as_ref()?.compiled()?;
        let (merge_plan, relaxed) = whole_schema.for_chunks();
        let schema = relaxed.into_json().to_string();
        Some(Self {
            router,
            source,
            merge_plan,
            whole_schema,
            subject: Subject::Chunk {
                has_records: whole_schema.has_list_of_records(),
                has_groups: whole_schema.has_list_in_item(),
            },
            constraints: whole.for_chunks(schemas.get(&schema)),
            schema,
        })
    }

    pub fn seams(&self) -> Seams {
        if self.router.settings.chunks.has_context {
            return Seams::Framed;
        }
        Seams::Bare {
            has_overlap: self.merge_plan.wants_overlap(),
        }
    }

    pub fn prompt_with(&self, source: Option<Source>) -> Prompt {
        let mut prompt = self.router.codec.prompt.clone();
        prompt.source = source;
        prompt
    }

    /// How the chunks run. Under a budget they go one at a time, so that each request knows what the
    /// earlier ones have cost.
    pub fn policy(&self) -> ChunkPolicy {
        let Router {
            settings, context, ..
        } = self.router;
        let mut policy = context.transport.chunk_policy(settings.chunks.concurrency);
        if settings.budget.is_set() {
            policy.concurrency = 1;
        }
        policy
    }

    /// Asks for a chunk's answer, or with a `check`, a closing question.
    pub async fn ask(
        &self,
        prompt: &Prompt,
        cached: Option<CachedRoute>,
        check: Option<AnswerCheck<'_>>,
    ) -> ChunkOutcome {
        let whole = self.router;
        let source = prompt.source.as_ref().unwrap_or(self.source);
        let (subject, cut_ends) = match check {
            Some(_) => (Subject::Question, [true; 2]),
            None => {
                let is_cut = [
                    source.span().start > 0,
                    source.span().end < source.document().len(),
                ];
                (self.subject, is_cut)
            }
        };
        let converter = ChunkConverter {
            whole: whole.codec.converter,
            merge_plan: &self.merge_plan,
            schema: &self.schema,
            cut_ends,
            check,
        };
        let stats = CallStats::after(whole.stats.usage());
        // A chunk that is dropped midway has its usage counted too.
        let _count = OnDrop(|| whole.stats.spend(stats.own_usage()));
        let router = Router {
            codec: Codec {
                converter: &converter,
                prompt,
                subject,
                constraints: &self.constraints,
                has_async_checks: false,
                wants_only_value: false,
                scope: Scope {
                    is_of_chunk: true,
                    ..whole.codec.scope
                },
                ..whole.codec
            },
            context: CallContext {
                events: None,
                ..whole.context
            },
            stats: &stats,
            ..*whole
        };
        let result = router.answer(cached).await.map(ValidAnswer::from);
        ChunkOutcome {
            result,
            attempts: stats.take_attempts(),
        }
    }
}

impl From<Accepted> for ValidAnswer {
    fn from(accepted: Accepted) -> Self {
        let node = match accepted.body {
            AcceptedBody::Json(answer) => answer.into_tree(),
            _ => None,
        };
        Self {
            node: node.unwrap_or_else(AnswerNode::null),
            repairs: accepted.repairs,
            mode: accepted.mode,
        }
    }
}
