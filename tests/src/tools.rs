//! What a real model with tools must manage, on any provider.

use serde::Serialize;
use std::sync::Mutex;
use structout::{Client, Event, Structured};

/// Gives the status of an order, by its number.
#[derive(Structured)]
struct FindOrder {
    number: u32,
}

/// Gives the temperature in a city.
#[derive(Structured)]
struct GetWeather {
    city: String,
}

#[derive(Debug, PartialEq, Structured)]
struct Delivery {
    carrier: String,
}

#[derive(Debug, PartialEq, Structured)]
struct Temperatures {
    oslo: i32,
    lima: i32,
}

#[derive(Serialize)]
struct Order {
    status: &'static str,
    carrier: &'static str,
}

/// The answers cannot be guessed, so a model whose tools were silenced fails.
pub async fn assert_answers_come_from_tools(client: &Client) {
    let client = client.clone().temperature(0.0).max_tokens(200);
    let asked = &Mutex::new(Vec::new());
    let find = |call: FindOrder| async move {
        asked.lock().unwrap().push(call.number);
        Ok::<_, String>(Order {
            status: "shipped",
            carrier: "Quillon Freight",
        })
    };
    let weather = |call: GetWeather| async move {
        match &*call.city {
            "Oslo" => Ok(-13),
            "Lima" => Ok(37),
            _ => Err("no such city"),
        }
    };
    let delivery = || {
        Delivery::generate(&client, "Which carrier has order 5521?")
            .tool(find)
            .tool(weather)
    };

    let full = delivery().response().await.unwrap();
    assert_eq!(full.value.carrier, "Quillon Freight", "{full:?}");
    assert_eq!(*asked.lock().unwrap(), [5521]);

    let mut events = delivery().stream();
    let mut last = None;
    while let Some(event) = events.next().await {
        last = Some(event.unwrap());
    }
    assert!(matches!(last, Some(Event::Done(done)) if done.value == full.value));

    let call = Temperatures::generate(&client, "What is the temperature in Oslo, and in Lima?");
    let full = call.tool(find).tool(weather).response().await.unwrap();
    assert_eq!(
        full.value,
        Temperatures {
            oslo: -13,
            lima: 37
        },
        "{full:?}"
    );
}
