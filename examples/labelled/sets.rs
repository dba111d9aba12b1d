//! The labelled sets, and the type that is asked for on each. docs/benchmarks.md has their credits.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::error::Error;
use structout::Structured;

/// Declares each type twice: as it is, and with all its fields quoted.
macro_rules! types {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $ty:ty,)* })*) => {
        pub mod plain {
            $($(#[$doc])* #[derive(structout::Structured)]
            pub struct $name { $($(#[$about])* $field: $ty,)* })*
        }
        pub mod quoted {
            $($(#[$doc])* #[derive(structout::Structured)] #[structured(quoted)]
            pub struct $name { $($(#[$about])* $field: $ty,)* })*
        }
    };
}

types! {
    Booking {
        /// The restaurant's own name
        restaurant_name: Option<String>,
        /// The kind of place
        restaurant_type: Option<String>,
        /// The style of cooking
        cuisine: Option<String>,
        /// A dish
        served_dish: Option<String>,
        /// The number of people
        party_size_number: Option<String>,
        /// The people, by name or relation
        party_size_description: Option<String>,
        /// The date or time
        time_range: Option<String>,
        city: Option<String>,
        state: Option<String>,
        country: Option<String>,
    }
    Weather {
        condition_description: Option<String>,
        condition_temperature: Option<String>,
        time_range: Option<String>,
        city: Option<String>,
        state: Option<String>,
        country: Option<String>,
        geographic_poi: Option<String>,
        current_location: Option<String>,
    }
    Protocol {
        reagent: Vec<String>,
        amount: Vec<String>,
        time: Vec<String>,
        temperature: Vec<String>,
    }
    FuelCell {
        material: Vec<String>,
        value: Vec<String>,
        device: Vec<String>,
    }
}

/// Awaits a generic function with the type of a set.
macro_rules! with_type {
    ($name:expr, $is_quoted:expr, $function:ident $arguments:tt) => {
        match (&**$name, $is_quoted) {
            ("bookings", false) => $function::<sets::plain::Booking> $arguments.await,
            ("bookings", true) => $function::<sets::quoted::Booking> $arguments.await,
            ("weather", false) => $function::<sets::plain::Weather> $arguments.await,
            ("weather", true) => $function::<sets::quoted::Weather> $arguments.await,
            ("protocols", false) => $function::<sets::plain::Protocol> $arguments.await,
            ("protocols", true) => $function::<sets::quoted::Protocol> $arguments.await,
            (_, false) => $function::<sets::plain::FuelCell> $arguments.await,
            (_, true) => $function::<sets::quoted::FuelCell> $arguments.await,
        }
    };
}
pub(crate) use with_type;

/// A small model on a CPU would take hours over all of them.
const MAX_PROTOCOL_BYTES: usize = 900;
const SENTENCES_OF_A_PAPER: usize = 6;

#[derive(Serialize)]
pub struct Set {
    fields: Vec<&'static str>,
    has_lists: bool,
    pub cases: Vec<Case>,
}

#[derive(Serialize)]
pub struct Case {
    pub text: String,
    pub labels: Vec<Label>,
}

#[derive(Serialize)]
pub struct Label {
    pub field: String,
    pub text: String,
}

/// A row of any of the files.
#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    intent: String,
    text: String,
    #[serde(alias = "slots")]
    entities: Vec<Entity>,
    #[serde(default)]
    experiment_sentences: Vec<(usize, usize)>,
}

#[derive(Deserialize)]
struct Entity {
    #[serde(alias = "name")]
    kind: String,
    text: String,
    start: usize,
    end: usize,
}

impl Set {
    pub fn read(name: &str, json_lines: &str) -> Result<Self, Box<dyn Error>> {
        let rows = serde_json::Deserializer::from_str(json_lines).into_iter();
        let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
        let of_intent = |intent| {
            rows.iter()
                .filter(move |row| row.intent == intent)
                .map(Row::whole)
                .collect()
        };
        let (shape, cases): (_, Vec<Case>) = match name {
            "bookings" => (plain::Booking::SHAPE, of_intent("BookRestaurant")),
            "weather" => (plain::Weather::SHAPE, of_intent("GetWeather")),
            "protocols" => (plain::Protocol::SHAPE, protocols(&rows)),
            "cells" => (
                plain::FuelCell::SHAPE,
                rows.iter().flat_map(Row::sentences).collect(),
            ),
            _ => return Err("the sets are `bookings`, `weather`, `protocols` and `cells`".into()),
        };
        let mut set = Self {
            fields: (0..)
                .map_while(|position| shape.field_name(position))
                .collect(),
            has_lists: matches!(name, "protocols" | "cells"),
            cases,
        };
        for case in &mut set.cases {
            case.labels
                .retain(|label| set.fields.contains(&&*label.field));
        }
        Ok(set)
    }

    pub fn answer_to(&self, case: &Case) -> Map<String, Value> {
        let value_of = |field: &str| {
            let labels = case.labels.iter().filter(|label| label.field == field);
            let mut texts = labels.map(|label| Value::from(&*label.text));
            if self.has_lists {
                texts.collect()
            } else {
                texts.next().unwrap_or_default()
            }
        };
        self.fields
            .iter()
            .map(|field| (field.to_string(), value_of(field)))
            .collect()
    }
}

/// Five steps of the longest, to serve as examples, and then the short ones whole.
fn protocols(rows: &[Row]) -> Vec<Case> {
    let longest = rows.iter().max_by_key(|row| row.text.len());
    // langextract fails on an example that has no labels.
    let has_reagent = |step: &Case| step.labels.iter().any(|label| label.field == "reagent");
    let steps = longest.into_iter().flat_map(Row::lines).skip(1);
    let steps = steps.filter(has_reagent).take(crate::EXAMPLES);
    let short = rows
        .iter()
        .filter(|row| row.text.len() <= MAX_PROTOCOL_BYTES);
    steps.chain(short.map(Row::whole)).collect()
}

impl Row {
    fn whole(&self) -> Case {
        self.part(0, self.text.len())
    }

    /// The labels of a paper are complete only in the sentences that describe an experiment.
    fn sentences(&self) -> impl Iterator<Item = Case> {
        let spans = self.experiment_sentences.iter().take(SENTENCES_OF_A_PAPER);
        spans.map(|(start, end)| self.part(*start, *end))
    }

    fn lines(&self) -> impl Iterator<Item = Case> {
        let mut end = 0;
        self.text.split_inclusive('\n').map(move |line| {
            end += line.len();
            self.part(end - line.len(), end)
        })
    }

    fn part(&self, start: usize, end: usize) -> Case {
        let inside = self
            .entities
            .iter()
            .filter(|entity| start <= entity.start && entity.end <= end);
        let label = |entity: &Entity| Label {
            field: entity
                .kind
                .replace("timeRange", "time_range")
                .to_lowercase(),
            text: entity.text.clone(),
        };
        Case {
            text: self
                .text
                .get(start..end)
                .unwrap_or_default()
                .trim()
                .to_owned(),
            labels: inside.map(label).collect(),
        }
    }
}
