//! A tool without its types, so that tools are compiled once.

use crate::constraint::CompileQuotes;
use crate::converter::ErasedConverter;
use crate::scope::ParseOptions;
use crate::sync::BoxFuture;

pub(crate) trait ErasedTool: Send + Sync {
    /// The name and the description, unless they are to come from the schema.
    fn naming(&self) -> Option<(&str, &str)>;

    fn converter(&self) -> &dyn ErasedConverter;

    /// `None` if the arguments are known to quote nothing.
    fn compile_quotes(&self) -> Option<CompileQuotes>;

    /// Calls the function with valid arguments, and gives its result or its error as text.
    fn run(&self, arguments: &str, options: &ParseOptions)
    -> BoxFuture<'_, Result<String, String>>;
}
