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
        assert_eq!(reply.tokens.len(), case.tokens.len(), "{}", reply.text);
        for (found, (text, logprob)) in reply.tokens.iter().zip(case.tokens) {
            assert_eq!(found.text(), text, "{}", reply.text);
            let gap = (found.logprob().exp() - logprob.exp()).abs();
            assert!(gap < tolerance, "{found:?} for {logprob}");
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
