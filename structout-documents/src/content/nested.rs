//! Tables whose cells hold blocks, as in Word and HTML, where a table may also be a page's layout.

use super::table::{SparseRow, join_signs};
use super::{Block, Inline, Table};
use crate::Error;

pub(crate) struct NestedCell {
    pub column: usize,
    pub blocks: Vec<Block>,
}

/// A row that has a table or a heading in it is layout, and gives the blocks of its cells in turn.
pub(crate) fn nested_table(rows: Vec<Vec<NestedCell>>) -> Result<Vec<Block>, Error> {
    let mut blocks = Vec::new();
    let mut plain_rows: Vec<SparseRow> = Vec::new();
    for row in rows {
        if is_layout(&row) {
            blocks.extend(table_of(std::mem::take(&mut plain_rows))?);
            blocks.extend(row.into_iter().flat_map(|cell| cell.blocks));
        } else {
            let cells = row
                .into_iter()
                .map(|cell| (cell.column, text_of(cell.blocks)));
            plain_rows.push(join_signs(cells.collect()));
        }
    }
    blocks.extend(table_of(plain_rows)?);
    Ok(blocks)
}

fn is_layout(row: &[NestedCell]) -> bool {
    let filled = row.iter().filter(|cell| !cell.blocks.is_empty()).count();
    let frames = |block: &Block| match block {
        Block::Table(table) => filled == 1 || table.rows.len() > 1,
        Block::Heading(..) => filled == 1,
        Block::Quote(_) => true,
        Block::Paragraph(_) => false,
    };
    row.iter().flat_map(|cell| &cell.blocks).any(frames)
}

fn table_of(rows: Vec<SparseRow>) -> Result<Option<Block>, Error> {
    let table = Table::new(rows)?;
    Ok((!table.rows.is_empty()).then_some(Block::Table(table)))
}

fn text_of(blocks: Vec<Block>) -> Inline {
    let mut text = Inline::default();
    for block in blocks {
        match block {
            Block::Heading(_, line) | Block::Paragraph(line) => text.append("\n", line),
            Block::Table(table) => table
                .rows
                .into_iter()
                .flatten()
                .for_each(|cell| text.append("\n", cell)),
            Block::Quote(blocks) => text.append("\n", text_of(blocks)),
        }
    }
    text
}
