//! What calls and batches cost, and stopping at a sum.

use crate::{Place, client_of, deferred, error_of_all, outcomes, rows, script, up_to, values};
use futures_util::StreamExt;
use serde_json::json;
use structout::chat::{Reply, Scripted, Stop};
use structout::{Cache, Client, Error, ErrorKind, Price, Structured, Usage};
use structout_providers::{Remote, Vendor};
use structout_tests::bodies::body;
use structout_tests::jobs::Mock;
use structout_tests::server::{Answer, Server};

/// A reply of [`script`] costs 2 at this price.
pub fn price() -> Price {
    Price::per_million(10_000.0, 50_000.0)
}

#[tokio::test]
async fn each_attempt_costs_by_its_own_providers_price() {
    let dear = Price::per_million(100_000.0, 0.0);
    let client = Client::new(script(["a", "b", "c"])).price(price());
    let client = client.fallback(script(["7"])).price(dear);
    let response = u8::generate(&client, "Age?").response().await.unwrap();
    assert_eq!(response.cost(), Some(16.0));
    assert_eq!(response.attempts[3].reply.usage.cost(), Some(10.0));
    let stored: structout::Response<u8> = serde_json::from_value(json!(response)).unwrap();
    assert_eq!(stored.cost(), Some(16.0));

    let failing = Client::new(script(["a", "b", "c"])).price(price());
    let error = u8::generate(&failing, "Age?").await.unwrap_err();
    assert_eq!(error.usage().cost(), Some(6.0));
}

#[tokio::test]
async fn a_cost_that_is_only_partly_known_is_unknown() {
    let client = Client::new(script(["a", "b", "c"]))
        .fallback(script(["7"]))
        .price(price());
    assert_eq!(
        u8::generate(&client, "Age?")
            .response()
            .await
            .unwrap()
            .cost(),
        None
    );
}

#[tokio::test]
async fn cached_and_written_input_have_rates_of_their_own() {
    let mut usage = Usage::new(1000, 100);
    (
        usage.cached_tokens,
        usage.cache_write_tokens,
        usage.reasoning_tokens,
    ) = (600, 300, 50);
    let model = Scripted::new([Reply::new("7").with_usage(usage), Reply::new("7")]);
    let price = Price::per_million(3.0, 15.0).cached(0.3).cache_write(3.75);
    let client = Client::new(model).price(price);
    let ask = async || u8::generate(&client, "Age?").response().await.unwrap();
    assert_eq!(ask().await.cost(), Some(0.003_105));
    let uncounted = ask().await;
    assert!(uncounted.usage.estimated_tokens > 0 && uncounted.cost() > Some(0.0));
}

#[tokio::test]
async fn a_price_or_a_sum_that_is_no_amount_is_an_error() {
    for number in [f64::NAN, -1.0, f64::INFINITY] {
        let client = Client::new(script(["7"]));
        let priced = client.clone().price(price().cached(number));
        assert_eq!(
            u8::generate(&priced, "Age?").await.unwrap_err().kind(),
            ErrorKind::Config
        );
        let batch = u8::batch(&client.price(price())).max_cost(number);
        assert_eq!(
            error_of_all(batch.run(rows(1))).await.kind(),
            ErrorKind::Config
        );
    }
}

#[tokio::test]
async fn a_routers_own_figure_outranks_the_price() {
    let byok =
        json!({"cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 5}});
    let own =
        json!({"cost": 0.25, "is_byok": false, "cost_details": {"upstream_inference_cost": 0.25}});
    let by_price = 0.9;
    for (fields, header, expected) in [
        (own, "", 0.25),
        (byok, "", 5.25),
        (json!({"cost": 0, "is_byok": true}), "", by_price),
        (json!({"cost": 0}), "", 0.0),
        (json!({"cost": {"total_cost": 0.5}}), "", 0.5),
        (json!({"cost_in_usd_ticks": 2_500_000}), "", 0.000_25),
        (json!({"cost_in_usd_ticks": 0}), "", by_price),
        (json!({"cost": -3}), "", by_price),
        (json!({}), "1.5e-05", 0.000_015),
        (json!({}), "0.0", by_price),
    ] {
        let mut reply = body(Vendor::OpenRouter, "7", Stop::Done);
        let usage = reply["usage"].as_object_mut().unwrap();
        usage.extend(fields.as_object().unwrap().clone());
        let answer = Answer::new(200, reply).header("x-litellm-response-cost", header);
        let server = Server::replying([answer]).await;
        let client = Client::new(Remote::new(Vendor::OpenRouter, "m").base_url(&server.url));
        let response = client.price(price()).text("Age?").response().await.unwrap();
        assert_eq!(response.cost(), Some(expected), "{fields}");
    }
}

#[tokio::test]
async fn a_batch_stops_at_its_sum_and_a_cached_row_costs_nothing() {
    let (place, model) = (Place::new(), script(["7"; 10]));
    let client = Client::new(model.clone())
        .price(price())
        .cache(Cache::new(place.path()));
    for (sum, paid) in [(0.0, 0), (5.0, 3), (4.0, 5)] {
        let batch = u8::batch(&client).concurrency(1).max_cost(sum);
        let (monitor, before) = (batch.monitor(), model.requests().len());
        let results = outcomes(batch.run(rows(10))).await;
        let stop = results[paid].as_ref().unwrap_err();
        assert_eq!(
            (stop.kind(), stop.stopped_batch_at()),
            (ErrorKind::Budget, Some(paid + 1))
        );
        assert_eq!(model.requests().len(), paid);
        assert_eq!(
            monitor.progress().cost(),
            Some((paid - before) as f64 * 2.0)
        );
    }
}

#[tokio::test]
async fn a_sum_with_no_price_stops_the_batch() {
    let batch = u8::batch(&Client::new(script(["7"; 5])))
        .concurrency(1)
        .max_cost(1.0);
    let results = outcomes(batch.run(rows(5))).await;
    assert!(
        results[1]
            .as_ref()
            .unwrap_err()
            .message()
            .contains("Client::price")
    );

    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let error = error_of_all(crate::numbers(&mock, &place).max_cost(1.0).run(rows(2))).await;
    assert!(error.message().contains("Client::price") && mock.state().steps.is_empty());
}

#[tokio::test]
async fn a_deferred_batch_pays_half_and_stays_within_its_sum_over_all_runs() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    // A row has 20 plain tokens of input, 10 cached ones and 12 of output, so it costs half of 1.
    let price = Price::per_million(10_000.0, 62_500.0).cached(5_000.0);
    let batch = || deferred(u32::batch(&client_of(&mock).price(price)), &place.path());
    for _ in 0..2 {
        let batch = batch().max_cost(10.0);
        let monitor = batch.monitor();
        let results = outcomes(batch.run(rows(50))).await;
        assert!((18..=20).contains(&mock.billed()), "{:?}", mock.sizes());
        assert_eq!(monitor.progress().cost(), Some(mock.billed() as f64 / 2.0));
        assert_eq!(results[0].as_ref().unwrap().cost(), Some(0.5));
        let stopped = results.iter().filter_map(|result| result.as_ref().err());
        assert!(
            stopped
                .map(Error::kind)
                .eq(vec![ErrorKind::Budget; 50 - mock.billed()])
        );
    }
    assert_eq!(
        values(batch().max_cost(30.0).run(rows(50))).await,
        up_to(50)
    );
    assert_eq!(mock.billed(), 50);
}

#[tokio::test]
async fn a_plain_batch_is_cancelled_too() {
    let model = script(["7"; 10]);
    let batch = u8::batch(&Client::new(model.clone())).concurrency(1);
    let monitor = batch.monitor();
    let mut results = batch.run(rows(10));
    assert!(results.next().await.unwrap().1.is_ok());
    monitor.cancel();
    let rest: Vec<_> = results
        .map(|(_, result)| result.unwrap_err())
        .collect()
        .await;
    assert_eq!(
        (rest[0].kind(), rest[0].stopped_batch_at()),
        (ErrorKind::Cancelled, Some(2))
    );
    assert_eq!(
        (rest.len(), model.requests().len(), monitor.progress().done),
        (1, 1, 2)
    );
}
