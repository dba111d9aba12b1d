//! Updates to a record.

use crate::capable;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use structout::chat::{Output, Scripted};
use structout::{Cited, Client, Dialect, Error, ErrorKind, Response, Structured};
use structout_tests::paths;

#[derive(Debug, Clone, PartialEq, Serialize, Structured)]
struct Customer {
    #[serde(skip)]
    id: u64,
    #[structured(quoted)]
    name: String,
    phone: Option<String>,
    address: Option<Address>,
    payment: Payment,
    rows: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    notes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Structured)]
struct Address {
    city: String,
    zip: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Structured)]
#[serde(tag = "type")]
enum Payment {
    Cash,
    Card { last: u16, holder: Option<String> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Structured)]
struct Row {
    #[serde(skip)]
    key: usize,
    item: String,
    #[structured(range = 1..)]
    quantity: u32,
}

fn row(key: usize, item: &str, quantity: u32) -> Row {
    Row {
        key,
        item: item.into(),
        quantity,
    }
}

fn customer(rows: usize) -> Customer {
    Customer {
        id: 7,
        name: "Harbor Mills".into(),
        phone: Some("555-0100".into()),
        address: Some(Address {
            city: "Basel".into(),
            zip: Some("4051".into()),
        }),
        payment: Payment::Card {
            last: 4242,
            holder: Some("Accounts".into()),
        },
        rows: (0..rows)
            .map(|key| row(key + 1, &format!("part {key}"), 1))
            .collect(),
        tags: Vec::new(),
        notes: [("a/b".into(), "x".into()), ("c".into(), "y".into())].into(),
    }
}

const EMAIL: &str = "We are now Quay Mills, in Bern.";

async fn updated<T: Structured + Serialize + Sync>(
    old: &T,
    changes: Value,
) -> Result<Response<T>, Error> {
    let client = Client::new(Scripted::new([json!({"changes": changes}).to_string()]));
    client.update(old, EMAIL).attempts(1).response().await
}

#[tokio::test]
async fn keeping_clearing_and_setting_differ_and_no_change_is_an_answer() {
    let old = customer(2);
    let restated = json!([{"set": "/name", "value": "Harbor Mills"}, {"set": "/rows/0/quantity", "value": "1"}]);
    for changes in [json!([]), restated] {
        let full = updated(&old, changes).await.unwrap();
        assert!(full.value == old && full.changes().is_empty());
    }
    let changes =
        json!([{"set": "/phone", "value": null}, {"set": "/name", "value": "Quay Mills"}]);
    let full = updated(&old, changes).await.unwrap();
    assert_eq!(
        full.value,
        Customer {
            name: "Quay Mills".into(),
            phone: None,
            ..old
        }
    );
    assert_eq!(
        Vec::from_iter(
            full.changes()
                .iter()
                .map(|change| (&*change.pointer, json!([change.old, change.new])))
        ),
        [
            ("/name", json!(["Harbor Mills", "Quay Mills"])),
            ("/phone", json!(["555-0100", null]))
        ]
    );
    assert_eq!(&EMAIL[full.span("/name").unwrap()], "Quay Mills");
}

#[tokio::test]
async fn each_path_is_of_the_old_record_and_rows_keep_their_skipped_fields() {
    let changes = json!([
        {"remove": "/rows/0"},
        {"set": "/rows/3/quantity", "value": 9},
        {"add": "/rows/2", "value": {"item": "mid", "quantity": 2}},
        {"add": "/rows/-", "value": {"item": "end", "quantity": 3}},
        {"remove": "/rows/1"},
        {"add": "/tags/-", "value": "vip"},
        {"remove": "/notes/a~1b"},
        {"set": "notes/d", "value": "z"},
    ]);
    let full = updated(&customer(4), changes).await.unwrap();
    let expected = Customer {
        rows: vec![
            row(0, "mid", 2),
            row(3, "part 2", 1),
            row(4, "part 3", 9),
            row(0, "end", 3),
        ],
        tags: vec!["vip".into()],
        notes: [("c".into(), "y".into()), ("d".into(), "z".into())].into(),
        ..customer(0)
    };
    assert_eq!(full.value, expected);
    let new = json!(expected);
    for change in full.changes().iter().filter(|change| change.new.is_some()) {
        assert_eq!(new.pointer(&change.pointer), change.new.as_ref());
    }
    assert_eq!(full.changes().len(), 8);
}

#[tokio::test]
async fn a_whole_object_loses_nothing_that_it_leaves_out() {
    let old = customer(1);
    let changes = json!([
        {"set": "/address", "value": {"city": "Bern"}},
        {"set": "/payment", "value": {"type": "Card", "last": 1}},
        {"set": "/rows/0", "value": {"quantity": 2}},
    ]);
    let new = updated(&old, changes).await.unwrap().value;
    assert_eq!(new.address.unwrap().zip.unwrap(), "4051");
    assert_eq!(
        new.payment,
        Payment::Card {
            last: 1,
            holder: Some("Accounts".into())
        }
    );
    assert_eq!(new.rows, [row(1, "part 0", 2)]);

    let changes = json!([{"set": "/payment", "value": {"type": "Cash"}}, {"remove": "/address"}]);
    let cleared = updated(&old, changes).await.unwrap().value;
    assert_eq!(
        cleared,
        Customer {
            payment: Payment::Cash,
            address: None,
            ..old
        }
    );
    let made = updated(&cleared, json!([{"set": "/address/city", "value": "Bern"}]))
        .await
        .unwrap();
    assert_eq!(
        made.value.address,
        Some(Address {
            city: "Bern".into(),
            zip: None
        })
    );
}

#[tokio::test]
async fn one_bad_change_makes_none_and_its_fault_is_sent_back() {
    let good = json!({"set": "/phone", "value": "1"});
    for (bad, path) in [
        (
            json!({"set": "/rows/1/quantity", "value": 0}),
            "/rows/1/quantity",
        ),
        (
            json!({"set": "/rows/9/quantity", "value": 1}),
            "/rows/9/quantity",
        ),
        (json!({"set": "/id", "value": 1}), "/id"),
        (json!({"set": "/name", "value": "Dock Mills"}), "/name"),
        (json!({"set": "/name", "value": null}), "/name"),
        (json!({"remove": "/name"}), "/name"),
        (
            json!({"set": "/address", "value": r#"{"city": "Bern"}"#}),
            "/address",
        ),
        (json!({"remove": "/rows/2"}), "/rows/2"),
        (json!({"set": "/phone", "value": "2"}), "/phone"),
        (
            json!({"set": "/rows", "value": [{"item": "only", "quantity": 1}]}),
            "/rows",
        ),
        (
            json!({"set": "/address", "value": {"city": "Bern", "zip": null}}),
            "/address/zip",
        ),
        (
            json!({"op": "replace", "path": "/phone", "value": "2"}),
            "/changes/1",
        ),
    ] {
        let error = updated(&customer(2), json!([good, bad])).await.unwrap_err();
        assert_eq!(
            (error.kind(), paths(error.violations())),
            (ErrorKind::Invalid, vec![path]),
            "{bad}"
        );
    }

    let set = |quantity| {
        json!({"changes": [good, {"set": "/rows/0/quantity", "value": quantity}]}).to_string()
    };
    let model = Scripted::new([set(0), set(70), set(5)]);
    let old = customer(1);
    let update = Client::new(model.clone()).update(&old, EMAIL);
    let is_small = |new: &Customer| match new.rows[0].quantity < 10 && new.id == 7 {
        true => Ok(()),
        false => Err("too many".to_owned()),
    };
    assert_eq!(
        update.check(is_small).await.unwrap().rows,
        [row(1, "part 0", 5)]
    );
    assert!(
        model.requests()[1]
            .messages
            .last()
            .unwrap()
            .text
            .contains("/rows/0/quantity: expected")
    );
}

#[tokio::test]
async fn a_cited_value_needs_a_passage_of_the_new_text() {
    #[derive(Debug, Serialize, Structured)]
    struct Site {
        moved: Cited<bool>,
    }
    let old = Site {
        moved: Cited {
            quote: "We stay".into(),
            value: false,
        },
    };
    let value = json!({"set": "/moved/value", "value": true});
    let error = updated(&old, json!([value])).await.unwrap_err();
    assert_eq!(paths(error.violations()), ["/moved/quote"]);
    let full = updated(
        &old,
        json!([value, {"set": "/moved/quote", "value": "in Bern"}]),
    )
    .await
    .unwrap();
    assert_eq!(&EMAIL[full.span("/moved").unwrap()], "in Bern");
}

#[tokio::test]
async fn fields_that_serde_skips_are_kept_wherever_they_are() {
    #[derive(Debug, Clone, Serialize, Structured)]
    struct Keyed {
        #[serde(skip)]
        key: u8,
        name: String,
    }
    impl PartialEq for Keyed {
        fn eq(&self, other: &Self) -> bool {
            self.name == other.name
        }
    }
    impl Eq for Keyed {}
    impl PartialOrd for Keyed {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl Ord for Keyed {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            self.name.cmp(&other.name)
        }
    }
    #[derive(Debug, Serialize, Structured)]
    enum Holder {
        Some(Vec<Keyed>),
    }
    #[derive(Debug, Serialize, Structured)]
    struct All<T> {
        #[serde(skip_serializing, default)]
        secret: String,
        #[serde(skip_deserializing)]
        seen: u8,
        #[serde(serialize_with = "rounded")]
        exact: f64,
        map: HashMap<u8, (u8, Arc<T>)>,
        set: BTreeSet<Keyed>,
        holder: Holder,
        #[serde(flatten)]
        flat: Keyed,
    }
    fn rounded<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(value.round())
    }
    let keyed = |key: u8| Keyed {
        key,
        name: format!("n{key}"),
    };
    let old = All {
        secret: "hunter2".into(),
        seen: 3,
        exact: 1.25,
        map: (1..9).map(|key| (key, (0, Arc::new(keyed(key))))).collect(),
        set: [keyed(1), keyed(2)].into(),
        holder: Holder::Some(vec![keyed(1), keyed(2)]),
        flat: keyed(9),
    };
    let changes = json!([
        {"remove": "/holder/Some/0"}, {"remove": "/set/0"}, {"set": "/map/4/1/name", "value": "x"}, {"set": "/name", "value": "y"},
    ]);
    let full = updated(&old, changes).await.unwrap();
    assert!(!format!("{:?}", full.conversation()).contains("hunter2"));
    let new = full.value;
    assert_eq!(
        (&*new.secret, new.seen, new.exact, new.flat.key),
        ("hunter2", 3, 1.25, 9)
    );
    assert!(new.map.iter().all(|(key, (_, held))| held.key == *key) && new.map[&4].1.name == "x");
    let Holder::Some(held) = new.holder;
    assert_eq!([held[0].key, new.set.first().unwrap().key], [2, 2]);
}

#[tokio::test]
async fn a_record_that_would_lose_something_is_refused_before_any_request() {
    #[derive(Debug, Default)]
    struct Handle;
    #[derive(Debug, Serialize, Structured)]
    struct Open {
        #[serde(skip)]
        handle: Handle,
        name: String,
    }
    let client = Client::new(Scripted::default());
    let error = client
        .update(
            &Open {
                handle: Handle,
                name: "a".into(),
            },
            EMAIL,
        )
        .await
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Config && error.message().contains("`handle`"),
        "{error}"
    );
    let error = client.update(&row(1, "a", 0), EMAIL).await.unwrap_err();
    assert_eq!(
        (error.kind(), paths(error.violations())),
        (ErrorKind::Config, vec!["/quantity"])
    );
}

#[tokio::test]
async fn two_values_in_200_rows_take_under_a_twentieth_of_the_record_in_every_dialect() {
    let reply = r#"{"changes": [{"set": "/rows/17/quantity", "value": 4}, {"set": "/rows/142/item", "value": "bolt"}]}"#;
    let old = customer(200);
    assert!(20 * reply.len() < json!(old).to_string().len());
    let mut expected = old.clone();
    (expected.rows[17].quantity, expected.rows[142].item) = (4, "bolt".into());
    use Dialect::{
        Anthropic, Full, Gemini, Local, Mistral, Ollama, OpenAi, OpenAiCompatible, Vllm,
    };
    for dialect in [
        Full,
        OpenAi,
        OpenAiCompatible,
        Anthropic,
        Gemini,
        Mistral,
        Ollama,
        Local,
        Vllm,
    ] {
        let model = Scripted::new([reply]).with_profile(capable(dialect));
        let new = Client::new(model.clone())
            .update(&old, EMAIL)
            .await
            .unwrap();
        assert_eq!(new, expected);
        let request = &model.requests()[0];
        assert!(
            request
                .messages
                .iter()
                .any(|message| message.text.contains(r#""/rows/142": {"item":"part 142""#))
        );
        let Output::Native(schema) = &request.output else {
            panic!("{dialect:?} does not take the schema")
        };
        let validator =
            jsonschema::validator_for(&serde_json::from_str(&schema.json).unwrap()).unwrap();
        assert!(
            validator.is_valid(&serde_json::from_str(reply).unwrap()),
            "{dialect:?}"
        );
    }
}

#[tokio::test]
async fn a_recursive_record_and_a_long_text_are_updated_in_one_request() {
    #[derive(Debug, PartialEq, Serialize, Structured)]
    struct Node {
        size: u8,
        below: Vec<Node>,
    }
    let tree = |size| Node {
        size: 1,
        below: vec![Node {
            size,
            below: Vec::new(),
        }],
    };
    let reply = r#"{"changes": [{"set": "/below/0/size", "value": 5}]}"#;
    let client = Client::new(Scripted::new([reply]).with_profile(capable(Dialect::OpenAi)));
    let text = "It has grown. ".repeat(10_000);
    assert_eq!(client.update(&tree(2), text).await.unwrap(), tree(5));
}

#[tokio::test]
async fn a_retry_may_drop_a_faulty_change_and_no_other() {
    let good = json!({"set": "/phone", "value": "1"});
    let reply = |changes: &[&Value]| json!({"changes": changes}).to_string();
    let old = customer(2);
    let invented = json!({"set": "/name", "value": "Dock Mills"});
    let model = Scripted::new([reply(&[&good, &invented]), reply(&[&good])]);
    let new = Client::new(model).update(&old, EMAIL).await.unwrap();
    assert_eq!(
        (new.name, new.phone.unwrap()),
        (old.name.clone(), "1".to_owned())
    );

    let corrected = json!({"set": "/name", "value": "Quay Mills"});
    let replies = [
        reply(&[&good, &invented]),
        reply(&[&corrected]),
        reply(&[&good, &corrected]),
    ];
    let full = Client::new(Scripted::new(replies))
        .update(&old, EMAIL)
        .response()
        .await
        .unwrap();
    assert_eq!((full.attempts.len(), full.changes().len()), (3, 2));
}

#[tokio::test]
async fn a_value_that_its_json_does_not_hold_stays_equal() {
    #[derive(Debug, Clone, PartialEq, Serialize, Structured)]
    #[serde(untagged)]
    enum Party {
        Person { name: String },
        Company { name: String },
    }
    #[derive(Debug, Clone, PartialEq, Serialize, Structured)]
    #[serde(rename_all(serialize = "camelCase"))]
    struct Renamed {
        home_phone: Option<String>,
        size: u8,
    }
    #[derive(Debug, Clone, PartialEq, Serialize, Structured)]
    struct Odd {
        #[serde(default = "yes", skip_serializing_if = "std::ops::Not::not")]
        notify: bool,
        twice: Option<Option<u8>>,
        limit: Option<f64>,
        free: Option<Value>,
        parties: Vec<Party>,
        renamed: Renamed,
        outcome: Result<Row, u8>,
    }
    fn yes() -> bool {
        true
    }
    let company = Party::Company { name: "A".into() };
    let old = Odd {
        notify: false,
        twice: Some(None),
        limit: Some(f64::INFINITY),
        free: Some(Value::Null),
        parties: vec![company.clone(), company.clone()],
        renamed: Renamed {
            home_phone: Some("555".into()),
            size: 1,
        },
        outcome: Ok(row(11, "a", 1)),
    };
    let changes = json!([
        {"remove": "/parties/0"},
        {"set": "/renamed/size", "value": 2},
        {"set": "/outcome/Ok/quantity", "value": 2},
    ]);
    let mut expected = old.clone();
    (expected.parties, expected.renamed.size, expected.outcome) =
        (vec![company], 2, Ok(row(11, "a", 2)));
    assert_eq!(updated(&old, changes).await.unwrap().value, expected);
    let renaming = json!([{"set": "/parties/0/name", "value": "B"}]);
    assert!(
        updated(&old, renaming).await.is_err(),
        "it would become a person"
    );

    #[derive(Debug, Serialize, Structured)]
    #[serde(from = "String")]
    struct Escaped(String);
    impl From<String> for Escaped {
        fn from(text: String) -> Self {
            Self(text.replace('&', "&amp;"))
        }
    }
    let error = updated(&vec![Escaped::from("a&b".to_owned())], json!([]))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
}

#[tokio::test]
async fn a_hidden_field_cannot_be_changed_and_counts_in_the_types_check() {
    #[derive(Debug, Serialize, Structured)]
    #[structured(check = |own: &Account| if own.is_locked && own.limit > 5 { Err("locked") } else { Ok(()) })]
    struct Account {
        #[serde(skip)]
        is_locked: bool,
        #[serde(skip_serializing, default)]
        is_admin: bool,
        limit: u8,
    }
    let old = Account {
        is_locked: true,
        is_admin: false,
        limit: 1,
    };
    for (change, words) in [
        (
            json!({"set": "/is_admin", "value": true}),
            "cannot be changed",
        ),
        (json!({"set": "/limit", "value": 9}), "locked"),
    ] {
        let error = updated(&old, json!([change])).await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_slip_never_becomes_a_default_a_new_key_or_a_lost_field() {
    #[derive(Debug, Serialize, Structured)]
    #[serde(rename_all = "camelCase")]
    struct Form {
        first_name: String,
        #[serde(default = "five")]
        size: u8,
        #[serde(default = "tags")]
        tags: Vec<u8>,
        payment: Payment,
        counts: BTreeMap<String, u8>,
        #[serde(flatten)]
        others: BTreeMap<String, String>,
    }
    fn five() -> u8 {
        5
    }
    fn tags() -> Vec<u8> {
        vec![9]
    }
    let old = Form {
        first_name: "A".into(),
        size: 1,
        tags: vec![1],
        payment: customer(0).payment,
        counts: (0..40).map(|key| (key.to_string(), key)).collect(),
        others: BTreeMap::new(),
    };
    for change in [
        json!({"set": "/size", "value": null}),
        json!({"set": "/first_name", "value": "B"}),
        json!({"add": "/counts/-", "value": 1}),
        json!({"set": "", "value": {"counts": {}, "size": 2}}),
        json!({"set": "/payment", "value": {"type": "card", "last": 1}}),
    ] {
        assert!(updated(&old, json!([change])).await.is_err(), "{change}");
    }
    let changes = json!([{"set": "/tags", "value": null}, {"set": "/counts/30", "value": 0}, {"set": "/counts/x", "value": 7}]);
    let new = updated(&old, changes).await.unwrap().value;
    assert_eq!(
        (
            new.tags.len(),
            new.counts["30"],
            new.counts["31"],
            new.counts["x"]
        ),
        (0, 0, 31, 7)
    );
}
