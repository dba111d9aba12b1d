//! Cloud platforms, where the model's name chooses the API, and a region or project gives the address.

#[cfg(feature = "bedrock")]
pub(super) mod bedrock;
#[cfg(feature = "vertex")]
pub(super) mod vertex;

use super::address::UrlRules;
use reqwest::Url;
use structout::Error;
#[cfg(feature = "anthropic")]
use structout::ErrorKind;

#[derive(Default)]
pub(super) struct CloudScope {
    /// The region, or on Azure the resource name.
    pub region: Option<String>,
    pub project: Option<String>,
    /// Whether the credential is an API key from the environment, which does not serve a project.
    pub has_express_key: bool,
}

/// The settings from which a cloud builds its base URL.
#[allow(dead_code, reason = "each feature has only some of the vendors")]
pub(super) struct Deployment<'a> {
    pub model: &'a str,
    /// The user's own base URL, if any.
    pub base_url: Option<&'a str>,
    pub scope: &'a CloudScope,
    pub url_rules: UrlRules,
}

pub(super) struct Cloud {
    pub base: fn(&Deployment<'_>) -> Result<Url, Error>,
    pub region_variables: &'static [&'static str],
    pub project_variables: &'static [&'static str],
}

#[cfg(feature = "anthropic")]
pub(super) const FOUNDRY: Cloud = Cloud {
    base: |deployment| {
        resolve_base(deployment, || {
            match dns_label(deployment.scope.region.as_deref())? {
                Some(resource) => Ok(format!("https://{resource}.services.ai.azure.com")),
                None => Err(lacks(
                    "azure-anthropic",
                    "an address: set ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL, or call `base_url`",
                )),
            }
        })
    },
    region_variables: &["ANTHROPIC_FOUNDRY_RESOURCE"],
    project_variables: &[],
};

/// The base URL from the user's own address, or else from the `default` origin.
#[cfg(feature = "anthropic")]
fn resolve_base(
    deployment: &Deployment<'_>,
    default: impl FnOnce() -> Result<String, Error>,
) -> Result<Url, Error> {
    let origin = deployment
        .base_url
        .map(str::to_owned)
        .map_or_else(default, Ok)?;
    super::address::base(deployment.url_rules, Some(&origin))
}

/// Validates a name that becomes part of a host name. Other characters could send the key to
/// another host.
#[cfg(feature = "anthropic")]
fn dns_label(name: Option<&str>) -> Result<Option<String>, Error> {
    let Some(name) = name.map(str::trim) else {
        return Ok(None);
    };
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        let why = "a region or a resource is a name of letters, digits and hyphens";
        return Err(Error::new(ErrorKind::Config, why));
    }
    Ok(Some(name.to_ascii_lowercase()))
}

#[cfg(feature = "anthropic")]
fn lacks(vendor: &str, what: &str) -> Error {
    Error::new(ErrorKind::Config, format_args!("{vendor} needs {what}"))
}
