//! The cause that `Error::source` gives.

use crate::transport::{ask, ok};
use crate::vendors::{KEY, provider};
use std::error::Error as StdError;
use std::{io, iter};
use structout::chat::Scripted;
use structout::{Client, Error, ParseError, Structured};
use structout_providers::{Vendor, reqwest};
use structout_tests::jobs::Mock;
use structout_tests::server::{Ending, Server};

fn cause<T: StdError + 'static>(error: &Error) -> &T {
    let cause = error.source().and_then(|cause| cause.downcast_ref());
    cause.unwrap_or_else(|| panic!("{error:?} has {:?}", error.source()))
}

#[tokio::test]
async fn an_invalid_answer_has_its_parse_error() {
    let client = Client::new(Scripted::new(["-1", "-2", "300"]));
    let error = u8::generate(&client, "Age?").await.unwrap_err();
    let violations = cause::<ParseError>(&error).violations();
    assert_eq!(violations[0].found(), Some("300"));
}

#[tokio::test]
async fn a_dropped_connection_has_the_http_clients_error_and_no_key() {
    let server = Server::replying([ok().ending(Ending::Dropped)]).await;
    let gateway = format!("{}/?key={KEY}", server.url);
    let remote = provider(Vendor::OpenAi, &server).base_url(gateway);
    let error = ask(remote.retries(0)).await.unwrap_err();
    cause::<reqwest::Error>(&error);
    for cause in iter::successors(error.source(), |&cause| cause.source()) {
        assert!(!format!("{cause} {cause:?}").contains(KEY), "{cause:?}");
    }
}

#[tokio::test]
async fn a_folder_that_cannot_be_made_has_its_io_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mock = Mock::echoing(Vendor::OpenAi).await;
    let client = Client::new(provider(Vendor::OpenAi, &mock.server));
    let batch = u8::batch(&client).deferred(file.path().join("folder"));
    let (_, result) = batch.run(["Age?"]).next().await.unwrap();
    let error = result.unwrap_err();
    assert_eq!(
        cause::<io::Error>(&error).kind(),
        io::ErrorKind::NotADirectory
    );
}
