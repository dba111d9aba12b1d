//! Hits, misses, and what a cache does not keep.

use crate::{KEY, Place, script, values};
use futures_util::StreamExt;
use std::fs;
use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request, Scripted, Stop, Token};
use structout::{BoxFuture, Cache, Client, Effort, Error, ErrorKind, Event, Message, Mode};
use structout::{Structured, TextEvent, Usage};
use structout_providers::{Remote, Vendor};
use structout_tests::bodies::body;
use structout_tests::server::{Answer, Server};
use structout_tests::{assert_private, files_under};

fn cached(model: &Scripted, place: &Place) -> Client {
    Client::new(model.clone()).cache(Cache::new(place.path()))
}

fn replaying(place: &Place) -> Client {
    Client::new(Scripted::default()).cache(Cache::replay(place.path()))
}

#[tokio::test]
async fn a_second_run_sends_nothing_and_costs_nothing() {
    let (place, model) = (Place::new(), script(["300", "30"]));
    let ask = async |client: Client| u8::generate(&client, "How old?").response().await.unwrap();
    let first = ask(cached(&model, &place)).await;
    assert_eq!(first.usage, Usage::new(200, 40));
    for client in [cached(&model, &place).token_budget(1), replaying(&place)] {
        let again = ask(client).await;
        assert_eq!((again.value, again.usage), (30, Usage::default()));
        assert_eq!(again.attempts[0].violations, first.attempts[0].violations);
    }
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn streams_and_plain_calls_share_entries() {
    let (place, model) = (
        Place::new(),
        script(["[1, 2, 300]", "[1, 2, 3]", "Hello there"]),
    );
    let client = cached(&model, &place);
    let events = async || {
        Vec::<u8>::generate(&client, "Count")
            .stream()
            .collect::<Vec<_>>()
            .await
    };
    let is_retry = |event: &Result<_, _>| matches!(event, Ok(Event::Retry(_)));
    assert!(events().await.iter().any(is_retry));
    let again = events().await;
    assert!(!again.iter().any(is_retry));
    assert!(matches!(again.last(), Some(Ok(Event::Done(done))) if done.value == [1, 2, 3]));
    assert_eq!(
        Vec::<u8>::generate(&client, "Count").await.unwrap(),
        [1, 2, 3]
    );
    let items = Vec::<u8>::generate(&client, "Count").items();
    assert_eq!(
        items.map(Result::unwrap).collect::<Vec<_>>().await,
        [1, 2, 3]
    );

    client.text("Greet").await.unwrap();
    let first = client.text("Greet").stream().next().await;
    assert!(matches!(first, Some(Ok(TextEvent::Delta(text))) if text == "Hello there"));
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn a_batch_sends_only_the_rows_that_have_failed() {
    let (place, model) = (Place::new(), script(["0", "no", "2", "1"]));
    let batch = || {
        u8::batch(&cached(&model, &place))
            .concurrency(1)
            .attempts(1)
    };
    let first: Vec<_> = batch().run(["a", "b", "c"]).collect().await;
    assert!(first[1].1.is_err());
    assert_eq!(values(batch().run(["a", "b", "c"])).await, [0, 1, 2]);
    assert_eq!(model.requests().len(), 4);
}

#[tokio::test]
async fn whatever_can_change_the_reply_is_a_miss_and_the_key_is_not() {
    let answer = || [Answer::new(200, body(Vendor::OpenAi, "7", Stop::Done))];
    let (server, other) = (
        Server::replying(answer()).await,
        Server::replying(answer()).await,
    );
    let place = Place::new();
    let remote = |model| {
        Remote::new(Vendor::OpenAi, model)
            .base_url(&server.url)
            .api_key(KEY)
    };
    let of = |remote| Client::new(remote).cache(Cache::new(place.path()));
    let usual = of(remote("m"));
    let shown = |bytes: &[u8]| Message::user("Age?").image("image/png", bytes);
    let sent = || server.received().len() + other.received().len();

    for round in [1, 0] {
        let mut calls = vec![
            u8::generate(&usual, "Age? "),
            u8::generate(&usual, shown(b"one")),
            u8::generate(&usual, shown(b"two")),
            u8::generate(&usual, "Age?").example("Ada is 3.", 3),
        ];
        let clients = [
            usual.clone(),
            usual.clone().system("Be brief."),
            usual.clone().temperature(0.0),
            usual.clone().seed(1),
            usual.clone().max_tokens(99),
            usual.clone().confidence(true),
            usual.clone().reasoning_effort(Effort::Low),
            usual.clone().mode(Mode::Prompt),
            of(remote("n")),
            of(remote("m").base_url(&other.url)),
            of(remote("m").extra_body("top_p", 0.5)),
            of(remote("m").header("x-routing-key", "a")),
            of(remote("m").header("x-routing-key", "b")),
            of(Remote::new(Vendor::Vllm, "m").base_url(&server.url)),
        ];
        calls.extend(clients.iter().map(|client| u8::generate(client, "Age?")));
        for (position, call) in calls.into_iter().enumerate() {
            let before = sent();
            call.await.unwrap();
            assert_eq!(sent() - before, round, "{position}");
        }
        let before = sent();
        u16::generate(&usual, "Age?").await.unwrap();
        assert_eq!(sent() - before, round);
    }

    let before = sent();
    let with_key_in_url = format!("{}?api_key={KEY}", server.url);
    for remote in [
        Remote::new(Vendor::OpenAi, "m").base_url(&server.url),
        remote("m").api_key("another"),
        remote("m").header("X-Gateway-Token", KEY),
        remote("m").base_url(with_key_in_url),
    ] {
        u8::generate(&of(remote), "Age?").await.unwrap();
    }
    assert_eq!(sent(), before);

    let odd = remote("m").header("x-pass", KEY).extra_body("pass", KEY);
    u8::generate(&of(odd), "Age?").await.unwrap();
    assert_private(&place.path(), KEY);
}

#[tokio::test]
async fn nothing_of_a_failed_call_is_a_hit() {
    let place = Place::new();
    let model = script(["a", "b", "c"])
        .then(Reply::new("1").with_stop(Stop::CutOff))
        .then(Reply::new("no").with_stop(Stop::Refused))
        .then_fail(Error::new(ErrorKind::Unavailable, "down"))
        .then("7");
    let client = cached(&model, &place);
    for sent in 3..7 {
        u8::generate(&client, "Age?").await.unwrap_err();
        assert_eq!(model.requests().len(), sent);
    }
    assert_eq!(u8::generate(&client, "Age?").await.unwrap(), 7);
}

#[tokio::test]
async fn a_hit_that_a_new_check_rejects_does_not_doom_the_call() {
    let (place, model) = (Place::new(), script(["7", "8"]));
    let client = cached(&model, &place);
    u8::generate(&client, "A number").await.unwrap();
    let is_even = |number: &u8| {
        number
            .is_multiple_of(2)
            .then_some(())
            .ok_or("it is odd".to_owned())
    };
    let ask = |client| u8::generate(client, "A number").attempts(1).check(is_even);

    let replay = replaying(&place);
    assert_eq!(ask(&replay).await.unwrap_err().kind(), ErrorKind::Invalid);
    for _ in 0..2 {
        let response = ask(&client).response().await.unwrap();
        assert_eq!((response.value, response.attempts.len()), (8, 1));
    }
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn a_damaged_file_is_a_miss_and_is_mended() {
    let place = Place::new();
    let ask = async |reply| {
        let client = cached(&script([reply]), &place);
        u32::generate(&client, "A number").await.unwrap()
    };
    ask("1234").await;
    let path = files_under(&place.path()).remove(0);
    let whole = fs::read_to_string(&path).unwrap();

    let other = Place::new();
    u32::generate(&cached(&script(["9"]), &other), "Another")
        .await
        .unwrap();
    let mut damaged = vec![
        whole.replace("\"1234\"", "\"1235\""),
        whole.replace("\"format\": 1", "\"format\": 2"),
        fs::read_to_string(&files_under(&other.path())[0]).unwrap(),
        "\0".repeat(whole.len()),
        "[".repeat(100_000),
    ];
    damaged.extend(
        (0..whole.len() - 1)
            .step_by(37)
            .map(|end| whole[..end].to_owned()),
    );
    for text in damaged {
        fs::write(&path, &text).unwrap();
        assert_eq!((ask("5").await, ask("6").await), (5, 5), "{text}");
    }
    fs::write(&path, whole.replace('\n', "\r\n")).unwrap();
    assert_eq!(ask("5").await, 1234);
}

#[tokio::test]
async fn an_answer_that_cannot_be_written_is_still_returned() {
    let (place, model) = (Place::new(), script(["7"]));
    fs::write(
        place.path().parent().unwrap(),
        "a file, where a folder is needed",
    )
    .unwrap();
    assert_eq!(
        u8::generate(&cached(&model, &place), "Age?").await.unwrap(),
        7
    );
}

#[tokio::test]
async fn a_miss_in_a_replay_says_how_to_record_and_stops_no_batch() {
    let (place, model) = (Place::new(), script(["7"]));
    u8::generate(&cached(&model, &place), "known")
        .await
        .unwrap();
    let client = Client::new(model.clone()).cache(Cache::replay(place.path()));
    let results = u8::batch(&client).concurrency(1).run(["new", "known"]);
    let results = crate::outcomes(results).await;
    let miss = results[0].as_ref().unwrap_err();
    assert_eq!(miss.kind(), ErrorKind::Config);
    assert!(
        miss.message()
            .contains(&format!("Cache::new({:?})", place.path()))
    );
    assert_eq!(results[1].as_ref().unwrap().value, 7);
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn confidence_and_a_confirmed_doubt_come_again() {
    let place = Place::new();
    let sure = Reply::new("7").with_tokens([Token::new("7", -0.123_456_789_012_345_67)]);
    let doubtful = "It could be 7, but I am not sure.";
    let model = Scripted::default().then(sure).then(doubtful).then("7");
    let client = cached(&model, &place).confidence(true);
    let ask = async |prompt| u8::generate(&client, prompt).response().await.unwrap();
    let confidence = ask("Sure?").await.confidence("").unwrap();
    assert_eq!(ask("Sure?").await.confidence(""), Some(confidence));
    for _ in 0..2 {
        assert_eq!(ask("Unsure?").await.attempts.len(), 2);
    }
    assert_eq!(model.requests().len(), 3);
}

/// Asks three times, and takes the middle reply.
struct Median;

impl Advisor for Median {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let asked = (0..3).map(|_| next.run(request.clone()));
            let mut replies = futures_util::future::try_join_all(asked).await?;
            replies.sort_by_key(|reply| reply.text.clone());
            Ok(replies.remove(1))
        })
    }
}

#[tokio::test]
async fn an_advisor_that_asks_the_same_again_gets_each_reply() {
    let (place, model) = (Place::new(), script(["9", "1", "5"]));
    let client = cached(&model, &place).advisor(Median);
    for _ in 0..2 {
        assert_eq!(u8::generate(&client, "Guess").await.unwrap(), 5);
    }
    assert_eq!(model.requests().len(), 3);
}
