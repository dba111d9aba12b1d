//! Sources that are too long for one request.

use crate::ledger::{Entry, LAYOUTS, Ledger, Reader, entries_in};
use crate::matching::awkward_text;
use futures_util::StreamExt;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use structout::chat::{Output, Reply, Request, Stop};
use structout::convert::{Csv, List, RuntimeSchema};
use structout::{Dialect, Error, ErrorKind, Event, Structured, ViolationKind};
use structout_tests::models::Model;
use structout_tests::paths;
use structout_tests::section;

const ANY: usize = usize::MAX;

#[tokio::test]
async fn each_record_comes_once_in_order_and_at_its_own_place() {
    for layout in LAYOUTS {
        for context in [500, 700, 1100, 3000, ANY] {
            let ledger = Ledger::new(400, layout);
            let model = Reader::new(context, entries_in);
            let full = Vec::<Entry>::extract(&model.client(), &ledger.text)
                .response()
                .await
                .unwrap();
            assert!(
                full.value == ledger.entries,
                "{layout:?} in {context}: {} entries",
                full.value.len()
            );
            ledger.assert_placed(&full, "");
            assert_eq!(full.attempts.len(), model.log().answered);
            assert_eq!(full.usage.input_tokens, 100 * full.attempts.len() as u64);
        }
    }
}

#[tokio::test]
async fn the_size_that_worked_is_kept_and_chunks_run_side_by_side() {
    let ledger = Ledger::new(2000, LAYOUTS[0]);
    let model = Reader::new(1000, entries_in);
    let seen = Mutex::new(Vec::new());
    let call = Vec::<Entry>::extract(&model.client(), &ledger.text);
    call.progress(|progress| seen.lock().unwrap().push((progress.done, progress.total)))
        .await
        .unwrap();
    let log = model.log();
    let halvings = (ledger.text.len() / 1000).ilog2() as usize + 1;
    assert!(log.too_long <= halvings + 1, "{}", log.too_long);
    assert_eq!(log.most_at_once, 4);
    let (seen, total) = (seen.into_inner().unwrap(), ledger.text.len());
    assert!(seen.is_sorted() && seen.len() > 50);
    assert_eq!(
        [seen[0], seen[seen.len() - 1]],
        [(0, total), (total, total)]
    );
}

#[derive(Debug, Structured)]
#[structured(check = has_total)]
struct Book {
    #[structured(quoted)]
    owner: String,
    total: u32,
    #[structured(len = 100..)]
    entries: Vec<Entry>,
    #[structured(quoted)]
    auditor: Option<String>,
}

fn has_total(book: &Book) -> Result<(), &'static str> {
    let is_right = book.entries.iter().map(|entry| entry.sum).sum::<u32>() == book.total;
    is_right.then_some(()).ok_or("the total is wrong")
}

fn book_in(text: &str) -> Value {
    let after = |label: &str| Some(text.split_once(label)?.1.split_once('.')?.0);
    let mut book = json!({"owner": after("Owner: "), "entries": entries_in(text)});
    if let Some(total) = after("Total: ") {
        book["total"] = total.parse::<u32>().unwrap().into();
    }
    book
}

#[tokio::test]
async fn a_chunk_may_leave_out_any_field_and_the_whole_may_not() {
    let ledger = Ledger::new(300, LAYOUTS[0]);
    let total: u32 = ledger.entries.iter().map(|entry| entry.sum).sum();
    let client = Reader::new(ANY, book_in)
        .client()
        .chunk_chars(900)
        .attempts(1);
    let text = format!("{}Owner: Dee. Total: {total}.", ledger.text);
    let checks = Mutex::new(0);
    let count = |_: &Book| {
        *checks.lock().unwrap() += 1;
        async { Vec::new() }
    };
    let full = Book::extract(&client, &text)
        .check_async(count)
        .response()
        .await
        .unwrap();
    assert_eq!((&*full.value.owner, &full.value.auditor), ("Dee", &None));
    assert!(full.value.entries == ledger.entries);
    ledger.assert_placed(&full, "/entries");
    assert_eq!(checks.into_inner().unwrap(), 1);

    let error = Book::extract(&client, &ledger.text).await.unwrap_err();
    assert_eq!(paths(error.violations()), ["/owner", "/total"]);
    assert_eq!(
        error.last_value().unwrap()["entries"]
            .as_array()
            .unwrap()
            .len(),
        300
    );
    let error = Book::extract(&client, text.replace("Total: ", "Total: 1"))
        .await
        .unwrap_err();
    assert_eq!(error.violations()[0].to_string(), "the total is wrong");
}

#[tokio::test]
async fn a_chunks_schema_forces_nothing_and_keeps_the_choices() {
    for dialect in [
        Dialect::Full,
        Dialect::OpenAi,
        Dialect::Anthropic,
        Dialect::Ollama,
    ] {
        let model = Model::new(
            dialect,
            |_| r#"{"owner": null, "total": null, "entries": null, "auditor": null}"#,
        );
        let call = Book::extract(&model.client(), "Some words. ".repeat(40)).chunk_chars(200);
        let error = call
            .choices("/entries/*/name", ["Ann Lee"])
            .await
            .unwrap_err();
        assert_eq!(paths(error.violations()), ["/owner", "/total", "/entries"]);
        let Output::Native(schema) = &model.requests()[0].output else {
            panic!()
        };
        assert!(schema.json.contains(r#""enum":["Ann Lee"]"#));
        let nothing = match dialect {
            Dialect::OpenAi => {
                json!({"owner": null, "total": null, "entries": [], "auditor": null})
            }
            _ => json!({"entries": []}),
        };
        assert!(
            jsonschema::is_valid(&serde_json::from_str(&schema.json).unwrap(), &nothing),
            "{}",
            schema.json
        );
    }
}

#[tokio::test]
async fn a_failed_chunk_fails_the_call_and_names_its_bytes() {
    let ledger = Ledger::new(200, LAYOUTS[0]);
    let (before, after) = ledger
        .text
        .split_at(ledger.text[2000..].find('<').unwrap() + 2000);
    let text = format!("{before}SMUDGE\n{after}");
    for (kind, reply) in [
        (ErrorKind::Invalid, Reply::new("NO_ANSWER: it is smudged")),
        (
            ErrorKind::Refused,
            Reply::new("No.").with_stop(Stop::Refused),
        ),
        (ErrorKind::CutOff, Reply::new("[").with_stop(Stop::CutOff)),
    ] {
        let model = Reader::replying(ANY, move |source, _| match source.contains("SMUDGE") {
            true => Ok(reply.clone()),
            false => Ok(entries_in(source).to_string().into()),
        });
        let error = Vec::<Entry>::extract(&model.client(), &text)
            .chunk_chars(500)
            .await
            .unwrap_err();
        let [gap] = error.gaps() else {
            panic!("{error}")
        };
        assert!(
            error.kind() == kind && text[gap.clone()].contains("SMUDGE") && gap.len() < 1000,
            "{error}"
        );
        assert!(error.to_string().starts_with(&format!("bytes {gap:?} ")));
        assert!((160..=200).contains(&error.last_value().unwrap().as_array().unwrap().len()));
        assert!(model.log().answered < 60, "{}", model.log().answered);
    }
}

#[tokio::test]
async fn a_dead_key_or_a_spent_budget_ends_the_reading() {
    let text = Ledger::new(1000, LAYOUTS[0]).text;
    let dead = Reader::replying(ANY, |_, _| Err(Error::new(ErrorKind::Auth, "bad key")));
    let error = Vec::<Entry>::extract(&dead.client(), &text)
        .chunk_chars(500)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.gaps().to_vec(), dead.log().answered),
        (ErrorKind::Auth, Vec::from_iter(Some(0..text.len())), 4)
    );

    let client = Reader::new(ANY, entries_in)
        .client()
        .chunk_chars(500)
        .token_budget(600);
    let error = Vec::<Entry>::extract(&client, &text).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.usage().total_tokens()),
        (ErrorKind::Budget, 600)
    );
    assert_eq!(error.gaps()[0].end, text.len());
}

#[tokio::test]
async fn a_chunk_that_declines_is_asked_whether_it_is_empty() {
    let model = Reader::replying(ANY, |source, request| match request.messages.len() {
        1 if !source.contains('<') => Ok("NO_ANSWER: there are no entries".into()),
        _ => Ok(entries_in(source).to_string().into()),
    });
    let text = format!(
        "{}{}<Bob paid 5 for jam>",
        "Nothing here. ".repeat(50),
        "\n".repeat(2000)
    );
    let full = Vec::<Entry>::extract(&model.client(), text)
        .chunk_chars(300)
        .response()
        .await
        .unwrap();
    assert_eq!(full.value.len(), 1);
    assert_eq!(
        full.attempts[0].violations[0].kind(),
        ViolationKind::NoAnswer
    );
}

#[tokio::test]
async fn of_an_item_across_a_cut_the_whole_one_is_kept() {
    #[derive(Debug, PartialEq, Structured)]
    #[structured(quoted)]
    struct Order {
        id: Option<String>,
        title: Option<String>,
        goods: Vec<String>,
    }
    // It gives as much of an order as the chunk has.
    let orders_in = |text: &str| {
        let order = |written: &str| {
            let words = |initial| {
                written
                    .split(' ')
                    .filter(move |word| word.starts_with(initial))
            };
            let title =
                Some(words('t').collect::<Vec<_>>().join(" ")).filter(|title| !title.is_empty());
            json!({"id": words('i').next(), "title": title, "goods": Vec::from_iter(words('g'))})
        };
        text.split('|')
            .filter(|written| !written.trim().is_empty())
            .map(order)
            .collect()
    };
    let text: String = (0..60)
        .map(|n| format!("i{n} ta{n} tb{n} tc{n} ga{n} gb{n} gc{n} | "))
        .collect();
    let client = Reader::new(ANY, orders_in).client();
    let whole = Vec::<Order>::extract(&client, &text).await.unwrap();
    for chars in 100..140 {
        assert_eq!(
            Vec::<Order>::extract(&client, &text)
                .chunk_chars(chars)
                .await
                .unwrap(),
            whole,
            "{chars}"
        );
    }
}

/// The chunks that a text is cut into.
async fn chunks_of(text: &str, chars: usize) -> Vec<String> {
    let model = Model::new(Dialect::Full, |_| "[]");
    let call = model.client().call(List, "List them.").source(text);
    call.chunk_chars(chars).await.unwrap();
    let source = |request: &Request| section(&request.messages[0].text, "source").to_owned();
    model.requests().iter().map(source).collect()
}

#[tokio::test]
async fn each_byte_of_any_text_is_in_one_chunk() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let text = format!("x{}", awkward_text(&mut random, 200));
        let chars = random.usize(..60);
        let chunks = chunks_of(&text, chars).await;
        let visible = |text: &str| text.replace(char::is_whitespace, "");
        assert_eq!(visible(&chunks.concat()), visible(&text), "{chars}");
        let quoted = Reader::new(ANY, |_| json!([])).client();
        assert!(
            Vec::<Entry>::extract(&quoted, &text)
                .chunk_chars(chars)
                .await
                .unwrap()
                .is_empty()
        );
    }
    let text =
        "Dr. Lee gave 2.5 mg to Mr. Ho. Then he left the ward.\n\nThe end came. It was late.";
    let chunks = chunks_of(text, 42).await;
    assert_eq!(chunks[0], "Dr. Lee gave 2.5 mg to Mr. Ho. Then he ");
}

#[tokio::test]
async fn sets_maps_and_tables_are_merged_too() {
    let ledger = Ledger::new(120, LAYOUTS[0]);
    let rows = |source: &str| entries_in(source).as_array().unwrap().clone();
    let table = Reader::replying(800, move |source, _| {
        let row = |entry: Value| format!("\n{},{},{}", entry["name"], entry["sum"], entry["goods"]);
        Ok(format!(
            "name,sum,goods{}",
            rows(source).into_iter().map(row).collect::<String>()
        )
        .into())
    });
    let call = table
        .client()
        .call(Csv::<Entry>::new(), "List them.")
        .source(&ledger.text);
    assert!(call.await.unwrap() == ledger.entries);

    let names = Reader::new(800, move |source| {
        rows(source)
            .iter()
            .map(|entry| entry["name"].to_string())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    });
    assert_eq!(
        BTreeSet::<String>::extract(&names.client(), &ledger.text)
            .await
            .unwrap()
            .len(),
        3
    );

    let by_key = Reader::new(800, |source| json!({"all": entries_in(source)}));
    let map = BTreeMap::<String, Vec<Entry>>::extract(&by_key.client(), &ledger.text)
        .await
        .unwrap();
    assert!(map["all"] == ledger.entries);

    let error = table
        .client()
        .text("Sum it up.")
        .source(&ledger.text)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong);
}

#[tokio::test]
async fn streams_and_batches_go_on_in_chunks_after_a_cut_off() {
    let ledger = Ledger::new(60, LAYOUTS[0]);
    let model = Reader::replying(ANY, |source, _| {
        let json = entries_in(source).to_string();
        Ok(match json.get(..900) {
            Some(start) => Reply::new(start).with_stop(Stop::CutOff),
            None => json.into(),
        })
    });
    let call = || Vec::<Entry>::extract(&model.client(), &ledger.text).trust_prose(true);
    let items: Vec<_> = call().items().map(Result::unwrap).collect().await;
    assert!(items == ledger.entries);

    let events: Vec<_> = call().stream().map(Result::unwrap).collect().await;
    let is_retry = |event: &Event<_>| matches!(event, Event::Retry(_));
    let from_retry = &events[events.iter().rposition(is_retry).unwrap()..];
    let [
        Event::Retry(why),
        ..,
        Event::Partial(all),
        Event::Done(full),
    ] = from_retry
    else {
        panic!()
    };
    assert_eq!((why.kind(), all.len()), (ErrorKind::CutOff, 60));
    ledger.assert_placed(full, "");

    let mut results = Vec::<Entry>::batch(&model.client())
        .concurrency(2)
        .extract([&ledger.text; 3]);
    while let Some((_, result)) = results.next().await {
        ledger.assert_placed(&result.unwrap(), "");
    }
    assert!(model.log().most_at_once <= 4);
}

#[tokio::test]
async fn rows_are_not_cut_at_their_sentences_and_wrapped_prose_is() {
    for (piece, ending) in [
        ("Row 1. It has tea. It is paid\n", "paid\n"),
        ("It goes on\nfor a while, and\nends. ", "ends. "),
    ] {
        let chunks = chunks_of(&piece.repeat(50), 200).await;
        assert!(
            chunks.len() > 5 && chunks.iter().all(|chunk| chunk.ends_with(ending)),
            "{chunks:?}"
        );
    }
}

#[tokio::test]
async fn a_tuple_of_an_older_draft_is_not_joined_like_a_list() {
    let pair = json!({"type": "array", "items": [{"type": "number"}, {"type": "number"}]});
    let schema = RuntimeSchema::from_value(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {"at": pair},
    }));
    let model = Model::new(Dialect::Full, |_| r#"{"at": [1, 2]}"#);
    let call = model.client().call(schema.unwrap(), "Where?");
    let call = call.source("It lies at 1, 2.\n".repeat(60));
    assert_eq!(call.chunk_chars(400).await.unwrap(), json!({"at": [1, 2]}));
    assert!(model.requests().len() > 1);
}
