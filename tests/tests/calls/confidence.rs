//! The probability of each value, from those of its tokens.

use crate::capable;
use futures_util::StreamExt;
use std::collections::BTreeMap;
use structout::chat::{Reply, Scripted, Token};
use structout::convert::Csv;
use structout::{Client, Dialect, Event, Response, Structured};
use structout_tests::types::{Row, Ticket};

/// A reply whose tokens stand between bars. One that ends in `@` and a number has that probability.
pub fn weighed(tokens: &str) -> Reply {
    let token = |written: &str| {
        let (text, probability) = written.split_once('@').unwrap_or((written, "1"));
        Token::new(text, probability.parse::<f64>().unwrap().ln())
    };
    let tokens: Vec<_> = tokens.split('|').map(token).collect();
    Reply::new(String::from_iter(tokens.iter().map(Token::text))).with_tokens(tokens)
}

fn client(tokens: &str) -> Client {
    Client::new(Scripted::new([weighed(tokens)])).confidence(true)
}

/// Rounded, in thousandths.
pub fn per_mille<T>(full: &Response<T>, pointer: &str) -> Option<u32> {
    full.confidence(pointer)
        .map(|share| (share * 1000.0).round() as u32)
}

#[tokio::test]
async fn each_value_has_the_product_of_its_own_tokens() {
    let tokens = r#"<think>@0.1|Hm</think>{"|Title@0.5|": |"Zo@0.9|ë"@0.8|, "priority": |"HIGH"@0.6|, "tags": [|"a"@0.7|,@0.5| "b"]}"#;
    let call = || Ticket::generate(&client(tokens), "").choices("/title", ["ZOË"]);
    let streamed = call().stream().collect::<Vec<_>>().await.pop();
    let Some(Ok(Event::Done(streamed))) = streamed else {
        panic!("{streamed:?}");
    };
    for full in [call().response().await.unwrap(), streamed] {
        for (pointer, expected) in [
            ("/title", Some(720)),
            ("/priority", Some(600)),
            ("/tags/0", Some(700)),
            ("/tags/1", Some(1000)),
            ("/tags", Some(350)),
            ("", Some(76)),
            ("/assignee", None),
            ("/tags/2", None),
            ("/tags/*", None),
            ("title", None),
        ] {
            assert_eq!(per_mille(&full, pointer), expected, "{pointer}");
        }
    }
}

#[tokio::test]
async fn a_pointer_is_into_the_type_whatever_form_the_reply_has() {
    let pairs = r#"{"value": [{"key": "a/b", "value": {"0": |7@0.5|, "1": |null@0.25|}}]}"#;
    let model = Scripted::new([weighed(pairs)]).with_profile(capable(Dialect::OpenAi));
    let call = BTreeMap::<String, (u8, Option<u8>)>::generate(&Client::new(model), "");
    let full = call.confidence(true).response().await.unwrap();
    assert_eq!(per_mille(&full, "/a~1b/0"), Some(500));
    assert_eq!(per_mille(&full, "/a~1b/1"), Some(250));

    let table = client("item,amount\n|tin@0.5|,|2@0.25").call(Csv::<Row>::new(), "");
    assert_eq!(
        per_mille(&table.response().await.unwrap(), "/0/amount"),
        Some(250)
    );
    let text = client("Hel@0.5|lo@0.5").text("").response().await.unwrap();
    assert_eq!(per_mille(&text, ""), Some(250));

    let in_a_string = Vec::<u8>::generate(&client(r#""[|1@0.5|]""#), "");
    let full = in_a_string.response().await.unwrap();
    assert_eq!(
        (per_mille(&full, ""), per_mille(&full, "/0")),
        (Some(500), None)
    );
}

#[tokio::test]
async fn there_is_none_unless_it_was_asked_for_and_the_tokens_spell_the_reply() {
    let mut changed = weighed("7@0.5");
    changed.text = "8".into();
    for (reply, is_wanted) in [
        (weighed("7@0.5"), false),
        ("7".into(), true),
        (changed, true),
    ] {
        let model = Scripted::new([reply]);
        let call = u8::generate(&Client::new(model.clone()), "").confidence(is_wanted);
        assert_eq!(call.response().await.unwrap().confidence(""), None);
        assert_eq!(model.requests()[0].logprobs, is_wanted);
    }
}

#[tokio::test]
async fn it_is_that_of_the_valid_reply_and_survives_serialization() {
    let model = Scripted::new([weighed("300@0.9"), weighed("3@0|0")]);
    let call = u8::generate(&Client::new(model), "").confidence(true);
    let json = serde_json::to_string(&call.response().await.unwrap()).unwrap();
    let full: Response<u8> = serde_json::from_str(&json).unwrap();
    assert_eq!(full.confidence(""), Some(0.0));
}
