//! What the builders of a call and of a batch share.

use super::Client;
use super::spec::CallSpec;
use super::typed::TypedConverter;
use crate::constraint::{Checks, CompileQuotes, ConstraintsBuilder, compile_quotes};
use crate::converter::{Converter, ErasedConverter};
use crate::extract::ProgressCallback;
use crate::tool::ToolOptions;
use std::sync::Arc;

pub(crate) struct CallBuilder<'a, C: Converter> {
    converter: C,
    pub checks: Checks<'a, C::Output>,
    pub options: CallOptions<'a>,
}

/// The part of a [`CallBuilder`] that does not depend on the type.
pub(crate) struct CallOptions<'a> {
    pub client: Client,
    pub constraints: ConstraintsBuilder,
    pub tools: ToolOptions<'a>,
    pub has_async_checks: bool,
    pub on_progress: ProgressCallback<'a>,
}

impl<'a, C: Converter> CallBuilder<'a, C> {
    pub fn new(client: &Client, converter: C) -> Self {
        Self {
            converter,
            checks: Checks::NONE,
            options: CallOptions::new(client),
        }
    }

    /// Erases the type. Gives the call that the driver runs, and the converter that will have its value.
    pub fn finish<'s>(self) -> (CallSpec<'s>, Arc<TypedConverter<'s, C>>)
    where
        'a: 's,
        C: 's,
    {
        let compile_quotes = quotes_of(&self.converter);
        let typed = Arc::new(TypedConverter::new(self.converter, self.checks));
        (self.options.finish(typed.clone(), compile_quotes), typed)
    }
}

/// For a derived type this is a constant, so the matcher is only linked if some type quotes.
pub(crate) fn quotes_of(converter: &impl Converter) -> Option<CompileQuotes> {
    match converter.inner() {
        Some(inner) if !inner.0.syntax().quotes() => None,
        _ => Some(compile_quotes),
    }
}

impl<'a> CallOptions<'a> {
    fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            constraints: ConstraintsBuilder::default(),
            tools: ToolOptions::default(),
            has_async_checks: false,
            on_progress: ProgressCallback::default(),
        }
    }

    fn finish(
        self,
        converter: Arc<dyn ErasedConverter + 'a>,
        compile_quotes: Option<CompileQuotes>,
    ) -> CallSpec<'a> {
        let client = self.client;
        let schema = converter
            .answer_schema()
            .map(|text| client.schemas.get(text));
        let scope = client.settings.scope();
        let constraints = self
            .constraints
            .build(&*converter, schema, compile_quotes, scope);
        let (tools, constraints) = match self.tools.finish(&client.schemas, scope) {
            Ok(tools) => (tools, constraints),
            Err(error) => (None, Err(error)),
        };
        CallSpec {
            constraints: client.check_prices().and(constraints).map(Arc::new),
            tools,
            client,
            converter,
            has_async_checks: self.has_async_checks,
            wants_only_value: false,
            on_progress: self.on_progress,
            parent_span: tracing::Span::none(),
        }
    }
}
