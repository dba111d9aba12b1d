//! Tools that have been found fit to offer.

use super::arguments::Parameters;
use super::erased::ErasedTool;
use crate::chat::{Error, ErrorKind, Profile, ToolDefinition};
use crate::dialect::SchemaCache;
use crate::report::excerpt;
use crate::scope::Scope;
use crate::source::Source;
use std::sync::Arc;

const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub steps: usize,
    pub result_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 8,
            result_bytes: 100_000,
        }
    }
}

pub(super) struct Toolbox<'a> {
    tools: Vec<CheckedTool<'a>>,
    pub limits: Limits,
}

pub(super) struct CheckedTool<'a> {
    pub name: String,
    description: String,
    pub parameters: Parameters,
    pub function: Arc<dyn ErasedTool + 'a>,
}

impl<'a> Toolbox<'a> {
    pub fn new(
        functions: Vec<Arc<dyn ErasedTool + 'a>>,
        limits: Limits,
        schemas: &SchemaCache,
        scope: Scope,
    ) -> Result<Self, Error> {
        let mut toolbox = Self {
            tools: Vec::new(),
            limits,
        };
        for function in functions {
            let tool = CheckedTool::new(function, schemas, scope)?;
            if toolbox.get(&tool.name).is_some() {
                let why = format!("two tools have the name `{}`", tool.name);
                return Err(Error::new(ErrorKind::Config, why));
            }
            toolbox.tools.push(tool);
        }
        Ok(toolbox)
    }

    /// Fails if a tool's arguments quote a source, and there is none.
    pub fn admit_source(&self, source: Option<&Source>) -> Result<(), Error> {
        let quoting = self.tools.iter().find(|tool| tool.parameters.has_quotes());
        if let (Some(tool), None) = (quoting, source) {
            let why = format!(
                "the tool `{}` quotes a source, and none is given: add `.source(..)` to the call",
                tool.name
            );
            return Err(Error::new(ErrorKind::Config, why));
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&CheckedTool<'a>> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|tool| tool.name.as_str())
    }

    pub fn definitions(&self, profile: &Profile) -> Result<Vec<ToolDefinition>, Error> {
        let define = |tool: &CheckedTool<'_>| {
            let (parameters, is_strict) = tool.parameters.lowered(profile)?;
            Ok(ToolDefinition {
                name: tool.name.clone(),
                description: tool.description.clone(),
                parameters,
                is_strict,
            })
        };
        self.tools.iter().map(define).collect()
    }
}

impl<'a> CheckedTool<'a> {
    fn new(
        function: Arc<dyn ErasedTool + 'a>,
        schemas: &SchemaCache,
        scope: Scope,
    ) -> Result<Self, Error> {
        let (parameters, heading) = Parameters::new(&*function, schemas, scope)?;
        let (name, description) = match function.naming() {
            Some((name, description)) => (name.to_owned(), description.to_owned()),
            None => (snake_case(&heading.title), heading.description),
        };
        check_name(&name)?;
        Ok(Self {
            name,
            description,
            parameters,
            function,
        })
    }
}

/// Holds a name to what every vendor takes.
fn check_name(name: &str) -> Result<(), Error> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let has_good_start = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if has_good_start && name.len() <= MAX_NAME_BYTES && name.chars().all(is_allowed) {
        return Ok(());
    }
    let why = format!(
        "`{}` cannot be a tool's name, which is an ASCII letter and then at most 63 letters, \
         digits, `_` and `-`: take a derived struct as the arguments, or name the tool with `Tool::new`",
        excerpt(name, 100)
    );
    Err(Error::new(ErrorKind::Config, why))
}

/// A type's name as a function's. A run of capitals is one word, so `GetHTTPStatus` is `get_http_status`.
fn snake_case(title: &str) -> String {
    let letters = Vec::from_iter(title.chars());
    let mut name = String::new();
    for (position, letter) in letters.iter().enumerate() {
        let before = position.checked_sub(1).map(|before| letters[before]);
        let is_before_lower = letters
            .get(position + 1)
            .is_some_and(char::is_ascii_lowercase);
        let starts_word = before.is_some_and(|before| {
            before.is_ascii_alphanumeric() && (!before.is_ascii_uppercase() || is_before_lower)
        });
        if letter.is_ascii_uppercase() && starts_word {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
