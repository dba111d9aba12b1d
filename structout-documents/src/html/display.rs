//! How an element is laid out.

use super::css::grid_columns;
use super::style::Style;

const BLOCKS: &str = "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer \
    form header hr legend li main menu nav ol p pre section summary text textarea ul";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Display {
    Inline,
    Raised,
    /// A box of its own within a line.
    InlineBox,
    Block,
    /// A block whose children stand side by side, at most so many in a row.
    Rows(usize),
    /// A block whose children are blocks.
    Stack,
}

impl Display {
    pub fn of(name: &str, style: &Style) -> Self {
        let is_column = style
            .get("flex-direction")
            .is_some_and(|direction| direction.starts_with("column"));
        let columns = style
            .get("grid-template-columns")
            .and_then(grid_columns)
            .filter(|columns| *columns > 1);
        let is_set_apart = style.get("float").is_some()
            || style.has_side_gap()
            || matches!(name, "button" | "label" | "svg");
        match style.get("display") {
            Some("flex") if is_column => Self::Stack,
            Some("flex" | "table-row") => Self::Rows(usize::MAX),
            Some("grid") => columns.map_or(Self::Stack, Self::Rows),
            Some(value) if value.starts_with("inline-") => Self::InlineBox,
            Some(value) if !matches!(value, "inline" | "contents") => Self::Block,
            None if BLOCKS.split(' ').any(|block| block == name) => Self::Block,
            _ if is_set_apart => Self::InlineBox,
            _ if name == "sup"
                || matches!(
                    style.get("vertical-align"),
                    Some("super" | "top" | "text-top")
                ) =>
            {
                Self::Raised
            }
            _ => Self::Inline,
        }
    }
}
