//! Async checks.

use crate::script;
use futures_util::StreamExt;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use structout::advisor::{Advisor, Next, Retry};
use structout::chat::{Reply, Request};
use structout::{BoxFuture, Client, Error, Event, Structured, Violation};
use structout_tests::paths;

/// Refuses each odd id, after a wait.
fn known(ids: &[u8]) -> impl Future<Output = Vec<Violation>> + use<> {
    let ids = ids.to_vec();
    async move {
        tokio::task::yield_now().await;
        let odd = ids.iter().enumerate().filter(|(_, id)| *id % 2 == 1);
        odd.map(|(index, _)| Violation::new(format!("/{index}"), "no such id"))
            .collect()
    }
}

#[tokio::test]
async fn their_violations_go_back_with_all_the_others_and_each_runs_once_on_a_value() {
    let model = script(["[300]", "[2, 3, 5]", "[2]"]);
    let runs = AtomicUsize::new(0);
    let full = Vec::<u8>::generate(&Client::new(model.clone()), "")
        .check(|ids| {
            if ids.len() < 3 {
                Ok(())
            } else {
                Err("too many".into())
            }
        })
        .check_async(|ids| known(ids))
        .check_async(|_| async {
            runs.fetch_add(1, Ordering::Relaxed);
            Vec::new()
        })
        .response()
        .await
        .unwrap();
    assert_eq!((full.value, runs.into_inner()), (vec![2], 2));
    assert_eq!(paths(&full.attempts[1].violations), ["", "/1", "/2"]);
    let feedback = &model.requests()[2].messages[2].text;
    assert!(feedback.contains("- too many\n- /1: no such id\n- /2: no such id\n"));
}

#[tokio::test]
async fn a_type_that_is_not_send_can_be_checked_on_another_thread() {
    let client = Client::new(script(["[1]", "[2]"]));
    let call = Rc::<Vec<u8>>::generate(&client, "").check_async(|ids| known(ids));
    let task = tokio::spawn(async move { call.await.map(|ids| ids[0]) });
    assert_eq!(task.await.unwrap().unwrap(), 2);
}

#[tokio::test]
async fn they_hold_for_streams_items_and_batches() {
    let client = Client::new(script(["[1]", "[2]", "[3]", "[4]", "[5]", "[6]"]));
    let call = || Vec::<u8>::generate(&client, "").check_async(|ids| known(ids));
    let events: Vec<_> = call().stream().map(Result::unwrap).collect().await;
    let is_retry =
        |event: &_| matches!(event, Event::Retry(why) if paths(why.violations()) == ["/0"]);
    assert!(events.iter().any(is_retry));
    assert!(matches!(events.last(), Some(Event::Done(full)) if full.value == [2]));
    assert_eq!(
        call().items().map(Result::unwrap).collect::<Vec<_>>().await,
        [4]
    );

    let batch = Vec::<u8>::batch(&client).check_async(|ids| known(ids));
    let (_, row) = batch.run([""]).next().await.unwrap();
    assert_eq!(row.unwrap().value, [6]);
}

/// Answers a first request by itself, as a cache would.
struct Stale;

impl Advisor for Stale {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        let reply = Reply::new("[1]");
        if request.messages.len() == 1 && next.validate(&reply).is_ok() {
            return Box::pin(async { Ok(reply) });
        }
        next.run(request)
    }
}

#[tokio::test]
async fn an_advisors_own_reply_does_not_escape_them() {
    let call = || {
        let client = Client::new(script(["[2]"]));
        Vec::<u8>::generate(&client, "").check_async(|ids| known(ids))
    };
    let error = call().advisor(Stale).await.unwrap_err();
    assert_eq!(paths(error.violations()), ["/0"]);
    assert_eq!(error.last_value().unwrap()[0], 1);
    assert_eq!(
        call().advisor(Retry::new()).advisor(Stale).await.unwrap(),
        [2]
    );
}
