//! The chain.

use crate::{BAD, GOOD, script};
use std::sync::{Arc, Mutex};
use structout::advisor::{Advisor, Next, Retry};
use structout::chat::{Reply, Request};
use structout::{BoxFuture, Client, Error, ErrorKind, Structured};
use structout_tests::types::Actor;

struct Log(&'static str, Arc<Mutex<Vec<&'static str>>>);

impl Advisor for Log {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        self.1.lock().unwrap().push(self.0);
        next.run(request)
    }
}

struct Answers(&'static str);

impl Advisor for Answers {
    fn advise<'a>(&'a self, _: Request, _: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async { Ok(self.0.into()) })
    }
}

#[tokio::test]
async fn the_first_added_is_outermost_and_those_after_a_retry_see_each_attempt() {
    let log = Arc::default();
    let named = |name| Log(name, Arc::clone(&log));
    let client = Client::new(script([BAD, GOOD, BAD, GOOD])).advisor(named("client"));
    Actor::generate(&client, "")
        .advisor(named("call"))
        .await
        .unwrap();
    Actor::generate(&client, "")
        .advisor(Retry::new())
        .advisor(named("inner"))
        .await
        .unwrap();
    assert_eq!(
        *log.lock().unwrap(),
        ["client", "call", "client", "inner", "inner"]
    );
}

#[tokio::test]
async fn a_users_retry_replaces_the_automatic_one() {
    let model = script([BAD; 20]);
    let client = Client::new(model.clone()).advisor(
        Retry::new()
            .attempts(2)
            .feedback(|error| format!("{} faults", error.violations().len())),
    );
    let attempts = |error: Error| error.attempts().len();
    assert_eq!(attempts(Actor::generate(&client, "").await.unwrap_err()), 2);
    assert_eq!(model.requests()[1].messages[2].text, "2 faults");
    assert_eq!(
        attempts(
            Actor::generate(&client, "")
                .advisor(Retry::new().attempts(5))
                .await
                .unwrap_err()
        ),
        5
    );
    assert_eq!(
        attempts(Actor::generate(&client, "").attempts(4).await.unwrap_err()),
        4
    );
}

#[tokio::test]
async fn an_advisors_own_answer_is_validated_too() {
    let client = Client::new(script([]));
    let response = Actor::generate(&client, "")
        .advisor(Answers(GOOD))
        .response()
        .await
        .unwrap();
    assert_eq!((&*response.value.name, response.attempts.len()), ("Ada", 0));
    assert_eq!(
        Actor::generate(&client, "")
            .advisor(Answers(BAD))
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Invalid
    );
}

#[tokio::test]
async fn items_that_were_handed_over_cannot_be_rewritten() {
    struct Rewrites;
    impl Advisor for Rewrites {
        fn advise<'a>(
            &'a self,
            request: Request,
            next: Next<'a>,
        ) -> BoxFuture<'a, Result<Reply, Error>> {
            Box::pin(async move { next.run(request).await.map(|_| "[0, 1, 2]".into()) })
        }
    }
    let items = Vec::<u8>::generate(&Client::new(script(["[1, 2]"])), "")
        .advisor(Rewrites)
        .trust_prose(true)
        .items();
    let items: Vec<_> = futures_util::StreamExt::collect(items).await;
    assert!(matches!(items[..], [Ok(1), Ok(2), Err(_)]), "{items:?}");
}
