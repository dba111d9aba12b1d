//! Which calls share a reply through a cache, and which never do.

use crate::{Place, client_of, deferred, outcomes, script, values};
use futures_util::future::join_all;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use structout::chat::{Profile, Provider, Reply, Request, Scripted, Stop};
use structout::{BoxFuture, Cache, Client, Error, ErrorKind, Structured, Usage};
use structout_providers::{Remote, Vendor};
use structout_tests::jobs::{Asked, Fate, Mock};

/// It takes a while, and gives what `answer` makes of the number of earlier requests.
struct Slow {
    sent: AtomicUsize,
    answer: fn(usize) -> Result<String, Error>,
}

impl Provider for Slow {
    fn complete<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let earlier = self.sent.fetch_add(1, SeqCst);
            tokio::time::sleep(Duration::from_millis(20)).await;
            Ok(Reply::new((self.answer)(earlier)?).with_usage(Usage::new(100, 20)))
        })
    }

    fn profile(&self) -> Profile {
        Profile::new("slow", "slow-1")
    }
}

fn slow(answer: fn(usize) -> Result<String, Error>) -> Arc<Slow> {
    let sent = AtomicUsize::new(0);
    Arc::new(Slow { sent, answer })
}

fn cached(model: &Arc<Slow>, place: &Place) -> Client {
    Client::new(model.clone()).cache(Cache::new(place.path()))
}

#[tokio::test]
async fn equal_rows_are_sent_once_with_their_retries_and_paid_by_one() {
    let model = slow(|earlier| Ok(["many", "7", "8"][earlier].into()));
    let place = Place::new();
    for paid in [200, 0] {
        let results = outcomes(u8::batch(&cached(&model, &place)).run(["Age?"; 20])).await;
        let responses: Vec<_> = results.into_iter().map(Result::unwrap).collect();
        assert!(responses.iter().all(|response| response.value == 7));
        let tokens = responses.iter().map(|response| response.usage.input_tokens);
        assert_eq!(tokens.sum::<u64>(), paid);
    }
    assert_eq!(model.sent.load(SeqCst), 2);
}

#[tokio::test]
async fn clients_on_one_folder_share_a_failure_too_but_a_later_call_asks_anew() {
    let rejected = |_| Err(Error::new(ErrorKind::BadRequest, "no").with_status(400));
    for (model, requests) in [(slow(|_| Ok("many".into())), 3), (slow(rejected), 1)] {
        let place = Place::new();
        let ask = |_| u8::generate(&cached(&model, &place), "Age?").into_future();
        for runs in [1, 2] {
            assert!(join_all((0..5).map(ask)).await.iter().all(Result::is_err));
            assert_eq!(model.sent.load(SeqCst), runs * requests);
        }
    }
}

#[tokio::test]
async fn without_a_common_cache_equal_calls_are_independent_samples() {
    let model = slow(|earlier| Ok(earlier.to_string()));
    let (one, other) = (Place::new(), Place::new());
    let plain = Client::new(model.clone());
    let clients = [
        cached(&model, &one),
        cached(&model, &other),
        plain.clone(),
        plain,
    ];
    let calls = clients.map(|client| u8::generate(&client, "Any").into_future());
    let answers = join_all(calls).await.into_iter().map(Result::unwrap);
    assert_eq!(Vec::from_iter(answers), [0, 1, 2, 3]);
}

#[tokio::test]
async fn a_call_does_not_wait_for_an_equal_one_that_is_dropped_or_no_longer_read() {
    for is_dropped in [true, false] {
        let (model, place) = (slow(|_| Ok("7".into())), Place::new());
        let client = cached(&model, &place);
        let mut first = Some(u8::generate(&client, "Age?").stream());
        let begun = first.as_mut().unwrap().next();
        let waited = tokio::time::timeout(Duration::from_millis(1), begun).await;
        assert!(waited.is_err());
        let second = u8::generate(&client, "Age?").into_future();
        let leave = async { first.take_if(|_| is_dropped).map(drop) };
        let (value, _) = tokio::join!(biased; second, leave);
        assert_eq!((value.unwrap(), model.sent.load(SeqCst)), (7, 2));
    }
}

#[tokio::test]
async fn equal_rows_of_a_cached_deferred_batch_are_one_request() {
    let fate = |asked: &Asked| match asked.turns.len() {
        1 => Fate::Reply("many".into()),
        _ => Fate::Reply(asked.number().to_string()),
    };
    let mock = Mock::new(Vendor::OpenAi, fate).await;
    let (cache, folder) = (Place::new(), Place::new());
    let client = client_of(&mock).cache(Cache::new(cache.path()));
    for _ in 0..2 {
        let batch = deferred(u32::batch(&client), &folder.path());
        let prompts = ["Row 1", "Row 2", "Row 1", "Row 1"];
        assert_eq!(values(batch.run(prompts)).await, [1, 2, 1, 1]);
    }
    assert_eq!(mock.sizes(), [2, 2]);
}

/// A provider with the default profile.
struct Nameless(&'static str);

impl Provider for Nameless {
    fn complete<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move { Ok(Reply::new(self.0)) })
    }
}

#[tokio::test]
async fn providers_share_no_entry_unless_they_say_that_they_are_the_same() {
    let place = Place::new();
    for (reply, value) in [("1", 1), ("2", 2)] {
        let client = Client::new(Nameless(reply)).cache(Cache::new(place.path()));
        assert_eq!(u8::generate(&client, "Age?").await.unwrap(), value);
        let replay = client.cache(Cache::replay(place.path()));
        assert_eq!(u8::generate(&replay, "Age?").await.unwrap(), value);
    }
    let other = Client::new(Nameless("3")).cache(Cache::replay(place.path()));
    let miss = u8::generate(&other, "Age?").await.unwrap_err();
    assert!(miss.message().contains("`Profile`"), "{miss}");

    let at =
        |query| Remote::new(Vendor::OpenAi, "m").base_url(format!("http://localhost/v1?{query}"));
    assert_ne!(at("v=3&v=2").profile(), at("v=2").profile());
}

#[tokio::test]
async fn a_recorded_call_that_failed_replays_as_that() {
    let mut profile = Profile::new("picky", "m");
    profile.native = true;
    let refusing = || Scripted::default().then_fail(Error::new(ErrorKind::UnsupportedMode, "no"));
    for (model, kind) in [
        (script(["a", "b", "c"]), ErrorKind::Invalid),
        (refusing().then("a").then("b").then("c"), ErrorKind::Invalid),
        (
            script([]).then(Reply::new("1").with_stop(Stop::CutOff)),
            ErrorKind::CutOff,
        ),
        (
            script([]).then(Reply::new("no").with_stop(Stop::Refused)),
            ErrorKind::Refused,
        ),
    ] {
        let place = Place::new();
        let ask = async |model: Scripted, cache| {
            let client = Client::new(model.with_profile(profile.clone())).cache(cache);
            let error = u8::generate(&client, "Age?").await.unwrap_err();
            (
                error.kind(),
                error.attempts().len(),
                error.violations().to_vec(),
            )
        };
        let recorded = ask(model, Cache::new(place.path())).await;
        assert_eq!(recorded.0, kind);
        assert_eq!(
            ask(Scripted::default(), Cache::replay(place.path())).await,
            recorded
        );
    }
}
