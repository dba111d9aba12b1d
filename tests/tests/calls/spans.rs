//! Traces.

use crate::{BAD, GOOD, capable, script};
use std::sync::LazyLock;
use structout::chat::{Profile, Reply, Scripted};
use structout::{Client, Dialect, Structured, Usage};
use structout_tests::types::Actor;
use tempfile::NamedTempFile;
use tracing_subscriber::fmt::format::FmtSpan;

/// The file that all spans are written to as they close.
static LOG: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(log.reopen().unwrap())
        .finish();
    // Global, because tracing caches per call site whether anyone listens. Other tests' spans are filtered out below.
    tracing::subscriber::set_global_default(subscriber).unwrap();
    log
});

fn traced(model: &str) -> Profile {
    LazyLock::force(&LOG);
    let mut profile = capable(Dialect::Full);
    profile.model = model.into();
    profile
}

#[tokio::test]
async fn a_dropped_stream_traces_its_usage_under_the_span_that_made_it() {
    let model = script([GOOD])
        .with_profile(traced("dropped"))
        .with_chunk_size(4);
    let handler = tracing::info_span!("handler");
    let mut events = handler.in_scope(|| Actor::generate(&Client::new(model), "Any").stream());
    events.next().await.unwrap().unwrap();
    drop(events);

    let log = std::fs::read_to_string(LOG.path()).unwrap();
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains("dropped"))
        .collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    for line in lines {
        assert!(line.contains("handler:generate"), "{line}");
        assert!(
            line.contains("usage.output_tokens") && !line.contains("_tokens=0"),
            "{line}"
        );
    }
}

#[tokio::test]
async fn spans_hold_counts_and_no_text() {
    let profile = traced("traced");
    Actor::generate(
        &Client::new(script([BAD, &format!("Here is the JSON: {GOOD}")]).with_profile(profile)),
        "Secret",
    )
    .await
    .unwrap();

    let log = std::fs::read_to_string(LOG.path()).unwrap();
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains(r#"gen_ai.request.model="traced""#))
        .collect();
    let expected = [
        [
            "gen_ai.operation.name=\"chat\"",
            "structout.attempt=1",
            "structout.violations=2",
            "gen_ai.usage.input_tokens=100",
        ],
        [
            "otel.name=chat traced",
            "structout.attempt=2",
            "structout.repairs=1",
            "gen_ai.usage.output_tokens=20",
        ],
        [
            "gen_ai.provider.name=\"capable\"",
            "structout.attempts=2",
            "structout.mode=Native",
            "gen_ai.usage.input_tokens=200",
        ],
    ];
    assert_eq!(lines.len(), 3, "{lines:?}");
    for (line, fields) in lines.iter().zip(expected) {
        assert!(fields.iter().all(|field| line.contains(field)), "{line}");
    }
    assert!(!log.contains("Secret") && !log.contains("Ada") && !log.contains("Arc"));
}

#[tokio::test]
async fn each_step_and_each_run_of_a_tool_has_a_span_and_the_call_counts_all() {
    #[derive(Structured)]
    struct LookUp {
        word: String,
    }
    let call = Reply::tool_call("look_up", r#"{"word": "Secret"}"#).with_usage(Usage::new(7, 1));
    let answer = Reply::new(GOOD).with_usage(Usage::new(100, 20));
    let model = Scripted::new([call, answer]).with_profile(traced("stepped"));
    let failing = |call: LookUp| async { Err::<(), _>(call.word) };
    Actor::generate(&Client::new(model), "Any")
        .tool(failing)
        .await
        .unwrap();

    let log = std::fs::read_to_string(LOG.path()).unwrap();
    let lines = Vec::from_iter(log.lines().filter(|line| line.contains("stepped")));
    let [step, run, _, whole] = lines[..] else {
        panic!("{lines:?}")
    };
    assert!(step.contains(r#"["tool_call"]"#), "{step}");
    assert!(
        run.contains(r#"gen_ai.tool.name="look_up""#) && run.contains("tool_error"),
        "{run}"
    );
    assert!(whole.contains("gen_ai.usage.input_tokens=107"), "{whole}");
    assert!(!lines.concat().contains("Secret"));
}
