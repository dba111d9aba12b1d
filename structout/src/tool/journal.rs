//! The record of one call's tool runs, by which none of them is repeated.
//!
//! A call may hold several conversations: with a fallback, a simpler plan, votes or chunks. If two of
//! them make an equal tool call, they share one run. If one conversation makes it twice, it runs twice.

use crate::chat::ToolRun;
use crate::report::Span;
use crate::sync::BoxFuture;
use futures_util::FutureExt;
use futures_util::future::Shared;
use std::collections::HashMap;

const UNFINISHED: &str = "The tool was started, and has not finished.";

pub(super) type Running<'a> = Shared<BoxFuture<'a, Result<String, String>>>;

/// One conversation, as the journal knows it.
pub(crate) struct Caller {
    subject: Subject,
    /// How often the conversation has made each call.
    made: HashMap<CallKey, usize>,
}

/// What a conversation is to answer.
#[derive(Clone)]
struct Subject {
    vote: usize,
    /// The bytes of the source that it reads.
    source: Option<Span>,
}

/// A tool's name, and its arguments in a canonical form.
pub(super) type CallKey = (String, String);

impl Caller {
    pub fn new(vote: usize, source: Option<Span>) -> Self {
        Self {
            subject: Subject { vote, source },
            made: HashMap::new(),
        }
    }
}

impl Subject {
    fn overlaps(&self, other: &Self) -> bool {
        let both = self.source.as_ref().zip(other.source.as_ref());
        let shares_text =
            both.is_none_or(|(own, other)| own.start < other.end && other.start < own.end);
        self.vote == other.vote && shares_text
    }
}

#[derive(Default)]
pub(super) struct Journal<'a> {
    entries: Vec<Entry<'a>>,
    /// The positions of the entries that each call has had.
    by_key: HashMap<CallKey, Vec<usize>>,
}

struct Entry<'a> {
    name: String,
    arguments: String,
    outcome: Outcome<'a>,
    subjects: Vec<Subject>,
}

enum Outcome<'a> {
    Started(Running<'a>),
    Refused(String),
}

impl<'a> Journal<'a> {
    /// The run that answers a call: another conversation's, or else a new one from `start`.
    pub fn run(
        &mut self,
        caller: &mut Caller,
        key: CallKey,
        arguments: &str,
        start: impl FnOnce() -> BoxFuture<'a, Result<String, String>>,
    ) -> Running<'a> {
        let count = caller.made.entry(key.clone()).or_default();
        let earlier = std::mem::replace(count, *count + 1);
        let name = key.0.clone();
        let positions = self.by_key.entry(key).or_default();
        if let Some(entry) = positions.get(earlier).map(|at| &mut self.entries[*at])
            && let Outcome::Started(running) = &entry.outcome
        {
            entry.subjects.push(caller.subject.clone());
            return running.clone();
        }
        let running = start().shared();
        positions.push(self.entries.len());
        self.entries.push(Entry {
            name,
            arguments: arguments.to_owned(),
            outcome: Outcome::Started(running.clone()),
            subjects: vec![caller.subject.clone()],
        });
        running
    }

    pub fn note_refusal(&mut self, name: &str, arguments: &str, why: &str) {
        self.entries.push(Entry {
            name: name.to_owned(),
            arguments: arguments.to_owned(),
            outcome: Outcome::Refused(why.to_owned()),
            subjects: Vec::new(),
        });
    }

    /// The runs that earlier conversations have had for the same answer.
    pub fn runs_before(&self, caller: &Caller) -> Vec<ToolRun> {
        let is_related = |entry: &&Entry<'_>| {
            let mut subjects = entry.subjects.iter();
            subjects.any(|subject| subject.overlaps(&caller.subject))
        };
        let related = self.entries.iter().filter(is_related);
        related.map(Entry::to_run).collect()
    }

    pub fn runs(&self) -> Vec<ToolRun> {
        self.entries.iter().map(Entry::to_run).collect()
    }
}

impl Entry<'_> {
    fn to_run(&self) -> ToolRun {
        let result = match &self.outcome {
            Outcome::Started(running) => running.peek().cloned(),
            Outcome::Refused(why) => Some(Err(why.clone())),
        };
        ToolRun {
            name: self.name.clone(),
            arguments: self.arguments.clone(),
            result: result.unwrap_or_else(|| Err(UNFINISHED.to_owned())),
            has_run: matches!(self.outcome, Outcome::Started(_)),
        }
    }
}
