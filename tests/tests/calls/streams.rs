//! Partial values, items and text.

use crate::{BAD, GOOD, capable, script};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Debug;
use structout::chat::{Chunk, Provider, Reply, Request, Scripted, Stop};
use structout::{
    BoxFuture, BoxStream, Client, Dialect, Error, ErrorKind, Event, Mode, Partial, Structured,
    TextEvent,
};
use structout_tests::cases::{self, Case, Expect};
use structout_tests::types::{Action, Actor, Answer, Invoice, Priority, Ticket};
use structout_tests::{same_json, with_type};

async fn partials<T: Structured>(model: Scripted) -> Vec<Partial<T>> {
    let events = T::generate(&Client::new(model.with_chunk_size(1)), "").stream();
    events
        .filter_map(async |event| {
            if let Event::Partial(partial) = event.unwrap() {
                Some(partial)
            } else {
                None
            }
        })
        .collect()
        .await
}

fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut all = Vec::from_iter(all);
    all.dedup();
    all
}

#[tokio::test]
async fn strings_grow_and_numbers_and_variants_show_only_when_complete() {
    let reply = r#"{"invoiceNumber": "INV-1", "postalCode": "\u00e9\ud83d\ude00", "total": 125.5, "lines": [{"description": "a", "quantity": 12, "unitPrice": 1}]}"#;
    let seen = partials::<Invoice>(script([reply])).await;
    assert_eq!(
        distinct(seen.iter().map(|partial| partial.postal_code.as_deref())),
        [None, Some(""), Some("é"), Some("é😀")]
    );
    assert_eq!(
        distinct(seen.iter().map(|partial| partial.total)),
        [None, Some(125.5)]
    );
    assert_eq!(
        distinct(
            seen.iter()
                .map(|partial| partial.lines.as_ref()?.first()?.quantity)
        ),
        [None, Some(12)]
    );

    let seen = partials::<Ticket>(script([
        r#"{"priority": "high", "title": "t", "assignee": null}"#,
    ]))
    .await;
    assert!(
        seen.iter()
            .all(|partial| matches!(partial.priority, None | Some(Priority::High)))
    );
    assert_eq!(
        format!("{:?}", seen.last().unwrap()),
        r#"Ticket { title: Some("t"), priority: Some(High), tags: None, assignee: Some(None) }"#
    );
}

#[tokio::test]
async fn an_enum_shows_once_its_variant_is_known() {
    let seen = partials::<Action>(script([r#"{"type": "search", "query": "ab"}"#])).await;
    let query = |partial| {
        if let Partial::<Action>::Search { query } = partial {
            query
        } else {
            panic!("another variant")
        }
    };
    assert_eq!(
        distinct(seen.into_iter().map(query)),
        [None, Some("".into()), Some("a".into()), Some("ab".into())]
    );
    let seen = partials::<Answer>(script([r#"{"text": "a", "source": "b"}"#])).await;
    assert!(
        !seen.is_empty()
            && seen
                .iter()
                .all(|partial| matches!(partial, Partial::<Answer>::Cited { .. }))
    );
}

#[tokio::test]
async fn reasoning_never_shows_as_data() {
    let draft = GOOD.replace("Ada", "Zed");
    for reasoning in [
        format!("<think>\n{draft}\n</think>\n"),
        format!("Maybe {draft}, hmm.\n</think>\n"),
        format!("<|channel|>analysis<|message|>{draft}<|end|>"),
    ] {
        let seen =
            partials::<Actor>(script([&*(reasoning + "Here it is:\n```json\n" + GOOD)])).await;
        assert_eq!(
            distinct(seen.into_iter().filter_map(|partial| partial.name)),
            ["", "A", "Ad", "Ada"]
        );
    }
}

#[tokio::test]
async fn partials_are_lifted_from_the_vendors_form() {
    let reply = r#"{"value": [{"key": "k", "value": {"0": "ab", "1": 12}}]}"#;
    let seen = partials::<BTreeMap<String, (String, u8)>>(
        script([reply]).with_profile(capable(Dialect::OpenAi)),
    )
    .await;
    let entries = distinct(
        seen.iter()
            .filter_map(|map| map.get("k"))
            .map(|(text, number)| (text.as_deref(), *number)),
    );
    assert_eq!(
        entries,
        [
            (None, None),
            (Some(""), None),
            (Some("a"), None),
            (Some("ab"), None),
            (Some("ab"), Some(12))
        ]
    );
    assert_eq!(
        distinct(
            partials::<String>(
                script([r#"{"value": "ab"}"#]).with_profile(capable(Dialect::OpenAi))
            )
            .await
        ),
        ["", "a", "ab"]
    );
}

#[tokio::test]
async fn a_failed_attempt_is_followed_by_retry_and_done_equals_the_response() {
    let events: Vec<_> = Actor::generate(&Client::new(script([BAD, GOOD])), "")
        .stream()
        .map(Result::unwrap)
        .collect()
        .await;
    let name = |event: &Event<Actor>| format!("{event:?}").split('(').next().unwrap().to_owned();
    assert_eq!(
        distinct(events.iter().map(name)),
        ["Partial", "Retry", "Partial", "Done"]
    );
    assert!(
        events
            .iter()
            .any(|event| matches!(event, Event::Retry(why) if why.violations().len() == 2))
    );
    let whole = Actor::generate(&Client::new(script([BAD, GOOD])), "")
        .response()
        .await
        .unwrap();
    assert_eq!(
        format!("{:?}", events.last().unwrap()),
        format!("Done({whole:?})")
    );
}

/// Sends set chunks, and then stalls or ends.
struct Pieces(Vec<Result<Chunk, Error>>, bool);

impl Provider for Pieces {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(Reply::from_chunks(self.stream(request)))
    }

    fn stream<'a>(&'a self, _: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
        stream::iter(self.0.clone())
            .chain(stream::pending().take(usize::from(self.1)))
            .boxed()
    }
}

#[tokio::test]
async fn the_result_is_the_same_wherever_the_chunks_split() {
    let mut rng = fastrand::Rng::with_seed(6);
    for case in cases::all().into_iter().filter(Case::is_typed_json) {
        for longest in [1, 3, 9, 40] {
            let mut chars = case.reply.chars().peekable();
            let pieces = std::iter::from_fn(|| {
                chars.peek().is_some().then(|| {
                    Ok(Chunk::Text(
                        chars.by_ref().take(rng.usize(1..=longest)).collect(),
                    ))
                })
            });
            let chunks = pieces
                .chain([Ok(Chunk::End {
                    stop: Stop::Done,
                    usage: Default::default(),
                })])
                .collect();
            let client = Client::new(Pieces(chunks, false))
                .attempts(1)
                .trust_prose(true);
            with_type!(&*case.r#type, T => {
                let streamed = match T::generate(&client, "").stream().collect::<Vec<_>>().await.pop().unwrap() {
                    Ok(Event::Done(response)) => Some(json!(response.value)),
                    last => last.map(|_| panic!("no `Done`")).ok(),
                };
                assert_eq!(streamed, T::parse(&case.reply).ok().map(|value| json!(value)), "{}", case.id);
            });
            match &*case.r#type {
                "Vec<Actor>" => items_match_the_list::<Actor>(&client, &case.reply).await,
                "Vec<String>" => items_match_the_list::<String>(&client, &case.reply).await,
                _ => {}
            }
        }
    }
}

async fn items_match_the_list<T: Structured + Debug + Send>(client: &Client, reply: &str) {
    let items: Result<Vec<T>, Error> = Vec::generate(client, "")
        .items()
        .collect::<Vec<_>>()
        .await
        .into_iter()
        .collect();
    assert_eq!(
        format!("{:?}", items.ok()),
        format!("{:?}", Vec::<T>::parse(reply).ok()),
        "{reply}"
    );
}

#[tokio::test]
async fn an_item_is_handed_over_as_soon_as_it_closes() {
    let long = GOOD.replace("Arc", &"a, ".repeat(50_000));
    let text = format!("```json\n[{GOOD}, {long}");
    let pieces = text
        .as_bytes()
        .chunks(4)
        .map(|piece| Ok(Chunk::Text(String::from_utf8(piece.to_vec()).unwrap())));
    let client = Client::new(Pieces(pieces.collect(), true)).trust_prose(true);
    let mut items = Vec::<Actor>::generate(&client, "").items();
    for len in [3, 150_000] {
        let item = tokio::time::timeout(std::time::Duration::from_secs(60), items.next())
            .await
            .expect("the item was held back");
        assert_eq!(item.unwrap().unwrap().movies[0].len(), len);
    }
}

async fn items(client: Client) -> Vec<Result<u8, ErrorKind>> {
    let items = Vec::<u8>::generate(&client, "").items();
    let kinds = items.map(|item| item.map_err(|error| error.kind()));
    kinds.collect().await
}

#[tokio::test]
async fn a_bad_item_or_a_cut_off_list_ends_in_an_error_and_nothing_comes_twice() {
    let native = |model: Scripted| Client::new(model.with_profile(capable(Dialect::Full)));
    assert_eq!(
        items(native(script(["[1, 2, -3, 4]", "[1, 2, 3, 4]"]))).await,
        [Ok(1), Ok(2), Err(ErrorKind::Invalid)]
    );
    assert_eq!(
        items(native(script(["[-1, 2]", "[1, 2]"]))).await,
        [Ok(1), Ok(2)]
    );
    let cut_off = Scripted::new([Reply::new("[1, 25").with_stop(Stop::CutOff)]);
    assert_eq!(
        items(native(cut_off)).await,
        [Ok(1), Err(ErrorKind::CutOff)]
    );
    let wrapped = script([r#"{"value": [1, 2, -3]}"#]).with_profile(capable(Dialect::OpenAi));
    assert_eq!(
        items(Client::new(wrapped)).await,
        [Ok(1), Ok(2), Err(ErrorKind::Invalid)]
    );
}

#[tokio::test]
async fn items_wait_for_the_end_where_the_model_could_withdraw_them() {
    for replies in [
        ["[1, 2]</think>[3, 4]", "", ""],
        ["[1, 2, -3]", "[3, 4]", "[3, 4]"],
        ["[1, 2]\nNein, das stimmt nicht.", "[3, 4]", ""],
    ] {
        let items = items(Client::new(script(replies))).await;
        assert_eq!(items, [Ok(3), Ok(4)], "{replies:?}");
    }
    let declined = script(["Zum Beispiel:\n[1, 2]", "NO_ANSWER: none are given"]);
    assert_eq!(
        items(Client::new(declined)).await,
        [Err(ErrorKind::Refused)]
    );
}

#[tokio::test]
async fn items_of_two_lists_are_never_spliced() {
    let reply = "Format: [1, 2] with one number a person.\n```json\n[30, 40, 50]\n```";
    let client = Client::new(script([reply]).with_chunk_size(1)).trust_prose(true);
    assert_eq!(items(client).await, [Ok(1), Ok(2), Err(ErrorKind::Invalid)]);
}

#[tokio::test]
async fn items_wait_in_json_mode_which_enforces_no_schema() {
    let replies = [
        r#"{"value": [1, 2], "note": "only examples"}"#,
        r#"{"value": [3]}"#,
    ];
    let model = script(replies).with_profile(capable(Dialect::Full));
    assert_eq!(items(Client::new(model).mode(Mode::Json)).await, [Ok(3)]);
}

#[tokio::test]
async fn a_reply_that_is_only_its_answer_streams_without_a_retry() {
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Order {
        r#type: String,
        items: Vec<u8>,
    }
    async fn has_retry<T: Structured>(reply: &str) -> bool {
        let events = T::generate(&Client::new(script([reply]).with_chunk_size(1)), "").stream();
        events
            .any(async |event| matches!(event.unwrap(), Event::Retry(_)))
            .await
    }
    assert!(!has_retry::<Order>(r#"{"type": "a", "items": [1]}"#).await);
    for reply in ["[]", "[12345]", "```json\n[1]\n```"] {
        assert!(!has_retry::<Vec<u32>>(reply).await, "{reply}");
    }
}

/// Whether `whole` could have grown from `part`.
fn is_prefix(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        (Value::Array(part), Value::Array(whole)) => {
            let mut pairs = part.iter().zip(whole);
            part.len() <= whole.len() && pairs.all(|(part, whole)| is_prefix(part, whole))
        }
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| is_prefix(part, whole))),
        _ => same_json(part, whole),
    }
}

#[tokio::test]
async fn each_partial_since_the_last_retry_is_a_prefix_of_the_value() {
    let mut compared = 0;
    for case in cases::all() {
        if !case.is_typed_json() || case.expect == Expect::Refuse {
            continue;
        }
        let value = case.value.to_string();
        let model = script([&*case.reply, &value, &value]).with_chunk_size(1);
        let events: Vec<Value> = with_type!(&*case.r#type, T => {
            let events = T::generate(&Client::new(model), "").stream();
            events.map(|event| json!(event.unwrap())).collect().await
        });
        let (done, earlier) = events.split_last().unwrap();
        let value = &done["done"]["value"];
        assert!(case.allows(value), "{}: {done}", case.id);
        for partial in earlier.iter().rev().map_while(|event| event.get("partial")) {
            assert!(
                is_prefix(partial, value),
                "{}: {partial} of {value}",
                case.id
            );
            compared += 1;
        }
    }
    assert!(compared > 1_000, "{compared}");
}

#[tokio::test]
async fn a_stream_that_ends_without_its_end_is_an_error() {
    let client = Client::new(Pieces(vec![Ok(Chunk::Text(GOOD.into()))], false));
    let last = Actor::generate(&client, "")
        .stream()
        .collect::<Vec<_>>()
        .await
        .pop()
        .unwrap();
    assert_eq!(last.unwrap_err().kind(), ErrorKind::Unavailable);
}

#[tokio::test]
async fn plain_text_streams() {
    let events: Vec<_> = Client::new(script(["Hello there"]))
        .text("")
        .stream()
        .map(Result::unwrap)
        .collect()
        .await;
    let [
        TextEvent::Delta(a),
        TextEvent::Delta(b),
        TextEvent::Delta(c),
        TextEvent::Done(done),
    ] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!(
        [a, b, c, &done.value],
        ["Hell", "o th", "ere", "Hello there"]
    );
}

#[tokio::test]
async fn snapshots_thin_out_as_the_value_grows() {
    let reply = json!(vec!["word"; 30_000]).to_string();
    let events = Vec::<String>::generate(&Client::new(script([&*reply])), "").stream();
    let copied: usize = events
        .map(|event| {
            if let Ok(Event::Partial(items)) = event {
                items.len()
            } else {
                0
            }
        })
        .collect::<Vec<_>>()
        .await
        .iter()
        .sum();
    assert!((30_000..40 * 30_000).contains(&copied), "{copied}");
}

#[tokio::test]
async fn the_text_of_a_stream_that_breaks_off_is_not_free() {
    let chunks = stream::iter([Ok(Chunk::Text("x".repeat(300)))]);
    let usage = Reply::from_chunks(chunks).await.unwrap_err().usage();
    assert_eq!((usage.output_tokens, usage.estimated_tokens), (100, 100));
    assert_eq!(usage.cost(), None);
}
