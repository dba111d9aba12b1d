//! The law of cuts: with a faultless model, a source that is cut gives what the whole source gives.

mod documents;
mod model;

use documents as doc;
use fastrand::Rng;
use futures_util::StreamExt;
use model::{Habit, Limits, Mind, NO_LIMITS, View};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::Duration;
use structout::chat::{Profile, Provider, Reply, Request};
use structout::{BoxFuture, Client, Dialect, Error, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::jobs::{Asked, Fate, Mock};

/// Each case is run with so many seeds, unless `STRUCTOUT_SEEDS` gives another number.
const SEEDS: u64 = 16;

const DIALECTS: [Dialect; 8] = [
    Dialect::Full,
    Dialect::OpenAi,
    Dialect::OpenAiCompatible,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::Mistral,
    Dialect::Ollama,
    Dialect::Local,
];

struct Model(Mind, Option<Dialect>);

impl Provider for Model {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            // So that the calls end in another order than they began in.
            for _ in 0..request.messages[0].text.len() % 3 {
                tokio::task::yield_now().await;
            }
            self.0.reply(request)
        })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new("model", "model-1");
        profile.native = self.1.is_some();
        profile.dialect = self.1.unwrap_or(Dialect::Full);
        profile
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(members) => {
            let kept = members.into_iter().filter(|(_, member)| !member.is_null());
            kept.map(|(key, member)| (key, without_nulls(member)))
                .collect()
        }
        other => other,
    }
}

/// The first place at which two values differ.
fn difference(truth: &Value, got: &Value) -> Option<String> {
    match (truth, got) {
        _ if truth == got => None,
        (Value::Array(own), Value::Array(other)) => {
            let index = (0..).find(|index| own.get(*index) != other.get(*index))?;
            let inner = difference(&truth[index], &got[index])?;
            Some(format!(
                "/{index} ({} items for {}){inner}",
                other.len(),
                own.len()
            ))
        }
        (Value::Object(own), Value::Object(other)) => {
            let mut keys = own.keys().chain(other.keys());
            keys.find_map(|key| Some(format!("/{key}{}", difference(&truth[key], &got[key])?)))
        }
        _ => Some(format!(" is {got} for {truth}")),
    }
}

/// Cuts documents in many ways. A model that lists the context may get an error, and no other.
async fn holds<T: Structured + Serialize + 'static>(
    write: fn(&mut Rng) -> String,
    read: fn(&View) -> Value,
) {
    let seeds = std::env::var("STRUCTOUT_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    holds_on_seeds::<T>(0..seeds, write, read).await;
}

async fn holds_on_seeds<T: Structured + Serialize + 'static>(
    seeds: impl IntoIterator<Item = u64>,
    write: fn(&mut Rng) -> String,
    read: fn(&View) -> Value,
) {
    let mut faults = Vec::new();
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let source = write(&mut random);
        let truth = without_nulls(read(&View::whole(&source)));
        let (chars, limits) = match seed % 4 {
            0 => (random.usize(60..300), NO_LIMITS),
            1 => (random.usize(300..2000), NO_LIMITS),
            2 => (
                usize::MAX,
                Limits {
                    context: random
                        .usize(4000..6000)
                        .min(source.chars().count() * 3 / 4)
                        .max(3500),
                    ..NO_LIMITS
                },
            ),
            _ => (
                usize::MAX,
                Limits {
                    output: random.usize(2000..3000),
                    ..NO_LIMITS
                },
            ),
        };
        let dialect = DIALECTS.get(random.usize(..DIALECTS.len() + 2)).copied();
        for habit in [
            Habit::Faultless,
            Habit::OmitsIncomplete,
            Habit::ListsContext,
        ] {
            let client = Client::new(Model(
                Mind {
                    read,
                    habit,
                    limits,
                },
                dialect,
            ));
            let fault = match T::extract(&client, &source).chunk_chars(chars).await {
                Ok(value) => difference(&truth, &without_nulls(json!(value))),
                Err(_) if habit == Habit::ListsContext => None,
                Err(error) => Some(format!("{error:?}")),
            };
            faults.extend(fault.map(|fault| {
                format!("seed {seed}, {chars}, {habit:?}, {dialect:?}: {fault:.300}")
            }));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The same in a deferred batch.
async fn holds_when_deferred<T: Structured + Serialize + 'static>(
    write: fn(&mut Rng) -> String,
    read: fn(&View) -> Value,
) {
    let sources: Vec<_> = (0..2)
        .map(|seed| write(&mut Rng::with_seed(seed)))
        .collect();
    let mind = Mind {
        read,
        habit: Habit::Faultless,
        limits: NO_LIMITS,
    };
    let fate = move |asked: &Asked| Fate::Reply(mind.answer(&asked.turns[0]).to_string());
    let mock = Mock::new(Vendor::OpenAi, fate).await;
    let provider = Remote::new(mock.vendor, "model-1").api_key("sk-test-0123456789abcdefghij");
    let client = Client::new(provider.base_url(&mock.server.url)).mode(Mode::Prompt);
    let folder = tempfile::tempdir().unwrap();
    let wait = Duration::from_millis(1);
    let batch = T::batch(&client)
        .chunk_chars(700)
        .deferred(folder.path())
        .polling(wait, wait);
    let results: Vec<_> = batch.extract(sources.clone()).collect().await;
    assert_eq!(results.len(), sources.len());
    for (index, result) in results {
        let truth = without_nulls(read(&View::whole(&sources[index])));
        assert_eq!(
            difference(&truth, &without_nulls(json!(result.unwrap().value))),
            None
        );
    }
    // The questions about all seams share their jobs.
    assert!(
        mock.state().jobs.len() <= 8,
        "{} jobs",
        mock.state().jobs.len()
    );
}

#[derive(Serialize, Structured)]
#[structured(quoted)]
struct Payment {
    payer: String,
    amount: u32,
}

#[derive(Serialize, Structured)]
struct FreePayment {
    payer: String,
    amount: u32,
}

#[derive(Serialize, Structured)]
struct HalfQuoted {
    #[structured(quoted)]
    payer: String,
    amount: u32,
}

#[derive(Serialize, Structured)]
#[structured(quoted)]
struct Payer(String);

#[derive(Serialize, Structured)]
struct Employee {
    #[structured(quoted)]
    name: String,
    has_left: bool,
    skills: Vec<String>,
}

#[derive(Serialize, Structured)]
struct Leaver {
    name: String,
    has_left: bool,
}

#[derive(Serialize, Structured)]
struct Account {
    #[structured(quoted)]
    holder: String,
    count: u32,
    payments: Vec<Payment>,
}

#[derive(Serialize, Structured)]
struct FreeAccount {
    holder: Option<String>,
    count: u32,
    payments: Vec<FreePayment>,
}

#[derive(Serialize, Structured)]
struct Report {
    #[structured(quoted)]
    balance: u32,
    is_audited: bool,
    count: u32,
    by_payer: BTreeMap<String, u32>,
    buyer: Option<Party>,
    payments: Vec<Payment>,
    remarks: Vec<String>,
}

#[derive(Serialize, Structured)]
#[structured(quoted)]
struct Party {
    name: String,
    city: Option<String>,
}

#[derive(Serialize, Structured)]
#[serde(tag = "kind")]
enum Paper {
    Bill {
        number: u32,
        #[structured(quoted)]
        balance: u32,
        payments: Vec<FreePayment>,
    },
    Letter,
}

macro_rules! cases {
    ($($name:ident: $type:ty = $write:ident, $read:ident;)*) => {$(
        #[tokio::test]
        async fn $name() {
            holds::<$type>(doc::$write, doc::$read).await;
            holds_when_deferred::<$type>(doc::$write, doc::$read).await;
        }
    )*};
}

cases! {
    quoted_rows: Vec<Payment> = ledger, payments;
    free_rows: Vec<FreePayment> = ledger, payments;
    quoted_rows_on_one_line: Vec<Payment> = ledger_on_one_line, payments;
    free_rows_on_one_line: Vec<FreePayment> = ledger_on_one_line, payments;
    quoted_equal_rows: Vec<Payment> = equal_rows, payments;
    free_equal_rows: Vec<FreePayment> = equal_rows, payments;
    quoted_rows_among_others: Vec<Payment> = rows_among_others, payments;
    free_rows_among_others: Vec<FreePayment> = rows_among_others, payments;
    quoted_names_among_others: Vec<Payer> = rows_among_others, payers;
    rows_billed_then_paid: Vec<Payment> = each_billed_then_paid, payments;
    quoted_sparse_rows: Vec<Payment> = sparse_rows, payments;
    free_sparse_rows: Vec<FreePayment> = sparse_rows, payments;
    labels: Vec<String> = ledger, sizes;
    sparse_labels: Vec<String> = sparse_rows, sizes;
    quoted_form: Vec<Payment> = form, form_records;
    free_form: Vec<FreePayment> = form, form_records;
    quoted_chinese: Vec<Payment> = chinese, chinese_payments;
    free_chinese: Vec<FreePayment> = chinese, chinese_payments;
    quoted_markdown: Vec<Payment> = markdown_tables, markdown_rows;
    free_markdown: Vec<FreePayment> = markdown_tables, markdown_rows;
    quoted_html: Vec<Payment> = html_tables, html_rows;
    free_html: Vec<FreePayment> = html_tables, html_rows;
    equal_rows_under_quoted_headings: Vec<HalfQuoted> = amounts_under_headings, headed_amounts;
    equal_rows_under_free_headings: Vec<FreePayment> = amounts_under_headings, headed_amounts;
    rows_under_headings_in_prose: Vec<Payment> = amounts_under_sentences, headed_amounts;
    flags_from_plain_titles: Vec<Leaver> = sections, directions;
    long_items_with_lists: Vec<Employee> = staff_file, staff;
    long_free_items: Vec<Leaver> = staff_file, leavers;
    quoted_groups: Vec<Account> = statement, accounts;
    free_groups: Vec<FreeAccount> = statement, accounts;
    map_of_lists: BTreeMap<String, Vec<Payment>> = statement, payments_by_holder;
    counts_flags_and_optional_structs: Report = report, report_values;
    variant_with_a_list: Paper = report, bill;
}

/// With these seeds a chunk is not shown its key, a key ends at a cut, or a value of a row in the context
/// stands in the chunk by chance.
#[tokio::test]
async fn no_row_is_filed_under_an_earlier_key_or_twice() {
    let seeds = [126, 213, 278, 300, 454, 486, 664, 682];
    type Map = BTreeMap<String, Vec<Payment>>;
    holds_on_seeds::<Map>(seeds, doc::statement, doc::payments_by_holder).await;
}

/// With these seeds the amount of a row in the context stands in the chunk too, by chance.
#[tokio::test]
async fn no_row_under_a_heading_is_given_twice() {
    let seeds = [80, 111, 119, 152, 187];
    holds_on_seeds::<Vec<Payment>>(seeds, doc::amounts_under_sentences, doc::headed_amounts).await;
}

#[tokio::test]
async fn an_item_is_followed_in_steps_that_fit_a_small_model() {
    holds_on_seeds::<Vec<Payment>>([150], doc::form, doc::form_records).await;
    holds_on_seeds::<Vec<String>>([178], doc::sparse_rows, doc::sizes).await;
}

async fn items_are_the_whole_list<T: Structured + Serialize + Send + 'static>(
    write: fn(&mut Rng) -> String,
    read: fn(&View) -> Value,
) {
    for seed in 0..4 {
        let source = write(&mut Rng::with_seed(seed));
        let mind = Mind {
            read,
            habit: Habit::Faultless,
            limits: NO_LIMITS,
        };
        let call = Vec::<T>::extract(&Client::new(Model(mind, None)), &source);
        let items = call.chunk_chars(200 + 300 * seed as usize).items();
        let items: Vec<_> = items.map(|item| json!(item.unwrap())).collect().await;
        let truth = without_nulls(read(&View::whole(&source)));
        assert_eq!(
            difference(&truth, &without_nulls(items.into())),
            None,
            "seed {seed}"
        );
    }
}

#[tokio::test]
async fn no_item_of_a_stream_changes_after_it_is_handed_over() {
    items_are_the_whole_list::<Account>(doc::statement, doc::accounts).await;
    items_are_the_whole_list::<Employee>(doc::staff_file, doc::staff).await;
    items_are_the_whole_list::<FreePayment>(doc::rows_among_others, doc::payments).await;
    items_are_the_whole_list::<Payment>(doc::amounts_under_sentences, doc::headed_amounts).await;
    items_are_the_whole_list::<String>(doc::sparse_rows, doc::sizes).await;
}

/// Groups of words that are picked by chance from all that the model is shown.
fn any_groups(view: &View) -> Value {
    let mut random = Rng::with_seed(view.text.len() as u64);
    let words: Vec<_> = view
        .text
        .split([' ', '\n'])
        .filter(|word| word.len() > 2)
        .collect();
    let mut group = |_| {
        let payments =
            (0..random.usize(..3)).map(|_| json!({"payer": random.choice(&words), "amount": 500}));
        let payments: Vec<_> = payments
            .filter(|payment| !payment["payer"].is_null())
            .collect();
        json!({"holder": random.choice(&words), "count": random.u8(..3), "payments": payments})
    };
    (0..view.text.len() % 4).map(&mut group).collect()
}

#[tokio::test]
async fn answers_that_do_not_fit_together_end_the_call_with_no_panic() {
    let mut values = 0;
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let source = format!("x{}", crate::matching::awkward_text(&mut random, 900));
        let limits = Limits {
            context: random.usize(300..1500),
            ..NO_LIMITS
        };
        let client = Client::new(Model(
            Mind {
                read: any_groups,
                habit: Habit::Faultless,
                limits,
            },
            None,
        ));
        let call = Vec::<FreeAccount>::extract(&client, source).chunk_chars(random.usize(1..400));
        values += usize::from(call.await.is_ok());
    }
    assert!(values > 0);
}
