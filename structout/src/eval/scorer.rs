//! Holds labels and results to a call's type, and scores them.

use super::evaluation::Evaluation;
use super::results::RowResult;
use crate::call::CallSpec;
use crate::chat::{Error, ErrorKind};
use crate::constraint::{Constraints, ExampleValidator};
use crate::converter::ErasedConverter;
use crate::labelled::Labelled;
use crate::schema::Outline;
use crate::scope::Scope;
use std::sync::Arc;

pub(super) struct Scorer<'a> {
    converter: Arc<dyn ErasedConverter + 'a>,
    pub constraints: Arc<Constraints>,
    outline: Outline,
    scope: Scope,
}

impl<'a> Scorer<'a> {
    pub fn of(spec: &CallSpec<'a>) -> Result<Self, Error> {
        let constraints = spec.constraints.clone()?;
        let outline = constraints.outline(&*spec.converter).ok_or_else(|| {
            let why = "scores need a converter with a schema, by which to compare the values";
            Error::new(ErrorKind::Config, why)
        })?;
        Ok(Self {
            converter: spec.converter.clone(),
            constraints,
            outline,
            scope: spec.client.settings.scope(),
        })
    }

    fn validator(&self) -> ExampleValidator<'_> {
        self.constraints.validator(&*self.converter, self.scope)
    }

    pub fn check_labels(&self, rows: &Labelled) -> Result<(), Error> {
        if rows.is_empty() {
            return Err(Error::new(ErrorKind::Config, "there are no rows to score"));
        }
        self.validator().check_labels(rows)
    }

    /// Fails on a row whose answer the model would be shown, or would have learnt from.
    pub fn check_apart_from_examples(&self, rows: &Labelled) -> Result<(), Error> {
        let why = "A row cannot be both an example and a test";
        for (number, example) in (1..).zip(self.constraints.examples.iter()) {
            if let Some(row) = rows.first_with(&example.text) {
                return Err(rows.fault(
                    row,
                    format_args!("example {number} has the same text. {why}"),
                ));
            }
        }
        let Some(pool) = &self.constraints.pool.rows else {
            return Ok(());
        };
        for row in rows.rows() {
            if let Some(twin) = pool.first_with(&row.text) {
                let place = pool.place_of(twin);
                return Err(rows.fault(
                    row,
                    format_args!("the pool has the same text, in {place}. {why}"),
                ));
            }
        }
        Ok(())
    }

    pub fn score(&self, rows: &Labelled, results: Vec<RowResult>) -> Result<Evaluation, Error> {
        let validator = self.validator();
        let mut evaluation = Evaluation::new(rows);
        for (row, mut result) in rows.rows().iter().zip(results) {
            let label = validator.label(rows, row)?;
            let json = result.value.as_deref().map_or("", |value| value.get());
            let answer = result.error.is_none().then(|| validator.answer(json));
            if let Some(Err(why)) = &answer {
                result.error = Some(format!("its value breaks the type: {why}"));
            }
            evaluation.push(
                &self.outline,
                &label,
                result,
                answer.and_then(Result::ok).as_ref(),
            );
        }
        Ok(evaluation)
    }
}
