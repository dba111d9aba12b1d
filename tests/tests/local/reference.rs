//! Real weights, against the logprobs of transformers that `data/reference/record.py` has recorded.

use serde::Deserialize;
use structout::chat::{Provider, Request};
use structout_providers::Local;

#[derive(Deserialize)]
struct Case {
    system: String,
    prompt: String,
    input_tokens: u64,
    tokens: Vec<(String, f64)>,
}

/// Checks that the model writes the reference's tokens, each with a probability within `tolerance`.
async fn agrees(model: Local, cases: &str, tolerance: f64) {
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let mut request = Request::new(case.prompt);
        request.system = Some(case.system);
        request.max_tokens = Some(case.tokens.len() as u32);
        request.logprobs = true;
        let reply = model.complete(&request).await.unwrap();
        assert_eq!(reply.usage.input_tokens, case.input_tokens);
        for (index, (text, logprob)) in case.tokens.into_iter().enumerate() {
            let found = &reply.tokens[index];
            let gap = (found.logprob().exp() - logprob.exp()).abs();
            assert!(gap < tolerance, "{found:?} for {logprob}");
            // Rounding can tip a near tie between two tokens, and nothing after that compares.
            if found.text() != text {
                assert!(logprob.exp() < 0.5 + tolerance, "{found:?} for {text:?}");
                break;
            }
        }
    }
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn granite_gives_the_references_scores() {
    let cases = include_str!("../../data/reference/granite.jsonl");
    let model = || Local::new(crate::granite::NAME);
    agrees(model().full_precision(), cases, 0.002).await;
    agrees(model(), cases, 0.08).await;
}

#[tokio::test]
#[ignore = "downloads 6 GB"]
async fn smollm3_gives_the_references_scores() {
    let cases = include_str!("../../data/reference/smollm3.jsonl");
    agrees(Local::new("HuggingFaceTB/SmolLM3-3B"), cases, 0.08).await;
}
