//! Reading a source in chunks: running the calls for the chunks, and for the windows that the merge
//! asks for, until it has no doubt left.

use super::ProgressCallback;
use super::chunk_answer::ChunkAnswer;
use super::chunk_call::{ChunkCalls, ChunkOutcome, is_too_long};
use super::merge::{Extent, Merged, Window, Windows};
use super::running::Running;
use super::schedule::{Schedule, SourceChunk};
use super::tally::Tally;
use crate::chat::{Error, ErrorKind, Prompt};
use crate::send::{CachedRoute, RecordedAttempt, Signal};
use crate::source::Source;
use crate::value::AnswerNode;

/// The most windows that a call may ask for, for each chunk and beyond that.
const MAX_WINDOWS_PER_CHUNK: usize = 24;
const MAX_OTHER_WINDOWS: usize = 64;

/// A stream is shown more once the chunks that have ended have grown by one part in this many. Each
/// preview merges them all, so that keeps the time linear.
const PREVIEW_GROWTH: usize = 8;

pub(super) struct ChunkReader<'a> {
    calls: &'a ChunkCalls<'a>,
    pub schedule: Schedule,
    pub tally: Tally,
    windows: Windows,
    /// The attempts of each call, with the byte at which its chunk or window starts.
    attempts: Vec<(usize, Vec<RecordedAttempt>)>,
    /// The byte up to which the stream's last preview went.
    previewed: usize,
}

enum Task {
    Chunk(SourceChunk),
    Window(Window),
}

/// How the call for a chunk or a window has ended.
enum TaskEnd {
    /// The text is white space, about which nothing is asked.
    Blank,
    /// The cache knows that the text is too long.
    TooLongBefore,
    Asked(Prompt, Box<ChunkOutcome>),
}

impl<'a> ChunkReader<'a> {
    pub fn new(calls: &'a ChunkCalls<'a>, schedule: Schedule) -> Self {
        Self {
            calls,
            schedule,
            tally: Tally::default(),
            windows: Windows::default(),
            attempts: Vec::new(),
            previewed: 0,
        }
    }

    /// Reads the source, and merges the answers. If the tally then has a failure, the merge is of what
    /// there is.
    pub async fn read(&mut self, on_progress: &ProgressCallback<'_>) -> Merged {
        let total = self.calls.source.document().len();
        let policy = self.calls.policy();
        let mut running = Running::new(policy.keeps_order);
        let merged = loop {
            let is_seeking = self.schedule.is_seeking_size();
            let most = if is_seeking { 1 } else { policy.concurrency };
            while running.len() < most
                && let Some(task) = self.next_task()
            {
                running.push(run(self.calls, task));
            }
            let Some((task, end)) = running.next().await else {
                let mut merged = self.merge(Extent::Whole);
                if self.queue_windows_of(&mut merged) {
                    continue;
                }
                break merged;
            };
            let done_before = self.tally.done;
            let is_window = matches!(task, Task::Window(_));
            match task {
                Task::Chunk(chunk) => self.end_chunk(chunk, end),
                Task::Window(window) => self.end_window(window, end),
            }
            if self.tally.done > done_before {
                on_progress.report(self.tally.done, total);
            }
            self.preview(is_window && self.windows.are_all_answered())
                .await;
        };
        self.attempts.sort_by_key(|(start, _)| *start);
        let attempts = self.attempts.drain(..).flat_map(|(_, attempts)| attempts);
        self.calls.router.stats.record(attempts);
        merged
    }

    fn next_task(&mut self) -> Option<Task> {
        let window = (!self.tally.has_failed()).then(|| self.windows.next_queued());
        let window = window.flatten().map(Task::Window);
        window.or_else(|| self.schedule.next().map(Task::Chunk))
    }

    fn merge(&self, extent: Extent) -> Merged {
        let end = match extent {
            Extent::Whole => usize::MAX,
            Extent::Start => self.previewed,
        };
        let answers = self.tally.answers_up_to(end);
        let ChunkCalls {
            merge_plan,
            whole_schema,
            ..
        } = self.calls;
        Merged::of(merge_plan, whole_schema, &answers, &self.windows, extent)
    }

    /// Queues the windows that a merge lacks, and returns whether there are any.
    fn queue_windows_of(&mut self, merged: &mut Merged) -> bool {
        if self.tally.has_failed() || merged.wanted.is_empty() {
            return false;
        }
        let first = merged.wanted[0].view.span();
        self.windows.queue(std::mem::take(&mut merged.wanted));
        let chunks = self.tally.answers_up_to(usize::MAX).len();
        if self.windows.len() > MAX_WINDOWS_PER_CHUNK * chunks + MAX_OTHER_WINDOWS {
            let why =
                "the model's answers for the chunks do not fit together, however often it is asked";
            self.tally
                .add_failure(first, Error::new(ErrorKind::Invalid, why));
        }
        true
    }

    /// Shows a stream what the chunks from the source's start have settled.
    async fn preview(&mut self, has_new_windows: bool) {
        let Some(events) = self.calls.router.context.events else {
            return;
        };
        let end = self.tally.answered_up_to;
        let has_grown = end > self.previewed + self.previewed / PREVIEW_GROWTH;
        if self.tally.has_failed() || !(has_grown || has_new_windows) {
            return;
        }
        if has_grown {
            self.previewed = end;
        }
        let mut merged = self.merge(Extent::Start);
        self.queue_windows_of(&mut merged);
        if !merged.answer.is_null() {
            events
                .show(Signal::Preview(merged.answer.to_string()))
                .await;
        }
    }

    fn end_chunk(&mut self, chunk: SourceChunk, end: TaskEnd) {
        let (prompt, outcome) = match end {
            TaskEnd::Blank => return self.tally.add_blank(chunk),
            TaskEnd::TooLongBefore => {
                self.schedule.halve(&chunk);
                return;
            }
            TaskEnd::Asked(prompt, outcome) => (prompt, *outcome),
        };
        self.attempts
            .push((chunk.view.span().start, outcome.attempts));
        match outcome.result {
            Ok(answer) => {
                self.schedule.note_fit(&chunk);
                self.tally.add_answer(chunk, answer);
            }
            Err(error)
                if is_too_long(&error) && self.tally.may_split() && self.schedule.halve(&chunk) =>
            {
                self.calls.router.context.transport.note_split(&prompt);
            }
            Err(error) => self
                .tally
                .add_failed_chunk(&chunk, error, &mut self.schedule),
        }
    }

    fn end_window(&mut self, window: Window, end: TaskEnd) {
        let span = window.view.span();
        let root = match end {
            TaskEnd::Blank => Some(AnswerNode::null()),
            TaskEnd::TooLongBefore => None,
            TaskEnd::Asked(prompt, outcome) => {
                let ChunkOutcome { result, attempts } = *outcome;
                self.attempts.push((span.start, attempts));
                match result {
                    Ok(answer) => Some(answer.node),
                    Err(error) if is_too_long(&error) => {
                        self.calls.router.context.transport.note_split(&prompt);
                        None
                    }
                    Err(error) => return self.tally.add_failure(span, error),
                }
            }
        };
        let answer = root.map(|root| ChunkAnswer::new(window.view.clone(), window.size, root));
        self.windows.insert(&window, answer);
    }
}

async fn run(calls: &ChunkCalls<'_>, task: Task) -> (Task, TaskEnd) {
    let end = match &task {
        Task::Chunk(chunk) => ask(calls, &chunk.request, chunk.half().is_some()).await,
        Task::Window(window) => ask(calls, &window.view, true).await,
    };
    (task, end)
}

async fn ask(calls: &ChunkCalls<'_>, source: &Source, may_be_too_long: bool) -> TaskEnd {
    if source.document()[source.span()].trim().is_empty() {
        return TaskEnd::Blank;
    }
    let prompt = calls.prompt_with(Some(source.clone()));
    let cached = calls.router.context.transport.cached_route(&prompt);
    if matches!(cached, Some(CachedRoute::Split)) && may_be_too_long {
        return TaskEnd::TooLongBefore;
    }
    let outcome = calls.ask(&prompt, cached, None).await;
    TaskEnd::Asked(prompt, Box::new(outcome))
}
