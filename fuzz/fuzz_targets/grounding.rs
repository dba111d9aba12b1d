//! No source or reply makes a call panic, whole or in chunks, or gives a span that is not in the
//! source. The first line of the input is the reply to every request, and the rest is the source.
#![no_main]

use futures_util::FutureExt;
use structout::chat::{Provider, Reply, Request};
use structout::{BoxFuture, Cited, Client, Error, Structured};

#[derive(Structured)]
#[structured(quoted)]
#[allow(dead_code)]
struct Node {
    t: Option<String>,
    n: Option<f64>,
    #[structured(format = "date")]
    d: Option<String>,
    c: Option<Cited<bool>>,
    #[serde(default)]
    l: Vec<Node>,
}

struct Parrot(String);

impl Provider for Parrot {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let source = request.source.as_ref().unwrap();
        assert!(source.pieces().iter().all(|piece| !piece.is_empty()));
        assert!(
            source
                .numbers()
                .chain(source.dates())
                .all(|token| !token.is_empty())
        );
        Box::pin(async { Ok(Reply::new(&self.0)) })
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((reply, source)) = text.split_once('\n') else {
        return;
    };
    let client = Client::new(Parrot(reply.into()))
        .attempts(1)
        .trust_prose(true);
    for chars in [usize::MAX, 1 + source.len() / 3] {
        let mut call = Node::extract(&client, source).chunk_chars(chars).response();
        let outcome = std::iter::repeat_with(|| (&mut call).now_or_never())
            .flatten()
            .next();
        match outcome.unwrap() {
            Ok(full) => {
                assert_eq!(full.value.t.is_some(), full.span("/t").is_some());
                for pointer in ["/t", "/n", "/d", "/c", "/l/0/t", "/l/1/n"] {
                    assert!(
                        full.span(pointer)
                            .is_none_or(|span| !source[span].trim().is_empty())
                    );
                }
                assert!(!full.review_html(source).contains("<script"));
            }
            Err(error) => assert!(
                error
                    .gaps()
                    .iter()
                    .all(|gap| source.get(gap.clone()).is_some())
            ),
        }
    }
});
