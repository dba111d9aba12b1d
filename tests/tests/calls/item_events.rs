//! A list's items, followed by the call's response.

use crate::script;
use futures_util::StreamExt;
use serde_json::json;
use structout::{Client, ErrorKind, ItemEvent, Structured};

#[tokio::test]
async fn the_response_comes_last_whether_items_come_early_or_not() {
    for is_early in [true, false] {
        let client = Client::new(script(["[300]", "[7, 9]"])).trust_prose(is_early);
        let events = Vec::<u8>::generate(&client, "Ages").item_events();
        let events: Vec<_> = events.map(Result::unwrap).collect().await;
        let [
            ItemEvent::Item(7),
            ItemEvent::Item(9),
            ItemEvent::Done(full),
        ] = &events[..]
        else {
            panic!("{events:?}");
        };
        assert_eq!((full.attempts.len(), full.usage.total_tokens()), (2, 240));
        assert_eq!(json!(events[0]), json!({"item": 7}));
    }
}

#[tokio::test]
async fn the_response_has_the_span_of_each_item() {
    #[derive(Debug, Structured)]
    #[structured(quoted)]
    struct Metal(#[expect(dead_code)] String);

    let client = Client::new(script([r#"["tin", "zinc"]"#]));
    let events = Vec::<Metal>::extract(&client, "Of tin and zinc.").item_events();
    let mut events: Vec<_> = events.collect().await;
    let Some(Ok(ItemEvent::Done(full))) = events.pop() else {
        panic!("{events:?}");
    };
    assert_eq!(events.len(), 2);
    assert_eq!(
        [full.span("/0"), full.span("/1")],
        [Some(3..6), Some(11..15)]
    );
}

#[tokio::test]
async fn an_error_ends_the_stream_with_no_response() {
    let client = Client::new(script(["[7, 300, 9]"])).trust_prose(true);
    let events = Vec::<u8>::generate(&client, "Ages").item_events();
    let events: Vec<_> = events.collect().await;
    let [Ok(ItemEvent::Item(7)), Err(error)] = &events[..] else {
        panic!("{events:?}");
    };
    assert_eq!(error.kind(), ErrorKind::Invalid);
}
