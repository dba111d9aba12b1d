//! A value is right if its field has a label with the same text, in any case. Each label counts once.

use crate::sets::Case;
use serde_json::Value;
use std::fmt;
use structout::Usage;

#[derive(Default)]
pub struct Score {
    labels: usize,
    values: usize,
    right: usize,
    invented: usize,
    calls: usize,
    failed: usize,
    usage: Usage,
}

impl Score {
    pub const HEADER: &str = "| Way | Precision | Recall | F1 | Invented | Failed calls | Tokens in | Tokens out |\n\
        | --- | --- | --- | --- | --- | --- | --- | --- |";

    /// The labels of a failed call count as missed.
    pub fn add(&mut self, case: &Case, answer: Option<Value>, usage: Usage) {
        self.calls += 1;
        self.usage += usage;
        self.labels += case.labels.len();
        let Some(Value::Object(answer)) = answer else {
            self.failed += 1;
            return;
        };
        let mut unmet: Vec<_> = case.labels.iter().collect();
        for (field, value) in &answer {
            let values = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            for text in values.iter().filter_map(Value::as_str) {
                self.values += 1;
                self.invented += usize::from(!is_in(text, &case.text));
                let label = unmet
                    .iter()
                    .position(|label| label.field == *field && plain(&label.text) == plain(text));
                self.right +=
                    usize::from(label.map(|position| unmet.swap_remove(position)).is_some());
            }
        }
    }
}

/// It does not ask the library, whose own test of this is what is measured.
fn is_in(value: &str, source: &str) -> bool {
    let value = plain(value);
    !value.is_empty() && plain(source).contains(&value)
}

fn plain(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect()
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        write!(
            f,
            "{:.2} | {:.2} | {:.2} | {} of {} | {} of {} | {} | {}",
            share(self.right, self.values),
            share(self.right, self.labels),
            share(2 * self.right, self.values + self.labels),
            self.invented,
            self.values,
            self.failed,
            self.calls,
            self.usage.input_tokens,
            self.usage.output_tokens,
        )
    }
}
