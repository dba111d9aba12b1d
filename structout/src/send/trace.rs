//! Spans, named by OpenTelemetry's conventions for generative AI. They hold no prompt or reply text.

use crate::chat::{Error, Mode, Profile, Reply, Stop, Usage};
use tracing::field::{Empty, debug};
use tracing::{Span, info_span};

macro_rules! gen_ai_span {
    ($name:literal, $profile:expr, $($more:tt)*) => {
        info_span!(
            target: "structout",
            $name,
            otel.name = format_args!("{} {}", $name, $profile.model),
            gen_ai.provider.name = $profile.name,
            gen_ai.request.model = $profile.model,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            "error.type" = Empty,
            structout.mode = Empty,
            structout.repairs = Empty,
            structout.violations = Empty,
            $($more)*
        )
    };
}

pub(crate) fn call(profile: &Profile) -> Span {
    gen_ai_span!("generate", profile, structout.attempts = Empty)
}

pub(crate) fn attempt(profile: &Profile, mode: Mode, number: usize) -> Span {
    let span = gen_ai_span!(
        "chat",
        profile,
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.output.type = if mode == Mode::Prompt { "text" } else { "json" },
        gen_ai.response.finish_reasons = Empty,
        structout.attempt = number,
    );
    record_mode(&span, mode);
    span
}

pub(crate) fn tool(name: &str, call_id: &str) -> Span {
    info_span!(
        target: "structout",
        "execute_tool",
        otel.name = format_args!("execute_tool {name}"),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = name,
        gen_ai.tool.call.id = call_id,
        "error.type" = Empty,
    )
}

pub(crate) fn record_tool_result(span: &Span, is_error: bool) {
    if is_error {
        span.record("error.type", "tool_error");
    }
}

pub(crate) fn record_mode(span: &Span, mode: Mode) {
    span.record("structout.mode", debug(mode));
}

pub(crate) fn record_stop(span: &Span, reply: &Reply) {
    let reason = match reply.stop {
        Stop::Done if !reply.tool_calls.is_empty() => "tool_call",
        Stop::Done => "stop",
        Stop::CutOff => "length",
        Stop::Refused => "content_filter",
        Stop::Malformed => "error",
        Stop::Unknown => "unknown",
    };
    span.record("gen_ai.response.finish_reasons", debug([reason]));
}

pub(crate) fn record_usage(span: &Span, usage: Usage) {
    span.record("gen_ai.usage.input_tokens", usage.input_tokens);
    span.record("gen_ai.usage.output_tokens", usage.output_tokens);
}

pub(crate) fn record_counts(span: &Span, repairs: usize, violations: usize) {
    span.record("structout.repairs", repairs);
    span.record("structout.violations", violations);
}

pub(crate) fn record_error(span: &Span, error: &Error) {
    span.record("error.type", debug(error.kind()));
}
