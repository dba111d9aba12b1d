//! The steps of a conversation that has tools. Each is a request of its own to the advisors.

use super::Conversation;
use super::broken_calls::{are_calls_complete, broken_call, is_call_in_text, looks_like_call};
use crate::chat::{
    Error, ErrorKind, Message, Output, Reply, Request, Stop, ToolCall, add_words, fault_list,
    follow_up, with_no_answer_offer,
};
use crate::report::ParseError;
use crate::source::Source;
use crate::sync::lock;
use crate::tool::{Caller, ToolRunner, Turn};
use std::sync::atomic::Ordering::Relaxed;

const CALL_AGAIN: &str = "That was no valid tool call, and nothing was run. \
    Call the tool in the way that you were shown, or else give the answer.";
const CALL_OR_ANSWER: &str =
    "If you need a tool, call it now. Otherwise give the answer, and nothing else.";
const ANSWER_NOW: &str = "Now give the answer as JSON, and nothing else.";
const NO_MORE_STEPS: &str = "No more tools can be called. Give the answer from what you have.";

/// Whether the model may call tools in its reply to the last request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ToolUse {
    /// Tools are allowed, and an invalid reply is asked for again with the tools still there.
    Awaited,
    Allowed,
    Forbidden,
    /// The model has had its `max_steps`, and is being asked for its answer.
    Exhausted,
}

/// What follows a reply that is no answer.
enum Step {
    RunTools,
    /// The model has tried to call a tool and failed. An answer that it was now forced to give would
    /// be made up.
    RepeatCall,
    /// The reply is no answer, and follows no result. The model may only have said that it would call one.
    Remind(ParseError),
    /// The model needs no more tools, and has yet to be held to the schema.
    AskWithSchema(ParseError),
}

impl Conversation<'_> {
    /// Runs the tools that the model calls, until the advisors return a reply that is to be the answer.
    pub(super) async fn run_steps(&self, tools: &dyn ToolRunner) -> Result<Reply, Error> {
        let source = self.codec.prompt.source.as_ref().map(Source::span);
        let mut caller = Caller::new(self.context.vote, source);
        let mut request = self.opening.clone();
        request.tools = tools.definitions(&self.context.backend.profile)?;
        request.tell_of_runs(&tools.runs_before(&caller));
        if self.context.plan.withholds_schema {
            request.output = Output::Text;
        }
        let mut steps = 0;
        let mut tool_use = ToolUse::Awaited;
        while steps < tools.max_steps() {
            let reply = self.ask(request.clone(), tool_use).await?;
            let Some(step) = self.step_after(&reply).await else {
                return Ok(reply);
            };
            if let Some(events) = self.context.events {
                events.set_aside().await;
            }
            match step {
                Step::RunTools => {
                    let has_result = self
                        .run_tools(tools, reply, &mut caller, &mut request)
                        .await;
                    tool_use = if has_result {
                        ToolUse::Allowed
                    } else {
                        ToolUse::Awaited
                    };
                    steps += 1;
                }
                Step::RepeatCall => {
                    let error = broken_call(&reply);
                    self.use_attempt(&error)?;
                    self.last_verdict.clear();
                    request = follow_up(request, &reply, &error, CALL_AGAIN);
                }
                Step::Remind(error) => {
                    if !self.context.plan.withholds_schema {
                        self.use_attempt(&error)?;
                    }
                    let words = self.faults_to_tell(&reply, &error) + CALL_OR_ANSWER;
                    request = follow_up(request, &reply, &error, &words);
                    tool_use = ToolUse::Allowed;
                }
                Step::AskWithSchema(error) => {
                    let words = self.faults_to_tell(&reply, &error) + ANSWER_NOW;
                    let request = follow_up(self.closed(request), &reply, &error, &words);
                    return self.ask(request, ToolUse::Forbidden).await;
                }
            }
        }
        let mut request = self.closed(request);
        let words = match self.codec.is_plain_text() {
            true => NO_MORE_STEPS.to_owned(),
            false => with_no_answer_offer(NO_MORE_STEPS),
        };
        add_words(&mut request.messages, &words);
        self.ask(request, ToolUse::Exhausted).await
    }

    /// Counts a failed reply against the attempts, and fails with it if it was the last.
    fn use_attempt(&self, error: &ParseError) -> Result<(), Error> {
        if lock(&self.next_position).allowed_attempts <= 1 {
            return Err(error.clone().into());
        }
        self.used_attempts.fetch_add(1, Relaxed);
        lock(&self.next_position).allowed_attempts -= 1;
        Ok(())
    }

    /// The list of a reply's faults. Prose gets none, since it was no try at the answer.
    fn faults_to_tell(&self, reply: &Reply, error: &ParseError) -> String {
        match self
            .last_verdict
            .get(reply, |verdict| verdict.answer.is_some())
        {
            Some(true) => fault_list(error, &|span| self.shown_passage(span)),
            _ => String::new(),
        }
    }

    async fn ask(&self, request: Request, tool_use: ToolUse) -> Result<Reply, Error> {
        *lock(&self.tool_use) = tool_use;
        self.settings.advisors.run(request, self).await
    }

    /// Adds the model's turn and the results of its calls to the request. Returns whether any is no error.
    async fn run_tools(
        &self,
        tools: &dyn ToolRunner,
        mut reply: Reply,
        caller: &mut Caller,
        request: &mut Request,
    ) -> bool {
        if reply.raw_turn.is_none() {
            ToolCall::fill_ids(&mut reply.tool_calls, request.messages.len());
        }
        let turn = Turn {
            calls: &reply.tool_calls,
            profile: &self.context.backend.profile,
            prompt: self.codec.prompt,
        };
        let results = tools.answer(turn, caller).await;
        request.messages.push(Message::from(reply));
        let mut outcomes = results.iter().flat_map(|message| &message.tool_result);
        let has_result = outcomes.any(|outcome| !outcome.is_error);
        request.messages.extend(results);
        has_result
    }

    /// The request with the answer's schema, and with no leave to call tools.
    pub(super) fn closed(&self, mut request: Request) -> Request {
        if !request.may_call_tools() {
            return request;
        }
        request.forbids_tool_calls = true;
        if self.context.plan.withholds_schema {
            request.output = self.context.plan.output();
        }
        // The answer's tool changes the list of tools, to which a vendor may have bound earlier turns.
        if matches!(request.output, Output::Tool(_)) {
            request.flatten_tool_turns();
        }
        request
    }

    async fn step_after(&self, reply: &Reply) -> Option<Step> {
        if self.is_tool_turn(reply) {
            return Some(
                match !reply.tool_calls.is_empty() && are_calls_complete(reply) {
                    true => Step::RunTools,
                    false => Step::RepeatCall,
                },
            );
        }
        if !self.may_call_tools() {
            return None;
        }
        let error = self.faults_of(reply).await.err()?;
        self.step_after_faults(reply, error)
    }

    fn step_after_faults(&self, reply: &Reply, error: ParseError) -> Option<Step> {
        let tools = self.tools.filter(|_| self.may_call_tools())?;
        let mut names = tools.names().into_iter();
        if reply.text.trim().is_empty() || names.any(|name| looks_like_call(&reply.text, name)) {
            return Some(Step::RepeatCall);
        }
        if self.tool_use() == ToolUse::Awaited {
            return Some(Step::Remind(error));
        }
        let withholds_schema = self.context.plan.withholds_schema;
        withholds_schema.then_some(Step::AskWithSchema(error))
    }

    fn tool_use(&self) -> ToolUse {
        *lock(&self.tool_use)
    }

    fn may_call_tools(&self) -> bool {
        matches!(self.tool_use(), ToolUse::Awaited | ToolUse::Allowed)
    }

    /// Notes a request that is about to be sent. An advisor's retry may have forbidden tools.
    pub(super) fn note_tool_use(&self, request: &Request) {
        let mut tool_use = lock(&self.tool_use);
        *tool_use = match (*tool_use, request.may_call_tools()) {
            (ToolUse::Awaited | ToolUse::Allowed, false) => ToolUse::Forbidden,
            (ToolUse::Forbidden, true) => ToolUse::Allowed,
            (same, _) => same,
        };
    }

    /// The error for a reply that calls tools in place of the answer that it was asked for.
    pub(super) fn out_of_steps(&self, reply: &Reply) -> Option<Error> {
        let has_calls = !reply.tool_calls.is_empty();
        let tools = self
            .tools
            .filter(|_| has_calls && self.tool_use() == ToolUse::Exhausted)?;
        let why = format!(
            "the model still calls tools after `max_steps` of {}, and gives no answer",
            tools.max_steps()
        );
        Some(Error::new(ErrorKind::Budget, why))
    }

    /// Whether the reply calls tools or has tried to, so that it is not to be judged as an answer.
    pub(super) fn is_tool_turn(&self, reply: &Reply) -> bool {
        let Some(tools) = self.tools.filter(|_| self.may_call_tools()) else {
            return false;
        };
        match reply.stop {
            Stop::CutOff | Stop::Refused => false,
            Stop::Malformed => true,
            _ => !reply.tool_calls.is_empty() || is_call_in_text(&reply.text, &tools.names()),
        }
    }

    /// The faults that an advisor is to retry. It hears of none that another step deals with.
    pub(super) fn unless_step(
        &self,
        reply: &Reply,
        faults: Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        faults.or_else(|error| match self.step_after_faults(reply, error.clone()) {
            Some(_) => Ok(()),
            None => Err(error),
        })
    }
}
