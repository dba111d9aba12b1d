//! Our own time for a long source, with a faultless model whose time is taken off.

use serde_json::{Value, json};
use std::sync::Mutex;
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
            let payments: Value = text.split("Entry: ").filter_map(payment_in).collect();
            let reply = Reply::new(payments.to_string());
            *self.spent.lock().unwrap() += start.elapsed();
            Ok(reply)
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for context in [8_000, usize::MAX] {
        for records in [4_500, 45_000] {
            let text = ledger(records);
            let reader = std::sync::Arc::new(Reader {
                context,
                spent: Mutex::default(),
            });
            let start = Instant::now();
            let call = Vec::<Payment>::extract(&Client::new(reader.clone()), &text).response();
            let full = call.await.unwrap();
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
