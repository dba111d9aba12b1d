//! Calls whose first request fails: a second run sends nothing all the same.

use crate::{Place, script};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use structout::chat::{Profile, Provider, Reply, Request, Scripted, Stop};
use structout::{BoxFuture, Cache, Client, Error, ErrorKind, Mode, Structured, Usage};
use structout_tests::section;

fn both(client: &Client, place: &Place) -> [Client; 2] {
    [Cache::new(place.path()), Cache::replay(place.path())].map(|cache| client.clone().cache(cache))
}

#[tokio::test]
async fn after_a_refused_mode() {
    let mut profile = Profile::new("picky", "m");
    profile.native = true;
    let refusal = Error::new(ErrorKind::UnsupportedMode, "no schemas");
    let first = Scripted::default().then_fail(refusal).then("1").then("2");
    let place = Place::new();
    let [client, _] = both(&Client::new(first.with_profile(profile.clone())), &place);
    for prompt in ["refused", "sent as the first has taught"] {
        u8::generate(&client, prompt).await.unwrap();
    }

    let silent = Scripted::default().with_profile(profile);
    for client in both(&Client::new(silent.clone()), &place) {
        for (prompt, value) in [("sent as the first has taught", 2), ("refused", 1)] {
            let response = u8::generate(&client, prompt).response().await.unwrap();
            assert_eq!((response.value, response.mode), (value, Mode::Prompt));
        }
    }
    assert!(silent.requests().is_empty());
}

#[tokio::test]
async fn after_a_fallback_but_not_for_another_first_model() {
    let named = |model: Scripted, name| model.with_profile(Profile::new("vendor", name));
    let (weak, strong) = (
        named(script(["a", "b", "c"]), "weak"),
        named(script(["7"]), "strong"),
    );
    let place = Place::new();
    let [client, replay] = both(&Client::new(weak.clone()).fallback(strong.clone()), &place);
    for client in [&client, &client, &replay] {
        assert_eq!(u8::generate(client, "Age?").await.unwrap(), 7);
    }
    assert_eq!((weak.requests().len(), strong.requests().len()), (3, 1));

    let [client, _] = both(
        &Client::new(named(script(["8"]), "new")).fallback(strong),
        &place,
    );
    assert_eq!(u8::generate(&client, "Age?").await.unwrap(), 8);
}

#[derive(Debug, PartialEq, Structured)]
pub struct Item {
    #[structured(range = ..100)]
    pub size: u32,
    pub name: String,
}

/// Forty items, of which one is too large.
pub fn items_with_a_fault() -> String {
    let size = |index| if index == 7 { 700 } else { index };
    let item =
        |index| json!({"size": size(index), "name": format!("The item with the number {index}")});
    json!((0..40).map(item).collect::<Vec<_>>()).to_string()
}

#[tokio::test]
async fn after_a_request_for_parts_that_was_turned_down() {
    let broken = items_with_a_fault();
    let model = Scripted::new([&*broken])
        .then_fail(Error::new(ErrorKind::BadRequest, "no"))
        .then(broken.replace("700", "7"));
    let place = Place::new();
    let [client, replay] = both(&Client::new(model.clone()), &place);
    for client in [&client, &client, &replay] {
        assert_eq!(
            Vec::<Item>::generate(client, "List").await.unwrap()[7].size,
            7
        );
    }
    assert_eq!(model.requests().len(), 3);
}

#[derive(Debug, PartialEq, Structured)]
pub struct Code {
    #[structured(quoted)]
    pub code: String,
}

/// Lines with one code each.
pub fn codes(count: usize) -> (String, Vec<Code>) {
    let codes: Vec<_> = (0..count).map(|index| format!("K{index:03}")).collect();
    let line = |code| format!("The parcel with the code {code} has left the depot.\n");
    let source = codes.iter().map(line).collect();
    (
        source,
        codes.into_iter().map(|code| Code { code }).collect(),
    )
}

/// The answer with each code in a prompt's source, unless there are more than `most`.
pub fn codes_in(prompt: &str, most: usize) -> Option<String> {
    let is_code = |word: &&str| word.len() == 4 && word.starts_with('K');
    let found = section(prompt, "source").split_whitespace().filter(is_code);
    let found: Vec<_> = found.map(|code| json!({"code": code})).collect();
    (found.len() <= most).then(|| json!(found).to_string())
}

/// It is cut off after twelve codes, and takes its time by the length of the prompt.
#[derive(Default)]
struct Lister(AtomicUsize);

impl Provider for Lister {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let number = self.0.fetch_add(1, Ordering::SeqCst) as u64;
        let text = &request.messages[0].text;
        // One passage is too much at a size that the others fit.
        let most = if section(text, "source").contains("K050") {
            3
        } else {
            12
        };
        Box::pin(async move {
            tokio::time::sleep(Duration::from_millis(number * 7 % 11)).await;
            let cut_off = Reply::new("[").with_stop(Stop::CutOff);
            let reply = codes_in(text, most).map_or(cut_off, Reply::new);
            Ok(reply.with_usage(Usage::new(100, 20)))
        })
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_source_was_too_much() {
    let (source, expected) = codes(100);
    for chunk_chars in [usize::MAX, 500] {
        let (place, model) = (Place::new(), Arc::new(Lister::default()));
        let [client, replay] = both(&Client::new(model.clone()).chunk_chars(chunk_chars), &place);
        let ask = async |client| {
            Vec::<Code>::extract(client, &source)
                .response()
                .await
                .unwrap()
        };
        let first = ask(&client).await;
        assert_eq!(first.value, expected);
        let sent = model.0.load(Ordering::SeqCst);
        for client in [&client, &replay] {
            let again = ask(client).await;
            assert_eq!(again.value, expected);
            assert_eq!(again.span("/99/code"), first.span("/99/code"));
        }
        assert_eq!(model.0.load(Ordering::SeqCst), sent);
    }
}

#[tokio::test(start_paused = true)]
async fn valid_chunks_are_not_paid_again_when_their_merged_answer_fails_a_check() {
    let (source, _) = codes(20);
    let (place, model) = (Place::new(), Arc::new(Lister::default()));
    let [client, _] = both(&Client::new(model.clone()), &place);
    let sent_by_a_run = async || {
        let before = model.0.load(Ordering::SeqCst);
        let call = Vec::<Code>::extract(&client, &source).check(|_| Err("it is wrong".into()));
        let error = call.await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        let sent = model.0.load(Ordering::SeqCst) - before;
        assert_eq!(error.usage().input_tokens, 100 * sent as u64);
        sent
    };
    let first = sent_by_a_run().await;
    assert!(first > 2 && sent_by_a_run().await == 0);
}
