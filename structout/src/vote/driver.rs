//! The steps of a call that is answered by votes.

use super::agreement::{agreement, most_typical};
use super::converter::VoteConverter;
use super::majority::majority;
use crate::chat::{Error, ErrorKind};
use crate::codec::{Codec, GenerationOptions};
use crate::dialect::SchemaCache;
use crate::extract::{ProgressCallback, answer_prompt};
use crate::report::Repair;
use crate::route::{Accepted, AcceptedBody, CallContext, Router};
use crate::schema::Outline;
use crate::send::{CallStats, RecordedAttempt, Signal};
use crate::sync::OnDrop;
use crate::value::{Answer, AnswerNode};
use futures_util::{StreamExt, stream};

/// The most votes of a call, far above what helps.
const MAX_VOTES: usize = 100;

/// The temperature of all votes but the first, unless the caller has set one above zero. Greedy votes
/// would all agree.
const TEMPERATURE: f64 = 0.7;

pub(crate) async fn answer_by_votes(
    router: &Router<'_>,
    schemas: &SchemaCache,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let asked = router.settings.generation.votes;
    if asked > MAX_VOTES {
        let why = format!("a call can have at most {MAX_VOTES} votes, and not {asked}");
        return Err(Error::new(ErrorKind::Config, why));
    }
    let outline = router.codec.constraints.outline(router.codec.converter);
    let outline = &outline.ok_or_else(|| {
        let why = "`votes` needs a converter with a schema, by which to merge the answers";
        Error::new(ErrorKind::Config, why)
    })?;
    let ballot = Ballot {
        router,
        schemas,
        on_progress,
    };
    let mut accepted = ballot.valid_votes().await?;
    let null = AnswerNode::null();
    let trees = accepted
        .iter()
        .map(|vote| vote.body.tree().unwrap_or(&null));
    let votes = Vec::from_iter(trees);
    let answer = merged(router, outline, &votes).await;
    let confidence = agreement(outline, answer.tree().unwrap_or(&null), &votes, asked);

    if let Some(events) = router.context.events {
        events.show(Signal::Merged(answer.json().to_owned())).await;
    }
    let mut without_source = router.codec.prompt.clone();
    without_source.source = None;
    let codec = Codec {
        prompt: &without_source,
        ..router.codec
    };
    codec.accept_merged(answer.json()).await?;
    // The repairs' paths and spans are dropped, since they refer to one vote's reply.
    let repairs = accepted.iter_mut().flat_map(|vote| vote.repairs.drain(..));
    Ok(Accepted {
        repairs: repairs
            .map(|repair| Repair::of_whole(repair.kind, None))
            .collect(),
        mode: accepted[0].mode,
        body: AcceptedBody::Voted(answer, confidence),
    })
}

/// The majority for each value. Values that are each valid can break a rule together, and then the most
/// typical vote is taken whole.
async fn merged(router: &Router<'_>, outline: &Outline, votes: &[&AnswerNode]) -> Answer {
    let all = Vec::from_iter(votes.iter().copied().map(Some));
    let merged =
        Answer::from(majority(outline, Outline::ROOT, &all).unwrap_or_else(AnswerNode::null));
    let codec = Codec {
        converter: &VoteConverter(router.codec.converter),
        ..router.codec
    };
    let is_a_vote = votes.iter().any(|vote| vote.to_string() == merged.json());
    if is_a_vote || codec.accept_merged(merged.json()).await.is_ok() {
        return merged;
    }
    votes[most_typical(outline, votes)].clone().into()
}

/// What the votes of one call share.
struct Ballot<'a> {
    router: &'a Router<'a>,
    schemas: &'a SchemaCache,
    on_progress: &'a ProgressCallback<'a>,
}

impl Ballot<'_> {
    /// The valid votes, which are at least half of all. A model's failure to answer is a vote against each
    /// value. Any other error is the call's, since it says nothing of the values.
    async fn valid_votes(&self) -> Result<Vec<Accepted>, Error> {
        let Router {
            settings, stats, ..
        } = self.router;
        let asked = settings.generation.votes;
        // Under a budget each request must know what the earlier ones have cost.
        let at_once = if settings.budget.is_set() { 1 } else { asked };
        let mut outcomes = stream::iter(0..asked)
            .map(|number| self.ask(number))
            .buffered(at_once);
        let mut valid = Vec::new();
        let mut failures = Vec::new();
        while let Some((outcome, attempts)) = outcomes.next().await {
            stats.record(attempts);
            match outcome {
                Ok(accepted) => valid.push(accepted),
                Err(error) => failures.push(error),
            }
            // Votes in flight are awaited, so that a cache keeps what they have cost.
            if at_once == 1 && failures.iter().any(|error| !error.kind().is_about_reply()) {
                break;
            }
        }
        let has_quorum = 2 * valid.len() >= asked;
        failures.sort_by_key(|error| error.kind().is_about_reply());
        match failures.into_iter().next() {
            Some(error) if !has_quorum || !error.kind().is_about_reply() => Err(error),
            _ => Ok(valid),
        }
    }

    async fn ask(&self, number: usize) -> (Result<Accepted, Error>, Vec<RecordedAttempt>) {
        let whole = self.router;
        let stats = CallStats::after(whole.stats.usage());
        // A vote that is dropped midway has its usage counted too.
        let _count = OnDrop(|| whole.stats.spend(stats.own_usage()));
        let router = Router {
            codec: Codec {
                converter: &VoteConverter(whole.codec.converter),
                generation: &generation_of(number, whole.codec.generation),
                wants_only_value: false,
                ..whole.codec
            },
            context: CallContext {
                events: None,
                ..whole.context
            },
            stats: &stats,
            ..*whole
        };
        let silent = ProgressCallback::default();
        let on_progress = if number == 0 {
            self.on_progress
        } else {
            &silent
        };
        let outcome = answer_prompt(&router, self.schemas, on_progress).await;
        if outcome.is_err() {
            whole.stats.note_rejected(stats.last_answer().as_deref());
        }
        (outcome, stats.take_attempts())
    }
}

/// The first vote is the call as it would be without votes. Each other has a seed of its own, which
/// also gives it its own entry in a cache.
fn generation_of(number: usize, own: &GenerationOptions) -> GenerationOptions {
    let mut generation = GenerationOptions {
        vote: number,
        wants_confidence: false,
        ..own.clone()
    };
    if number > 0 {
        generation.seed = Some(own.seed.unwrap_or(0).wrapping_add(number as u32));
        generation.temperature = own
            .temperature
            .filter(|own| *own > 0.0)
            .or(Some(TEMPERATURE));
    }
    generation
}
