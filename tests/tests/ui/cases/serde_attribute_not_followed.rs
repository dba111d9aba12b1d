use structout::Structured;

#[derive(Structured)]
#[serde(remote = "Other", tag = "type")]
struct Event {
    #[serde(with = "seconds")]
    at: u64,
}

#[derive(Structured)]
enum Level {
    Low,
    #[serde(untagged)]
    Custom(String),
}

fn uses_the_type() -> &'static str {
    Event::SCHEMA
}

fn main() {}
