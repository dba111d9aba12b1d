//! The tools that a caller gives, and the way from them to a call's [`ToolRunner`].
//!
//! That way leads through function pointers, so that a program without tools does not link their code.

use super::erased::ErasedTool;
use super::session::{Session, ToolRunner};
use super::toolbox::{Limits, Toolbox};
use crate::chat::Error;
use crate::dialect::SchemaCache;
use crate::scope::Scope;
use crate::source::Source;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct ToolOptions<'a> {
    tools: Vec<Arc<dyn ErasedTool + 'a>>,
    pub limits: Limits,
    /// Set with the first tool.
    check: Option<Check>,
}

type Check = for<'a> fn(ToolOptions<'a>, &SchemaCache, Scope) -> Result<Tools<'a>, Error>;
type Open = for<'s> fn(&'s Toolbox<'s>, Option<&Source>) -> Result<Box<dyn ToolRunner + 's>, Error>;

impl<'a> ToolOptions<'a> {
    pub fn add(&mut self, tool: Arc<dyn ErasedTool + 'a>) {
        self.tools.push(tool);
        self.check = Some(check);
    }

    /// Checks the tools. `None` if there are none.
    pub fn finish(self, schemas: &SchemaCache, scope: Scope) -> Result<Option<Tools<'a>>, Error> {
        let check = self.check;
        check.map(|check| check(self, schemas, scope)).transpose()
    }
}

fn check<'a>(
    options: ToolOptions<'a>,
    schemas: &SchemaCache,
    scope: Scope,
) -> Result<Tools<'a>, Error> {
    Ok(Tools {
        toolbox: Toolbox::new(options.tools, options.limits, schemas, scope)?,
        open: |toolbox, source| {
            toolbox.admit_source(source)?;
            Ok(Box::new(Session::new(toolbox)))
        },
    })
}

/// The tools of a call, or of all the calls of a batch.
pub(crate) struct Tools<'a> {
    toolbox: Toolbox<'a>,
    open: Open,
}

impl Tools<'_> {
    /// Starts the tools' part in one call.
    pub fn open(&self, source: Option<&Source>) -> Result<Box<dyn ToolRunner + '_>, Error> {
        (self.open)(&self.toolbox, source)
    }
}
