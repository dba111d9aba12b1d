//! A schema that is given at run time reads what its type reads.

use serde_json::{Value, json};
use structout::chat::{Output, Profile, Scripted};
use structout::convert::{Converter, RuntimeSchema};
use structout::{
    Client, Dialect, ErrorKind, Mode, ParseError, ParseOptions, Structured, ViolationKind,
};
use structout_tests::cases::{self, Case};
use structout_tests::{paths, with_type};

fn read(schema: &Value, reply: &str) -> Result<Value, ParseError> {
    let converter = RuntimeSchema::from_value(schema).unwrap();
    let parsed = converter.parse(reply, &ParseOptions::new())?;
    Ok(parsed.value)
}

fn has_unknown_key(case: &Case) -> bool {
    let error = case.parse().unwrap_err();
    error.violations()[0].kind() == ViolationKind::UnknownKey
}

#[test]
fn it_reads_what_the_type_reads_and_nothing_else() {
    let mut by_type = 0;
    let mut missed = Vec::new();
    for case in cases::all().into_iter().filter(Case::is_typed_json) {
        let expected = case.parse().ok().map(|parsed| parsed.value);
        let found = with_type!(&*case.r#type, T => {
            let converter = RuntimeSchema::new(T::SCHEMA).unwrap();
            let parsed = converter.parse(&case.reply, &ParseOptions::new()).ok();
            // The type fills in the fields that may be absent.
            parsed.map(|parsed| json!(T::parse_strict(&parsed.value.to_string()).unwrap()))
        });
        by_type += usize::from(expected.is_some());
        match found {
            // `deny_unknown_fields` does not show in a schema.
            Some(_) if expected.is_none() && case.r#type == "Account" => {
                assert!(has_unknown_key(&case), "{}", case.id)
            }
            Some(_) => assert_eq!(found, expected, "{}", case.id),
            None if expected.is_some() => missed.push(case.id),
            None => {}
        }
    }
    println!("the type reads {by_type}, and the schema misses {missed:?}");
    assert!(missed.len() * 20 <= by_type, "{missed:?} of {by_type}");
}

#[test]
fn it_has_the_format_prompt_of_its_type() {
    for name in [
        "Actor",
        "Person",
        "Ticket",
        "Invoice",
        "Action",
        "Outline",
        "Scores",
        "Vec<Actor>",
        "u32",
    ] {
        with_type!(name, T => assert_eq!(RuntimeSchema::new(T::SCHEMA).unwrap().format(), T::FORMAT));
    }
}

#[test]
fn a_schema_that_the_compact_form_would_weaken_is_shown_whole() {
    let schema = r#"{"type":"array","contains":{"const":"a"}}"#;
    let converter = RuntimeSchema::new(schema).unwrap();
    assert!(
        converter.format().ends_with(schema),
        "{}",
        converter.format()
    );
}

#[test]
fn properties_keep_their_order() {
    #[derive(serde::Serialize)]
    struct Properties {
        reasoning: Value,
        answer: Value,
    }
    #[derive(serde::Serialize)]
    struct Schema {
        r#type: &'static str,
        properties: Properties,
    }
    let properties = Properties {
        reasoning: json!({"type": "string"}),
        answer: json!({"type": "integer"}),
    };
    let converter = RuntimeSchema::from_value(Schema {
        r#type: "object",
        properties,
    })
    .unwrap();
    for text in [&*converter.format(), converter.schema().unwrap()] {
        assert!(
            text.find("reasoning").unwrap() < text.rfind("answer").unwrap(),
            "{text}"
        );
    }
}

#[test]
fn a_miss_lists_every_allowed_value() {
    let schema = json!({"enum": ["a", "b", "c", "d", "e", "f"]});
    let error = read(&schema, r#""g""#).unwrap_err().to_string();
    for allowed in schema["enum"].as_array().unwrap() {
        assert!(error.contains(&allowed.to_string()), "{error}");
    }
}

#[test]
fn a_declared_key_is_no_wrapper() {
    let schema = json!({"type": "object", "properties": {"data": {"type": "array", "items": {"type": "string"}}}});
    let error = read(&schema, r#"{"data": {"x": 1}}"#).unwrap_err();
    assert!(paths(error.violations())[0].starts_with("/data"), "{error}");
    let untyped = json!({"type": "object", "properties": {"data": {"type": "array"}}});
    let error = read(&untyped, r#"{"data": {"x": 1}}"#).unwrap_err();
    assert_eq!(paths(error.violations()), ["/data"]);
}

/// Explaining each branch afresh at each level would take 2^100 steps.
#[test]
fn a_recursive_union_is_judged_quickly() {
    let branch = |key: &str| {
        let properties = json!({"of": {"$ref": "#"}, key: {"type": "boolean"}});
        json!({"type": "object", "properties": properties, "required": ["of", key]})
    };
    let schema = json!({
        "anyOf": [{"$ref": "#/$defs/not"}, {"$ref": "#/$defs/minus"}, {"type": "integer"}],
        "$defs": {"not": branch("not"), "minus": branch("minus")},
    });
    let nest = |leaf| r#"{"of": "#.repeat(100) + leaf + &r#", "minus": true}"#.repeat(100);
    assert!(read(&schema, &nest("1")).is_ok());
    let error = read(&schema, &nest("null")).unwrap_err();
    let kind = error.violations()[0].kind();
    assert!(
        matches!(kind, ViolationKind::Limit | ViolationKind::WrongType),
        "{error}"
    );
}

/// Copying the properties into both branches at each level would take 2^40 copies.
#[tokio::test]
async fn a_schema_that_lowering_would_blow_up_is_refused_or_asked_for_in_the_prompt() {
    let mut schema = json!({"type": "integer"});
    for _ in 0..40 {
        let branches = ["a", "b"].map(|key| json!({"properties": {key: {"type": "null"}}}));
        schema = json!({"type": "object", "properties": {"of": schema}, "anyOf": branches});
    }
    let converter = RuntimeSchema::from_value(schema).unwrap();
    let mut profile = Profile::new("test", "test");
    profile.dialect = Dialect::Gemini;
    profile.native = true;
    let model = Scripted::new(["{}"]).with_profile(profile);
    let client = Client::new(model.clone());

    let error = client
        .call(&converter, "")
        .mode(Mode::Native)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnsupportedSchema);
    assert!(error.message().contains("32 MiB"), "{error}");
    client.call(&converter, "").await.unwrap();
    assert!(matches!(model.requests()[0].output, Output::Text));
}
