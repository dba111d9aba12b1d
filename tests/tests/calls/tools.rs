//! Tools before a typed answer.

use crate::{BAD, GOOD, capable};
use futures_util::StreamExt;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use structout::advisor::{Advisor, Next};
use structout::chat::{Output, Provider, Reply, Request, Role, Scripted, Stop};
use structout::convert::{Json, RuntimeSchema};
use structout::{
    BoxFuture, Cache, Client, Dialect, Error, ErrorKind, Event, Mode, Price, Structured, TextEvent,
    Tool, Usage,
};
use structout_tests::types::Actor;

/// Gives an order by its number.
#[derive(Debug, Structured)]
struct FindOrder {
    #[structured(range = 1..)]
    id: u32,
}

/// A tool that keeps the ids which it has been given.
#[derive(Clone, Default)]
struct Orders(Arc<Mutex<Vec<u32>>>);

impl Orders {
    fn tool(&self) -> [Tool<'static>; 1] {
        let seen = self.0.clone();
        [Tool::new(
            "find_order",
            "",
            Json::new(),
            move |call: FindOrder| {
                seen.lock().unwrap().push(call.id);
                let found = (call.id < 100).then(|| json!({"id": call.id}));
                async { found.ok_or("no such order") }
            },
        )]
    }

    fn seen(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }
}

fn find(id: u32) -> Reply {
    Reply::tool_call("find_order", json!({"id": id}).to_string())
}

fn results_in(request: &Request) -> Vec<(&str, bool)> {
    let results = request
        .messages
        .iter()
        .filter(|message| message.role == Role::Tool);
    results
        .map(|message| {
            (
                &*message.text,
                message.tool_result.as_ref().unwrap().is_error,
            )
        })
        .collect()
}

fn down() -> Error {
    Error::new(ErrorKind::Unavailable, "down")
}

#[tokio::test]
async fn the_type_gives_the_name_the_description_and_the_schema() {
    #[derive(Structured)]
    struct GetHTTPStatus;
    #[derive(Structured)]
    enum Unit {
        Celsius,
    }
    #[derive(Structured)]
    struct Convert(Vec<Unit>);

    let turn = find(7)
        .and_tool_call("get_http_status", "")
        .and_tool_call("convert", r#"{"value": ["Celsius"]}"#);
    let model = Scripted::new([turn]).then(GOOD);
    let full = Actor::generate(&Client::new(model.clone()), "Who?")
        .tool(|call: FindOrder| async move { Ok::<_, String>([call.id]) })
        .tool(|_: GetHTTPStatus| async { Ok::<_, String>("a \"text\"") })
        .tool(|_: Convert| async { Err::<(), _>("broken") })
        .response()
        .await
        .unwrap();
    let requests = model.requests();
    let [order, status, convert] = &requests[0].tools[..] else {
        panic!("{:?}", requests[0].tools)
    };
    assert_eq!(
        (&*order.name, &*order.description),
        ("find_order", "Gives an order by its number.")
    );
    assert!(order.parameters.contains(r#""minimum":1"#) && !order.parameters.contains("Gives"));
    assert!(status.parameters.starts_with(r#"{"type":"object""#));
    assert!(!convert.parameters.contains("$ref"), "{convert:?}");
    assert_eq!(
        results_in(&requests[1]),
        [("[7]", false), ("a \"text\"", false), ("broken", true)]
    );
    assert!(full.tool_runs().iter().all(|run| run.has_run) && full.tool_runs().len() == 3);
}

#[tokio::test]
async fn arguments_are_repaired_or_else_sent_back_with_their_faults() {
    let turn = Reply::tool_call("find_order", "{id: '7',}")
        .and_tool_call("find_order", r#"{"id": 0}"#)
        .and_tool_call("find_order", r#"{"id": 8, "force": true}"#)
        .and_tool_call("find_order", r#"{"id": 9"#)
        .and_tool_call("find_order", "null");
    let (model, orders) = (Scripted::new([turn]).then(GOOD), Orders::default());
    let call = Actor::generate(&Client::new(model), "Who?").tools(orders.tool());
    let runs = call
        .attempts(1)
        .response()
        .await
        .unwrap()
        .tool_runs()
        .to_vec();
    assert_eq!(orders.seen(), [7]);
    assert_eq!(runs[0].arguments, r#"{"id":7}"#);
    let fault = |position: usize| runs[position].result.clone().unwrap_err();
    assert!(
        fault(1).contains("/id: expected an integer of at least 1"),
        "{}",
        fault(1)
    );
    assert!(fault(2).contains("force") && fault(4).contains("/id"));
    assert!(runs[1..].iter().all(|run| !run.has_run));
}

#[tokio::test]
async fn arguments_are_lowered_and_lifted_in_the_vendors_dialect() {
    #[derive(Structured)]
    struct Tag {
        labels: std::collections::BTreeMap<String, u8>,
    }
    let turn = Reply::tool_call("tag", r#"{"labels": [{"key": "a", "value": 2}]}"#);
    let model = Scripted::new([turn])
        .then(GOOD)
        .with_profile(capable(Dialect::OpenAi));
    let call = Actor::generate(&Client::new(model.clone()), "Who?");
    call.tool(|tag: Tag| async move { Ok::<_, String>(tag.labels) })
        .await
        .unwrap();
    assert!(model.requests()[0].tools[0].is_strict);
    assert_eq!(results_in(&model.requests()[1]), [(r#"{"a":2}"#, false)]);
}

#[tokio::test]
async fn nothing_runs_from_a_turn_that_is_cut_off_malformed_or_names_an_unknown_tool() {
    let orders = Orders::default();
    let run = |model: &Scripted| {
        Actor::generate(&Client::new(model.clone()), "Who?").tools(orders.tool())
    };

    let model = Scripted::new([find(1).and_tool_call("delete_all", "{}")]).then(GOOD);
    run(&model).await.unwrap();
    let second = &model.requests()[1];
    let told = |(text, is_error): &(&str, bool)| *is_error && text.contains("no tool `delete_all`");
    assert!(results_in(second).len() == 2 && results_in(second).iter().all(told));

    let model = Scripted::new([find(2).with_stop(Stop::CutOff)]);
    assert_eq!(run(&model).await.unwrap_err().kind(), ErrorKind::CutOff);

    let open =
        Reply::tool_call("find_order", r#"{"id": 3}"#).and_tool_call("find_order", r#"{"id": 4"#);
    let as_text = r#"<tool_call>{"name": "find_order", "arguments": {"id": 5}}</tool_call>"#;
    for broken in [
        find(3).with_stop(Stop::Malformed),
        open.with_stop(Stop::Unknown),
        as_text.into(),
    ] {
        let model = Scripted::new(vec![broken; 3]).then(GOOD);
        assert_eq!(run(&model).await.unwrap_err().kind(), ErrorKind::Invalid);
        // Held to an answer at this point, the model would make one up.
        assert!(model.requests().iter().all(Request::may_call_tools));
    }
    assert_eq!(orders.seen(), [0; 0]);
}

#[tokio::test(start_paused = true)]
async fn parallel_calls_run_side_by_side_and_are_answered_in_order() {
    let turn = find(30).and_tool_call("find_order", r#"{"id": 10}"#);
    let model = Scripted::new([turn]).then(GOOD);
    let ended = &Mutex::new(Vec::new());
    let slow = |call: FindOrder| async move {
        tokio::time::sleep(Duration::from_secs(call.id.into())).await;
        ended.lock().unwrap().push(call.id);
        Ok::<_, String>(call.id)
    };
    Actor::generate(&Client::new(model.clone()), "Who?")
        .tool(slow)
        .await
        .unwrap();
    assert_eq!(*ended.lock().unwrap(), [10, 30]);
    assert_eq!(
        results_in(&model.requests()[1]),
        [("30", false), ("10", false)]
    );
}

#[tokio::test]
async fn a_long_result_is_refused_whole() {
    let model = Scripted::new([find(100_000), find(100_001)]).then(GOOD);
    let long = |call: FindOrder| async move { Ok::<_, String>("x".repeat(call.id as usize)) };
    let call = Actor::generate(&Client::new(model), "Who?").tool(long);
    let runs = call.response().await.unwrap().tool_runs().to_vec();
    assert_eq!(runs[0].result.as_ref().unwrap().len(), 100_000);
    let refusal = runs[1].result.as_ref().unwrap_err();
    assert!(refusal.contains("100001 bytes") && !refusal.contains("xx") && runs[1].has_run);
}

#[tokio::test]
async fn a_retry_keeps_the_results_and_its_attempts() {
    let orders = Orders::default();
    let model = Scripted::new([find(1), find(1)]).then(BAD).then(GOOD);
    let call = Actor::generate(&Client::new(model.clone()), "Who?").tools(orders.tool());
    assert_eq!(call.attempts(2).response().await.unwrap().attempts.len(), 4);
    assert_eq!(orders.seen(), [1, 1], "the model itself has asked twice");
    let retry = &model.requests()[3];
    assert!(results_in(retry).len() == 2 && !retry.may_call_tools());
}

#[tokio::test]
async fn a_fallback_or_a_simpler_plan_is_told_of_earlier_runs_and_repeats_none() {
    let refusal = Error::new(ErrorKind::UnsupportedSchema, "no");
    let again = Reply::tool_call("find_order", r#"{ "id": "1" }"#);
    let second = Scripted::new([again.clone(), find(2)]).then(GOOD);
    let with_fallback =
        Client::new(Scripted::new([find(1)]).then_fail(down())).fallback(second.clone());
    let mut profile = capable(Dialect::Full);
    profile.native_with_tools = true;
    let only = Scripted::new([find(1)])
        .then_fail(refusal)
        .then(again)
        .then(find(2))
        .then(GOOD);
    let only = only.with_profile(profile);
    for (client, model, first) in [
        (with_fallback, second, 0),
        (Client::new(only.clone()), only, 2),
    ] {
        let orders = Orders::default();
        let full = Actor::generate(&client, "Who?")
            .tools(orders.tool())
            .response()
            .await
            .unwrap();
        assert_eq!((orders.seen(), full.tool_runs().len()), (vec![1, 2], 2));
        let [opening] = &model.requests()[first].messages[..] else {
            panic!("another provider's turns were sent")
        };
        assert!(
            opening.text.contains(r#""result": "{\"id\":1}""#),
            "{opening:?}"
        );
    }
}

#[tokio::test]
async fn votes_and_chunks_share_the_run_of_an_equal_call() {
    struct Asker(&'static str);
    impl Provider for Asker {
        fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
            let reply = if results_in(request).is_empty() {
                find(1)
            } else {
                self.0.into()
            };
            Box::pin(async { Ok(reply) })
        }
        fn profile(&self) -> structout::chat::Profile {
            Scripted::default().profile()
        }
    }
    let runs = &AtomicUsize::new(0);
    let slow = |_: FindOrder| async move {
        tokio::task::yield_now().await;
        Ok::<_, String>(runs.fetch_add(1, SeqCst))
    };
    Actor::generate(&Client::new(Asker(GOOD)), "Who?")
        .tool(slow)
        .votes(3)
        .await
        .unwrap();
    assert_eq!(runs.load(SeqCst), 1);
    let source = "A sentence of no interest. ".repeat(40);
    let call = Vec::<String>::extract(&Client::new(Asker("[]")), source).chunk_chars(300);
    assert!(call.tool(slow).response().await.unwrap().attempts.len() > 4);
    assert_eq!(runs.load(SeqCst), 2);

    let orders = Orders::default();
    let batch = Actor::batch(&Client::new(Asker(GOOD))).tools(orders.tool());
    let rows: Vec<_> = batch.run(["a", "b"]).collect().await;
    assert!(
        rows.into_iter()
            .all(|(_, row)| row.unwrap().tool_runs().len() == 1)
    );
    assert_eq!(orders.seen(), [1, 1], "rows are calls of their own");
}

#[tokio::test]
async fn the_schema_is_only_sent_beside_tools_where_that_is_known_to_work() {
    for (mode, takes_both) in [(Mode::Auto, false), (Mode::Json, true), (Mode::Tool, true)] {
        let mut profile = capable(Dialect::Full);
        profile.native_with_tools = takes_both;
        let model = Scripted::new([find(1)])
            .then("It was Ada.")
            .then(GOOD)
            .with_profile(profile);
        let call = Actor::generate(&Client::new(model.clone()), "Who?").mode(mode);
        call.tools(Orders::default().tool())
            .attempts(1)
            .await
            .unwrap();
        let requests = model.requests();
        assert!(requests[0].messages[0].text.contains("movies"));
        assert_eq!(
            [&requests[0].output, &requests[1].output],
            [&Output::Text; 2]
        );
        let last = &requests[2];
        assert!(last.output != Output::Text && !last.may_call_tools());
        assert_eq!(last.tools.is_empty(), mode == Mode::Tool);
        assert!(
            last.messages
                .iter()
                .any(|message| message.text.contains(":1}")),
            "{mode:?}"
        );
    }
    let model = Scripted::new([find(1)])
        .then(GOOD)
        .with_profile(capable(Dialect::Full));
    let call = Actor::generate(&Client::new(model.clone()), "Who?");
    call.tools(Orders::default().tool()).await.unwrap();
    assert_eq!(
        model.requests().len(),
        2,
        "a valid answer needs no further request"
    );
}

#[tokio::test]
async fn after_max_steps_the_model_is_asked_once_and_all_steps_count() {
    let paid = |reply: Reply| reply.with_usage(Usage::new(100, 10));
    let steps = || Scripted::new((1..=8).map(|id| paid(find(id))));
    let client = |model| Client::new(model).price(Price::per_million(1e4, 0.0));

    let (model, orders) = (steps().then(paid(GOOD.into())), Orders::default());
    let call = Actor::generate(&client(model.clone()), "Who?").tools(orders.tool());
    let full = call.response().await.unwrap();
    assert_eq!((full.usage.input_tokens, full.cost()), (900, Some(9.0)));
    let last = &model.requests()[8];
    assert!(!last.may_call_tools() && last.messages.last().unwrap().text.contains("NO_ANSWER"));

    let (model, orders) = (steps(), Orders::default());
    let call = Actor::generate(&client(model.clone()), "Who?").tools(orders.tool());
    let error = call.max_steps(2).await.unwrap_err();
    assert_eq!(
        (error.kind(), model.requests().len()),
        (ErrorKind::Budget, 3)
    );
    assert_eq!((orders.seen(), error.tool_runs().len()), (vec![1, 2], 2));

    let call = Actor::generate(&client(steps()), "Who?").tools(orders.tool());
    let error = call.token_budget(300).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.usage().input_tokens),
        (ErrorKind::Budget, 200)
    );
}

#[tokio::test]
async fn text_beside_a_call_is_never_the_answer() {
    let beside = |text: &str| Reply::new(text).and_tool_call("find_order", r#"{"id": 1}"#);
    let client = |first, last| Client::new(Scripted::new([first]).then(last)).trust_prose(true);
    let orders = Orders::default();

    let items = Vec::<u8>::generate(&client(beside("[1, 2]"), "[3]"), "?")
        .tools(orders.tool())
        .items();
    assert_eq!(items.map(Result::unwrap).collect::<Vec<_>>().await, [3]);

    for (first, retries) in [
        (find(1), 0),
        (beside("Let me look."), 0),
        (beside(r#"{"name": "X"}"#), 1),
    ] {
        let events = Actor::generate(&client(first, GOOD), "?")
            .tools(orders.tool())
            .stream();
        let events: Vec<_> = events.map(Result::unwrap).collect().await;
        assert_eq!(
            events
                .iter()
                .filter(|event| matches!(event, Event::Retry(_)))
                .count(),
            retries
        );
        assert!(matches!(events.last(), Some(Event::Done(full)) if full.value.name == "Ada"));
    }

    let mut events = client(beside("Wait."), "Sent.")
        .text("?")
        .tools(orders.tool())
        .stream();
    let mut shown = String::new();
    while let Some(event) = events.next().await {
        match event.unwrap() {
            TextEvent::Delta(piece) => shown += &piece,
            TextEvent::Retry(_) => shown.clear(),
            _ => {}
        }
    }
    assert_eq!(shown, "Sent.");

    let call = Actor::generate(&client(beside(GOOD), "{}"), "?").tools(orders.tool());
    assert!(call.max_steps(0).await.is_err());
}

#[tokio::test]
async fn an_advisor_sees_each_step_and_can_mask_a_result() {
    struct Mask;
    impl Advisor for Mask {
        fn advise<'a>(
            &'a self,
            mut request: Request,
            next: Next<'a>,
        ) -> BoxFuture<'a, Result<Reply, Error>> {
            for message in &mut request.messages {
                message.text = message.text.replace("41", "##");
            }
            next.run(request)
        }
    }
    let model = Scripted::new([find(41)]).then(GOOD);
    let client = Client::new(model.clone()).advisor(Mask);
    Actor::generate(&client, "Who?")
        .tools(Orders::default().tool())
        .await
        .unwrap();
    assert_eq!(results_in(&model.requests()[1]), [(r#"{"id":##}"#, false)]);
}

#[tokio::test]
async fn a_cache_keeps_the_models_turns_and_the_functions_run_again() {
    let folder = tempfile::tempdir().unwrap();
    let model = Scripted::new([find(1)])
        .then(GOOD)
        .then(r#"{"name": "Bo", "movies": ["Arc"]}"#);
    let runs = &AtomicUsize::new(0);
    let ask = async |cache: Cache, result: u8| {
        let tool = |_: FindOrder| async move {
            runs.fetch_add(1, SeqCst);
            Ok::<_, String>(result)
        };
        Actor::generate(&Client::new(model.clone()).cache(cache), "Who?")
            .tool(tool)
            .await
    };
    assert_eq!(ask(Cache::new(folder.path()), 1).await.unwrap().name, "Ada");
    assert_eq!(
        ask(Cache::replay(folder.path()), 1).await.unwrap().name,
        "Ada"
    );
    assert_eq!(
        ask(Cache::replay(folder.path()), 2)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Config
    );
    assert_eq!(ask(Cache::new(folder.path()), 2).await.unwrap().name, "Bo");
    assert_eq!((runs.load(SeqCst), model.requests().len()), (4, 3));
}

#[tokio::test]
async fn a_quoted_argument_must_be_in_the_source() {
    #[derive(Structured)]
    struct FindPart {
        #[structured(quoted)]
        code: String,
    }
    let tool = |call: FindPart| async move { Ok::<_, String>(call.code) };
    let turn = Reply::tool_call("find_part", r#"{"code": "AX-9"}"#)
        .and_tool_call("find_part", r#"{"code": "AX-7"}"#);
    let client = Client::new(Scripted::new([turn]).then("true"));
    let full = bool::extract(&client, "Is AX-7 in stock?")
        .tool(tool)
        .response()
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(full.tool_runs().iter().map(|run| run.has_run)),
        [false, true]
    );
    let error = bool::generate(&client, "?").tool(tool).await.unwrap_err();
    assert!(error.message().contains("quotes a source"), "{error}");
}

#[tokio::test]
async fn a_tool_can_be_made_from_a_schema() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "maximum": 9}}, "required": ["n"]});
    let echo = Tool::new(
        "echo",
        "Echoes.",
        RuntimeSchema::from_value(schema).unwrap(),
        |arguments: Value| async { Ok::<_, String>(arguments) },
    );
    let turn = Reply::tool_call("echo", r#"{"n": "3"}"#).and_tool_call("echo", r#"{"n": 30}"#);
    let client = Client::new(Scripted::new([turn]).then(GOOD));
    let runs = Actor::generate(&client, "?")
        .tools([echo])
        .response()
        .await
        .unwrap()
        .tool_runs()
        .to_vec();
    assert_eq!(
        (runs[0].result.as_deref(), runs[1].has_run),
        (Ok(r#"{"n":3}"#), false)
    );
}

#[tokio::test]
async fn a_wrong_setup_is_refused_before_any_request() {
    struct Plain;
    impl Provider for Plain {
        fn complete<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
            panic!("it would answer without the tools")
        }
    }
    let orders = Orders::default();
    let call = || Actor::generate(&Client::new(Plain), "Who?").tools(orders.tool());
    let dotted = Tool::new("a.b", "", Json::new(), |id: u8| async move {
        Ok::<_, String>(id)
    });
    let folder = tempfile::tempdir().unwrap();
    let batch = Actor::batch(&Client::new(Plain))
        .tools(orders.tool())
        .deferred(folder.path());
    for (outcome, words) in [
        (call().await, "takes no tools"),
        (call().tools(orders.tool()).await, "two tools"),
        (
            call().tools([dotted]).await,
            "`a.b` cannot be a tool's name",
        ),
        (
            call()
                .tool(|id: u8| async move { Ok::<_, String>(id) })
                .await,
            "`Tool::new`",
        ),
        (
            batch
                .run(["a"])
                .next()
                .await
                .unwrap()
                .1
                .map(|full| full.value),
            "deferred batch cannot have tools",
        ),
    ] {
        let error = outcome.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Config && error.message().contains(words),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_model_that_has_no_result_yet_keeps_its_tools_for_one_more_reply() {
    let lost = [
        "Let me look that up.",
        "",
        r#"{"id": 7}"#,
        r#"to=functions.find_order<|message|>{"id":7}"#,
    ];
    for reply in lost {
        for profile in [capable(Dialect::Full), Scripted::default().profile()] {
            let model = Scripted::new([reply])
                .then(find(7))
                .then(GOOD)
                .with_profile(profile);
            let orders = Orders::default();
            Actor::generate(&Client::new(model.clone()), "Who?")
                .tools(orders.tool())
                .await
                .unwrap();
            assert_eq!(orders.seen(), [7], "{reply}");
            assert_eq!(model.requests()[1].output, Output::Text);
        }
    }
    let model = Scripted::new([BAD; 4]);
    let call = Actor::generate(&Client::new(model.clone()), "Who?").tools(Orders::default().tool());
    assert_eq!(call.await.unwrap_err().attempts().len(), 3);
}

#[tokio::test]
async fn a_call_in_the_text_is_no_answer_even_for_a_type_that_takes_it() {
    let json = r#"{"name": "find_order", "arguments": {"id": 7}}"#;
    for text in [json.to_owned(), format!("<tool_call>{json}</tool_call>")] {
        let client = || Client::new(Scripted::new([&*text]).then(find(7)).then("1"));
        let orders = Orders::default();
        assert_eq!(
            Value::generate(&client(), "?")
                .tools(orders.tool())
                .await
                .unwrap(),
            1
        );
        assert_eq!(client().text("?").tools(orders.tool()).await.unwrap(), "1");
    }
}
