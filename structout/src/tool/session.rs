//! Answering the tool calls of a model's turn.

use super::journal::{Caller, Journal};
use super::toolbox::{CheckedTool, Toolbox};
use crate::chat::{Error, Message, Profile, Prompt, ToolCall, ToolDefinition, ToolRun};
use crate::report::excerpt;
use crate::send::trace;
use crate::sync::{BoxFuture, lock};
use futures_util::FutureExt;
use futures_util::future::join_all;
use std::sync::Mutex;
use tracing::Instrument;

/// The most calls of one turn. A model that makes more is repeating itself.
const MAX_CALLS: usize = 256;

/// The tools of one call, which all its conversations share.
pub(crate) trait ToolRunner: Send + Sync {
    fn max_steps(&self) -> usize;

    fn names(&self) -> Vec<&str>;

    fn definitions(&self, profile: &Profile) -> Result<Vec<ToolDefinition>, Error>;

    /// The runs that a new conversation must be told of.
    fn runs_before(&self, caller: &Caller) -> Vec<ToolRun>;

    /// Runs the valid calls side by side, and gives a result for each call, in order.
    fn answer<'t>(&'t self, turn: Turn<'t>, caller: &mut Caller) -> BoxFuture<'t, Vec<Message>>;

    fn runs(&self) -> Vec<ToolRun>;
}

/// The calls of one complete turn.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub calls: &'a [ToolCall],
    pub profile: &'a Profile,
    /// The prompt, whose source the arguments may quote.
    pub prompt: &'a Prompt,
}

pub(super) struct Session<'a> {
    toolbox: &'a Toolbox<'a>,
    journal: Mutex<Journal<'a>>,
}

impl<'a> Session<'a> {
    pub fn new(toolbox: &'a Toolbox<'a>) -> Self {
        Self {
            toolbox,
            journal: Mutex::default(),
        }
    }

    /// The tool of each call, or why nothing of the turn is run. A model that has invented one tool may
    /// have built its other calls on that.
    fn tools_of(&self, calls: &[ToolCall]) -> Result<Vec<&'a CheckedTool<'a>>, String> {
        if calls.len() > MAX_CALLS {
            return Err(format!(
                "No tool was run, since a turn may have at most {MAX_CALLS} calls."
            ));
        }
        let find = |call: &ToolCall| {
            self.toolbox.get(&call.name).ok_or_else(|| {
                format!(
                    "No tool was run, since there is no tool `{}`. The tools are: {}.",
                    excerpt(&call.name, 100),
                    self.names().join(", ")
                )
            })
        };
        calls.iter().map(find).collect()
    }

    fn start(
        &self,
        tool: &'a CheckedTool<'a>,
        call: &ToolCall,
        turn: Turn<'_>,
        caller: &mut Caller,
    ) -> BoxFuture<'a, Result<String, String>> {
        let function = &*tool.function;
        let verdict = tool
            .parameters
            .judge(function, &call.arguments, turn.profile, turn.prompt);
        let arguments = match verdict {
            Ok(arguments) => arguments,
            Err(faults) => return self.refuse(call, faults),
        };
        let canonical = arguments.tree().map(|root| root.canonical());
        let key = (tool.name.clone(), canonical.unwrap_or_default());
        let json = arguments.json().to_owned();
        let limit = self.toolbox.limits.result_bytes;
        let run = || {
            let span = trace::tool(&tool.name, &call.id);
            let recorded = span.clone();
            let running = async move {
                let result =
                    within_limit(function.run(&json, tool.parameters.options()).await, limit);
                trace::record_tool_result(&recorded, result.is_err());
                result
            };
            running.instrument(span).boxed()
        };
        Box::pin(lock(&self.journal).run(caller, key, arguments.json(), run))
    }

    fn refuse(&self, call: &ToolCall, why: String) -> BoxFuture<'a, Result<String, String>> {
        lock(&self.journal).note_refusal(&call.name, &call.arguments, &why);
        Box::pin(std::future::ready(Err(why)))
    }
}

/// Refuses a long result as a whole, since the model would take a part for all of it.
fn within_limit(result: Result<String, String>, limit: usize) -> Result<String, String> {
    let (what, bytes) = match &result {
        Ok(text) => ("has run, but its result", text.len()),
        Err(text) => ("has failed, and its error", text.len()),
    };
    if bytes <= limit {
        return result;
    }
    Err(format!(
        "The tool {what} is not shown: it has {bytes} bytes, and the limit is {limit}."
    ))
}

impl ToolRunner for Session<'_> {
    fn max_steps(&self) -> usize {
        self.toolbox.limits.steps
    }

    fn names(&self) -> Vec<&str> {
        self.toolbox.names().collect()
    }

    fn definitions(&self, profile: &Profile) -> Result<Vec<ToolDefinition>, Error> {
        self.toolbox.definitions(profile)
    }

    fn runs_before(&self, caller: &Caller) -> Vec<ToolRun> {
        lock(&self.journal).runs_before(caller)
    }

    fn answer<'t>(&'t self, turn: Turn<'t>, caller: &mut Caller) -> BoxFuture<'t, Vec<Message>> {
        let tools = self.tools_of(turn.calls);
        let start = |(position, call): (usize, &ToolCall)| match &tools {
            Ok(tools) => self.start(tools[position], call, turn, caller),
            Err(why) => self.refuse(call, why.clone()),
        };
        let running = join_all(turn.calls.iter().enumerate().map(start));
        Box::pin(async move {
            let results = turn.calls.iter().zip(running.await);
            results
                .map(|(call, result)| Message::answering(call, result))
                .collect()
        })
    }

    fn runs(&self) -> Vec<ToolRun> {
        lock(&self.journal).runs()
    }
}
