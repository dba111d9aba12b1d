//! Collects flowing text into blocks, with its white space collapsed.

use super::{Block, Inline, Table};

#[derive(Default)]
pub(crate) struct FlowingText {
    blocks: Vec<Block>,
    line: String,
    /// The rows of cells that have come since the last block. All have one length.
    rows: Vec<Vec<Inline>>,
    /// What comes before the next text, if the line has any.
    separator: &'static str,
    /// A list's mark, which the next text starts with.
    mark: Option<String>,
    is_struck: bool,
    pub heading_level: Option<usize>,
}

/// The separators, from the weakest.
const SEPARATORS: [&str; 5] = ["", "^", " ", " | ", "\n"];

impl FlowingText {
    /// Adds text. Text that is struck through gets Markdown's marks for that.
    pub fn push(&mut self, text: &str, is_struck: bool) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.separate(" ");
            }
            if !word.chars().all(is_invisible) {
                self.push_word(word, is_struck);
            }
        }
    }

    /// Adds text with its spaces and line ends.
    pub fn push_verbatim(&mut self, text: &str) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.separate("\n");
            }
            if !line.trim().is_empty() {
                self.push_word(line, false);
            }
        }
    }

    fn push_word(&mut self, word: &str, is_struck: bool) {
        self.end_table();
        let was_struck = std::mem::replace(&mut self.is_struck, is_struck);
        if was_struck && !is_struck {
            self.line.push_str("~~");
        }
        let separator = std::mem::take(&mut self.separator);
        // Without the mark, a raised digit would be one more digit.
        let is_needed = separator != "^"
            || (self.line.ends_with(char::is_numeric)
                && word
                    .trim_start_matches(['-', '−', '+'])
                    .starts_with(char::is_numeric));
        if !self.line.is_empty() && is_needed {
            self.line.push_str(separator);
        }
        if let Some(mark) = self.mark.take() {
            self.line.extend([&mark, " "]);
        }
        if is_struck && !was_struck {
            self.line.push_str("~~");
        }
        self.line.extend(word.chars().filter(|c| !is_invisible(*c)));
    }

    /// Parts the text so far from the next by `separator`, unless a stronger one is due.
    pub fn separate(&mut self, separator: &'static str) {
        let strength = |own: &str| SEPARATORS.iter().position(|other| *other == own);
        if strength(separator) > strength(self.separator) {
            self.separator = separator;
        }
    }

    /// Parts two texts that stand side by side, as cells are, unless a label leads to its value.
    pub fn separate_cells(&mut self) {
        self.separate(if self.line.ends_with(':') { " " } else { " | " });
    }

    pub fn set_mark(&mut self, mark: Option<String>) {
        self.mark = mark;
    }

    pub fn end_paragraph(&mut self) {
        if std::mem::take(&mut self.is_struck) {
            self.line.push_str("~~");
        }
        let line = Inline::new(std::mem::take(&mut self.line));
        match self.heading_level {
            _ if line.is_empty() => {}
            Some(level) => self.blocks.push(Block::Heading(level, line)),
            None => self.blocks.push(Block::Paragraph(line)),
        }
    }

    /// Adds boxes that stand side by side. If each is one line they are a row, and equally long rows make a table.
    pub fn add_side_by_side(&mut self, boxes: Vec<Vec<Block>>) {
        let is_line = |blocks: &Vec<Block>| match &blocks[..] {
            [Block::Paragraph(line)] => !line.text.contains('\n'),
            blocks => blocks.is_empty(),
        };
        if boxes.iter().all(Vec::is_empty) {
            return;
        }
        if boxes.len() < 2 || !boxes.iter().all(is_line) {
            return self.add_blocks(boxes.into_iter().flatten().collect());
        }
        self.end_paragraph();
        if self
            .rows
            .last()
            .is_some_and(|last| last.len() != boxes.len())
        {
            self.end_table();
        }
        let cell = |blocks: Vec<Block>| match blocks.into_iter().next() {
            Some(Block::Paragraph(line)) => line,
            _ => Inline::default(),
        };
        self.rows.push(boxes.into_iter().map(cell).collect());
    }

    /// A row that stands alone is a line.
    fn end_table(&mut self) {
        let mut rows = std::mem::take(&mut self.rows);
        if rows.len() > 1 {
            self.blocks.push(Block::Table(Table { rows }));
        } else if let Some(row) = rows.pop() {
            let mut line = Inline::default();
            for cell in row {
                line.append(if line.text.ends_with(':') { " " } else { " | " }, cell);
            }
            self.blocks.push(Block::Paragraph(line));
        }
    }

    pub fn add_blocks(&mut self, blocks: Vec<Block>) {
        self.end_paragraph();
        self.end_table();
        self.blocks.extend(blocks);
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.add_blocks(Vec::new());
        self.blocks
    }
}

/// Characters that show nothing: fillers, and the tags in which a whole text can be hidden. Joiners stay, since they shape words.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{34f}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    ) || (c.is_control() && !c.is_whitespace())
}
