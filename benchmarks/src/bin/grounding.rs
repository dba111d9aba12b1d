//! Our own time for a long source, with a faultless model whose time is taken off.

use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use structout::chat::{Provider, Reply, Request};
use structout::{BoxFuture, Client, Error, ErrorKind, Structured};

#[derive(Structured)]
#[structured(quoted)]
struct Payment {
    payer: String,
    sum: f64,
    goods: String,
}

const REMARK: &str = "The clerk checked the entry against the receipt, found nothing amiss, and \
    filed it with the others of that week, as the rules of the house have asked since it was founded.";

/// Many of them are alike.
fn ledger(records: usize) -> String {
    let payers = ["Harbor Mills", "Quarry Lane", "Canal Works", "North Forge"];
    let goods = ["green tea", "lamp oil", "rope"];
    let record = |n: usize| {
        let (payer, goods) = (payers[n / 3 % payers.len()], goods[n / 7 % goods.len()]);
        format!(
            "Entry: {payer} paid ${}.50 for {goods}. {REMARK}\n",
            10 + n / 2 % 90
        )
    };
    (0..records).map(record).collect()
}

struct Reader {
    context: usize,
    /// The heading that the payments are given under.
    holder: Option<&'static str>,
    spent: Mutex<Duration>,
}

fn payment_in(entry: &str) -> Option<Value> {
    let (payer, rest) = entry.split_once(" paid $")?;
    let (sum, rest) = rest.split_once(" for ")?;
    let (goods, _) = rest.split_once('.')?;
    Some(json!({"payer": payer, "sum": sum.parse::<f64>().ok()?, "goods": goods}))
}

impl Provider for Reader {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let start = Instant::now();
            let text = &request.messages[0].text;
            if text.len() > self.context {
                return Err(Error::new(ErrorKind::ContextTooLong, "too long"));
            }
            let (_, rest) = text.split_once("<source>\n").unwrap();
            let (source, _) = rest.split_once("\n</source>").unwrap();
            let payments: Value = source.split("Entry: ").filter_map(payment_in).collect();
            let reply = Reply::new(match self.holder {
                Some(holder) => json!([{"holder": holder, "payments": payments}]).to_string(),
                None => payments.to_string(),
            });
            *self.spent.lock().unwrap() += start.elapsed();
            Ok(reply)
        })
    }
}

#[derive(Structured)]
#[structured(quoted)]
struct Account {
    holder: String,
    payments: Vec<Payment>,
}

/// The time for one group that goes on over all chunks.
async fn time_group(records: usize) {
    let text = format!("Account of Harbor Mills Trust\n{}", ledger(records));
    let reader = Arc::new(Reader {
        context: 8_000,
        holder: Some("Harbor Mills Trust"),
        spent: Mutex::default(),
    });
    let start = Instant::now();
    let call = Vec::<Account>::extract(&Client::new(reader.clone()), &text);
    let full = call.response().await.unwrap();
    let ours = start.elapsed() - *reader.spent.lock().unwrap();
    let [Account { holder, payments }] = &full.value[..] else {
        panic!("the group is split")
    };
    assert_eq!((&**holder, payments.len()), ("Harbor Mills Trust", records));
    let requests = full.attempts.len();
    println!(
        "{:>8} bytes in {requests:>4} requests: {ours:>8.1?}   as one group",
        text.len()
    );
}

#[derive(Structured)]
#[structured(quoted)]
struct Codes(Vec<String>);

/// The time to find quotes of which many start alike.
fn time_codes(count: usize) {
    let codes: Vec<_> = (0..count).map(|number| format!("INV-{number}")).collect();
    let (source, reply) = (codes.join("\n"), json!(codes).to_string());
    let start = Instant::now();
    assert_eq!(
        Codes::parse_from(&reply, &source).unwrap().value.0.len(),
        count
    );
    println!("{count:>8} codes: {:.1?}", start.elapsed());
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    time_group(4_500).await;
    time_group(45_000).await;
    time_codes(8_000);
    time_codes(80_000);
    for context in [8_000, usize::MAX] {
        for records in [4_500, 45_000] {
            let text = ledger(records);
            let reader = Arc::new(Reader {
                context,
                holder: None,
                spent: Mutex::default(),
            });
            let start = Instant::now();
            let call = Vec::<Payment>::extract(&Client::new(reader.clone()), &text);
            let full = call.chunk_chars(usize::MAX).response().await.unwrap();
            let ours = start.elapsed() - *reader.spent.lock().unwrap();

            assert_eq!(full.value.len(), records);
            let mut at = 0;
            for (index, (payment, line)) in full
                .value
                .iter()
                .zip(text.split_inclusive('\n'))
                .enumerate()
            {
                assert!(line.contains(&format!(
                    "{} paid ${:.2} for {}",
                    payment.payer, payment.sum, payment.goods
                )));
                for field in ["payer", "sum", "goods"] {
                    assert!(
                        (at..at + line.len())
                            .contains(&full.span(&format!("/{index}/{field}")).unwrap().start)
                    );
                }
                at += line.len();
            }
            let start = Instant::now();
            let page = full.review_html(&text);
            println!(
                "{:>8} bytes in {:>4} requests: {ours:>8.1?}   a page of {:>8} bytes: {:.1?}",
                text.len(),
                full.attempts.len(),
                page.len(),
                start.elapsed(),
            );
        }
    }
}
