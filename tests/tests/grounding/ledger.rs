//! A long text of records, many of them alike, and a faultless model of small context that reads it.

use serde::Serialize;
use serde_json::{Value, json};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use structout::chat::{Provider, Reply, Request, Usage};
use structout::{BoxFuture, Client, Error, ErrorKind, Response, Structured};
use structout_tests::section;

#[derive(Debug, Clone, PartialEq, Serialize, Structured)]
#[structured(quoted)]
pub struct Entry {
    pub name: String,
    pub sum: u32,
    pub goods: String,
}

pub struct Ledger {
    pub text: String,
    pub entries: Vec<Entry>,
    /// Of each entry's own words.
    places: Vec<Range<usize>>,
}

/// How an entry is written, and what follows it.
#[derive(Debug, Clone, Copy)]
pub struct Layout(&'static str, &'static str);

pub const LAYOUTS: [Layout; 6] = [
    Layout("<{name} paid {sum} for {goods}>", "\n"),
    Layout("<{name} paid {sum} for {goods}>", " "),
    Layout(
        "<For {goods}, a sum of {sum} was paid. It came from {name}>",
        ". Nothing more is known of it.\n\n",
    ),
    Layout("<Sum: {sum}\r\nGoods: {goods}\r\nName: {name}>", "\r\n"),
    Layout("<{goods} for {sum} to {name}>", " and "),
    Layout("<{name}は{goods}に{sum}円を払った>", "。"),
];

const NAMES: [&str; 3] = ["Ann Lee", "Bob", "Cy"];
const GOODS: [&str; 2] = ["green tea", "jam"];

impl Ledger {
    pub fn new(len: usize, Layout(form, gap): Layout) -> Self {
        let mut random = fastrand::Rng::with_seed(len as u64);
        let mut ledger = Self {
            text: String::new(),
            entries: Vec::new(),
            places: Vec::new(),
        };
        for _ in 0..len {
            let repeated = ledger
                .entries
                .last()
                .filter(|_| random.u8(..3) == 0)
                .cloned();
            let entry = repeated.unwrap_or_else(|| Entry {
                name: NAMES[random.usize(..NAMES.len())].into(),
                sum: 5 * random.u32(1..5),
                goods: GOODS[random.usize(..GOODS.len())].into(),
            });
            let start = ledger.text.len();
            let named = form
                .replace("{name}", &entry.name)
                .replace("{goods}", &entry.goods);
            ledger.text += &named.replace("{sum}", &entry.sum.to_string());
            ledger.places.push(start..ledger.text.len());
            ledger.text += gap;
            ledger.entries.push(entry);
        }
        ledger
    }

    /// Each value of the list at `pointer` must stand in its own entry.
    pub fn assert_placed<T>(&self, full: &Response<T>, pointer: &str) {
        for (index, place) in self.places.iter().enumerate() {
            for field in ["name", "sum", "goods"] {
                let span = full.span(&format!("{pointer}/{index}/{field}")).unwrap();
                assert!(
                    place.contains(&span.start),
                    "{field} of {index}: {span:?} for {place:?}"
                );
            }
        }
    }
}

/// The entries that a text has whole.
pub fn entries_in(text: &str) -> Value {
    let entry = |written: &str| {
        let (written, _) = written.split_once('>')?;
        let sum: u32 = written
            .chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
            .parse()
            .ok()?;
        let name = NAMES.iter().find(|name| written.contains(**name));
        let goods = GOODS.iter().find(|goods| written.contains(**goods));
        Some(json!({"name": name, "sum": sum, "goods": goods}))
    };
    text.split('<').skip(1).filter_map(entry).collect()
}

type Script = dyn Fn(&str, &Request) -> Result<Reply, Error> + Send + Sync;

/// A model that is given the source of each request, unless that is longer than its context.
#[derive(Clone)]
pub struct Reader {
    context: usize,
    script: Arc<Script>,
    log: Arc<Mutex<Log>>,
}

#[derive(Default, Clone)]
pub struct Log {
    pub answered: usize,
    pub too_long: usize,
    running: usize,
    pub most_at_once: usize,
}

impl Reader {
    pub fn new(context: usize, answer: impl Fn(&str) -> Value + Send + Sync + 'static) -> Self {
        Self::replying(context, move |source, _| {
            Ok(answer(source).to_string().into())
        })
    }

    pub fn replying(
        context: usize,
        script: impl Fn(&str, &Request) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            context,
            script: Arc::new(script),
            log: Arc::default(),
        }
    }

    pub fn client(&self) -> Client {
        Client::new(self.clone())
    }

    pub fn log(&self) -> Log {
        self.log.lock().unwrap().clone()
    }
}

impl Provider for Reader {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let mut texts = request.messages.iter().rev();
            let framed = texts.find(|message| message.text.contains("<source>\n"));
            let framed = framed.map_or("", |message| &message.text);
            let source = section(framed, "source");
            if source.len() > self.context {
                self.log.lock().unwrap().too_long += 1;
                return Err(Error::new(ErrorKind::ContextTooLong, "too long"));
            }
            self.log.lock().unwrap().running += 1;
            // So that the calls end in another order than they began in.
            for _ in 0..=source.len() % 5 {
                tokio::task::yield_now().await;
            }
            let mut log = self.log.lock().unwrap();
            log.most_at_once = log.most_at_once.max(log.running);
            log.running -= 1;
            log.answered += 1;
            // An entry that starts in the source is completed from the text after it.
            let is_open = source.rfind('<') > source.rfind('>');
            let rest = section(framed, "after").split_inclusive('>').next();
            let source = [source, rest.filter(|_| is_open).unwrap_or("")].concat();
            Ok((self.script)(&source, request)?.with_usage(Usage::new(100, 20)))
        })
    }
}
