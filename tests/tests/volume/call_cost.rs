//! The `max_cost` of a single call.

use crate::cost::price;
use crate::detours::{Code, codes, codes_in};
use crate::{Place, rows, script};
use structout::chat::{Reply, Scripted};
use structout::{Cache, Client, Dialect, ErrorKind, Structured, Usage};
use structout_tests::models::Model;

#[tokio::test]
async fn retries_and_fallbacks_share_the_limit() {
    let replies = ["a", "b", "c", "d", "7"];
    for (limit, sent) in [(0.0, 0), (2.0, 1), (3.0, 2), (6.0, 3), (8.0, 4)] {
        let model = script(replies);
        let client = Client::new(model.clone()).price(price());
        let client = client.fallback(model.clone()).price(price());
        let call = u8::generate(&client, "Age?").max_cost(limit);
        let error = call.await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Budget, "{limit}");
        assert_eq!(model.requests().len(), sent);
        assert_eq!(error.usage().cost(), Some(2.0 * sent as f64));
    }
}

#[tokio::test]
async fn a_valid_answer_that_passes_the_limit_is_kept() {
    let client = Client::new(script(["a", "7"])).price(price());
    let call = u8::generate(&client, "Age?").max_cost(3.0);
    let full = call.response().await.unwrap();
    assert_eq!((full.value, full.cost()), (7, Some(4.0)));
}

#[tokio::test]
async fn input_that_is_sure_to_pass_the_limit_is_not_sent() {
    let model = script(["7"]);
    let client = Client::new(model.clone()).price(price());
    let call = u8::generate(&client, "Age? ".repeat(1000)).max_cost(3.0);
    assert_eq!(call.await.unwrap_err().kind(), ErrorKind::Budget);
    assert!(model.requests().is_empty());

    // The vendor may have all of it in its cache.
    let client = client.price(price().cached(100.0));
    let call = u8::generate(&client, "Age? ".repeat(1000)).max_cost(3.0);
    assert_eq!(call.await.unwrap(), 7);
}

#[tokio::test]
async fn chunks_share_the_limit() {
    let model = Model::new(Dialect::Full, |request| {
        let found = codes_in(&request.messages[0].text, usize::MAX);
        Reply::new(found.unwrap()).with_usage(Usage::new(100, 20))
    });
    let (source, _) = codes(100);
    let call = Vec::<Code>::extract(&model.client().price(price()), &source);
    let error = call.chunk_chars(300).max_cost(5.0).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Budget);
    assert_eq!(model.requests().len(), 3);
    assert_eq!(error.usage().cost(), Some(6.0));
}

#[tokio::test]
async fn a_cache_hit_is_within_any_limit() {
    let place = Place::new();
    let client = Client::new(script(["7"])).price(price());
    let client = client.cache(Cache::new(place.path()));
    for (limit, cost) in [(5.0, 2.0), (0.0, 0.0)] {
        let call = u8::generate(&client, "Age?").max_cost(limit);
        assert_eq!(call.response().await.unwrap().cost(), Some(cost));
    }
}

#[tokio::test]
async fn a_limit_that_is_no_amount_is_an_error() {
    for limit in [f64::NAN, -1.0, f64::INFINITY] {
        let client = Client::new(script(["7"])).price(price());
        let error = u8::generate(&client, "Age?").max_cost(limit).await;
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Config);
    }
}

#[tokio::test]
async fn a_reply_with_no_usage_and_no_price_is_not_free() {
    let client = Client::new(Scripted::new(["7"]));
    let full = u8::generate(&client, "Age?").response().await.unwrap();
    assert_eq!(full.cost(), None);

    let model = Scripted::new(["a", "7"]);
    let call = u8::generate(&Client::new(model.clone()), "Age?").max_cost(1.0);
    assert_eq!(call.await.unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(model.requests().len(), 1);

    let client = Client::new(Scripted::new(["7"; 3]));
    let mut results = u8::batch(&client).concurrency(1).max_cost(1.0).run(rows(3));
    assert!(results.next().await.unwrap().1.is_ok());
    let (_, second) = results.next().await.unwrap();
    assert_eq!(second.unwrap_err().kind(), ErrorKind::Config);
}
