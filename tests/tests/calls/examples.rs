//! Worked cases.

use crate::{GOOD, capable, script};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use structout::chat::{Output, Request, Role};
use structout::convert::{Converter, Csv, Yaml};
use structout::{Client, Dialect, ErrorKind, Mode, ParseOptions, Structured, Template};
use structout_tests::types::{Actor, Contact, Ticket};

fn texts(request: &Request) -> Vec<&str> {
    request.messages.iter().map(|turn| &*turn.text).collect()
}

fn actor() -> Actor {
    Actor {
        movies: vec!["Big".into()],
        name: "Tom".into(),
    }
}

#[tokio::test]
async fn they_are_turns_in_the_types_order_and_all_that_rows_share_comes_first() {
    let model = script([GOOD, "{}", GOOD]);
    let batch = Actor::batch(&Client::new(model.clone())).concurrency(1);
    let batch = batch.example("Tom in Big", actor());
    let batch = batch.example("Nobody", json!({"movies": [], "name": ""}));
    batch.run(["Ada", "Bo"]).count().await;

    let shared = [
        &format!("{}\n\nTom in Big", Actor::FORMAT),
        r#"{"name": "Tom", "movies": ["Big"]}"#,
        "Nobody",
        r#"{"name": "", "movies": []}"#,
    ];
    for (request, own) in model.requests().iter().zip(["Ada", "Bo", "Bo"]) {
        assert_eq!(texts(request)[..4], shared);
        assert_eq!(texts(request)[4], own);
        assert_eq!(request.messages[1].role, Role::Assistant);
        assert_eq!((request.shared.messages, request.shared.bytes), (4, 0));
    }
}

#[tokio::test]
async fn a_template_keeps_its_own_place_for_the_format() {
    let model = script([GOOD]);
    let prompt = Template::new("{who}. {format}")
        .render([("who", "Ada")])
        .unwrap();
    let call = Actor::generate(&Client::new(model.clone()), prompt);
    call.example("Tom in Big", actor()).await.unwrap();
    let request = model.requests().remove(0);
    assert_eq!(texts(&request)[0], "Tom in Big");
    assert_eq!(texts(&request)[2], format!("Ada. {}", Actor::FORMAT));
}

#[tokio::test]
async fn they_have_the_form_that_is_asked_for() {
    type Notes = BTreeMap<String, (u8, Contact)>;
    let value = json!({"k": [1, {"note": null, "name": "Ada"}]});
    let own = r#"{"k": [1, {"name": "Ada", "email": null, "note": null}]}"#;
    for (dialect, mode, expected) in [
        (Dialect::OpenAi, Mode::Prompt, own),
        (Dialect::Ollama, Mode::Native, own),
        (
            Dialect::OpenAi,
            Mode::Native,
            r#"{"value": [{"key": "k", "value": {"0": 1, "1": {"name": "Ada", "email": null, "note": null}}}]}"#,
        ),
        (
            Dialect::Anthropic,
            Mode::Tool,
            r#"{"value": [{"key": "k", "value": {"0": 1, "1": {"name": "Ada"}}}]}"#,
        ),
    ] {
        let model = script([]).with_profile(capable(dialect));
        let call = Notes::generate(&Client::new(model.clone()), "").mode(mode);
        _ = call.example("One", &value).await;
        assert_eq!(texts(&model.requests()[0])[1], expected);
    }
    let model = script([]).with_profile(capable(Dialect::OpenAi));
    let call = Vec::<u8>::generate(&Client::new(model.clone()), "").mode(Mode::Json);
    _ = call.example("One", [1]).await;
    assert_eq!(texts(&model.requests()[0])[1], r#"{"value": [1]}"#);
}

const DIALECTS: [Dialect; 9] = [
    Dialect::Full,
    Dialect::OpenAi,
    Dialect::OpenAiCompatible,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::Mistral,
    Dialect::Ollama,
    Dialect::Local,
    Dialect::Vllm,
];

/// The first request of an extraction with one example.
async fn request_with<T: Structured + 'static>(
    dialect: Dialect,
    mode: Mode,
    value: serde_json::Value,
) -> Request {
    let model = script([]).with_profile(capable(dialect));
    // Ollama's schema lists the quotes of the call's own source, so that has the example's too.
    let call = T::extract(&Client::new(model.clone()), "Ada sold 2 hats").mode(mode);
    _ = call.example("Ada has 2 hats", value).await;
    model.requests().remove(0)
}

#[tokio::test]
async fn an_absent_field_and_its_null_give_the_same_request() {
    #[derive(Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Order {
        city: Option<String>,
        name: String,
        items: Vec<Item>,
        total: Option<f64>,
    }
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Item {
        count: Option<u8>,
        colour: Option<String>,
    }
    let absent = json!({"name": "Ada", "items": [{"count": 2}]});
    let null = json!({"city": null, "name": "Ada", "items": [{"count": 2, "colour": null}], "total": null});
    let with_nulls =
        r#"{"city": null, "name": "Ada", "items": [{"count": 2, "colour": null}], "total": null}"#;
    for dialect in DIALECTS {
        for mode in [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt] {
            let request = request_with::<Order>(dialect, mode, absent.clone()).await;
            assert_eq!(
                request,
                request_with::<Order>(dialect, mode, null.clone()).await
            );
            // Anthropic's schema has no `null` for an optional field.
            let has_no_nulls =
                dialect == Dialect::Anthropic && matches!(mode, Mode::Native | Mode::Tool);
            let expected = match has_no_nulls {
                true => r#"{"name": "Ada", "items": [{"count": 2}]}"#,
                false => with_nulls,
            };
            assert_eq!(texts(&request)[1], expected, "{dialect:?} in {mode:?}");
        }
    }
}

#[tokio::test]
async fn an_example_fits_the_schema_that_is_sent_and_a_default_becomes_null_only_if_its_key_is_forced()
 {
    #[derive(Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Order {
        name: String,
        #[serde(default)]
        tags: Vec<String>,
        #[serde(default = "one")]
        count: Option<u8>,
    }
    fn one() -> Option<u8> {
        Some(1)
    }
    for dialect in DIALECTS {
        for value in [
            json!({"name": "Ada"}),
            json!({"name": "Ada", "count": null}),
        ] {
            let is_given = value.get("count").is_some();
            let request = request_with::<Order>(dialect, Mode::Native, value).await;
            let Output::Native(schema) = &request.output else {
                panic!("{request:?}");
            };
            let [schema, turn]: [serde_json::Value; 2] =
                [&*schema.json, texts(&request)[1]].map(|json| serde_json::from_str(json).unwrap());
            assert!(jsonschema::is_valid(&schema, &turn), "{turn} for {schema}");
            let is_required = schema["required"]
                .as_array()
                .unwrap()
                .contains(&json!("count"));
            assert_eq!(
                turn.get("count").is_some(),
                is_given || is_required,
                "{dialect:?}"
            );
        }
    }
}

/// The turn that shows `value`, which must read as that value.
async fn shown<C: Converter<Output: Serialize>>(converter: C, value: impl Serialize) -> String {
    let model = script([]);
    let call = Client::new(model.clone()).call(&converter, "");
    _ = call.example("One", &value).await;
    let turn = model.requests().remove(0).messages.remove(1).text;
    let read = converter.parse(&turn, &ParseOptions::new()).unwrap();
    assert_eq!(json!(read.value), json!(value));
    assert!(!read.repairs.iter().any(|repair| repair.is_doubtful()));
    turn
}

#[tokio::test]
async fn csv_yaml_and_text_are_shown_in_their_own_syntax() {
    let tickets = json!([
        {"title": "A \"b\",\nc: #d", "priority": "low", "tags": ["null", ""], "assignee": null},
        {"title": "null", "priority": "high", "tags": [], "assignee": ""},
    ]);
    let csv = shown(Csv::<Ticket>::new(), &tickets).await;
    assert!(csv.starts_with("title,priority,tags,assignee\n"), "{csv}");
    assert!(csv.ends_with("\n\"null\",\"high\",\"[]\",\"\""), "{csv}");
    let yaml = shown(Yaml::<Vec<Ticket>>::new(), &tickets).await;
    assert!(
        yaml.contains("\n  priority: \"low\"\n  tags:\n    - \"null\"\n"),
        "{yaml}"
    );
    shown(
        Yaml::<BTreeMap<String, Vec<Vec<u8>>>>::new(),
        json!({"a: b": [[1, 2], []]}),
    )
    .await;
    assert_eq!(
        shown(structout::convert::Text, "Say \"hi\"").await,
        "Say \"hi\""
    );
}

#[tokio::test]
async fn a_numeric_tag_picks_the_branch_and_an_undeclared_key_has_no_room() {
    let branch = |tag, key: &str| json!({"type": "object", "required": ["k"], "properties": {"k": {"const": tag}, key: {"type": "string"}}});
    let schema = json!({"anyOf": [branch(1, "m"), branch(2, "n")]});
    let schema = structout::convert::RuntimeSchema::from_value(schema).unwrap();
    let model = script([]).with_profile(capable(Dialect::OpenAi));
    _ = Client::new(model.clone())
        .call(&schema, "")
        .example("A", json!({"k": 2}))
        .await;
    assert_eq!(
        texts(&model.requests()[0])[1],
        r#"{"value": {"k": 2, "n": null}}"#
    );

    let client = Client::new(script([]).with_profile(capable(Dialect::Ollama)));
    let call = client
        .call(&schema, "")
        .example("A", json!({"k": 2, "z": 1}));
    assert!(
        call.await
            .unwrap_err()
            .message()
            .contains("does not declare")
    );
}

#[tokio::test]
async fn numbers_keep_their_digits() {
    #[derive(Serialize, Structured)]
    struct Sums {
        large: u128,
        #[structured(range = 0..)]
        exact: rust_decimal::Decimal,
    }
    let model = script([]);
    let sums = Sums {
        large: u128::MAX,
        exact: "0.12345678901234567890123".parse().unwrap(),
    };
    _ = Sums::generate(&Client::new(model.clone()), "")
        .example("One", sums)
        .await;
    let expected = format!(
        r#"{{"large": {}, "exact": 0.12345678901234567890123}}"#,
        u128::MAX
    );
    assert_eq!(texts(&model.requests()[0])[1], expected);
}

#[tokio::test]
async fn one_that_breaks_the_type_or_the_choices_is_named_and_nothing_is_sent() {
    let model = script([]);
    let client = Client::new(model.clone());
    for (text, value, cause) in [
        ("B", json!({"name": "Ada"}), "/movies: expected an array"),
        (
            "B",
            json!({"name": 7, "movies": []}),
            "/name: expected a string",
        ),
        (
            "B",
            json!({"name": "Tom", "movies": [], "age": 1}),
            "/age: expected only the declared",
        ),
        (
            "B",
            json!({"name": "Bo", "movies": []}),
            r#"/name: expected one of "Tom", "Ada""#,
        ),
        ("B", json!(GOOD), "expected an object"),
        (" ", json!(actor()), "its text is empty"),
    ] {
        let call = Actor::generate(&client, "")
            .example("A", actor())
            .example(text, value);
        let error = call.choices("/name", ["Tom", "Ada"]).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(
            error.message().starts_with("example 2 cannot be used"),
            "{error}"
        );
        assert!(error.message().contains(cause), "{error}");
    }
    let no_json = BTreeMap::from([((1, 2), 3)]);
    let error = Actor::generate(&client, "")
        .example("A", no_json)
        .await
        .unwrap_err();
    assert!(error.message().contains("key must be a string"), "{error}");
    let error = client.text("").example("A", 7).await.unwrap_err();
    assert!(error.message().contains("as a string"), "{error}");
    assert!(model.requests().is_empty());
}
