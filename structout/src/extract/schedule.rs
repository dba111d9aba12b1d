//! The schedule of chunks: which is next, and how large, given the outcomes of the earlier chunks.

use crate::report::Span;
use crate::source::{Chunker, Source};

/// The smallest half that a chunk is split into. If twice this size is too much for a model, the
/// source's length is not the cause.
const MIN_CHARS: usize = 64;

pub(crate) struct Schedule {
    source: Source,
    has_overlap: bool,
    /// The stretches that are still to be cut into chunks, in reverse order of the source.
    stretches: Vec<Stretch>,
    chars: usize,
    /// Whether a chunk size is known to fit. Until then chunks go one at a time, so that a wrong size is
    /// paid for once.
    is_size_known: bool,
}

struct Stretch {
    chunker: Chunker,
    max_chars: usize,
    /// The byte up to which progress is already counted for another chunk.
    counted: usize,
    /// Whether the stretch is a chunk that was too long, at a size at which other chunks have fitted.
    is_dense: bool,
}

pub(crate) struct SourceChunk {
    pub span: Span,
    /// The bytes that no earlier chunk has.
    pub fresh: Span,
    /// The size limit, in characters, that the chunk was cut for.
    chars: usize,
    is_of_dense: bool,
}

/// Half the characters of a text. `None` if the text is too short to be split.
pub(super) fn half_of(text: &str) -> Option<usize> {
    Some(text.chars().count() / 2).filter(|half| *half >= MIN_CHARS)
}

impl Schedule {
    fn new(source: &Source, has_overlap: bool) -> Self {
        Self {
            source: source.clone(),
            has_overlap,
            stretches: Vec::new(),
            chars: usize::MAX,
            is_size_known: false,
        }
    }

    /// Chunks of the size that the user has set.
    pub fn of_size(source: &Source, has_overlap: bool, chars: usize) -> Self {
        let mut schedule = Self {
            chars,
            is_size_known: true,
            ..Self::new(source, has_overlap)
        };
        schedule.push(&schedule.whole(), chars, false);
        schedule
    }

    /// The halves of a source that was too long. `None` if it is too short to be split.
    pub fn of_halves(source: &Source, has_overlap: bool) -> Option<Self> {
        let mut schedule = Self::new(source, has_overlap);
        schedule.halve(&schedule.whole()).then_some(schedule)
    }

    /// The source as one chunk.
    fn whole(&self) -> SourceChunk {
        SourceChunk {
            span: self.source.span(),
            fresh: self.source.span(),
            chars: usize::MAX,
            is_of_dense: false,
        }
    }

    pub fn chars(&self) -> usize {
        self.chars
    }

    pub fn is_size_known(&self) -> bool {
        self.is_size_known
    }

    pub fn next(&mut self) -> Option<SourceChunk> {
        loop {
            let stretch = self.stretches.last_mut()?;
            let chars = stretch.max_chars.min(self.chars);
            let Some(span) = stretch.chunker.next(chars) else {
                self.stretches.pop();
                continue;
            };
            let fresh = stretch.counted..span.end.max(stretch.counted);
            stretch.counted = fresh.end;
            return Some(SourceChunk {
                span,
                fresh,
                chars,
                is_of_dense: stretch.is_dense,
            });
        }
    }

    pub fn note_fit(&mut self) {
        self.is_size_known = true;
    }

    /// Schedules the halves of a chunk that was too long. Returns `false` if the chunk is too small to split.
    pub fn halve(&mut self, chunk: &SourceChunk) -> bool {
        let Some(half) = half_of(&self.source.document()[chunk.span.clone()]) else {
            return false;
        };
        // A passage on which the model never stops must not shrink the rest again and again.
        if !self.is_size_known {
            self.chars = self.chars.min(half);
        } else if !chunk.is_of_dense {
            self.chars = self.chars.min(half.max(chunk.chars / 2));
        }
        self.push(chunk, half, self.is_size_known);
        true
    }

    fn push(&mut self, chunk: &SourceChunk, max_chars: usize, is_dense: bool) {
        self.stretches.push(Stretch {
            chunker: Chunker::new(self.source.chunk(chunk.span.clone()), self.has_overlap),
            max_chars,
            counted: chunk.fresh.start,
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
