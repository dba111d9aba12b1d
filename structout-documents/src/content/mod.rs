//! What every format is read into, and how that is written as Markdown.

mod flowing;
mod inline;
mod nested;
mod numerals;
mod table;
mod writer;

pub(crate) use flowing::FlowingText;
pub(crate) use inline::{Inline, is_currency_sign, is_number};
pub(crate) use nested::{NestedCell, nested_table};
pub(crate) use numerals::numeral;
pub(crate) use table::Table;
pub(crate) use writer::Writer;

pub(crate) enum Block {
    /// With its level, from 1.
    Heading(usize, Inline),
    Paragraph(Inline),
    Table(Table),
    /// Such as the earlier mail in a reply.
    Quote(Vec<Block>),
}
