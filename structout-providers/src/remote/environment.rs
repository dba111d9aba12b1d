//! Configures an endpoint from the environment variables that the vendor's own SDK reads.

use super::endpoint::Endpoint;
use super::http::{Credential, Key};
use super::preset::Preset;
use crate::support::variable;
use structout::{Error, ErrorKind};

pub(super) fn endpoint(
    preset: &'static Preset,
    model: String,
    env: &dyn Fn(&str) -> Option<String>,
    may_get_token_source: bool,
) -> Result<Endpoint, Error> {
    let mut endpoint = Endpoint::new(preset, model);
    let preset = endpoint.preset;
    let first_set = |names: &[&'static str]| {
        names
            .iter()
            .find_map(|name| Some((*name, variable(env, name)?)))
    };
    let missing = |names: String| {
        let message = format!("{} needs the environment variable {names}", preset.spec);
        Error::new(ErrorKind::Config, message)
    };

    if let Some(cloud) = preset.cloud {
        endpoint.scope.region = first_set(cloud.region_variables).map(|(_, region)| region);
        endpoint.scope.project = first_set(cloud.project_variables).map(|(_, project)| project);
    }

    if let Some((name, url)) = first_set(preset.url_variables) {
        endpoint.base_url = Some(url);
        let named = |error: Error| Error::new(error.kind(), format!("{name}: {}", error.message()));
        endpoint.base().map_err(named)?;
    } else if preset.cloud.is_some() {
        endpoint.base()?;
    } else if preset.base_url.is_empty() {
        return Err(missing(preset.url_variables.join(" or ")));
    }

    let may_await_token = may_get_token_source && preset.cloud.is_some();
    // As in Google's SDK, an API key in the environment is only for express mode, which has no project.
    let key_variables = match endpoint.scope.project {
        Some(_) => preset.token_variable.as_slice(),
        None => preset.key_variables,
    };
    if let Some((name, value)) = first_set(key_variables) {
        let is_token = preset.token_variable == Some(name);
        let has_projects = preset
            .cloud
            .is_some_and(|cloud| !cloud.project_variables.is_empty());
        endpoint.scope.has_express_key = has_projects && !is_token;
        let header = preset.key_header.filter(|_| !is_token);
        endpoint.connection.credential = Some(Credential::Key(Key { value, header }));
    } else if preset.needs_key && !endpoint.is_compatible_server() && !may_await_token {
        return Err(missing(key_variables.join(" or ")));
    }

    for (header, name) in preset.header_variables {
        if let Some(value) = variable(env, name) {
            endpoint
                .connection
                .headers
                .push(((*header).to_owned(), value));
        }
    }
    Ok(endpoint)
}
