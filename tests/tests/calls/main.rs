//! The client, on scripted providers.

mod advisors;
mod cache;
mod checks;
mod choices;
mod confidence;
mod data;
mod examples;
mod follow_ups;
mod item_events;
mod law;
mod limits;
mod losses;
mod mending;
mod modes;
mod retry;
mod runtime_streams;
mod spans;
mod streams;
mod tools;
mod updates;

use structout::Usage;
use structout::chat::{Profile, Reply, Scripted};

const GOOD: &str = r#"{"name": "Ada", "movies": ["Arc"]}"#;
const BAD: &str = r#"{"movies": "Arc"}"#;

/// Replies that each cost 100 tokens in and 20 out.
fn script<'a>(replies: impl IntoIterator<Item = &'a str>) -> Scripted {
    Scripted::new(
        replies
            .into_iter()
            .map(|text| Reply::new(text).with_usage(Usage::new(100, 20))),
    )
}

/// A provider with every mode, whose model reads the schema.
fn capable(dialect: structout::Dialect) -> Profile {
    let mut profile = Profile::new("capable", "model-1");
    profile.dialect = dialect;
    profile.native = true;
    profile.sees_schema = true;
    profile.tool = true;
    profile.json = true;
    profile
}
