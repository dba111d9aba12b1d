//! Examples from a pool.

use crate::{assert_refused, last_words};
use serde_json::{Value, json};
use structout::chat::{Request, Role, Scripted};
use structout::eval::Labelled;
use structout::{Client, Dialect, Error, ErrorKind, Structured};
use structout_tests::models::Model;
use structout_tests::section;

#[derive(Debug, Structured)]
#[structured(quoted)]
struct Pets {
    pets: Vec<String>,
}

/// A pool in which each row's label is its position.
fn numbered(texts: &[&str]) -> Labelled {
    Labelled::new(texts.iter().copied().zip(0..)).unwrap()
}

/// The answers of the examples, in order.
fn shown(request: &Request) -> Vec<Value> {
    let turns = request
        .messages
        .iter()
        .filter(|turn| turn.role == Role::Assistant);
    turns
        .map(|turn| serde_json::from_str(&turn.text).unwrap())
        .collect()
}

async fn request_for(text: &str, pool: &Labelled, count: usize) -> Request {
    let model = Scripted::new(["0"]);
    let call = u32::generate(&Client::new(model.clone()), text);
    call.examples_from(pool).max_examples(count).await.unwrap();
    model.requests().remove(0)
}

#[tokio::test]
async fn the_nearest_row_is_found_in_any_script() {
    let pool = numbered(&[
        "Where is my parcel?",
        "The refund was declined",
        "请帮我取消订单",
        "我的信用卡丢了",
        "พรุ่งนี้ฝนจะตกไหม",
        "ฉันทำบัตรเครดิตหาย",
        "Потерял банковскую карту",
        "비밀번호를 잊어버렸어요",
        "فقدت بطاقتي أمس",
    ]);
    for (text, nearest) in [
        ("DECLINING REFUNDS", 1),
        ("信用卡找不到", 3),
        ("บัตรเครดิตของฉัน", 5),
        ("банковская карта", 6),
        ("비밀번호가 틀려요", 7),
        ("أين بطاقتي", 8),
    ] {
        assert_eq!(
            shown(&request_for(text, &pool, 1).await),
            [nearest],
            "{text}"
        );
    }
}

#[tokio::test]
async fn the_nearest_comes_last_and_the_row_itself_never() {
    let pool = numbered(&[
        "blue sky",
        "red apple pie",
        "Red  apple",
        "red wine",
        "red apple",
    ]);
    assert_eq!(shown(&request_for("red apple", &pool, 8).await), [0, 3, 1]);
    assert_eq!(shown(&request_for("?", &pool, 2).await), [1, 0]);
}

#[tokio::test]
async fn a_label_that_near_rows_share_comes_first_but_not_alone() {
    let fluke = [("lost my card today".to_owned(), 1)];
    let alike = (0..9).map(|number| (format!("lost card {number}"), 2));
    let pool = Labelled::new(fluke.into_iter().chain(alike)).unwrap();
    assert_eq!(
        shown(&request_for("I lost my card", &pool, 4).await),
        [1, 2, 2, 2]
    );
}

#[tokio::test]
async fn long_rows_leave_room_for_the_call() {
    let texts = ["a", "b", "c"].map(|word| format!("{word} ").repeat(5000));
    let pool = numbered(&texts.each_ref().map(String::as_str));
    assert_eq!(shown(&request_for("b", &pool, 8).await), [1]);
}

#[tokio::test]
async fn only_the_format_and_fixed_examples_count_as_the_shared_prefix() {
    let pool = numbered(&["one", "two"]);
    let request = request_for("one more", &pool, 8).await;
    assert_eq!(request.shared.messages, 0);
    assert_eq!(&request.messages[0].text[request.shared.bytes..], "\n\ntwo");

    let model = Scripted::new(["0"]);
    let call = u32::generate(&Client::new(model.clone()), "one more").example("nine", 9);
    call.examples_from(&pool).await.unwrap();
    let request = &model.requests()[0];
    assert_eq!(shown(request), [9, 1, 0]);
    assert_eq!((request.shared.messages, request.shared.bytes), (2, 0));
}

#[tokio::test]
async fn each_chunk_and_each_row_of_a_batch_gets_its_own() {
    let source = "The cat sleeps on the mat all day.\n\nA dog barks at the gate at night.";
    let row = |text, pet| (text, json!({"pets": [pet]}));
    let pool = Labelled::new([
        row(source, "cat"),
        row("My cat sleeps", "cat"),
        row("Her dog barks", "dog"),
    ])
    .unwrap();
    let model = Model::new(Dialect::Full, |request| shown(request)[0].to_string());
    let client = model.client();
    let call = Pets::extract(&client, source)
        .examples_from(&pool)
        .max_examples(1);
    assert_eq!(call.chunk_chars(40).await.unwrap().pets, ["cat", "dog"]);
    let first_texts = model
        .requests()
        .into_iter()
        .map(|request| section(&request.messages[0].text, "source").to_owned());
    assert_eq!(
        Vec::from_iter(first_texts),
        ["My cat sleeps", "Her dog barks"]
    );

    let rows = Labelled::new([row("dog barks", "dog"), row("cat sleeps", "cat")]).unwrap();
    let batch = Pets::batch(&client).examples_from(&pool).max_examples(1);
    assert_eq!(batch.evaluate(&rows).await.unwrap().whole_records(), 2);
}

#[tokio::test]
async fn a_row_that_quotes_what_its_text_lacks_is_passed_over() {
    let pool = Labelled::new([
        ("a cat", json!({"pets": ["lion"]})),
        ("a dog", json!({"pets": ["dog"]})),
    ])
    .unwrap();
    let model = Model::new(Dialect::Full, |_| r#"{"pets": []}"#);
    let call = |pool| Pets::extract(&model.client(), "the cat").examples_from(pool);
    call(&pool).await.unwrap();
    assert_eq!(shown(&model.requests()[0]), [json!({"pets": ["dog"]})]);
    assert_refused(
        call(&pool.slice(..1)).await,
        &["in the pool, row 1", "lion"],
    );
}

#[tokio::test]
async fn choices_are_narrowed_only_if_they_do_not_fit_or_the_caller_asks() {
    let codes = Vec::from_iter((0..2000).map(|number| format!("SKU-{number}")));
    let pool = Labelled::new([("red mug", "SKU-7"), ("blue pot", "SKU-9")]).unwrap();
    let listed = async |model: Scripted, always| {
        let call = String::generate(&Client::new(model.clone()), "a red mug").choices("", &codes);
        call.examples_from(&pool)
            .narrow_choices(always)
            .await
            .unwrap();
        let request = model.requests().pop().unwrap();
        assert_eq!(last_words(&request), "a red mug");
        request.messages[0].text.matches("SKU-").count()
    };
    let answer = r#""SKU-7""#;
    assert_eq!(listed(Scripted::new([answer]), false).await, 2000);
    assert_eq!(listed(Scripted::new([answer]), true).await, 2);
    let too_long = Scripted::default().then_fail(Error::new(ErrorKind::ContextTooLong, "too long"));
    assert_eq!(listed(too_long.then(answer), false).await, 2);
}

#[tokio::test]
async fn rows_that_share_no_word_neither_outvote_a_near_one_nor_narrow_the_choices() {
    let pool = Labelled::new([("tea", "a"), ("jam", "a"), ("oil", "a"), ("👎", "b")]).unwrap();
    let model = Scripted::new([r#""b""#, r#""c""#]);
    let call = |text| {
        let call = String::generate(&Client::new(model.clone()), text).choices("", ["a", "b", "c"]);
        call.examples_from(&pool)
            .max_examples(1)
            .narrow_choices(true)
    };
    call("👎👎").await.unwrap();
    assert_eq!(shown(&model.requests()[0]), ["b"]);
    assert_eq!(call("egg").await.unwrap(), "c");
}

#[tokio::test]
async fn examples_that_do_not_fit_give_way() {
    let pool = numbered(&["one two", "one", "three", "four"]);
    let model = Scripted::default()
        .then_fail(Error::new(ErrorKind::ContextTooLong, "too long"))
        .then("0");
    let call = u32::generate(&Client::new(model.clone()), "two one");
    call.examples_from(&pool).await.unwrap();
    assert_eq!(shown(&model.requests()[1]), [1, 0]);
}
