//! Asks with the examples that a pool has for this prompt.

use super::accepted::Accepted;
use super::router::Router;
use crate::chat::{Error, ErrorKind};
use crate::codec::{Codec, LONG_LIST_BYTES};
use crate::constraint::{Choices, Constraints, Pool};
use crate::send::CachedRoute;

impl Router<'_> {
    /// Narrowed choices may lack the right answer. So unless the caller asks for them, they are only
    /// used once a long list has made the prompt too long.
    pub(super) async fn answer_with_neighbours(
        &self,
        pool: &Pool<'_>,
        cached: Option<CachedRoute>,
    ) -> Result<Accepted, Error> {
        let Codec {
            constraints,
            prompt,
            ..
        } = self.codec;
        let neighbours = pool.neighbours(prompt)?;
        let with_examples = constraints.with_neighbours(neighbours.examples.clone());
        let narrowed = |is_wanted: &dyn Fn(&Choices) -> bool| {
            let narrow = |choices: &Choices| {
                let narrowed =
                    is_wanted(choices).then(|| neighbours.narrow(choices, &constraints.examples));
                narrowed.flatten().unwrap_or_else(|| choices.clone())
            };
            with_examples.with_choices(constraints.choices.iter().map(narrow).collect())
        };
        if pool.settings.narrows_choices {
            return self.answer_under(&narrowed(&|_| true), cached).await;
        }

        // A source that is longer than the list is better cut.
        let source_bytes = prompt
            .source
            .as_ref()
            .map_or(0, |source| source.text().len());
        let is_long = |choices: &Choices| choices.list.bytes() >= LONG_LIST_BYTES.max(source_bytes);
        match self.answer_under(&with_examples, cached).await {
            Err(error)
                if error.kind() == ErrorKind::ContextTooLong
                    && constraints.choices.iter().any(is_long) =>
            {
                self.answer_under(&narrowed(&is_long), cached).await
            }
            outcome => outcome,
        }
    }

    async fn answer_under(
        &self,
        constraints: &Constraints,
        cached: Option<CachedRoute>,
    ) -> Result<Accepted, Error> {
        let codec = Codec {
            constraints,
            ..self.codec
        };
        Router { codec, ..*self }.answer_as_it_stands(cached).await
    }
}
