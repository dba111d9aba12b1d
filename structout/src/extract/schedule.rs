//! The schedule of chunks: which is next, and how large, given the outcomes of the earlier chunks.

use crate::report::Span;
use crate::source::{Chunker, ContextSize, Seams, Source};

/// The smallest half that a chunk is split into. If twice this size is too much for a model, the
/// source's length is not the cause.
const MIN_CHARS: usize = 64;

/// A chunk that the user has made smaller than this still gets the context of one of this size.
const MIN_CHARS_FOR_CONTEXT: usize = 600;

/// The size that a window may have, although the user has asked for smaller chunks.
const MIN_WINDOW_CHARS: usize = 4000;

#[derive(Clone, Copy)]
pub(super) struct ChunkSize {
    pub chars: usize,
    /// Whether twice the size has been too much for the model.
    pub is_limit: bool,
}

impl ChunkSize {
    /// How many characters a window or a closing question may have.
    pub fn of_window(self) -> usize {
        let least = if self.is_limit { 0 } else { MIN_WINDOW_CHARS };
        self.chars.max(least)
    }

    pub fn context(self) -> ContextSize {
        let least = if self.is_limit {
            0
        } else {
            MIN_CHARS_FOR_CONTEXT
        };
        ContextSize::for_chunks_of(self.chars.max(least))
    }
}

pub(super) struct Schedule {
    source: Source,
    seams: Seams,
    /// The stretches that are still to be cut into chunks, in reverse order of the source.
    stretches: Vec<Stretch>,
    size: ChunkSize,
    /// The size for the stretches that are dense.
    dense_chars: usize,
    /// Whether a chunk size is known to fit.
    is_size_known: bool,
    /// Whether the halves of a dense chunk have been too long as well, and none has fitted since.
    is_probing: bool,
}

struct Stretch {
    chunker: Chunker,
    max_chars: usize,
    /// The end of the bytes that the stretch owns.
    end: usize,
    /// Whether the stretch is a chunk that was too long, at a size at which other chunks have fitted.
    is_dense: bool,
}

pub(super) struct SourceChunk {
    /// The bytes that the chunk owns, with the context.
    pub view: Source,
    /// What the request holds. Unless the seams are bare, that is the view.
    pub request: Source,
    pub size: ChunkSize,
    is_of_dense: bool,
}

impl SourceChunk {
    /// Half the chunk's characters. `None` if it is too short to be split.
    pub fn half(&self) -> Option<usize> {
        let text = &self.request.document()[self.request.span()];
        Some(text.chars().count() / 2).filter(|half| *half >= MIN_CHARS)
    }
}

impl Schedule {
    /// Chunks of a given size.
    pub fn of_size(source: &Source, seams: Seams, chars: usize) -> Self {
        let mut schedule = Self::new(source, seams, chars);
        schedule.is_size_known = seams != Seams::Framed;
        schedule.push(&schedule.whole(), chars, false);
        schedule
    }

    /// The halves of a source that was too long. `None` if it is too short to be split.
    pub fn of_halves(source: &Source, seams: Seams) -> Option<Self> {
        let mut schedule = Self::new(source, seams, usize::MAX);
        schedule.halve(&schedule.whole()).then_some(schedule)
    }

    fn new(source: &Source, seams: Seams, chars: usize) -> Self {
        Self {
            source: source.clone(),
            seams,
            stretches: Vec::new(),
            size: ChunkSize {
                chars,
                is_limit: false,
            },
            dense_chars: usize::MAX,
            is_size_known: false,
            is_probing: false,
        }
    }

    /// The source as one chunk.
    fn whole(&self) -> SourceChunk {
        SourceChunk {
            view: self.source.clone(),
            request: self.source.clone(),
            size: self.size,
            is_of_dense: false,
        }
    }

    pub fn size(&self) -> ChunkSize {
        self.size
    }

    /// Whether chunks must go one at a time, so that a wrong size is paid for once.
    pub fn is_seeking_size(&self) -> bool {
        (self.size.is_limit && !self.is_size_known) || self.is_probing
    }

    pub fn next(&mut self) -> Option<SourceChunk> {
        loop {
            let stretch = self.stretches.last_mut()?;
            let mut size = self.size;
            size.chars = size.chars.min(stretch.max_chars);
            if stretch.is_dense {
                size.chars = size.chars.min(self.dense_chars);
            }
            let Some(span) = stretch.chunker.next(size.chars) else {
                self.stretches.pop();
                continue;
            };
            let owned = span.start.min(stretch.end)..stretch.chunker.rest().start.min(stretch.end);
            let (view, request) = match self.seams {
                Seams::Framed => {
                    let view = self.source.window(span, size.context(), &[]);
                    (view.clone(), view)
                }
                Seams::Bare { .. } => (
                    self.source.chunk(owned, vec![span.clone()]),
                    self.source.chunk(span, Vec::new()),
                ),
            };
            return Some(SourceChunk {
                view,
                request,
                size,
                is_of_dense: stretch.is_dense,
            });
        }
    }

    pub fn note_fit(&mut self, chunk: &SourceChunk) {
        self.is_size_known = true;
        self.is_probing &= chunk.size.chars > self.dense_chars;
    }

    /// Schedules the halves of a chunk that was too long. Returns `false` if the chunk is too small to split.
    pub fn halve(&mut self, chunk: &SourceChunk) -> bool {
        let Some(half) = chunk.half() else {
            return false;
        };
        let own_size = half.max(chunk.size.chars / 2);
        self.size.is_limit = true;
        // A passage on which the model never stops must not shrink the rest again and again.
        if !self.is_size_known && (self.seams != Seams::Framed || self.size.chars == usize::MAX) {
            self.size.chars = self.size.chars.min(half);
        } else if !chunk.is_of_dense {
            self.size.chars = self.size.chars.min(own_size);
        } else if self.seams == Seams::Framed {
            self.dense_chars = self.dense_chars.min(own_size);
            self.is_probing = true;
        }
        self.push(chunk, half, self.is_size_known);
        true
    }

    fn push(&mut self, chunk: &SourceChunk, max_chars: usize, is_dense: bool) {
        self.stretches.push(Stretch {
            chunker: Chunker::new(&self.source, chunk.request.span(), self.seams),
            max_chars,
            end: chunk.view.span().end,
            is_dense,
        });
    }

    /// Abandons the schedule, and yields the parts of the source that no chunk has been cut from.
    pub fn abandon(&mut self) -> impl Iterator<Item = Span> {
        let rests = self
            .stretches
            .drain(..)
            .map(|stretch| stretch.chunker.rest());
        rests.filter(|rest| !rest.is_empty())
    }
}
