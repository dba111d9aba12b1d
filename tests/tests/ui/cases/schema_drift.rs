use structout::Structured;

#[derive(Structured)]
struct Actor {
    name: String,
}

structout::assert_schema!(
    Actor,
    r#"{
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Actor",
        "type": "object",
        "properties": { "full_name": { "type": "string" } }
    }"#
);

fn main() {}
