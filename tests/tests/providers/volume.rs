//! Many calls.

use crate::vendors::{provider, whole};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use structout::{Client, ErrorKind, Structured};
use structout_providers::Vendor;
use structout_tests::server::{Answer, Ending, Server};

#[tokio::test]
async fn ten_thousand_calls_survive_a_server_that_fails_a_tenth_of_them() {
    const CALLS: usize = 10_000;
    let rng = Mutex::new(fastrand::Rng::with_seed(8));
    let server = Server::new(move |request| {
        let number = request.json()["messages"][0]["content"]
            .as_str()
            .unwrap()
            .lines()
            .last()
            .unwrap()
            .to_owned();
        match rng.lock().unwrap().u8(..40) {
            _ if number.ends_with("777") => Answer::new(400, "never this one"),
            0 => Answer::new(429, "slow down"),
            1 => Answer::new(500, "oops"),
            2 => whole(Vendor::OpenAi, &number).ending(Ending::Dropped),
            3 => whole(Vendor::OpenAi, "I would rather not."),
            _ => whole(Vendor::OpenAi, &number),
        }
    })
    .await;
    let client = Client::new(provider(Vendor::OpenAi, &server).retries(10)).attempts(8);
    let (drawn, mut seen) = (AtomicUsize::new(0), vec![false; CALLS]);
    let prompts = (0..CALLS).map(|_| drawn.fetch_add(1, Ordering::SeqCst).to_string());
    let (mut results, mut finished) = (usize::batch(&client).concurrency(32).run(prompts), 0);
    while let Some((index, result)) = results.next().await {
        assert!(
            !std::mem::replace(&mut seen[index], true),
            "{index} came twice"
        );
        assert!(
            drawn.load(Ordering::SeqCst) <= finished + 32,
            "prompts are drawn ahead"
        );
        let expected = if index % 1000 == 777 {
            Err(ErrorKind::BadRequest)
        } else {
            Ok(index)
        };
        assert_eq!(
            result
                .map(|response| response.value)
                .map_err(|error| error.kind()),
            expected
        );
        finished += 1;
    }
    assert_eq!(finished, CALLS);
}
