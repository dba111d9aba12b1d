//! Asks with the examples that a pool has for this prompt.

use super::accepted::Accepted;
use super::router::Router;
use crate::chat::{Error, ErrorKind};
use crate::codec::{Codec, LONG_LIST_BYTES};
use crate::constraint::{Choices, Constraints, Pool, query_of};
use crate::send::CachedRoute;

impl Router<'_> {
    /// While the prompt is too long, it narrows long lists of choices, and then halves the examples. Narrowed
    /// choices may lack the right answer, so they come first only if the caller asks for them.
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
        let narrowed = |is_wanted: &dyn Fn(&Choices) -> bool| {
            let narrow = |choices: &Choices| {
                let narrowed =
                    is_wanted(choices).then(|| neighbours.narrow(choices, &constraints.examples));
                narrowed.flatten().unwrap_or_else(|| choices.clone())
            };
            constraints.with_choices(constraints.choices.iter().map(narrow).collect())
        };
        // A source that is longer than what could be left out is better cut.
        let own_bytes = query_of(prompt).len();
        let is_long = |choices: &Choices| choices.list.bytes() >= LONG_LIST_BYTES.max(own_bytes);
        let narrows_always = pool.settings.narrows_choices;
        let mut may_narrow = !narrows_always && constraints.choices.iter().any(is_long);
        let mut current = if narrows_always {
            narrowed(&|_| true)
        } else {
            constraints.clone()
        };
        let mut examples = &neighbours.examples[..];
        loop {
            let outcome = self
                .answer_under(&current.with_neighbours(examples), cached)
                .await;
            if !outcome
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::ContextTooLong)
            {
                return outcome;
            }
            let example_bytes: usize = examples.iter().map(|example| example.text.len()).sum();
            if std::mem::take(&mut may_narrow) {
                current = narrowed(&is_long);
            } else if examples.len() > 1 && example_bytes > own_bytes {
                examples = &examples[examples.len() / 2..];
            } else {
                return outcome;
            }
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
