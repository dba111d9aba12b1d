//! Strings that are limited at run time.

use crate::{capable, script};
use futures_util::StreamExt;
use serde_json::{Value, json};
use structout::chat::{Output, Request, Scripted};
use structout::convert::{Converter, Csv, List, Map, RuntimeSchema, Yaml};
use structout::{
    Client, Dialect, Error, ErrorKind, Event, Mode, ParseError, ParseOptions, Parsed, RepairKind,
    Structured, ViolationKind,
};
use structout_tests::paths;
use structout_tests::types::{Contact, Outline, Row, Ticket};

const ITEMS: [&str; 3] = ["Blue mug", "Red mug", "Tea-pot"];

fn client(replies: &[&str]) -> Client {
    Client::new(script(replies.iter().copied())).attempts(replies.len())
}

fn sent_schema(request: &Request) -> Value {
    match &request.output {
        Output::Native(schema) | Output::Tool(schema) => {
            serde_json::from_str(&schema.json).unwrap()
        }
        _ => Value::Null,
    }
}

fn codes(count: usize) -> Vec<String> {
    (0..count)
        .map(|number| format!("SKU-{number:05}"))
        .collect()
}

#[tokio::test]
async fn they_reach_the_schema_or_the_prompt_in_every_mode() {
    for mode in [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt] {
        let model = script([r#"{"item": "Red mug", "amount": 1}"#]);
        let model = model.with_profile(capable(Dialect::OpenAi));
        let call = Row::generate(&Client::new(model.clone()), "A mug").mode(mode);
        call.choices("/item", ITEMS).await.unwrap();

        let request = model.requests().remove(0);
        let listed = r#""item" is one of: "Blue mug", "Red mug", "Tea-pot""#;
        let is_in_schema = sent_schema(&request)["properties"]["item"]["enum"] == json!(ITEMS);
        assert_eq!(is_in_schema, matches!(mode, Mode::Native | Mode::Tool));
        assert_eq!(request.messages[0].text.contains(listed), !is_in_schema);
    }
}

#[tokio::test]
async fn another_spelling_is_repaired_and_another_value_goes_back() {
    let client = client(&[
        r#"[{"item": "Plate", "amount": "x"}, {"Item": "tea pot", "amount": 1}]"#,
        r#"[{"item": "BLUE_MUG", "amount": 2}, {"Item": "tea pot", "amount": 1}]"#,
    ]);
    let call = Vec::<Row>::generate(&client, "").choices("/*/item", ITEMS);
    let full = call.response().await.unwrap();
    assert_eq!(
        [&full.value[0].item, &full.value[1].item],
        ["Blue mug", "Tea-pot"]
    );

    let faults = &full.attempts[0].violations;
    assert_eq!(paths(faults), ["/0/amount", "/0/item"]);
    assert_eq!(
        faults[1].to_string(),
        r#"/0/item: expected one of "Blue mug", "Red mug", "Tea-pot", got "Plate""#
    );
    assert_eq!(
        (faults[1].kind(), faults[1].span()),
        (ViolationKind::NotAllowed, Some(10..17))
    );
    let repair = full
        .repairs
        .iter()
        .find(|repair| repair.path() == "/0/item")
        .unwrap();
    assert_eq!(
        (repair.kind(), repair.span()),
        (RepairKind::Name, Some(10..20))
    );
    assert!(
        full.attempts[1]
            .answer
            .as_ref()
            .unwrap()
            .contains("Tea-pot")
    );
}

#[tokio::test]
async fn a_spelling_that_two_values_share_or_that_strictness_forbids_is_not_repaired() {
    let ask = |reply, values: [&str; 2], is_strict| {
        let call = String::generate(&client(&[reply]), "").strict(is_strict);
        call.choices("", values)
    };
    assert_eq!(ask(r#""us""#, ["US", "us"], false).await.unwrap(), "us");
    assert!(ask(r#""Us""#, ["US", "us"], false).await.is_err());
    assert!(ask(r#""15""#, ["1-5", "6-9"], false).await.is_err());
    assert!(ask(r#""_""#, ["", "a"], false).await.is_err());
    assert!(ask(r#""uk""#, ["US", "UK"], true).await.is_err());
}

#[tokio::test]
async fn a_bare_word_that_is_a_choice_costs_one_call() {
    for reply in ["billing", "Billing\n", "card arrival", "```\nbilling\n```"] {
        let call = String::generate(&client(&[reply]), "");
        let value = call.choices("", ["billing", "card_arrival"]).await;
        assert!(value.is_ok(), "{reply:?}: {value:?}");
    }
    let call = String::generate(&client(&["It is not billing."]), "");
    assert!(call.choices("", ["billing"]).await.is_err());
}

#[tokio::test]
async fn the_repaired_spelling_is_what_the_type_judges() {
    #[derive(Debug, Structured)]
    struct Code(#[structured(pattern = "^[A-Z]+$")] String);
    let ask = |reply, value| Code::generate(&client(&[reply]), "").choices("", [value]);
    assert_eq!(ask(r#""usd""#, "USD").await.unwrap().0, "USD");
    assert!(ask(r#""USD""#, "usd").await.is_err());
}

#[tokio::test]
async fn no_form_of_a_reply_hides_a_value() {
    #[derive(Debug, Structured)]
    struct Order {
        #[serde(alias = "positions")]
        lines: Vec<Row>,
    }
    for reply in [
        r#"{"positions": [{"item": "Plate", "amount": 1}]}"#,
        r#"{"lines": {"item": "Plate", "amount": 1}}"#,
        r#"{"lines": "[{\"item\": \"Plate\", \"amount\": 1}]"}"#,
        r#"{"Order": {"lines": [{"item": 7, "amount": 1}]}}"#,
    ] {
        let call = Order::generate(&client(&[reply]), "").choices("/lines/*/item", ITEMS);
        assert_eq!(
            paths(call.await.unwrap_err().violations()),
            ["/lines/0/item"],
            "{reply}"
        );
    }
}

#[tokio::test]
async fn they_hold_only_where_they_point() {
    let reply = r#"{"title": "Top", "children": [{"title": "Any", "children": []}]}"#;
    let model = script([reply]).with_profile(capable(Dialect::Ollama));
    let call = Outline::generate(&Client::new(model.clone()), "");
    call.choices("/title", ["Top"]).await.unwrap();
    let schema = jsonschema::validator_for(&sent_schema(&model.requests()[0])).unwrap();
    assert!(schema.is_valid(&serde_json::from_str(reply).unwrap()));
    assert!(!schema.is_valid(&json!({"title": "Any", "children": []})));

    let reply = r#"{"name": "Ada", "email": null}"#;
    let call = Contact::generate(&client(&[reply]), "").choices("/email", ["a@b.c"]);
    assert_eq!(call.await.unwrap().email, None);
}

#[tokio::test]
async fn more_than_a_vendor_takes_go_into_the_prompt_and_feedback_names_the_nearest() {
    let model = script([
        r#"{"name": "SKU-04271x", "email": "a", "note": null}"#,
        r#"{"name": "sku 04271", "email": "a", "note": null}"#,
    ]);
    let client = Client::new(model.clone().with_profile(capable(Dialect::OpenAi)));
    let call = Contact::generate(&client, "").choices("/name", codes(10_000));
    let full = call.choices("/email", ["a", "b"]).response().await.unwrap();
    assert_eq!((&*full.value.name, full.mode), ("SKU-04271", Mode::Native));

    let retry = model.requests().remove(1);
    let schema = sent_schema(&retry).to_string();
    assert!(schema.contains(r#"["a","b"]"#) && !schema.contains("SKU"));
    assert!(retry.messages[0].text.contains(r#""SKU-09999""#));
    let feedback = &retry.messages[2].text;
    assert!(feedback.contains(r#"10000 allowed values (the nearest are "SKU-04271", "#));
    assert!(feedback.len() < 300, "{feedback}");
}

#[tokio::test]
async fn a_server_that_refuses_them_gets_them_in_the_prompt_and_keeps_native_output() {
    let good = r#"{"item": "Red mug", "amount": 1}"#;
    let refusal = Error::new(ErrorKind::UnsupportedSchema, "too many states").with_status(400);
    let model = Scripted::default()
        .then_fail(refusal)
        .then(good)
        .then(good)
        .then(good);
    let client = Client::new(model.clone().with_profile(capable(Dialect::Gemini))).attempts(1);
    for values in [&ITEMS[..], &ITEMS, &ITEMS[1..]] {
        let full = Row::generate(&client, "")
            .choices("/item", values)
            .response();
        assert_eq!(full.await.unwrap().mode, Mode::Native);
    }
    let place = |request: &Request| {
        let is_in_schema = sent_schema(request).to_string().contains("Red mug");
        (is_in_schema, request.messages[0].text.contains("Red mug"))
    };
    let places: Vec<_> = model.requests().iter().map(place).collect();
    assert_eq!(
        places,
        [(true, false), (false, true), (false, true), (true, false)]
    );
}

#[tokio::test]
async fn a_long_list_that_does_not_fit_the_context_is_left_to_the_grammar() {
    for (count, requests) in [(1000, 2), (20, 1)] {
        let too_long = Error::new(ErrorKind::ContextTooLong, "too long");
        let model = Scripted::default()
            .then_fail(too_long)
            .then(r#""SKU-00007""#);
        let mut profile = capable(Dialect::Ollama);
        profile.sees_schema = false;
        let client = Client::new(model.clone().with_profile(profile));
        let outcome = String::generate(&client, "")
            .choices("", codes(count))
            .await;
        assert_eq!(
            (outcome.is_ok(), model.requests().len()),
            (requests == 2, requests)
        );
        for (position, request) in model.requests().iter().enumerate() {
            assert_eq!(request.messages[0].text.contains("SKU"), position == 0);
            assert_eq!(sent_schema(request)["enum"][7], "SKU-00007");
        }
    }
}

struct Shouted;

impl Converter for Shouted {
    type Output = String;

    fn format(&self) -> std::borrow::Cow<'_, str> {
        Row::FORMAT.into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<String>, ParseError> {
        Ok(Row::parse_with(reply, options)?.map(|row| row.item + "!"))
    }

    fn schema(&self) -> Option<&str> {
        Some(Row::SCHEMA)
    }
}

async fn held<C: Converter>(converter: C, pointer: &str, reply: &str) -> C::Output {
    let wrong = reply.replace("red MUG", "Plate");
    let call = client(&[&wrong, reply]).call(converter, "");
    let full = call.choices(pointer, ITEMS).response().await.unwrap();
    assert_eq!(
        full.attempts[0].violations[0].kind(),
        ViolationKind::NotAllowed
    );
    full.value
}

#[tokio::test]
async fn every_converter_with_a_schema_keeps_to_them() {
    let json = r#"{"item": "red MUG", "amount": 1}"#;
    let table = held(Csv::<Row>::new(), "/*/item", "item,amount\nred MUG,1").await;
    assert_eq!(table[0].item, "Red mug");
    let row = held(Yaml::<Row>::new(), "/item", "item: red MUG\namount: 1").await;
    assert_eq!(row.item, "Red mug");
    assert_eq!(held(List, "/*", r#"["red MUG"]"#).await, ["Red mug"]);
    assert_eq!(held(Map::new(), "/item", json).await["item"], "Red mug");
    let schema = RuntimeSchema::new(Row::SCHEMA).unwrap();
    assert_eq!(held(schema, "/item", json).await["item"], "Red mug");
    assert_eq!(held(Shouted, "/item", json).await, "Red mug!");

    let number = client(&[r#"{"item": 7}"#]).call(Map::new(), "");
    assert!(number.choices("/item", ITEMS).await.is_err());
}

#[tokio::test]
async fn a_choice_named_none_is_not_null_and_a_number_is_no_way_around_them() {
    let table = client(&["name,email,note\nAda,,None\nBo,,\n"]).call(Csv::<Contact>::new(), "");
    let rows = table
        .trust_prose(true)
        .choices("/*/note", ["None", "Mild"])
        .await
        .unwrap();
    assert_eq!(
        [rows[0].note.as_deref(), rows[1].note.as_deref()],
        [Some("None"), None]
    );

    let call = rust_decimal::Decimal::generate(&client(&["2.5"]), "");
    assert!(call.choices("", ["1.5"]).await.is_err());
}

#[tokio::test]
async fn streams_items_and_batches_keep_to_them() {
    let events = Vec::<String>::generate(&client(&[r#"["Plate"]"#, r#"["red mug"]"#]), "");
    let mut events: Vec<_> = events.choices("/*", ITEMS).stream().collect().await;
    let Some(Ok(Event::Done(full))) = events.pop() else {
        panic!("{events:?}");
    };
    assert_eq!(full.value, ["Red mug"]);

    let items = |reply| {
        let call = Vec::<String>::generate(&client(&[reply]), "").trust_prose(true);
        let items = call.choices("/*", ITEMS).items();
        items.map(Result::ok).collect::<Vec<_>>()
    };
    let some = |item: &str| Some(item.to_owned());
    let repaired = items(r#"["Tea-pot", "red mug", "Blue mug"]"#).await;
    assert_eq!(
        repaired,
        [some("Tea-pot"), some("Red mug"), some("Blue mug")]
    );
    assert_eq!(
        items(r#"["Tea-pot", "Plate", "Blue mug"]"#).await,
        [some("Tea-pot"), None]
    );

    let batch = String::batch(&client(&[r#""Plate""#, r#""red mug""#, r#""TEA POT""#]));
    let rows = batch.concurrency(1).choices("", ITEMS).run(["a", "b"]);
    let values: Vec<_> = rows.map(|(_, row)| row.unwrap().value).collect().await;
    assert_eq!(values, ["Red mug", "Tea-pot"]);
}

#[tokio::test]
async fn a_mistake_is_named_and_nothing_is_sent() {
    let model = script([]);
    let client = Client::new(model.clone());
    for (pointer, values, cause) in [
        (
            "/*/titel",
            &["a"][..],
            "`/*` has no `titel`: its fields are `assignee`, `priority`",
        ),
        (
            "/title",
            &["a"],
            "the answer has no `title`: it is a list, and `*` stands",
        ),
        (
            "/*/title/x",
            &["a"],
            "`/*/title` has no `x`: it has no parts",
        ),
        ("/*/*", &["a"], "it names nothing"),
        ("*/title", &["a"], "a pointer starts with `/`"),
        ("/*/title", &[], "the list is empty"),
        ("/*", &["a"], "it names no string"),
        ("/*/tags", &["a"], "`/*/tags/*` would name each item"),
        (
            "/*/priority",
            &["low", "urgent"],
            r#"the type does not allow "urgent""#,
        ),
    ] {
        let call = Vec::<Ticket>::generate(&client, "").choices(pointer, values);
        let error = call.await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.message().contains(pointer), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
    let either = r#"{"properties": {"t": {"type": "string"}}, "anyOf": [{"required": ["t"]}]}"#;
    let call = client
        .call(RuntimeSchema::new(either).unwrap(), "")
        .choices("/typo", ["a"]);
    assert!(call.await.unwrap_err().message().contains("names nothing"));
    let error = client.text("").choices("", ["a"]).await.unwrap_err();
    assert!(error.message().ends_with("the converter has no schema"));

    let rows = Row::batch(&client)
        .choices("/itme", ITEMS)
        .run(vec![""; 1000]);
    let errors: Vec<_> = rows.map(|(_, row)| row.unwrap_err()).collect().await;
    assert!(errors.len() <= 8 && errors[0].stopped_batch_at().is_some());
    assert!(model.requests().is_empty());
}
