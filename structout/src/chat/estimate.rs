//! Estimates of the tokens that no server has counted.

use super::request::{Output, Request};
use super::usage::Usage;

/// Bytes per token, for estimates. English has about four, and JSON, code and Chinese about three.
const BYTES_PER_TOKEN: usize = 3;
/// The tokens that a chat template adds to each message.
const TOKENS_PER_MESSAGE: u64 = 4;
/// The estimate for an attachment: about one photograph or page.
const TOKENS_PER_ATTACHMENT: u64 = 1500;

impl Usage {
    /// An estimate for so many bytes of output that no server has counted.
    pub(crate) fn of_uncounted_output(bytes: usize) -> Self {
        let tokens = estimate_text(bytes);
        let mut usage = Self::new(0, tokens);
        usage.estimated_tokens = tokens;
        usage
    }

    /// Fills in a count of zero with an estimate, for a model that has read `request` and written
    /// so many bytes.
    #[doc(hidden)]
    #[must_use]
    pub fn or_estimate(self, request: &Request, written_bytes: usize) -> Self {
        let mut missing = Self::default();
        if self.input_tokens == 0 {
            missing.input_tokens = estimate_input(request);
        }
        if self.output_tokens == 0 {
            missing.output_tokens = estimate_text(written_bytes);
        }
        missing.estimated_tokens = missing.total_tokens();
        self + missing
    }
}

pub(crate) fn estimate_input(request: &Request) -> u64 {
    let mut bytes = request.system.as_ref().map_or(0, String::len);
    if let Output::Native(schema) | Output::Tool(schema) = &request.output {
        bytes += schema.json.len();
    }
    for tool in &request.tools {
        bytes += tool.name.len() + tool.description.len() + tool.parameters.len();
    }
    let mut tokens = 0;
    for message in &request.messages {
        bytes += message.text.len();
        for call in &message.tool_calls {
            bytes += call.name.len() + call.arguments.len();
        }
        tokens += TOKENS_PER_MESSAGE;
        tokens += TOKENS_PER_ATTACHMENT * message.attachments.len() as u64;
    }
    tokens + estimate_text(bytes)
}

fn estimate_text(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}
