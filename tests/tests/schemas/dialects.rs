//! Every type, lowered for every vendor, keeps that vendor's rules and lifts back to itself.

use crate::catalog::{self, for_each_type};
use crate::instances::{Instances, validator};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::fmt::Debug;
use structout::chat::{Output, Profile, Scripted};
use structout::{Client, Dialect, Mode, Structured};
use structout_tests::paths;
use structout_tests::types::{Actor, Outline, Ticket};

use Dialect::{Anthropic, Full, Gemini, Local, Mistral, Ollama, OpenAi, OpenAiCompatible};

structout::assert_native!(Actor, OpenAi);
structout::assert_native!(Vec<Actor>, Anthropic);
structout::assert_native!(catalog::Chain, Gemini);
structout::assert_native!(Outline, Mistral);
structout::assert_native!(catalog::Free, Ollama);

pub fn native(dialect: Dialect, replies: impl IntoIterator<Item = String>) -> Scripted {
    let mut profile = Profile::new("test", "test");
    profile.dialect = dialect;
    profile.native = true;
    Scripted::new(replies).with_profile(profile)
}

pub async fn lowered<T: Structured>(dialect: Dialect) -> Option<String> {
    let model = native(dialect, []);
    _ = T::generate(&Client::new(model.clone()), "")
        .mode(Mode::Native)
        .await;
    let Output::Native(schema) = &model.requests().pop()?.output else {
        panic!("not native")
    };
    Some(schema.json.to_string())
}

pub fn assert_rules(dialect: Dialect, schema: &Value, name: &str) {
    let fail = |rule: &str| panic!("{name} for {dialect:?} breaks \"{rule}\": {schema}");
    let require = |holds: bool, rule: &str| {
        if !holds {
            fail(rule)
        }
    };
    let keys: Vec<_> = schema
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    let structure =
        "description type enum anyOf $ref $defs properties required additionalProperties items";
    let constraints = match dialect {
        OpenAi | OpenAiCompatible => {
            "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf pattern format minLength maxLength minItems maxItems"
        }
        Anthropic => "pattern format minItems",
        Gemini => "minimum maximum format minItems maxItems prefixItems",
        Mistral => {
            "minimum maximum exclusiveMinimum exclusiveMaximum pattern minLength maxLength minItems maxItems"
        }
        _ => {
            "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf pattern format minLength maxLength minItems maxItems prefixItems"
        }
    };
    require(
        keys.iter().all(|key| {
            structure
                .split(' ')
                .chain(constraints.split(' '))
                .any(|known| known == *key)
        }),
        "known keywords only",
    );
    if let Some(reference) = schema["$ref"].as_str() {
        require(
            reference.starts_with("#/$defs/"),
            "references to definitions only",
        );
        require(
            keys.iter()
                .all(|key| key.starts_with('$') || (dialect == Anthropic && *key == "description")),
            "nothing beside $ref",
        );
    }
    require(
        !(keys.contains(&"anyOf") && keys.contains(&"type")),
        "no type beside anyOf",
    );
    if matches!(dialect, OpenAi | OpenAiCompatible | Anthropic | Ollama) {
        require(
            ["type", "anyOf", "$ref"]
                .iter()
                .any(|key| keys.contains(key)),
            "no free-form value",
        );
    }
    if matches!(dialect, OpenAi | OpenAiCompatible | Anthropic) {
        require(
            schema["type"] != "object" || schema["additionalProperties"] == false,
            "closed objects",
        );
        require(
            schema["type"] != "array" || schema["items"].is_object(),
            "typed items",
        );
    }
    if matches!(dialect, OpenAi | OpenAiCompatible) {
        require(
            schema["properties"].as_object().map(Map::len)
                == schema["required"].as_array().map(Vec::len),
            "all required",
        );
        require(schema["format"] != "uri", "no uri format");
    }
    require(
        dialect != Anthropic || schema["minItems"].as_u64() <= Some(1),
        "minItems of 0 or 1",
    );
    if let (Ollama | OpenAiCompatible, Some(pattern)) = (dialect, schema["pattern"].as_str()) {
        require(
            pattern.starts_with('^')
                && pattern.ends_with('$')
                && !pattern.contains('\\')
                && !pattern.contains("(?"),
            "plain anchored patterns",
        );
    }
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|key| schema[key].as_object())
        .flat_map(Map::values);
    let listed = ["anyOf", "prefixItems"]
        .into_iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    let single = ["items", "additionalProperties"]
        .into_iter()
        .map(|key| &schema[key])
        .filter(|inner| inner.is_object());
    named
        .chain(listed)
        .chain(single)
        .for_each(|inner| assert_rules(dialect, inner, name));
}

/// `value` as a model would write it under a lowered schema.
fn write(value: &Value, schema: &Value, root: &Value) -> Option<Value> {
    if let Some(reference) = schema["$ref"].as_str() {
        return write(value, root.pointer(&reference[1..])?, root);
    }
    if let Some(branches) = schema["anyOf"].as_array() {
        return branches
            .iter()
            .find_map(|branch| write(value, branch, root));
    }
    let properties = &schema["properties"];
    match (value, schema["type"].as_str()) {
        (_, None) => Some(value.clone()),
        (Value::Object(map), Some("array")) => {
            let values = schema["items"]["properties"].get("value")?;
            map.iter()
                .map(|(key, value)| Some(json!({"key": key, "value": write(value, values, root)?})))
                .collect()
        }
        (Value::Array(items), Some("object")) if properties.get("0").is_some() => write(
            &items
                .iter()
                .enumerate()
                .map(|(position, item)| (position.to_string(), item.clone()))
                .collect(),
            schema,
            root,
        ),
        (Value::Array(items), Some("array")) => {
            let schema_at = |position| {
                schema["prefixItems"]
                    .get(position)
                    .unwrap_or(&schema["items"])
            };
            items
                .iter()
                .enumerate()
                .map(|(position, item)| write(item, schema_at(position), root))
                .collect()
        }
        (Value::Object(members), Some("object")) => {
            let (mut written, mut others) = (Map::new(), members.clone());
            others.retain(|key, _| properties.get(key).is_none());
            for (name, property) in properties.as_object().into_iter().flatten() {
                let value = if name == "other_keys" {
                    Some(std::mem::take(&mut others).into())
                } else {
                    members.get(name).cloned()
                };
                if schema["required"].as_array()?.contains(&json!(name))
                    || value.as_ref().is_some_and(|value| !value.is_null())
                {
                    written.insert(
                        name.clone(),
                        write(&value.unwrap_or_default(), property, root)?,
                    );
                }
            }
            for (name, value) in others.iter() {
                written.insert(
                    name.clone(),
                    write(
                        value,
                        Some(&schema["additionalProperties"]).filter(|values| **values != false)?,
                        root,
                    )?,
                );
            }
            Some(written.into())
        }
        (Value::Null, Some("null"))
        | (Value::Bool(_), Some("boolean"))
        | (Value::Number(_), Some("number" | "integer"))
        | (Value::String(_), Some("string")) => schema["enum"]
            .as_array()
            .is_none_or(|all| all.contains(value))
            .then(|| value.clone()),
        _ => None,
    }
}

async fn round_trips<T: Structured + PartialEq + Debug>() {
    let name = std::any::type_name::<T>();
    let original: Value = serde_json::from_str(T::SCHEMA).unwrap();
    let mut instances = Instances::of(&original);
    let values: Vec<_> = (0..25)
        .map(|_| instances.plausible())
        .filter(|value| T::parse_strict(&value.to_string()).is_ok())
        .collect();
    assert!(!values.is_empty(), "{name}");
    for dialect in [
        OpenAi,
        OpenAiCompatible,
        Anthropic,
        Gemini,
        Mistral,
        Ollama,
        Local,
    ] {
        let lowered = lowered::<T>(dialect).await;
        let at_compile_time = structout::__private::unfit(T::SHAPE, dialect, "");
        assert_eq!(
            lowered.is_none(),
            at_compile_time.is_some(),
            "{name} for {dialect:?}: `assert_native!` disagrees"
        );
        let Some(schema) = lowered.map(|text| serde_json::from_str::<Value>(&text).unwrap()) else {
            continue;
        };
        assert_rules(dialect, &schema, name);
        assert!(
            schema["type"] == "object" || matches!(dialect, Ollama | Local),
            "{name} for {dialect:?} has no object root"
        );
        let is_wrapped =
            schema["required"] == json!(["value"]) && original["properties"].get("value").is_none();
        let validator = validator(&schema);
        for value in &values {
            let written = write(
                &if is_wrapped {
                    json!({"value": value})
                } else {
                    value.clone()
                },
                &schema,
                &schema,
            );
            let written = written.unwrap_or_else(|| {
                panic!("{name} for {dialect:?} cannot express {value}: {schema}")
            });
            assert!(
                validator.is_valid(&written),
                "{name} for {dialect:?}: {written} fails {schema}"
            );
            let client = Client::new(native(dialect, [written.to_string()]))
                .strict(true)
                .attempts(1);
            let response = T::generate(&client, "")
                .response()
                .await
                .unwrap_or_else(|error| panic!("{name} for {dialect:?} on {written}: {error}"));
            let expected = T::parse_strict(&value.to_string()).unwrap();
            assert_eq!(
                response.value, expected,
                "{name} for {dialect:?} on {written}"
            );
            let saved = response.attempts[0].answer.as_ref().unwrap();
            assert_eq!(
                T::parse_strict(saved),
                Ok(expected),
                "{name} for {dialect:?} saved {saved}"
            );
        }
    }
}

#[tokio::test]
async fn lowered_schemas_keep_the_rules_and_lift_back() {
    for_each_type!(round_trips.await);
}

#[tokio::test]
async fn what_a_vendor_cannot_take_is_known() {
    assert!(
        lowered::<Outline>(Anthropic).await.is_none() && lowered::<Outline>(Gemini).await.is_none()
    );
    assert!(lowered::<catalog::Free>(OpenAi).await.is_none());
    assert_eq!(lowered::<Outline>(Full).await.unwrap(), Outline::SCHEMA);
    type Deep<T> = Vec<Vec<Vec<Vec<Vec<T>>>>>;
    assert!(
        lowered::<Deep<Deep<u8>>>(OpenAi).await.is_none()
            && lowered::<Deep<u8>>(OpenAi).await.is_some()
    );
    assert!(structout::__private::unfit(Deep::<Deep<u8>>::SHAPE, OpenAi, "").is_some());
}

#[tokio::test]
async fn constraints_that_a_vendor_lacks_move_into_descriptions_and_still_hold() {
    let schema = lowered::<Ticket>(Anthropic).await.unwrap();
    assert!(
        schema.contains(
            r#""description":"One line that names the problem. (minLength: 1) (maxLength: 80)""#
        ),
        "{schema}"
    );
    let client = Client::new(native(
        Anthropic,
        [json!({"title": "", "priority": "low"}).to_string()],
    ))
    .attempts(1);
    assert_eq!(
        paths(
            Ticket::generate(&client, "")
                .await
                .unwrap_err()
                .violations()
        ),
        ["/title"]
    );
}

#[tokio::test]
async fn paths_and_feedback_are_those_of_what_the_model_wrote() {
    let bad = json!({"value": [[], [{"key": "a", "value": {"0": 1, "1": true}}, {"key": "b/c", "value": {"0": 300, "1": true}}]]});
    let model = native(OpenAi, [bad.to_string(), bad.to_string()]);
    let error = Vec::<BTreeMap<String, (u8, bool)>>::generate(&Client::new(model.clone()), "")
        .attempts(2)
        .await
        .unwrap_err();
    assert_eq!(paths(error.violations()), ["/value/1/1/value/0"]);
    assert!(
        model.requests()[1].messages[2]
            .text
            .contains("/value/1/1/value/0: expected an integer from 0 to 255")
    );
}

#[tokio::test]
async fn a_key_twice_among_pairs_is_refused() {
    let reply = json!({"value": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]});
    assert!(
        BTreeMap::<String, u8>::generate(
            &Client::new(native(OpenAi, [reply.to_string()])).attempts(1),
            ""
        )
        .await
        .is_err()
    );
}

#[tokio::test]
async fn a_server_that_ignores_the_schema_is_still_understood() {
    for reply in [
        r#"{"a": 1}"#,
        r#"{"value": {"a": 1}}"#,
        "Sure:\n```json\n{value: [{key: 'a', value: 1},]}\n```",
    ] {
        let map =
            BTreeMap::<String, u8>::generate(&Client::new(native(OpenAi, [reply.into()])), "")
                .await
                .unwrap();
        assert_eq!(map, [("a".into(), 1)].into(), "{reply}");
    }
}

#[tokio::test]
async fn lifting_leaves_the_choice_of_the_answer_to_the_type() {
    let client = |reply: &str| Client::new(native(OpenAi, [reply.into()])).attempts(1);
    assert!(
        bool::generate(&client("No. The flag list was [true]."), "")
            .await
            .is_err()
    );
    assert!(
        bool::generate(&client(r#"{"value": true} or {"value": false}"#), "")
            .await
            .is_err()
    );
    let in_sentence = client(r#"With {"k": 1} as a hint, {"value": 3} it is."#);
    assert!(u8::generate(&in_sentence, "").await.is_err());
    let apart = client("With {\"k\": 1} as a hint:\n{\"value\": 3}").trust_prose(true);
    assert_eq!(u8::generate(&apart, "").await.unwrap(), 3);
}

#[tokio::test]
async fn null_stays_possible_where_absence_means_something_else() {
    #[derive(Structured)]
    struct Limit {
        #[serde(default = "three")]
        _most: Option<u8>,
    }
    fn three() -> Option<u8> {
        Some(3)
    }
    assert!(
        lowered::<Limit>(Anthropic)
            .await
            .unwrap()
            .contains(r#"{"type":"null"}"#)
    );
}

#[tokio::test]
async fn absent_and_null_stay_apart_where_every_field_is_required() {
    #[derive(Debug, PartialEq, Structured)]
    struct Patch {
        #[serde(default, deserialize_with = "present")]
        #[structured(wire = Option<u8>)]
        age: Option<Option<u8>>,
    }
    fn present<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Option<u8>>, D::Error> {
        serde::Deserialize::deserialize(input).map(Some)
    }
    let schema: Value = serde_json::from_str(&lowered::<Patch>(OpenAi).await.unwrap()).unwrap();
    for (written, age) in [
        (json!({"age": null}), None),
        (json!({"age": {"value": null}}), Some(None)),
        (json!({"age": {"value": 3}}), Some(Some(3))),
    ] {
        assert!(validator(&schema).is_valid(&written), "{written}: {schema}");
        let client = Client::new(native(OpenAi, [written.to_string()]));
        assert_eq!(Patch::generate(&client, "").await.unwrap(), Patch { age });
    }
}

#[tokio::test]
async fn a_null_that_stands_for_absence_does_not_hide_a_key_twice() {
    let reply =
        r#"{"title": "t", "priority": "low", "tags": ["a"], "assignee": null, "tags": null}"#;
    let client = Client::new(native(OpenAi, [reply.into()])).attempts(1);
    assert!(Ticket::generate(&client, "").await.is_err());
}
