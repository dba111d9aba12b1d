//! Traces.

use crate::{BAD, GOOD, capable, script};
use structout::{Client, Dialect, Structured};
use structout_tests::types::Actor;
use tracing_subscriber::fmt::format::FmtSpan;

#[tokio::test]
async fn spans_hold_counts_and_no_text() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(log.reopen().unwrap())
        .finish();
    // Global, because tracing caches per call site whether anyone listens. Other tests' spans are filtered out below.
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let mut profile = capable(Dialect::Full);
    profile.model = "traced".into();
    Actor::generate(
        &Client::new(script([BAD, &format!("Here is the JSON: {GOOD}")]).with_profile(profile)),
        "Secret",
    )
    .await
    .unwrap();

    let log = std::fs::read_to_string(log.path()).unwrap();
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
