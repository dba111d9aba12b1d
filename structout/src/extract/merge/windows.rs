//! The windows that a merge asks for, and their answers.

use crate::chat::{Error, ErrorKind};
use crate::extract::chunk_answer::ChunkAnswer;
use crate::extract::schedule::ChunkSize;
use crate::report::Span;
use crate::source::Source;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};

/// A stretch of the source around a seam, which is asked like a chunk.
pub(in crate::extract) struct Window {
    pub view: Source,
    pub size: ChunkSize,
}

/// A window's own bytes, and all that it shows.
type WindowKey = (Span, Vec<Span>);

fn key_of(view: &Source) -> WindowKey {
    (view.span(), view.shown().to_vec())
}

enum State {
    Asked,
    Answered(ChunkAnswer),
    TooLong,
}

#[derive(Default)]
pub(in crate::extract) struct Windows {
    states: HashMap<WindowKey, State>,
    queued: VecDeque<Window>,
    unanswered: usize,
}

impl Windows {
    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn are_all_answered(&self) -> bool {
        self.unanswered == 0
    }

    /// Queues each window that has not been asked for before.
    pub fn queue(&mut self, windows: Vec<Window>) {
        for window in windows {
            self.states.entry(key_of(&window.view)).or_insert_with(|| {
                self.unanswered += 1;
                self.queued.push_back(window);
                State::Asked
            });
        }
    }

    pub fn next_queued(&mut self) -> Option<Window> {
        self.queued.pop_front()
    }

    /// Stores a window's answer, or `None` if the window is too long for the model.
    pub fn insert(&mut self, window: &Window, answer: Option<ChunkAnswer>) {
        let state = answer.map_or(State::TooLong, State::Answered);
        self.states.insert(key_of(&window.view), state);
        self.unanswered -= 1;
    }
}

/// The result for a seam that is not settled: it waits for a window, or it has failed.
pub(super) struct Unsettled;

pub(super) type Settled<T = ()> = Result<T, Unsettled>;

/// One merge's look-ups of windows, and what it has found to be open.
pub(super) struct Questions<'a> {
    windows: &'a Windows,
    pub wanted: RefCell<Vec<Window>>,
    pub failure: RefCell<Option<Error>>,
    /// Whether a chunk has given items of its context, which its counts and sums then include.
    pub has_repeats: Cell<bool>,
}

impl<'a> Questions<'a> {
    pub fn new(windows: &'a Windows) -> Self {
        Self {
            windows,
            wanted: RefCell::default(),
            failure: RefCell::default(),
            has_repeats: Cell::new(false),
        }
    }

    /// The answer for a window. `None` if it is too long for the model.
    pub fn ask(&self, view: Source, size: ChunkSize) -> Settled<Option<&'a ChunkAnswer>> {
        match self.windows.states.get(&key_of(&view)) {
            Some(State::Answered(answer)) => Ok(Some(answer)),
            Some(State::TooLong) => Ok(None),
            Some(State::Asked) | None => {
                self.wanted.borrow_mut().push(Window { view, size });
                Err(Unsettled)
            }
        }
    }

    /// Fails the merge at the bytes of a seam.
    pub fn fail(&self, kind: ErrorKind, why: &str, bytes: Span) -> Unsettled {
        let error = || Error::new(kind, why).with_gaps(vec![bytes]);
        self.failure.borrow_mut().get_or_insert_with(error);
        Unsettled
    }

    /// A count that grows whenever a seam is left unsettled.
    pub fn unsettled(&self) -> usize {
        self.wanted.borrow().len() + usize::from(self.failure.borrow().is_some())
    }
}
