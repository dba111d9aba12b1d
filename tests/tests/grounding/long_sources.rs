//! What a long source costs, what its chunks are shown, and what a stream shows of it.

use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use structout::chat::{Provider, Reply, Request, Stop};
use structout::{BoxFuture, Client, Dialect, Error, ErrorKind, Event, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::models::Model;
use structout_tests::section;
use structout_tests::server::{Answer, Received, Server};

#[derive(Debug, Clone, PartialEq, Structured)]
#[structured(quoted)]
struct Payment {
    payer: String,
    amount: u32,
}

fn ledger(rows: usize) -> String {
    (0..rows)
        .map(|row| format!("Paid by K{row}: {}\n", 100 + row))
        .collect()
}

fn payments_in(request: &Request) -> Value {
    let payment = |line: &str| {
        let (payer, amount) = line.strip_prefix("Paid by ")?.split_once(": ")?;
        Some(json!({"payer": payer, "amount": amount.parse::<u32>().ok()?}))
    };
    section(&request.messages[0].text, "source")
        .lines()
        .filter_map(payment)
        .collect()
}

fn reader() -> Model {
    Model::new(Dialect::Full, |request| payments_in(request).to_string())
}

#[tokio::test]
async fn a_list_is_cut_above_50_000_characters_and_plain_rows_need_no_question() {
    for (rows, requests) in [(2400, 1), (2700, 2), (9000, 4)] {
        let (model, source) = (reader(), ledger(rows));
        let payments = Vec::<Payment>::extract(&model.client(), &source)
            .await
            .unwrap();
        assert_eq!((payments.len(), model.requests().len()), (rows, requests));
        let sent: usize = model
            .requests()
            .iter()
            .map(|request| request.messages[0].text.len())
            .sum();
        assert!(sent < source.len() + source.len() / 10, "{sent}");
    }
    let model = reader();
    let whole = Vec::<Payment>::extract(&model.client(), ledger(2700)).chunk_chars(usize::MAX);
    assert_eq!(
        (whole.await.unwrap().len(), model.requests().len()),
        (2700, 1)
    );

    let model = Model::new(Dialect::Full, |_| r#"{"payer": "K1", "amount": 101}"#);
    Payment::extract(&model.client(), ledger(9000))
        .await
        .unwrap();
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn a_chunk_is_shown_what_a_reader_would_remember() {
    let prose = "The ward was quiet, and nothing of note took place that day.\n".repeat(60);
    let rows = "| tea | 5 |\n".repeat(400);
    let source = format!(
        "Annual report\n\n{prose}# Clinics\n## East\n{prose}## North\nPatient: Ida Marsh\n{prose}\n| Drug | Dose |\n|---|---|\n{rows}"
    );
    let model = Model::new(Dialect::Full, |_| "[]");
    Vec::<String>::extract(&model.client(), &source)
        .chunk_chars(2000)
        .await
        .unwrap();
    let prompts: Vec<_> = model
        .requests()
        .into_iter()
        .map(|mut request| request.messages.remove(0).text)
        .collect();
    assert_eq!(
        String::from_iter(prompts.iter().map(|prompt| section(prompt, "source"))),
        source
    );

    let before = section(prompts.last().unwrap(), "before");
    let remembered = [
        "Annual report\n",
        "# Clinics\n",
        "## North\n",
        "Patient: Ida Marsh\n",
        "| Drug | Dose |\n",
    ];
    assert!(
        remembered
            .map(|line| before.find(line).unwrap())
            .is_sorted(),
        "{before}"
    );
    assert!(!before.contains("East") && before.len() < 700, "{before}");
    assert!(section(&prompts[1], "source").starts_with(section(&prompts[0], "after")));
}

#[tokio::test]
async fn a_model_that_runs_away_is_paid_a_bounded_number_of_times() {
    for rows in [3000, 30_000] {
        let source = ledger(rows).replace("49: ", "49: ......");
        let model = Model::new(Dialect::Full, |request| {
            match section(&request.messages[0].text, "source").contains("......") {
                true => Reply::new("[").with_stop(Stop::CutOff),
                false => payments_in(request).to_string().into(),
            }
        });
        let error = Vec::<Payment>::extract(&model.client(), &source)
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CutOff);
        let requests = model.requests();
        let runs_away =
            |request: &&Request| section(&request.messages[0].text, "source").contains("......");
        let counts = (requests.iter().filter(runs_away).count(), requests.len());
        assert!(counts.0 <= 40 && counts.1 <= 120, "{counts:?}");
    }
}

/// It never answers for the last row.
struct Stalling;

impl Provider for Stalling {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        match section(&request.messages[0].text, "source").contains("K199:") {
            true => Box::pin(std::future::pending()),
            false => Box::pin(async { Ok(payments_in(request).to_string().into()) }),
        }
    }
}

/// What a stream yields before it has to wait.
fn ready_events<T>(mut events: impl StreamExt<Item = T> + Unpin) -> Vec<T> {
    (0..10_000)
        .filter_map(|_| events.next().now_or_never().flatten())
        .collect()
}

#[tokio::test]
async fn a_stream_shows_the_items_of_finished_chunks_in_order() {
    let source = ledger(200);
    let all = Vec::<Payment>::extract(&reader().client(), &source)
        .await
        .unwrap();
    let call = || Vec::<Payment>::extract(&Client::new(Stalling), &source).chunk_chars(600);

    let items: Vec<_> = ready_events(call().items())
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert!(
        items.len() > 150 && all.starts_with(&items),
        "{}",
        items.len()
    );

    let length = |event| match event {
        Ok(Event::<Vec<Payment>>::Partial(rows)) => rows.len(),
        _ => panic!(),
    };
    let lengths: Vec<_> = ready_events(call().stream())
        .into_iter()
        .map(length)
        .collect();
    assert!(lengths.len() > 3 && lengths.is_sorted(), "{lengths:?}");
}

#[derive(Debug, Structured)]
#[structured(check = adds_up)]
struct Book {
    total: u32,
    payments: Vec<Payment>,
}

fn adds_up(book: &Book) -> Result<(), &'static str> {
    let sum: u32 = book.payments.iter().map(|payment| payment.amount).sum();
    (sum == book.total)
        .then_some(())
        .ok_or("the total is not the sum")
}

#[tokio::test]
async fn a_check_that_fails_on_the_merged_value_is_asked_about() {
    let source = ledger(100) + "Carried over: 7777\nTotal: 14950\n";
    let model = Model::new(Dialect::Full, |request| {
        let prompt = &request.messages[0].text;
        let total = match prompt.contains("the total is not the sum") {
            true => section(prompt, "source")
                .contains("Total: 14950")
                .then_some(14950),
            false => section(prompt, "source")
                .contains("Carried")
                .then_some(7777),
        };
        json!({"total": total, "payments": payments_in(request)}).to_string()
    });
    let book = Book::extract(&model.client(), source)
        .chunk_chars(600)
        .await
        .unwrap();
    assert_eq!((book.total, book.payments.len()), (14950, 100));
}

#[tokio::test]
async fn a_quote_that_runs_past_the_context_is_read_to_its_end() {
    #[derive(Structured)]
    struct Notice {
        #[structured(quoted)]
        clause: String,
    }
    let clause = format!("Whereas{} it ends", " the long clause goes on,".repeat(60));
    let source = format!(
        "{}{clause}.\n{}",
        "Preamble.\n".repeat(20),
        "Annex.\n".repeat(90)
    );
    let model = Model::new(Dialect::Full, |request| {
        let [own, after] = ["source", "after"].map(|tag| section(&request.messages[0].text, tag));
        let rest = own
            .find("Whereas")
            .map(|start| [&own[start..], after].concat());
        json!({"clause": rest.as_ref().and_then(|rest| rest.split('.').next()).map(str::trim)})
            .to_string()
    });
    let notice = Notice::extract(&model.client(), source)
        .chunk_chars(400)
        .await
        .unwrap();
    assert_eq!(notice.clause, clause);
}

#[tokio::test]
async fn a_list_that_each_chunk_repeats_from_the_opening_comes_once() {
    let source = format!(
        "Between Harbor Mills and North Forge.\n{}",
        "Both sides agree to this.\n".repeat(200)
    );
    let model = Model::new(Dialect::Full, |request| {
        match request.messages[0].text.contains("Between") {
            true => r#"["Harbor Mills", "North Forge"]"#,
            false => "[]",
        }
    });
    let parties = Vec::<String>::extract(&model.client(), source)
        .chunk_chars(1000)
        .await;
    assert_eq!(parties.unwrap(), ["Harbor Mills", "North Forge"]);
}

#[tokio::test]
async fn a_short_chunks_runs_are_listed_in_the_schema_although_its_context_is_long() {
    let line = json!({"message": {"content": "[]"}, "done": true, "done_reason": "stop"});
    let server = Server::replying([(); 8].map(|()| Answer::new(200, &line))).await;
    let client = Client::new(Remote::new(Vendor::Ollama, "model").base_url(&server.url));
    let source = "Add some warm water to the salt in the jar, and stir it well.\n".repeat(9);
    let call = crate::Quoted::<Vec<String>>::extract(&client, source);
    call.chunk_chars(200).await.unwrap();
    let lists_runs =
        |request: &Received| request.json()["format"].to_string().contains("warm water");
    let requests = server.received();
    assert!(requests.len() == 3 && requests.iter().all(lists_runs));
}
