//! All of a call but its prompt, which a batch shares among its rows.

use super::Client;
use super::spec::CallSpec;
use crate::constraint::{Checks, ConstraintsBuilder};
use crate::convert::Converter;
use crate::extract::ProgressCallback;
use std::sync::Arc;

pub(crate) struct CallBuilder<'a, C: Converter> {
    pub client: Client,
    pub converter: C,
    pub constraints: ConstraintsBuilder,
    pub checks: Checks<'a, C::Output>,
    pub on_progress: ProgressCallback<'a>,
}

impl<'a, C: Converter> CallBuilder<'a, C> {
    pub fn new(client: Client, converter: C) -> Self {
        Self {
            client,
            converter,
            constraints: ConstraintsBuilder::default(),
            checks: Checks::default(),
            on_progress: ProgressCallback::default(),
        }
    }

    pub fn finish(self) -> CallSpec<'a, C> {
        let scope = self.client.settings.scope();
        let constraints = self
            .constraints
            .check(&self.converter, &scope)
            .map(Arc::new);
        CallSpec {
            constraints: self.client.check_prices().and(constraints),
            client: self.client,
            converter: self.converter,
            checks: self.checks,
            on_progress: self.on_progress,
        }
    }
}

/// The builder methods of a type that has the field `setup`, whose checks may borrow for `$life`.
macro_rules! steering {
    ($life:lifetime) => {
        /// How many replies to ask a provider for, the first included.
        pub fn attempts(mut self, attempts: usize) -> Self {
            self.settings().call_attempts = Some(attempts);
            self
        }

        /// Limits the string at a JSON Pointer to `values`. In the pointer, `*` stands for each item
        /// of a list or value of a map, and `""` is the whole answer.
        ///
        /// The values go into the vendor's schema if it has room for them, and else into the prompt.
        /// Another case or separator is repaired. A pointer that names no string, or an empty list,
        /// is a [`Config`](crate::ErrorKind::Config) error. A later list for a pointer replaces an earlier.
        pub fn choices(
            mut self,
            pointer: impl Into<String>,
            values: impl IntoIterator<Item: AsRef<str>>,
        ) -> Self {
            self.builder.constraints.limit(pointer.into(), values);
            self
        }

        /// Adds a worked case before the prompt: a text, and the answer to it.
        ///
        /// The model is shown the value in the form that it is asked for. One that breaks the type
        /// or the choices, or quotes what its text lacks, is a [`Config`](crate::ErrorKind::Config)
        /// error. For plain text, or a
        /// converter of yours that has no schema, give the reply itself as a string.
        pub fn example(mut self, text: impl Into<String>, value: impl serde::Serialize) -> Self {
            self.builder.constraints.show(text.into(), value);
            self
        }

        /// Adds a rule that needs the caller's context. The model is sent its message and asked again.
        pub fn check(
            mut self,
            rule: impl Fn(&C::Output) -> Result<(), String> + Send + Sync + $life,
        ) -> Self {
            self.builder.checks.add(rule);
            self
        }

        /// Adds a rule that must wait for something, such as a database. Its future takes what it
        /// needs from the value, and gives no violation if all is well.
        ///
        /// It runs once on each value that the type and the choices allow. Give each violation
        /// [its path](crate::Violation::new), so that only that part need be written again.
        pub fn check_async<F>(
            mut self,
            rule: impl Fn(&C::Output) -> F + Send + Sync + $life,
        ) -> Self
        where
            F: Future<Output = Vec<$crate::Violation>> + Send + $life,
        {
            self.builder.checks.add_async(rule);
            self
        }

        $crate::route::setters!();

        fn settings(&mut self) -> &mut $crate::route::Settings {
            self.builder.client.settings()
        }
    };
}
pub(crate) use steering;
