//! Making a tool of a derived type.

use super::{Json, Structured, Update};
use crate::batch::Batch;
use crate::call::{Call, Tool};
use crate::converter::Converter;
use serde::Serialize;
use std::fmt::Display;

macro_rules! tool_setter {
    ($life:lifetime) => {
        /// Lets the model call a function before it answers. The type of its argument gives the tool its
        /// name, in snake case, its description and its schema.
        ///
        /// The function only gets valid arguments, and the model is sent the faults of others. Its error goes
        /// to the model too. It runs once for each call: no retry or fallback repeats it. [`Tool`] has an example.
        pub fn tool<A, F, R, E>(self, function: impl Fn(A) -> F + Send + Sync + $life) -> Self
        where
            A: Structured + $life,
            F: Future<Output = Result<R, E>> + Send + $life,
            R: Serialize,
            E: Display,
        {
            self.tools([Tool::with_naming(None, Json::<A>::new(), function)])
        }
    };
}

impl<'a, C: Converter> Call<'a, C> {
    tool_setter!('a);
}

impl<C: Converter> Batch<C> {
    tool_setter!('static);
}

impl<'a, T: Structured + Sync> Update<'a, T> {
    tool_setter!('a);
}
