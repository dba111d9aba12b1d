//! A function that a model may call.

use super::builder::quotes_of;
use super::typed::TypedConverter;
use crate::constraint::{Checks, CompileQuotes};
use crate::converter::{Converter, ErasedConverter};
use crate::scope::ParseOptions;
use crate::sync::BoxFuture;
use crate::tool::ErasedTool;
use serde::Serialize;
use std::fmt::{self, Display};
use std::sync::Arc;

/// A function that a model may call, with a name and a description that you give at run time. For a
/// derived type, [`Call::tool`](crate::Call::tool) is shorter. Clones share the function.
///
/// ```
/// use structout::chat::{Reply, Scripted};
/// use structout::convert::Json;
/// use structout::{Client, Structured, Tool};
///
/// #[derive(Structured)]
/// struct City {
///     name: String,
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), structout::Error> {
/// let census = Tool::new("census", "Counts a city's people.", Json::new(), |city: City| async move {
///     if city.name == "Bern" { Ok(146_000) } else { Err("no such city") }
/// });
/// let model = Scripted::new([Reply::tool_call("census", r#"{"name": "Bern"}"#)]).then("146000");
/// let full = u32::generate(&Client::new(model), "How many live in Bern?")
///     .tools([census])
///     .tool(|city: City| async move { Ok::<_, String>(city.name.len()) }) // its name is `city`
///     .response()
///     .await?;
/// assert_eq!(full.tool_runs()[0].result.as_deref(), Ok("146000"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Tool<'a>(pub(crate) Arc<dyn ErasedTool + 'a>);

impl<'a> Tool<'a> {
    /// A tool whose arguments `converter` describes and reads. For a JSON Schema, that is a
    /// `RuntimeSchema`.
    ///
    /// The name is an ASCII letter and then at most 63 letters, digits, `_` and `-`. Another name, or a
    /// converter with no schema, makes a call fail with a [`Config`](crate::ErrorKind::Config) error.
    pub fn new<C, F, R, E>(
        name: impl Into<String>,
        description: impl Into<String>,
        converter: C,
        function: impl Fn(C::Output) -> F + Send + Sync + 'a,
    ) -> Self
    where
        C: Converter + 'a,
        F: Future<Output = Result<R, E>> + Send + 'a,
        R: Serialize,
        E: Display,
    {
        let naming = (name.into(), description.into());
        Self::with_naming(Some(naming), converter, function)
    }

    pub(crate) fn with_naming<C, F, R, E>(
        naming: Option<(String, String)>,
        converter: C,
        function: impl Fn(C::Output) -> F + Send + Sync + 'a,
    ) -> Self
    where
        C: Converter + 'a,
        F: Future<Output = Result<R, E>> + Send + 'a,
        R: Serialize,
        E: Display,
    {
        let start = move |arguments| -> BoxFuture<'a, _> {
            let running = function(arguments);
            Box::pin(async move {
                match running.await {
                    Ok(value) => text_of(serde_json::to_string(&value)),
                    Err(error) => Err(error.to_string()),
                }
            })
        };
        Self(Arc::new(TypedTool {
            naming,
            compile_quotes: quotes_of(&converter),
            converter: TypedConverter::new(converter, Checks::NONE),
            start: Box::new(start),
        }))
    }
}

/// A result as the model is shown it. A string needs no quotes or escapes there.
fn text_of(json: serde_json::Result<String>) -> Result<String, String> {
    let json =
        json.map_err(|why| format!("The tool has run, but its result is not JSON: {why}"))?;
    Ok(serde_json::from_str(&json).unwrap_or(json))
}

type Start<'a, A> = Box<dyn Fn(A) -> BoxFuture<'a, Result<String, String>> + Send + Sync + 'a>;

struct TypedTool<'a, C: Converter> {
    naming: Option<(String, String)>,
    compile_quotes: Option<CompileQuotes>,
    converter: TypedConverter<'a, C>,
    start: Start<'a, C::Output>,
}

impl<C: Converter> ErasedTool for TypedTool<'_, C> {
    fn naming(&self) -> Option<(&str, &str)> {
        let (name, description) = self.naming.as_ref()?;
        Some((name, description))
    }

    fn converter(&self) -> &dyn ErasedConverter {
        &self.converter
    }

    fn compile_quotes(&self) -> Option<CompileQuotes> {
        self.compile_quotes
    }

    // The value is decoded anew, since calls on other threads may share the tool and its converter's slot.
    fn run(
        &self,
        arguments: &str,
        options: &ParseOptions,
    ) -> BoxFuture<'_, Result<String, String>> {
        match self.converter.converter().parse(arguments, options) {
            Ok(parsed) => (self.start)(parsed.value),
            Err(error) => Box::pin(std::future::ready(Err(error.to_string()))),
        }
    }
}

impl fmt::Debug for Tool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0.naming().map(|(name, _)| name);
        f.debug_struct("Tool")
            .field("name", &name.unwrap_or_default())
            .finish_non_exhaustive()
    }
}
