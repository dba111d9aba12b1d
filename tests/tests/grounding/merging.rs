//! Values on which chunks disagree, and those that have no place.

use crate::ledger::{Entry, LAYOUTS, Ledger, Reader, entries_in};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use structout::{Cited, Dialect, Structured};
use structout_tests::models::Model;
use structout_tests::section;

const FILLER: &str = "Both sides agree to this. ";

#[derive(Debug, Structured)]
struct Lease {
    #[structured(quoted)]
    tenant: String,
    pets: Cited<bool>,
}

fn lease(first: &str, second: &str) -> String {
    let filler = "Both sides agree to this. ".repeat(60);
    format!(
        "The tenant is {first}. No pets. {filler}From May the tenant is {second}. Pets are banned. {filler}"
    )
}

fn lease_in(text: &str) -> Value {
    let tenant = text
        .rsplit_once("tenant is ")
        .and_then(|(_, rest)| rest.split_once('.'));
    let passage = ["No pets", "Pets are banned"]
        .into_iter()
        .find(|passage| text.contains(passage));
    let pets = passage.map(|quote| json!({"quote": quote, "value": false}));
    json!({"tenant": tenant.map(|(name, _)| name), "pets": pets})
}

#[tokio::test]
async fn chunks_that_disagree_are_heard_with_their_passages() {
    let questions = Arc::new(Mutex::new(Vec::new()));
    let asked = questions.clone();
    let model = Reader::replying(600, move |source, request| {
        if request.messages[0].text.contains("different values") {
            asked.lock().unwrap().push(source.to_owned());
        }
        Ok(lease_in(source).to_string().into())
    });
    let full = Lease::extract(&model.client(), lease("Ann", "Ann"))
        .response()
        .await
        .unwrap();
    assert_eq!(
        (full.span("/tenant"), full.span("/pets")),
        (Some(14..17), Some(19..26))
    );
    assert!(!full.value.pets.value && questions.lock().unwrap().is_empty());

    let text = lease("Ann", "Bob");
    let full = Lease::extract(&model.client(), &text)
        .response()
        .await
        .unwrap();
    assert_eq!(
        (&*full.value.tenant, full.span("/tenant").unwrap().start),
        ("Bob", text.find("Bob").unwrap())
    );
    let [passages] = &questions.lock().unwrap().clone()[..] else {
        panic!()
    };
    assert!(
        passages.contains("The tenant is Ann") && passages.contains("From May the tenant is Bob")
    );

    let silent = Reader::new(600, |source| {
        if source.contains("[…]") {
            json!({})
        } else {
            lease_in(source)
        }
    });
    let error = Lease::extract(&silent.client(), &text).await.unwrap_err();
    assert!(
        error.to_string().contains("disagree on `/tenant`"),
        "{error}"
    );
    assert_eq!(error.last_value().unwrap().get("tenant"), None);
}

#[tokio::test]
async fn many_candidates_are_heard_in_rounds() {
    let text: String = (100..400)
        .map(|number| format!("The highest bid is now {number}. "))
        .collect();
    let highest = |text: &str| text.split(['.', ' ']).flat_map(str::parse::<u32>).max();
    let model = Reader::new(500, move |source| json!(highest(source)));
    let full = crate::Quoted::<u32>::extract(&model.client(), &text)
        .response()
        .await
        .unwrap();
    assert_eq!((full.value.0, &text[full.span("").unwrap()]), (399, "399"));
}

#[tokio::test]
async fn the_lists_in_a_variant_are_joined_whichever_candidate_wins() {
    #[derive(Debug, Structured)]
    #[serde(tag = "kind")]
    enum Document {
        Book {
            title: Option<String>,
            entries: Vec<Entry>,
        },
        Other,
    }
    let ledger = Ledger::new(100, LAYOUTS[0]);
    for opening in ["", "First words\n"] {
        let text = format!("{opening}{}Last words", ledger.text);
        let model = Reader::new(usize::MAX, |source| {
            let title = ["Last words", "First words"]
                .into_iter()
                .find(|title| source.contains(title));
            json!({"kind": "Book", "title": title, "entries": if source.contains("[…]") { json!([]) } else { entries_in(source) }})
        });
        let document = Document::extract(&model.client(), &text)
            .chunk_chars(600)
            .await
            .unwrap();
        let Document::Book {
            title: found,
            entries,
        } = document
        else {
            panic!()
        };
        assert_eq!(found.as_deref(), Some("Last words"));
        assert!(entries == ledger.entries);
    }
}

#[tokio::test]
async fn an_item_with_no_quote_counts_once_in_an_overlap() {
    #[derive(Debug, PartialEq, Structured)]
    struct Task {
        title: String,
        #[structured(quoted)]
        hour: Option<u32>,
    }
    #[derive(Debug, PartialEq, Structured)]
    struct Plan {
        tasks: Vec<Task>,
        titles: Vec<String>,
    }
    let plan_in = |source: &str| {
        let title = |line: &str| line.split(' ').next().map(str::to_uppercase);
        let task = |line: &str| json!({"title": title(line), "hour": line.split(" at ").nth(1)});
        json!({"tasks": Value::from_iter(source.lines().map(task)), "titles": Value::from_iter(source.lines().map(title))})
    };
    let line = |n| {
        if n % 4 == 0 {
            format!("t{n} at {n}\n")
        } else {
            format!("t{n} whenever\n")
        }
    };
    let text: String = (1..120).map(line).collect();
    let client = Reader::new(usize::MAX, plan_in).client();
    let whole = Plan::extract(&client, &text).await.unwrap();
    for chars in [150, 233, 400] {
        assert_eq!(
            Plan::extract(&client, &text)
                .chunk_chars(chars)
                .await
                .unwrap(),
            whole
        );
    }
}

#[tokio::test]
async fn a_hollow_struct_is_absent_and_a_hollow_variant_is_not() {
    #[derive(Debug, PartialEq, Structured)]
    struct Party {
        name: String,
    }
    #[derive(Debug, PartialEq, Structured)]
    enum Status {
        Cancelled { reason: Option<String> },
    }
    #[derive(Debug, PartialEq, Structured)]
    struct Deal {
        guarantor: Option<Party>,
        status: Option<Status>,
    }
    let model = Reader::new(
        300,
        |_| json!({"guarantor": {"name": null}, "status": {"Cancelled": {"reason": null}}}),
    );
    let deal = Deal::extract(&model.client(), FILLER.repeat(40))
        .await
        .unwrap();
    assert_eq!(
        (deal.guarantor, deal.status),
        (None, Some(Status::Cancelled { reason: None }))
    );
}

#[tokio::test]
async fn a_flag_is_settled_from_each_chunks_answer_also_when_they_agree() {
    for (ending, listed) in [("Pets are welcome.", "true"), ("That is all.", "false")] {
        let model = Model::new(Dialect::Full, |request| {
            let prompt = &request.messages[0].text;
            let says_yes =
                section(prompt, "source").contains("welcome") || prompt.contains("- true");
            says_yes.to_string()
        });
        let call = bool::extract(&model.client(), FILLER.repeat(40) + ending);
        assert_eq!(call.chunk_chars(300).await.unwrap().to_string(), listed);
        let requests = model.requests();
        let question = &requests[4].messages[0].text;
        assert_eq!(requests.len(), 5);
        assert!(
            question.contains(&format!("- false\n- false\n- false\n- {listed}\n")),
            "{question}"
        );
    }
}

#[tokio::test]
async fn summaries_are_put_together_by_the_model() {
    let model = Reader::replying(300, |source, request| {
        let question = &request.messages[0].text;
        let parts = question
            .lines()
            .filter_map(|line| line.strip_prefix("- \"It has ")?.strip_suffix('"'));
        let count = parts
            .map(|count| count.parse::<usize>().unwrap())
            .max()
            .unwrap_or(source.len());
        Ok(json!(format!("It has {count}")).to_string().into())
    });
    let full = String::extract(&model.client(), FILLER.repeat(40))
        .response()
        .await
        .unwrap();
    let longest = full
        .attempts
        .iter()
        .filter_map(|attempt| attempt.answer.as_deref())
        .max_by_key(|json| (json.len(), *json));
    assert_eq!(Some(&*json!(full.value).to_string()), longest);
    assert!(full.attempts.len() > 4);
}
