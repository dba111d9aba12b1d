//! The steps of a conversation that has tools. Each is a request of its own to the advisors.

use super::Conversation;
use crate::chat::{
    Error, ErrorKind, Message, Output, Reply, Request, Stop, ToolCall, add_words, feedback,
    follow_up, with_no_answer_offer,
};
use crate::report::{ParseError, Violation, ViolationKind};
use crate::source::Source;
use crate::sync::lock;
use crate::tool::{Caller, ToolRunner, Turn};
use serde::de::IgnoredAny;

const CALL_AGAIN: &str = "That was no valid tool call, and nothing was run. \
    Call the tool in the way that you were shown, or else give the answer.";
const ANSWER_NOW: &str = "Now give the answer as JSON, and nothing else.";
const NO_MORE_STEPS: &str = "No more tools can be called. Give the answer from what you have.";

/// Whether the model may call tools in its reply to the last request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ToolUse {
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
        let mut attempts_left = self.settings.attempts_left(None, 0);
        while steps < tools.max_steps() {
            let reply = self.ask(request.clone(), ToolUse::Allowed).await?;
            let Some(step) = self.step_after(&reply).await else {
                return Ok(reply);
            };
            if let Some(events) = self.context.events {
                events.set_aside().await;
            }
            match step {
                Step::RunTools => {
                    self.run_tools(tools, reply, &mut caller, &mut request)
                        .await;
                    steps += 1;
                }
                Step::RepeatCall => {
                    attempts_left -= 1;
                    let error = broken_call(&reply);
                    if attempts_left == 0 {
                        return Err(error.into());
                    }
                    self.last_verdict.clear();
                    request = follow_up(request, &reply, &error, CALL_AGAIN);
                }
                Step::AskWithSchema(error) => {
                    let has_answer = self
                        .last_verdict
                        .get(&reply, |verdict| verdict.answer.is_some());
                    let words = match has_answer {
                        Some(true) => feedback(&error, &|span| self.shown_passage(span)),
                        _ => ANSWER_NOW.to_owned(),
                    };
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

    async fn ask(&self, request: Request, tool_use: ToolUse) -> Result<Reply, Error> {
        *lock(&self.tool_use) = tool_use;
        self.settings.advisors.run(request, self).await
    }

    /// Adds the model's turn and the results of its calls to the request.
    async fn run_tools(
        &self,
        tools: &dyn ToolRunner,
        mut reply: Reply,
        caller: &mut Caller,
        request: &mut Request,
    ) {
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
        request.messages.extend(results);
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
            return Some(match are_calls_complete(reply) {
                true => Step::RunTools,
                false => Step::RepeatCall,
            });
        }
        if self.tool_use() != ToolUse::Allowed {
            return None;
        }
        let error = self.faults_of(reply).await.err()?;
        self.step_after_faults(reply, error)
    }

    fn step_after_faults(&self, reply: &Reply, error: ParseError) -> Option<Step> {
        let tools = self.tools.filter(|_| self.tool_use() == ToolUse::Allowed)?;
        let mut names = tools.names().into_iter();
        if names.any(|name| looks_like_call(&reply.text, name)) {
            return Some(Step::RepeatCall);
        }
        let withholds_schema = self.context.plan.withholds_schema;
        withholds_schema.then_some(Step::AskWithSchema(error))
    }

    fn tool_use(&self) -> ToolUse {
        *lock(&self.tool_use)
    }

    /// Notes a request that is about to be sent. An advisor's retry may have forbidden tools.
    pub(super) fn note_tool_use(&self, request: &Request) {
        let mut tool_use = lock(&self.tool_use);
        if *tool_use != ToolUse::Exhausted {
            *tool_use = match request.may_call_tools() {
                true => ToolUse::Allowed,
                false => ToolUse::Forbidden,
            };
        }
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
        let has_ended = !matches!(reply.stop, Stop::CutOff | Stop::Refused);
        let has_tried = !reply.tool_calls.is_empty() || reply.stop == Stop::Malformed;
        self.tool_use() == ToolUse::Allowed && has_ended && has_tried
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

/// Whether the turn is known to be whole. Without a finish reason, each call must show its own end.
fn are_calls_complete(reply: &Reply) -> bool {
    match reply.stop {
        Stop::Done => true,
        Stop::Unknown => reply.tool_calls.iter().all(|call| is_json(&call.arguments)),
        _ => false,
    }
}

/// Whether a text has a tool's name as a call would. A server that does not know the model's syntax for
/// calls leaves them in the text.
fn looks_like_call(text: &str, name: &str) -> bool {
    const KEYS_OF_ARGUMENTS: [&str; 4] =
        ["\"arguments\"", "\"parameters\"", "\"args\"", "\"input\""];
    let has_arguments = KEYS_OF_ARGUMENTS.iter().any(|key| text.contains(key));
    if has_arguments && text.contains(&format!("\"{name}\"")) {
        return true;
    }
    let is_in_call_syntax = |(start, _): (usize, &str)| {
        let before = text[..start].chars().next_back();
        let after = text[start + name.len()..].chars().next();
        matches!(before, Some('=' | '>')) || matches!(after, Some('(' | '{' | '['))
    };
    text.match_indices(name).any(is_in_call_syntax) && !is_json(text)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn broken_call(reply: &Reply) -> ParseError {
    let words = match (reply.stop, &reply.stop_reason) {
        (Stop::Done, _) => {
            "the model wrote a tool call as text, which the server has not read as one".to_owned()
        }
        (_, Some(reason)) => format!("the tool call is malformed or incomplete ({reason})"),
        (_, None) => "the tool call is malformed or incomplete".to_owned(),
    };
    Violation::worded(ViolationKind::Incomplete, words).into()
}
