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
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        ..preset
    }
}

/// The variables for a gateway, as AWS's SDK and OpenAI's read them.
const RUNTIME_URL: &str = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";
const OPENAI_URL: &str = "AWS_BEDROCK_BASE_URL";

/// The other makers' models that `bedrock-mantle` serves under `/openai/v1`, and not under `/v1`.
const UNDER_OPENAI: [&str; 2] = ["xai.grok-", "google.gemma-4-"];

const CLAUDE_ON_MANTLE: Preset = Preset {
    base_path: BasePath::V1Under("/anthropic"),
    url_variables: &["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"],
    ..on_bedrock(Preset::CLAUDE)
};

const CLAUDE_ON_RUNTIME: Preset = Preset {
    url_variables: &["ANTHROPIC_BEDROCK_BASE_URL", RUNTIME_URL],
    key_header: Some("x-api-key"),
    token_header: Some("x-api-key"),
    ..CLAUDE_ON_MANTLE
};

const GPT_ON_MANTLE: Preset = Preset {
    base_path: BasePath::V1Under("/openai"),
    url_variables: &[OPENAI_URL],
    dialect: Dialect::OpenAi,
    sees_schema: true,
    ..on_bedrock(Preset::defaults(&wire::Responses))
};

const GPT_ON_RUNTIME: Preset = Preset {
    url_variables: &[RUNTIME_URL, OPENAI_URL],
    ..GPT_ON_MANTLE
};

const OTHER_ON_MANTLE: Preset = Preset {
    base_path: BasePath::Always("/v1"),
    url_variables: &[OPENAI_URL],
    pdf: false,
    ..on_bedrock(Preset::defaults(&wire::Chat::Compatible))
};

const OTHER_UNDER_OPENAI: Preset = Preset {
    base_path: BasePath::V1Under("/openai"),
    ..OTHER_ON_MANTLE
};

const OTHER_ON_RUNTIME: Preset = Preset {
    url_variables: GPT_ON_RUNTIME.url_variables,
    ..OTHER_UNDER_OPENAI
};

pub(in crate::remote) fn preset_for(model: &str) -> &'static Preset {
    let is_claude = model.contains("anthropic.") || model.contains("claude");
    let is_gpt = model.contains("openai.") && !model.contains("gpt-oss");
    let is_under_openai = UNDER_OPENAI.iter().any(|start| model.starts_with(start));
    match is_of_runtime(model) {
        true if is_claude => &CLAUDE_ON_RUNTIME,
        true if is_gpt => &GPT_ON_RUNTIME,
        true => &OTHER_ON_RUNTIME,
        false if is_claude => &CLAUDE_ON_MANTLE,
        false if is_gpt => &GPT_ON_MANTLE,
        false if is_under_openai => &OTHER_UNDER_OPENAI,
        false => &OTHER_ON_MANTLE,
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
