//! The entry point of extraction. It is a function pointer, so a program that sets no source does not link it.

use super::driver::answer_from_source;
use super::progress::ProgressCallback;
use crate::chat::{Error, Prompt};
use crate::dialect::SchemaCache;
use crate::route::{Accepted, Router};
use crate::source::Source;
use crate::sync::BoxFuture;
use std::sync::OnceLock;

/// The type of [`answer_from_source`], boxed.
type Extractor = for<'a> fn(
    &'a Router<'a>,
    &'a Source,
    &'a SchemaCache,
    &'a ProgressCallback<'a>,
) -> BoxFuture<'a, Result<Accepted, Error>>;

/// Set by [`Prompt::with_source`]. A call that named the function itself would make every program carry
/// the chunker and the merge.
static EXTRACTOR: OnceLock<Extractor> = OnceLock::new();

impl Prompt {
    /// Adds the document that the answer is to come from. The model is shown it after the user's last
    /// words, and [quoted values](crate::Structured::extract) must be in it.
    #[must_use]
    pub fn with_source(mut self, source: impl AsRef<str>) -> Self {
        self.set_source(source.as_ref());
        self
    }

    fn set_source(&mut self, text: &str) {
        _ = EXTRACTOR.set(|router, source, schemas, on_progress| {
            Box::pin(answer_from_source(router, source, schemas, on_progress))
        });
        self.source = Some(Source::new(text));
    }
}

/// Answers the router's prompt, from its source if it has one.
pub(crate) async fn answer_prompt(
    router: &Router<'_>,
    schemas: &SchemaCache,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let extractor = EXTRACTOR.get().filter(|_| router.settings.chunks.may_cut);
    match router.codec.prompt.source.as_ref().zip(extractor) {
        Some((source, extract)) => extract(router, source, schemas, on_progress).await,
        None => router.answer(router.cached_route()).await,
    }
}
