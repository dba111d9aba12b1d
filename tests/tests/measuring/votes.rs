//! Several answers, merged by majority.

use crate::{Trip, assert_refused, client_of, last_words};
use futures_util::StreamExt;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use structout::chat::{Reply, Scripted};
use structout::{Cache, Client, Dialect, Error, ErrorKind, Event, Response, Structured, Usage};
use structout_tests::models::Model;
use structout_tests::section;

#[derive(Debug, PartialEq, Structured)]
struct Line {
    name: String,
    count: u8,
}

async fn voted<T: Structured + 'static>(answers: &[Value]) -> Response<T> {
    let call = T::generate(&client_of(answers.to_vec()), "Go");
    call.votes(answers.len()).response().await.unwrap()
}

#[tokio::test]
async fn each_field_gets_its_majority_and_an_absence_has_a_confidence() {
    let full = voted::<Trip>(&[
        json!({"city": "Bern", "nights": null}),
        json!({"city": "Oslo", "nights": 2}),
        json!({"city": "Oslo "}),
        json!({"city": "Oslo"}),
        json!({"city": null}),
    ])
    .await;
    assert_eq!(
        (full.value.city.as_deref(), full.value.nights),
        (Some("Oslo"), None)
    );
    let confidences = ["/city", "/nights", ""].map(|pointer| full.confidence(pointer));
    assert_eq!(confidences, [Some(0.6), Some(0.8), Some(0.4)]);
    assert_eq!(full.attempts.len(), 5);

    let left_out = voted::<Trip>(&[json!({"nights": 1}), json!({"nights": 2})]).await;
    assert_eq!(left_out.value.nights, Some(1));
    assert_eq!(left_out.confidence("/city"), Some(1.0));
}

#[tokio::test]
async fn items_are_aligned_and_keep_their_order() {
    let line = |name, count| json!({"name": name, "count": count});
    let full = voted::<Vec<Line>>(&[
        json!([line("tea", 1), line("ghost", 9), line("oil", 3)]),
        json!([line("tea", 1), line("jam", 2), line("oil", 4)]),
        json!([line("oil", 4), line("jam", 2), line("tea", 1)]),
    ])
    .await;
    let lines = Vec::from_iter(full.value.iter().map(|line| (&*line.name, line.count)));
    assert_eq!(lines, [("tea", 1), ("jam", 2), ("oil", 4)]);
    let confidences = ["/0/name", "/1/name", "/2/name", "/2/count"]
        .map(|pointer| full.confidence(pointer).unwrap());
    assert_eq!(confidences, [1.0, 2.0 / 3.0, 1.0, 2.0 / 3.0]);
}

#[tokio::test]
async fn an_item_that_each_vote_spells_otherwise_is_not_lost() {
    let full = voted::<Vec<String>>(&["Ann", "Anne", "Anna"].map(|name| json!([name, "Bo"]))).await;
    assert_eq!(full.value, ["Ann", "Bo"]);
    assert_eq!(full.confidence("/0"), Some(1.0 / 3.0));
}

#[tokio::test]
async fn variants_are_never_mixed() {
    #[derive(Debug, PartialEq, Structured)]
    #[serde(tag = "kind")]
    enum Order {
        Buy { count: u8 },
        Sell { count: u8 },
    }
    let orders = [("Sell", 9), ("Sell", 9), ("Buy", 1), ("Buy", 2), ("Buy", 3)];
    let full =
        voted::<Order>(&orders.map(|(kind, count)| json!({"kind": kind, "count": count}))).await;
    assert_eq!(
        (&full.value, full.confidence("/count")),
        (&Order::Buy { count: 1 }, Some(0.2))
    );
}

#[tokio::test]
async fn majorities_that_break_a_rule_together_give_way_to_one_whole_vote() {
    let answers = [json!([0, 1, 1]), json!([1, 1, 0]), json!([1, 0, 1])];
    let sums_to_two =
        |(a, b, c): &(u8, u8, u8)| (a + b + c == 2).then_some(()).ok_or("the sum".into());
    let call = || <(u8, u8, u8)>::generate(&client_of(answers.clone()), "Go").votes(3);
    assert_eq!(call().await.unwrap(), (1, 1, 1));
    let full = call().check(sums_to_two).response().await.unwrap();
    assert_eq!(
        (full.value, full.confidence("/0")),
        ((0, 1, 1), Some(1.0 / 3.0))
    );
}

#[tokio::test]
async fn an_invalid_vote_counts_against_each_value_and_a_servers_error_fails_the_call() {
    let full = voted::<u8>(&[json!(-1), json!(4), json!(4)]).await;
    assert_eq!((full.value, full.confidence("")), (4, Some(2.0 / 3.0)));
    let call = u8::generate(&client_of([json!(-1), json!(4), json!(-1)]), "Go");
    assert_eq!(call.votes(3).await.unwrap_err().kind(), ErrorKind::Invalid);
    let model = Scripted::new(["4", "4"]).then_fail(Error::new(ErrorKind::Quota, "spent"));
    let error = u8::generate(&Client::new(model), "Go")
        .votes(3)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.attempts().len()),
        (ErrorKind::Quota, 2)
    );
    assert_refused(client_of([]).text("Go").votes(3).await, &["schema"]);
    assert_refused(
        u8::generate(&client_of([]), "Go").votes(usize::MAX).await,
        &["at most"],
    );
}

#[tokio::test]
async fn votes_are_sampled_and_a_cache_keeps_each_apart() {
    let folder = tempfile::tempdir().unwrap();
    let model = Scripted::new(["1", "2", "2", "1", "1"]);
    let client = Client::new(model.clone())
        .temperature(0.0)
        .cache(Cache::new(folder.path()));
    let ask = async |votes| {
        let full = u8::generate(&client, "Go")
            .votes(votes)
            .response()
            .await
            .unwrap();
        (full.value, full.confidence(""), model.requests().len())
    };
    assert_eq!(ask(1).await, (1, None, 1));
    assert_eq!([ask(3).await, ask(3).await], [(2, Some(2.0 / 3.0), 3); 2]);
    assert_eq!(ask(5).await, (1, Some(0.6), 5));
    let requests = model.requests();
    assert_eq!(
        HashSet::<_>::from_iter(requests.iter().map(|request| request.seed)).len(),
        5
    );
    assert!(
        requests[1..]
            .iter()
            .all(|request| request.temperature > Some(0.0))
    );
}

#[tokio::test]
async fn a_budget_covers_all_votes() {
    let model = Model::new(Dialect::Full, |_| {
        Reply::new("1").with_usage(Usage::new(100, 10))
    });
    let call = || u8::generate(&model.client(), "Go").votes(5);
    let error = call().token_budget(250).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Budget);
    assert!(model.requests().len() <= 3);
    assert_eq!(call().response().await.unwrap().usage.total_tokens(), 550);
}

#[tokio::test]
async fn quotes_keep_their_places_through_chunks_votes_and_a_stream() {
    #[derive(Debug, Structured)]
    #[structured(quoted)]
    struct Pets {
        pets: Vec<String>,
    }
    let source = "The cat sleeps on the mat all day.\n\nA dog barks at the gate at night.";
    let model = Model::new(Dialect::Full, |request| {
        let words = if request.seed.is_none() {
            ["mat", "dog"]
        } else {
            ["cat", "dog"]
        };
        let own = words
            .into_iter()
            .filter(|word| section(last_words(request), "source").contains(word));
        json!({"pets": Vec::from_iter(own)}).to_string()
    });
    let call = Pets::extract(&model.client(), source)
        .chunk_chars(40)
        .votes(3);
    let Some(Ok(Event::Done(full))) = call.stream().collect::<Vec<_>>().await.pop() else {
        panic!("the stream has failed");
    };
    assert_eq!(full.value.pets, ["cat", "dog"]);
    assert_eq!(
        Vec::from_iter(full.spans().map(|(_, span)| &source[span])),
        ["cat", "dog"]
    );
    assert_eq!(full.confidence("/pets/0"), Some(2.0 / 3.0));
}

#[tokio::test]
async fn a_default_counts_with_its_written_form_and_apart_from_other_empty_values() {
    let urgent = json!({"urgent": true});
    let empty = json!({"urgent": false, "limit": null, "public": false});
    let last = json!({"limit": null, "public": false});
    let full =
        voted::<crate::WithDefaults>(&[urgent.clone(), urgent, empty.clone(), empty, last]).await;
    assert_eq!(
        (full.value.urgent, full.value.limit, full.value.public),
        (false, None, false)
    );
    assert_eq!(
        ["/urgent", "/limit", "/public"].map(|pointer| full.confidence(pointer)),
        [Some(0.6); 3]
    );
}

#[tokio::test]
async fn two_equal_votes_win_against_the_first_in_order_and_in_keys() {
    async fn check<T: Structured + serde::Serialize + 'static>(first: Value, others: Value) {
        let full = voted::<T>(&[first, others.clone(), others.clone()]).await;
        assert_eq!(json!(full.value), others);
    }
    check::<[u8; 3]>(json!([255, 0, 0]), json!([0, 0, 255])).await;
    check::<Vec<u8>>(json!([3, 2, 1]), json!([1, 2, 3])).await;
    check::<Vec<Option<u8>>>(json!([1, null, 3]), json!([1, null, 2])).await;
    check::<Vec<Vec<u8>>>(json!([[1], [], [3]]), json!([[1], [], [2]])).await;
    check::<BTreeMap<String, Vec<u8>>>(json!({"a": []}), json!({"b": []})).await;
    check::<BTreeMap<String, Option<u8>>>(json!({"a": 1}), json!({"a": 1, "b": null})).await;
    let apart = voted::<BTreeMap<String, u8>>(&["a", "b", "c"].map(|key| json!({key: 1}))).await;
    assert_eq!(json!(apart.value), json!({"a": 1}));
}
