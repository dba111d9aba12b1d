//! Types that were written for schemars, validator or garde, with each of those as the oracle.

use crate::instances::{Instances, validator};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicI8, Ordering};
use structout::chat::Scripted;
use structout::convert::{Converter, Schemars};
use structout::{Client, ParseOptions, Structured};

/// Each of many values that serde reads must be taken exactly if `is_valid` says so.
fn agrees<T: Structured + DeserializeOwned>(is_valid: impl Fn(&T, &Value) -> bool) {
    let mut instances = Instances::of(&serde_json::from_str(T::SCHEMA).unwrap());
    let mut verdicts = [0, 0];
    for round in 0..3000 {
        let mut instance = instances.plausible();
        (0..round % 2).for_each(|_| instances.mutate(&mut instance));
        if let Ok(value) = T::deserialize(&instance) {
            let ours = T::parse_strict(&instance.to_string()).map(drop);
            assert_eq!(
                ours.is_ok(),
                is_valid(&value, &instance),
                "{instance}: {ours:?}"
            );
            verdicts[usize::from(ours.is_ok())] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count >= 50), "{verdicts:?}");
}

#[test]
fn validators_rules_are_followed() {
    use validator::Validate;
    const LONGEST: u64 = 3;

    #[derive(Deserialize, Structured, Validate)]
    #[serde(deny_unknown_fields)]
    struct Review {
        #[validate(range(min = 1, max = 5, message = "no such rating"))]
        stars: u8,
        #[validate(range(exclusive_min = 0.0, exclusive_max = 5.0))]
        share: Option<f64>,
        #[validate(length(min = 1, max = "LONGEST"))]
        #[structured(len = 2..=9)]
        title: String,
        #[validate(length(equal = 2), nested)]
        tags: Vec<Tag>,
    }

    #[derive(Deserialize, serde::Serialize, Structured, Validate)]
    #[serde(deny_unknown_fields)]
    struct Tag {
        #[validate(ip(v4))]
        from: String,
    }

    agrees(|review: &Review, _| review.validate().is_ok() && review.title.chars().count() >= 2);
    assert!(Review::FORMAT.contains(r#""stars": integer (1 to 5)"#));
}

#[test]
fn gardes_rules_are_followed_with_its_bytes_and_its_unicode() {
    use garde::Validate;

    #[derive(Deserialize, Structured, Validate)]
    #[serde(deny_unknown_fields)]
    struct Form {
        #[garde(range(equal = 7))]
        seven: Option<i8>,
        #[garde(length(min = 2, max = 4))]
        bytes: String,
        #[garde(length(chars, max = 2))]
        characters: String,
        #[garde(pattern(r"^\d+$"))]
        digits: String,
        #[garde(inner(length(min = 2), inner(range(max = 5))))]
        sizes: Option<Vec<u8>>,
        #[garde(skip)]
        _free: bool,
    }

    agrees(|form: &Form, _| form.validate().is_ok());
}

#[test]
fn schemars_rules_are_followed() {
    #[derive(Deserialize, Structured, JsonSchema)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code)]
    struct Entry {
        #[schemars(range(min = -5, max = 5), description = "How far")]
        offset: i8,
        #[schemars(length(max = 2), inner(regex(pattern = r"^\d+$")))]
        codes: Vec<String>,
        #[schemars(email, title = "Contact")]
        email: String,
        #[schemars(url)]
        link: Option<String>,
    }

    let theirs = validator(schemars::schema_for!(Entry).as_value());
    agrees(|_: &Entry, json| theirs.is_valid(json));
    assert!(Entry::FORMAT.contains("// How far"));
}

#[test]
fn a_check_may_call_the_validation_that_cannot_be_followed() {
    use validator::Validate;

    #[derive(Debug, Structured, Validate)]
    #[structured(check = Self::validate)]
    struct Signup {
        #[validate(must_match(other = "again"), length(max = 3))]
        password: String,
        again: String,
    }

    assert!(Signup::parse(r#"{"password": "a", "again": "a"}"#).is_ok());
    let error = Signup::parse(r#"{"password": "a", "again": "b"}"#).unwrap_err();
    assert!(error.to_string().contains("must_match"), "{error}");
}

#[test]
fn atomics_and_long_tuples_are_read() {
    assert_eq!(AtomicI8::parse("-3").unwrap().load(Ordering::Relaxed), -3);
    type Sixteen = (
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
    );
    let numbers = json!(Vec::from_iter(0..16)).to_string();
    assert_eq!(Sixteen::parse(&numbers).unwrap().15, 15);
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Order {
    reasoning: String,
    #[schemars(range(max = 5))]
    amount: u32,
    gift_note: Option<String>,
    #[serde(flatten)]
    delivery: Option<Point>,
    shape: Shape,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Point {
    x: u32,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Shape {
    Dot(Point),
    Line { length: u8 },
}

#[tokio::test]
async fn a_type_with_only_json_schema_is_asked_for_and_loses_no_misnamed_key() {
    let reply = |amount| {
        let shape = json!({"kind": "Dot", "x": 1});
        json!({"reasoning": "r", "amount": amount, "giftNote": "Hi", "x": 2, "shape": shape})
            .to_string()
    };
    let model = Scripted::new([reply(9), reply(3)]);
    let converter = Schemars::<Order>::new().unwrap();
    let order = Client::new(model.clone())
        .call(&converter, "Order")
        .await
        .unwrap();
    assert_eq!((order.amount, order.gift_note.as_deref()), (3, Some("Hi")));
    assert_eq!(
        (order.delivery, order.shape),
        (Some(Point { x: 2 }), Shape::Dot(Point { x: 1 }))
    );
    assert!(model.requests()[1].messages[2].text.contains("/amount"));
    let format = converter.format();
    assert!(format.find("reasoning") < format.find("amount"), "{format}");

    let point = Schemars::<Point>::new().unwrap();
    let too_large = point.parse(r#"{"x": 4294967296}"#, &ParseOptions::new());
    assert!(too_large.unwrap_err().to_string().contains("u32"));
}

#[test]
fn closing_a_schema_refuses_no_value_of_the_type() {
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Both {
        id: u8,
        #[serde(flatten)]
        shape: Shape,
        next: Option<Box<Both>>,
    }

    let converter = Schemars::<Both>::new().unwrap();
    let json =
        r#"{"id": 1, "kind": "Dot", "x": 2, "next": {"id": 2, "kind": "Line", "length": 3}}"#;
    let parsed = converter.parse(json, &ParseOptions::new().strict(true));
    assert_eq!(parsed.unwrap().value, serde_json::from_str(json).unwrap());
}
