//! Holds an answer to its source.
//!
//! Like the choices it works on the answer's own form, so it is the same for every format and vendor.

mod index;

use super::unusable::unusable;
use crate::answer::{self, Format, OwnForm, Reading};
use crate::chat::Error;
use crate::read::{Outline, json_string};
use crate::report::{Evidence, ParseError, Parsed, Spans, Violation, ViolationKind, excerpt};
use crate::schema::Schema;
use crate::scope::{Detail, ParseOptions, Scope};
use crate::source::{self, Occurrence, Quote, Seeker, Source, TooRepetitive};
use index::{QuoteIndex, QuoteSite};

/// Each search for the nearest passage is a pass over the source.
const MAX_HINTS: usize = 16;

/// The values of a type that must be in a source.
pub(crate) struct Quotes(Schema);

impl Quotes {
    /// `None` if there are none.
    pub fn of(schema: &str) -> Option<Self> {
        Schema::quotes(schema).map(Self)
    }

    /// Fails if some of them would never be checked.
    pub fn checkable(self) -> Result<Self, Error> {
        match self.0.keyword_hiding_mark() {
            Some(keyword) => Err(unusable(
                "the schema",
                format_args!("`x-quoted` cannot be checked under `{keyword}`"),
            )),
            None => Ok(self),
        }
    }

    /// The reading, refused for each value that is not in the source, or else with their spans.
    pub fn hold<T>(&self, source: &Source, reading: Reading<T>) -> (Reading<T>, Spans) {
        let outcome = match &reading.own_form {
            Some(answer) => self.spans(source, answer, reading.outcome.is_ok()),
            None if reading.outcome.is_err() => Ok(Spans::new()),
            None => Err(vec![Violation::not_json()]),
        };
        match outcome {
            Ok(spans) => (reading, spans),
            Err(faults) => (reading.refused_for(faults), Spans::new()),
        }
    }

    /// The spans are worked out only if they `are_wanted`.
    pub fn spans(
        &self,
        source: &Source,
        answer: &OwnForm,
        are_wanted: bool,
    ) -> Result<Spans, Vec<Violation>> {
        let Some(outline) = Outline::of(&answer.json) else {
            return Err(vec![Violation::not_json()]);
        };
        let index = QuoteIndex::of(&outline, self.0.marks());
        let found = source.find_all(&index.quotes).map_err(|TooRepetitive| {
            let why = "the quotes and the source repeat themselves too much to be searched";
            vec![Violation::worded(ViolationKind::Limit, why)]
        })?;
        let faults = faults(&index, &found, source, answer);
        if !faults.is_empty() {
            return Err(faults);
        }
        if !are_wanted {
            return Ok(Spans::new());
        }
        let placed = source::place(source, &index.records, &found);
        let with_span = |site: QuoteSite| (site.pointer, placed[site.record][site.claim].clone());
        Ok(index.sites.into_iter().map(with_span).collect())
    }

    /// Whether the source has all that one item of the answer quotes.
    pub fn admits_item(&self, json: &str, seeker: &mut Seeker) -> bool {
        Outline::of(json).is_some_and(|outline| {
            let index = QuoteIndex::of(&outline, self.0.marks().part("0"));
            seeker.has_all(index.quotes)
        })
    }
}

fn faults(
    index: &QuoteIndex,
    found: &[Vec<Occurrence>],
    source: &Source,
    answer: &OwnForm,
) -> Vec<Violation> {
    let absent = index
        .sites
        .iter()
        .filter(|site| found[site.quote].is_empty());
    let fault = |(position, site): (usize, &QuoteSite)| {
        let quote = &index.quotes[site.quote];
        let nearest = (position < MAX_HINTS)
            .then(|| source.nearest(quote))
            .flatten();
        let mut fault = absence(quote, nearest).at_path(&site.pointer);
        fault.span = answer.origin(site.node);
        fault
    };
    absent
        .take(ParseError::MAX_VIOLATIONS)
        .enumerate()
        .map(fault)
        .collect()
}

fn absence(quote: &Quote, nearest: Option<&str>) -> Violation {
    let (expected, written) = match quote {
        Quote::Text(text) => (
            "one unbroken passage of the source",
            json_string(&excerpt(text, 200)),
        ),
        Quote::Number(number) => (
            "a number that the source states",
            excerpt(number, 60).into_owned(),
        ),
        Quote::Date(date) => ("a date that the source states", json_string(date)),
    };
    let hint = match nearest {
        Some(passage) => format!(" (the nearest is {})", json_string(&excerpt(passage, 500))),
        None if written == r#""""# => " (leave out a value that the source lacks)".to_owned(),
        None => String::new(),
    };
    let found = format_args!("{written}, which is not in it{hint}");
    Violation::mismatch(ViolationKind::NotInSource, expected, found)
}

/// Reads a saved reply, and finds its quotes in the source.
pub(crate) fn parse_from<T>(
    reply: &str,
    source: &str,
    format: &dyn Format<Output = T>,
    schema: &str,
) -> Result<Parsed<T>, ParseError> {
    let source = Source::new(source);
    if let Some(why) = source.misfit() {
        return Err(Violation::worded(ViolationKind::NotInSource, why).into());
    }
    let mut scope = Scope::of_parse(&ParseOptions::new(), Detail::Origins);
    scope.options.checks_quotes = true;
    let reading = answer::read(reply, format, &scope, None);
    let (reading, spans) = match Quotes::of(schema) {
        Some(quotes) => quotes.hold(&source, reading),
        None => (reading, Spans::new()),
    };
    let mut parsed = reading.outcome?;
    parsed.evidence = Some(Box::new(Evidence {
        answer: reading.own_form.map(|own| own.json).unwrap_or_default(),
        spans,
        source_len: source.text().len(),
    }));
    Ok(parsed)
}
