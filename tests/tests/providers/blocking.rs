//! Calls under `block_on`.

use crate::transport::ok;
use crate::vendors::{client, provider};
use std::time::Duration;
use structout::{Client, ErrorKind, Mode, Structured, block_on};
use structout_providers::Vendor;
use structout_tests::jobs::Mock;
use structout_tests::server::{Answer, Ending, Server};
use tokio::runtime::{Builder, Runtime};

/// A runtime for the server alone. The test's thread never enters it.
fn server_runtime() -> Runtime {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).enable_all().build().unwrap()
}

#[test]
fn a_call_needs_no_runtime_for_its_backoff_or_its_timeout() {
    let runtime = server_runtime();
    let server = runtime.block_on(Server::replying([Answer::new(503, "busy"), ok()]));
    let client = client(Vendor::OpenAi, &server).mode(Mode::Prompt);
    assert!(block_on(bool::generate(&client, "Is it?")).unwrap());
    assert_eq!(server.received().len(), 2);

    let server = runtime.block_on(Server::replying([ok().ending(Ending::Stalled)]));
    let impatient = provider(Vendor::OpenAi, &server).timeout(Duration::from_millis(20));
    let error = block_on(Client::new(impatient.retries(0)).text("Hello")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}

#[test]
fn a_call_can_block_the_only_thread_of_a_runtime() {
    let runtime = server_runtime();
    let server = runtime.block_on(Server::replying([ok()]));
    let client = client(Vendor::OpenAi, &server).mode(Mode::Prompt);
    let callers = Builder::new_current_thread().enable_all().build().unwrap();
    callers.block_on(async {
        // More calls than a task's budget of polls in tokio.
        for _ in 0..150 {
            assert!(block_on(bool::generate(&client, "Is it?")).unwrap());
        }
    });
}

#[test]
fn live_and_deferred_batches_need_no_runtime() {
    let runtime = server_runtime();
    let mock = runtime.block_on(Mock::echoing(Vendor::OpenAi));
    let folder = tempfile::tempdir().unwrap();
    let deferred = u8::batch(&client(Vendor::OpenAi, &mock.server).mode(Mode::Prompt));
    let wait = Duration::from_millis(1);
    let deferred = deferred.deferred(folder.path()).polling(wait, wait);
    let mut results = deferred.run(["Row 7"]);
    assert_eq!(block_on(results.next()).unwrap().1.unwrap().value, 7);

    let server = runtime.block_on(Server::replying([ok()]));
    let live = bool::batch(&client(Vendor::OpenAi, &server).mode(Mode::Prompt));
    let mut results = live.run(["Is it?"; 20]);
    let results = std::iter::from_fn(|| block_on(results.next()));
    let values: Vec<_> = results.map(|(_, result)| result.unwrap().value).collect();
    assert_eq!(values, [true; 20]);
}

#[test]
fn a_call_does_not_wait_on_a_connection_of_an_idle_runtime() {
    let runtime = server_runtime();
    let server = runtime.block_on(Server::replying([ok()]));
    let remote = provider(Vendor::OpenAi, &server).timeout(Duration::from_secs(10));
    let client = Client::new(remote);
    let idle = Builder::new_current_thread().enable_all().build().unwrap();
    idle.block_on(async {
        assert_eq!(client.text("Hello").await.unwrap(), "true");
        // The connection's own task returns it to the pool.
        tokio::task::yield_now().await;
    });
    assert_eq!(block_on(client.text("Hello")).unwrap(), "true");
}
