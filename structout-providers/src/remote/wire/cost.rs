//! Reads the cost of a reply, as any of the routers reports it.

use serde_json::Value;

const TICKS_PER_DOLLAR: f64 = 1e10;

/// The cost in dollars that a response or an event reports.
pub(super) fn cost_in(json: &Value) -> Option<f64> {
    let usages = [&json["usage"], &json["response"]["usage"]];
    let in_usage = usages.into_iter().find_map(cost_in_usage);
    in_usage.or(json["cost"]["usd"].as_f64())
}

fn cost_in_usage(usage: &Value) -> Option<f64> {
    if let Some(charged) = usage["cost"].as_f64() {
        // With the user's own key, OpenRouter charges only its fee, and the vendor bills the rest.
        if usage["is_byok"] != true {
            return Some(charged);
        }
        let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64()?;
        return Some(charged + upstream);
    }
    // Zero ticks are ignored: xAI's models report zero where someone else does the billing.
    let ticks = usage["cost_in_usd_ticks"].as_f64();
    let of_xai = ticks
        .filter(|ticks| *ticks > 0.0)
        .map(|ticks| ticks / TICKS_PER_DOLLAR);
    of_xai
        .or(usage["cost"]["total_cost"].as_f64())
        .or(usage["pydantic_ai_gateway"]["cost_estimate"].as_f64())
}
