//! Encodes and decodes a request inside a job, with the same wire format as a direct request.

use super::protocol::Protocol;
use crate::remote::endpoint::Endpoint;
use crate::remote::failure::Failure;
use crate::remote::final_chunks::{ResponseMetadata, final_chunks};
use crate::remote::http::Secrets;
use crate::remote::identity::is_credential;
use crate::remote::quirks::{OllamaDetection, Quirks};
use crate::remote::route::Route;
use crate::remote::wire::{Event, EventPosition, ReplyReader, usage_in};
use futures_util::{FutureExt, stream};
use structout::chat::jobs::{Line, Outcome};
use structout::chat::{Outlook, Reply, Request, Usage};
use structout::{Error, ErrorKind};

const WITHHELD: &str =
    r#"{"error": "the reply holds the API key or another credential, and is withheld"}"#;

pub(super) fn body(
    endpoint: &Endpoint,
    request: &Request,
    earlier: &[Outcome],
) -> Result<String, Error> {
    let route = route_after(endpoint, request, earlier)?;
    String::from_utf8(route.post.body).map_err(|error| Error::new(ErrorKind::Config, error))
}

pub(super) fn reply(
    endpoint: &Endpoint,
    request: &Request,
    earlier: &[Outcome],
    outcome: &Outcome,
) -> Result<Reply, Error> {
    let route = route_after(endpoint, request, earlier)?;
    let (url, key) = (&route.post.url, endpoint.connection.fixed_key());
    let request_id = match outcome {
        Outcome::Response { request_id, .. } => request_id.as_deref(),
        Outcome::NotRun(_) => None,
    };
    let mut reader = read(endpoint, &route, outcome).map_err(|mut failure| {
        if quirks_after(&route, &failure).is_some() {
            failure.outlook = Outlook::Passing;
        }
        failure.request_id = failure.request_id.or(request_id.map(str::to_owned));
        endpoint.report(failure, url, key, true)
    })?;
    let metadata = ResponseMetadata {
        request_id,
        ..ResponseMetadata::default()
    };
    let chunks = final_chunks(
        &mut reader,
        &metadata,
        &endpoint.connection.secrets(url, key),
    );
    let reply = Reply::from_chunks(stream::iter(chunks.into_iter().map(Ok)));
    let unready = || {
        Err(Error::new(
            ErrorKind::BadResponse,
            "the reply is incomplete",
        ))
    };
    reply.now_or_never().unwrap_or_else(unready)
}

/// The route for a request, with the quirks shown by its own `earlier` failures. The quirk cache is
/// not used, so that in every run a reply is decoded as its request was encoded.
fn route_after<'a>(
    endpoint: &'a Endpoint,
    request: &'a Request,
    earlier: &[Outcome],
) -> Result<Route<'a>, Error> {
    let first = Quirks {
        ollama: OllamaDetection::Unreachable,
        ..Quirks::default()
    };
    let mut route = Route::new(endpoint, request, false, first)?;
    for outcome in earlier {
        if let Err(failure) = read(endpoint, &route, outcome)
            && let Some(quirks) = quirks_after(&route, &failure)
        {
            route = Route::new(endpoint, request, false, quirks)?;
        }
    }
    Ok(route)
}

/// The quirks to retry with. A switch to the Responses API is ruled out, since all lines of a job
/// go to the same API.
fn quirks_after(route: &Route<'_>, failure: &Failure) -> Option<Quirks> {
    let quirks = route.quirks.after(failure, &route.wire_request)?;
    (!quirks.has_tools_only_on_responses).then_some(quirks)
}

fn read<'a>(
    endpoint: &Endpoint,
    route: &Route<'a>,
    outcome: &Outcome,
) -> Result<ReplyReader<'a>, Failure> {
    let mut reader = route.reader(endpoint, endpoint.connection.fixed_key());
    match outcome {
        Outcome::Response {
            status: 200, body, ..
        } => reader.take(body, EventPosition::Whole)?,
        Outcome::Response { status, body, .. } => reader.take_error(Some(*status), body)?,
        Outcome::NotRun(why) => return Err(Failure::new(ErrorKind::Unavailable, why)),
    }
    Ok(reader)
}

/// Parses a line of results, and removes secrets so that the line can be stored.
pub(super) fn stored(
    endpoint: &Endpoint,
    protocol: &dyn Protocol,
    text: &str,
    secrets: &Secrets,
) -> Option<Line> {
    let text = text.trim_start_matches('\u{feff}');
    let json = serde_json::from_str(text).ok()?;
    let (id, mut outcome) = protocol.outcome(&Event { json: &json, text })?;
    let mut usage = Usage::default();
    match &mut outcome {
        Outcome::Response {
            status,
            body,
            request_id,
        } => {
            *request_id = request_id.as_deref().map(|id| secrets.redact(id));
            if *status != 200 {
                *body = secrets.redact(body);
            } else {
                usage = usage_in(endpoint.preset.wire, body);
                // A reply with a secret is withheld whole, since redacting it would return what the
                // model did not say.
                let keys = secrets.forbidden_in_replies(|secret| may_be_public(endpoint, secret));
                if keys.iter().any(|key| body.contains(key)) {
                    WITHHELD.clone_into(body);
                }
            }
        }
        Outcome::NotRun(why) => *why = secrets.redact(why),
    }
    Some(Line { id, outcome, usage })
}

/// The outcome for a line of results that cannot be parsed, if the line still shows its request's id.
pub(super) fn unreadable(text: &str) -> Option<Line> {
    let mut names = [r#""custom_id""#, r#""key""#].into_iter();
    let (_, after_name) = names.find_map(|name| text.split_once(name))?;
    let from_id = after_name
        .trim_start_matches([':', ' '])
        .strip_prefix('"')?;
    let (id, _) = from_id.split_once('"')?;
    let why = "the request's line in the job's results is damaged or too large";
    Some(Line {
        id: id.to_owned(),
        outcome: Outcome::NotRun(why.to_owned()),
        usage: Usage::default(),
    })
}

/// Whether `secret` is the value of a header that may be public. A reply with such a value is
/// withheld later, unless the request's own prompt has the value.
fn may_be_public(endpoint: &Endpoint, secret: &str) -> bool {
    let mut headers = endpoint.connection.headers.iter();
    headers.any(|(name, value)| {
        value == secret && !is_credential(name) && !name.to_lowercase().contains("key")
    })
}
