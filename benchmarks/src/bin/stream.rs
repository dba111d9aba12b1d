//! Time to stream a reply in pieces of four bytes.

use futures_util::{FutureExt, StreamExt};
use structout::chat::Scripted;
use structout::{Client, Event, Structured};
use structout_benchmarks::types::{Invoice, Line, Snippet};
use structout_benchmarks::{invoice, lines, race};

fn client(reply: &str) -> Client {
    Client::new(Scripted::new([reply]).with_chunk_size(4))
}

fn streams<T: Structured>(reply: &str) -> bool {
    let last = T::generate(&client(reply), "")
        .stream()
        .fold(false, async |_, event| matches!(event, Ok(Event::Done(_))));
    last.now_or_never() == Some(true)
}

fn hands_over(reply: &str) -> bool {
    Vec::<Line>::generate(&client(reply), "")
        .trust_prose(true)
        .items()
        .all(async |item| item.is_ok())
        .now_or_never()
        == Some(true)
}

fn main() {
    let string = |bytes: usize| {
        format!(
            r#"{{"language": "text", "code": "{}"}}"#,
            "a line\\n".repeat(bytes / 8)
        )
    };
    type Job<'a> = (&'a str, &'a dyn Fn(usize) -> String, fn(&str) -> bool);
    let jobs: [Job<'_>; 3] = [
        ("invoice", &invoice, streams::<Invoice>),
        ("one string", &string, streams::<Snippet>),
        ("items", &lines, hands_over),
    ];
    for (name, reply, job) in jobs {
        let small = reply(100_000);
        let large = reply(1_000_000);
        let [small, large] = race([&|| job(&small), &|| job(&large)]);
        println!(
            "{name:<12} 100 KB {small:>7.1?}   1 MB {large:>7.1?}   {:.1} times",
            large.div_duration_f64(small)
        );
    }
}
