use structout::Structured;

#[derive(Structured)]
#[serde(remote = "Other", tag = "type")]
struct Event {
    #[serde(with = "seconds")]
    at: u64,
}

#[derive(Structured)]
enum Level {
    #[serde(untagged)]
    Custom(String),
    Low,
}

fn uses_the_type() -> &'static str {
    Event::SCHEMA
}

fn main() {}
