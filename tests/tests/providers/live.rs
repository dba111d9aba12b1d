//! A real Ollama and a real llama-server, with a very small model. Its answers need not be true,
//! but the servers must take every schema and hold the model to it.

use futures_util::StreamExt;
use std::collections::BTreeMap;
use structout::{Client, ErrorKind, Event, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::steering;
use structout_tests::tools::assert_answers_come_from_tools;
use structout_tests::types::{Action, Actor, Priority};

const PROMPT: &str = r#"Extract the actor and movies from this text: Tom Hanks starred in "Big", "Cast Away" and "Toy Story"."#;

fn variable(name: &str) -> String {
    std::env::var(format!("STRUCTOUT_TEST_{name}")).expect("set by .ci/run")
}

const ROUTES: [(Vendor, &str); 4] = [
    (Vendor::Ollama, "OLLAMA_URL"),
    (Vendor::OpenAi, "OLLAMA_URL"),
    (Vendor::OpenAi, "LLAMA_URL"),
    (Vendor::LlamaServer, "LLAMA_URL"),
];

fn clients() -> [(Vendor, Client); 4] {
    ROUTES.map(|(vendor, url)| {
        let provider = Remote::new(vendor, variable("MODEL"))
            .base_url(variable(url))
            .retries(0);
        (
            vendor,
            Client::new(provider)
                .mode(Mode::Native)
                .temperature(0.0)
                .max_tokens(200),
        )
    })
}

async fn works<T: Structured>(prompt: &str) {
    for (vendor, client) in clients() {
        let outcome = T::generate(&client, prompt).attempts(1).strict(true).await;
        outcome.unwrap_or_else(|error| {
            panic!(
                "{} on {vendor:?}: {error}\n{:?}",
                std::any::type_name::<T>(),
                error.attempts()
            )
        });
    }
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn an_actor_is_extracted_whole_and_streamed() {
    for (vendor, client) in clients() {
        // A first reply that shows an Ollama behind OpenAI's API is asked for again, and both are counted.
        Actor::generate(&client, PROMPT).await.unwrap();
        let response = Actor::generate(&client, PROMPT).response().await.unwrap();
        assert!(
            response.value.name == "Tom Hanks"
                && response.usage.input_tokens > 30
                && response.usage.output_tokens > 10,
            "{vendor:?}: {response:?}"
        );
        let mut events: Vec<_> = Actor::generate(&client, PROMPT)
            .stream()
            .map(Result::unwrap)
            .collect()
            .await;
        let Some(Event::Done(streamed)) = events.pop() else {
            panic!()
        };
        assert!(
            events.len() > 3
                && streamed.value.name == "Tom Hanks"
                && streamed.usage.input_tokens == response.usage.input_tokens,
            "{vendor:?}"
        );
    }
}

#[derive(Structured)]
struct Three<T>(#[structured(len = 1..=3)] Vec<T>);

#[derive(Structured)]
struct Ages(#[structured(len = ..=3)] BTreeMap<String, u8>);

#[derive(Structured)]
#[expect(dead_code)]
struct Chain {
    #[structured(len = ..=20)]
    name: String,
    next: Option<Box<Chain>>,
}

/// Sent as written, each of the first three would crash Ollama.
#[derive(Structured)]
#[expect(dead_code)]
struct Risky {
    #[structured(pattern = r"^INV-\d{1,4}$")]
    number: String,
    #[structured(pattern = r"^(?:EUR|USD)$")]
    currency: String,
    #[structured(len = ..=5000, pattern = r"^\w{1,9}(\.\w{2,3})?$")]
    customer: String,
    note: Option<bool>,
    id: u64,
    pair: (bool, i8),
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn lists_maps_enums_recursion_and_patterns_are_enforced() {
    works::<Three<Priority>>("List the priorities low and high.").await;
    works::<Ages>(r#"Extract the ages: Ada is 36. For example {"Ada": 36}"#).await;
    works::<Priority>("The site is down. How urgent is it?").await;
    works::<Action>("Search for ferry times.").await;
    works::<Chain>(r#"Repeat: {"name": "Ada", "next": {"name": "Bo", "next": null}}"#).await;
    works::<Risky>("Invoice INV-12 in EUR for Ada, id 7.").await;
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn free_form_json_is_taken_natively() {
    let [(_, ollama), .., (_, llama)] = clients();
    for client in [ollama, llama] {
        client
            .call(structout::convert::Map::new(), r#"Repeat: {"a": 1}"#)
            .await
            .unwrap();
    }
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn limits_are_errors_and_a_long_prompt_is_never_cut_silently() {
    for (vendor, client) in clients() {
        assert_eq!(
            Actor::generate(&client, PROMPT)
                .max_tokens(3)
                .await
                .unwrap_err()
                .kind(),
            ErrorKind::CutOff,
            "{vendor:?}"
        );
        let history = [
            structout::Message::user("word ".repeat(2600)),
            structout::Message::assistant("Yes"),
            structout::Message::user("Well?"),
        ];
        let error = bool::generate(&client, history).await.unwrap_err();
        assert_eq!(
            error.kind(),
            ErrorKind::ContextTooLong,
            "{vendor:?}: {error}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn no_way_to_ollama_cuts_a_prompt_unnoticed() {
    for vendor in [Vendor::OpenAi, Vendor::OpenAiResponses] {
        // A field of the user's own keeps the requests on the imitation of OpenAI.
        for has_own_field in [false, true] {
            let mut remote =
                Remote::new(vendor, variable("MODEL")).base_url(variable("OLLAMA_URL"));
            if has_own_field {
                remote = remote.extra_body("top_p", 0.5);
            }
            let client = Client::new(remote).temperature(0.0).max_tokens(200);
            // The first message is short, and is dropped because the last has a token for each digit.
            let history = [
                structout::Message::user("word ".repeat(200)),
                structout::Message::assistant("Yes"),
                structout::Message::user("7".repeat(1850)),
            ];
            let error = bool::generate(&client, history).await.unwrap_err();
            assert_eq!(
                error.kind(),
                ErrorKind::ContextTooLong,
                "{vendor:?}: {error}"
            );

            let long = format!("{}\n{PROMPT}", "Read with care. ".repeat(70));
            let outcome = Actor::generate(&client, long).await;
            outcome.unwrap_or_else(|error| panic!("{vendor:?}: {error}"));
        }
    }
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn calls_are_steered_and_a_long_answer_is_mended() {
    for (vendor, url) in ROUTES {
        let model = || Remote::new(vendor, variable("MODEL")).base_url(variable(url));
        steering::steers(Client::new(model())).await;
        steering::mends(model()).await;
        // OpenAI's dialect has no room for them, so no grammar holds to them.
        let expected = if vendor == Vendor::OpenAi {
            Err(ErrorKind::ContextTooLong)
        } else {
            Ok(true)
        };
        let outcome = steering::picks_among_many(Client::new(model())).await;
        assert_eq!(
            outcome.map_err(|error| error.kind()),
            expected,
            "{vendor:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Ollama and llama-server"]
async fn the_runs_of_a_short_source_reach_the_grammar() {
    for (vendor, client) in clients() {
        if vendor != Vendor::OpenAi {
            structout_tests::grounding::it_cannot_invent(&client).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs llama-server with Granite"]
async fn granite_answers_from_its_tools() {
    let provider = Remote::new(Vendor::LlamaServer, "granite").base_url(variable("GRANITE_URL"));
    assert_answers_come_from_tools(&Client::new(provider)).await;
}
