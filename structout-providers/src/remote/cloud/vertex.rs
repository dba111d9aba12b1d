//! Vertex AI, for Gemini and Claude.

use super::{Cloud, Deployment, dns_label, lacks, resolve_base};
use crate::remote::address::BasePath;
use crate::remote::preset::Preset;
use crate::remote::wire;
use reqwest::Url;
use structout::{Dialect, Error};

const TOKEN_VARIABLE: &str = "GOOGLE_OAUTH_ACCESS_TOKEN";

const GEMINI: Preset = Preset {
    name: "gcp.vertex_ai",
    cloud: Some(&Cloud {
        base: |deployment| base(deployment, "google"),
        region_variables: &["GOOGLE_CLOUD_LOCATION"],
        project_variables: &["GOOGLE_CLOUD_PROJECT"],
    }),
    url_variables: &["GOOGLE_VERTEX_BASE_URL"],
    key_variables: &[TOKEN_VARIABLE, "GOOGLE_API_KEY"],
    token_variable: Some(TOKEN_VARIABLE),
    key_header: Some("x-goog-api-key"),
    dialect: Dialect::Gemini,
    ..Preset::defaults(&wire::Gemini).named("vertex")
};

const CLAUDE: Preset = Preset {
    spec: GEMINI.spec,
    name: GEMINI.name,
    wire: &wire::ClaudeOnVertex,
    cloud: Some(&Cloud {
        base: claudes_base,
        region_variables: &["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"],
        project_variables: &["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"],
    }),
    base_path: BasePath::IfNone("/v1"),
    url_variables: &["ANTHROPIC_VERTEX_BASE_URL", "GOOGLE_VERTEX_BASE_URL"],
    key_variables: &[TOKEN_VARIABLE],
    token_variable: Some(TOKEN_VARIABLE),
    headers: &[],
    ..Preset::CLAUDE
};

pub(in crate::remote) fn preset_for(model: &str) -> &'static Preset {
    if model.contains("claude") {
        &CLAUDE
    } else {
        &GEMINI
    }
}

fn claudes_base(deployment: &Deployment<'_>) -> Result<Url, Error> {
    if deployment.scope.project.is_none() {
        let what = "a project for Claude: set GOOGLE_CLOUD_PROJECT, or call `project`";
        return Err(lacks("vertex", what));
    }
    base(deployment, "anthropic")
}

/// The base URL for a publisher's models. With no project, express mode is used, which has no regions.
/// A model that is given by its resource's name brings its own part of the path.
fn base(deployment: &Deployment<'_>, publisher: &str) -> Result<Url, Error> {
    if let Some(resource) = deployment.model.strip_prefix("projects/") {
        let own = resource
            .split('/')
            .skip_while(|part| *part != "locations")
            .nth(1);
        let region = dns_label(own.or(deployment.scope.region.as_deref()))?;
        return resolve_base(deployment, || {
            Ok(origin_of(region.as_deref().unwrap_or("global")))
        });
    }
    let project = deployment.scope.project.as_deref().map(str::trim);
    let region = dns_label(deployment.scope.region.as_deref())?;
    // A region that cannot be honoured is an error: data must not go elsewhere than the user has said.
    if project.is_none() && region.as_ref().is_some_and(|region| region != "global") {
        let what = "a project to use a region: set GOOGLE_CLOUD_PROJECT, or call `project`";
        return Err(lacks("vertex", what));
    }
    let region = region.as_deref().unwrap_or("global");
    let mut url = resolve_base(deployment, || Ok(origin_of(region)))?;
    if let Ok(mut segments) = url.path_segments_mut() {
        if let Some(project) = project {
            segments.extend(["projects", project, "locations", region]);
        }
        if !deployment.model.starts_with("publishers/") {
            segments.extend(["publishers", publisher]);
        }
    }
    Ok(url)
}

fn origin_of(region: &str) -> String {
    match region {
        "global" => "https://aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
        _ => format!("https://{region}-aiplatform.googleapis.com"),
    }
}
