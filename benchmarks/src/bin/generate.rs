//! Time for a whole call to a provider that answers at once.

use futures_util::FutureExt;
use serde::de::DeserializeOwned;
use structout::chat::{Profile, Provider, Reply, Request};
use structout::{BoxFuture, Client, Dialect, Error, Mode, Structured};
use structout_benchmarks::types::{Invoice, Line};
use structout_benchmarks::{PlainInvoice, PlainLine, invoice, lines, race};

struct Instant(String);

impl Provider for Instant {
    fn complete<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async { Ok(Reply::new(&self.0)) })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new("instant", "instant");
        profile.dialect = Dialect::OpenAi;
        profile.native = true;
        profile
    }
}

#[derive(serde::Deserialize)]
struct Wrapped<T> {
    #[serde(rename = "value")]
    _rows: Vec<T>,
}

#[derive(serde::Deserialize, Structured)]
#[expect(dead_code)]
struct SmallRow {
    id: u32,
    name: String,
    #[serde(default)]
    tags: Vec<String>,
}

fn small_rows(count: usize) -> String {
    let row = |id| format!(r#"{{"id":{id},"name":"row {id}","tags":["a"]}}"#);
    let rows: Vec<_> = (0..count).map(row).collect();
    format!(r#"{{"value":[{}]}}"#, rows.join(","))
}

fn compare<T: Structured, Plain: DeserializeOwned>(name: &str, mode: Mode, reply: &str) {
    let client = Client::new(Instant(reply.to_owned())).mode(mode);
    let call = || T::generate(&client, "");
    let [plain, value, response] = race([
        &|| serde_json::from_str::<Plain>(reply).is_ok(),
        &|| matches!(call().into_future().now_or_never(), Some(Ok(_))),
        &|| matches!(call().response().now_or_never(), Some(Ok(_))),
    ]);
    println!(
        "{name:<22} serde_json {plain:>8.1?}   generate {:.2} times   response {:.2} times",
        value.div_duration_f64(plain),
        response.div_duration_f64(plain),
    );
}

fn main() {
    const BYTES: usize = 100_000;
    // The small rows run first, on a fresh heap as in a user's program. Once a large block has been
    // freed, glibc keeps more memory, which hides the cost of page faults.
    compare::<Vec<SmallRow>, Wrapped<SmallRow>>(
        "small rows, native",
        Mode::Native,
        &small_rows(1400),
    );
    let wrapped = format!(r#"{{"value": {}}}"#, lines(BYTES));
    compare::<Invoice, PlainInvoice>("object, native", Mode::Native, &invoice(BYTES));
    compare::<Invoice, PlainInvoice>("object, in the prompt", Mode::Prompt, &invoice(BYTES));
    compare::<Vec<Line>, Wrapped<PlainLine>>("wrapped list, native", Mode::Native, &wrapped);
}
