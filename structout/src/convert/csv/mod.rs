//! The CSV converter.

mod records;
mod strays;
mod table;
mod write;

use super::type_text::type_text;
use crate::Structured;
use crate::answer::{self, Format, Syntax};
use crate::converter::{Converter, Inner, typed_converter};
use crate::decode::{Decoded, Input};
use crate::draft::{Block, Found, Lines, Target};
use crate::read::Document;
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use crate::shape::Shape;
use crate::value::AnswerNode;
use std::borrow::Cow;

typed_converter! {
    /// CSV with a header into a `Vec<T>`, one struct a row.
    ///
    /// Cells are held to the same rules as JSON, and violations have paths such as `/0/age`. An
    /// empty cell is `null`, and `""` an empty string. A list or a nested struct is JSON in its cell.
    Csv
}

impl<T: Structured> Converter for Csv<T> {
    type Output = Vec<T>;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with CSV: this header, and then one row for each record.\n{}\n\
             Put a cell that holds a comma, a quote or a line break in double quotes. \
             Leave a cell empty for null. Write a list or an object in a cell as JSON. \
             Each row has this type:\n{}",
            header_of(T::SHAPE),
            type_text::<T>(),
        )
        .into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<Vec<T>>, ParseError> {
        answer::parse(reply, self, options)
    }

    fn inner(&self) -> Option<Inner<'_, Vec<T>>> {
        Some(Inner(self))
    }
}

impl<T: Structured> Format for Csv<T> {
    type Output = Vec<T>;

    fn syntax(&self) -> &dyn Syntax {
        self
    }

    fn decode(&self, input: Input<'_>) -> Decoded<Vec<T>> {
        Vec::decode(input)
    }
}

impl<T: Structured> Syntax for Csv<T> {
    #[cfg(feature = "eval")]
    fn shape(&self) -> Option<&'static crate::shape::Shape> {
        Some(T::SHAPE)
    }

    fn target(&self) -> Target<'_> {
        answer::target_of(Vec::<T>::SHAPE)
    }

    fn quotes(&self) -> bool {
        const { T::SHAPE.quotes() }
    }

    fn lines(&self) -> Option<&dyn Lines> {
        Some(self)
    }

    fn answer_schema(&self) -> Option<&str> {
        Some(Vec::<T>::SCHEMA)
    }

    fn write(&self, value: &AnswerNode) -> String {
        write::table(&Vec::from_iter(names_of(T::SHAPE)), value)
    }
}

impl<T: Structured> Lines for Csv<T> {
    fn expected(&self) -> String {
        format!("CSV with the header {}", header_of(T::SHAPE))
    }

    fn read(&self, block: &Block<'_>, document: &mut Document) -> Option<Found> {
        table::read(block, document, self, names_of(T::SHAPE).count())
    }
}

fn names_of(shape: &'static Shape) -> impl Iterator<Item = &'static str> {
    (0..).map_while(|position| shape.field_name(position))
}

fn header_of(shape: &'static Shape) -> String {
    names_of(shape).collect::<Vec<_>>().join(",")
}
