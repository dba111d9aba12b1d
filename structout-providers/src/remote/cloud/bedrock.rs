//! Amazon Bedrock, through its Anthropic-compatible and OpenAI-compatible APIs.
//!
//! Bedrock has two hosts, each with its own model ids: `bedrock-runtime` and `bedrock-mantle`.

use super::{Cloud, Deployment, dns_label, lacks, resolve_base};
use crate::remote::address::BasePath;
use crate::remote::preset::Preset;
use crate::remote::wire;
use reqwest::Url;
use structout::{Dialect, Error};

const BEDROCK: Cloud = Cloud {
    base,
    region_variables: &["AWS_REGION", "AWS_DEFAULT_REGION"],
    project_variables: &[],
};

const fn on_bedrock(preset: Preset) -> Preset {
    Preset {
        spec: "bedrock",
        name: "aws.bedrock",
        cloud: Some(&BEDROCK),
        url_variables: &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        ..preset
    }
}

const CLAUDE_ON_MANTLE: Preset = Preset {
    base_path: BasePath::V1Under("/anthropic"),
    ..on_bedrock(Preset::CLAUDE)
};

const CLAUDE_ON_RUNTIME: Preset = Preset {
    key_header: Some("x-api-key"),
    token_header: Some("x-api-key"),
    ..CLAUDE_ON_MANTLE
};

const GPT: Preset = Preset {
    base_path: BasePath::V1Under("/openai"),
    dialect: Dialect::OpenAi,
    sees_schema: true,
    ..on_bedrock(Preset::defaults(&wire::Responses))
};

const OTHER_ON_MANTLE: Preset = Preset {
    base_path: BasePath::Always("/v1"),
    pdf: false,
    ..on_bedrock(Preset::defaults(&wire::Chat::Compatible))
};

const OTHER_ON_RUNTIME: Preset = Preset {
    base_path: BasePath::V1Under("/openai"),
    ..OTHER_ON_MANTLE
};

pub(in crate::remote) fn preset_for(model: &str) -> &'static Preset {
    let is_claude = model.contains("anthropic.") || model.contains("claude");
    let is_gpt = model.contains("openai.") && !model.contains("gpt-oss");
    match (is_claude, is_of_runtime(model)) {
        (true, true) => &CLAUDE_ON_RUNTIME,
        (true, false) => &CLAUDE_ON_MANTLE,
        _ if is_gpt => &GPT,
        (false, true) => &OTHER_ON_RUNTIME,
        (false, false) => &OTHER_ON_MANTLE,
    }
}

/// Whether the model id belongs to `bedrock-runtime`. Such an id has a version, as in `-v1:0`, or
/// names an inference profile, as in `us.anthropic.`.
fn is_of_runtime(model: &str) -> bool {
    let parts: Vec<_> = model.splitn(3, '.').collect();
    let is_maker = |part: &str| part.chars().all(|c| c.is_ascii_alphabetic());
    model.contains(':') || matches!(parts[..], [_, maker, _] if is_maker(maker))
}

fn base(deployment: &Deployment<'_>) -> Result<Url, Error> {
    resolve_base(deployment, || {
        let no_region = || lacks("bedrock", "a region: set AWS_REGION, or call `region`");
        let region = dns_label(deployment.scope.region.as_deref())?.ok_or_else(no_region)?;
        Ok(if is_of_runtime(deployment.model) {
            format!("https://bedrock-runtime.{region}.amazonaws.com")
        } else {
            format!("https://bedrock-mantle.{region}.api.aws")
        })
    })
}
