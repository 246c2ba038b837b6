//! A report as titled tables and notes, before it is laid out for a terminal or as Markdown.
//!
//! Strings here are raw: whatever lays them out escapes them.

use super::units::grouped;

/// A whole report. `Display` lays it out in 100 columns.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The first line.
    pub title: String,
    /// The tables. Those without lines are left out.
    pub tables: Vec<Table>,
    /// What a reader must know to judge the numbers.
    pub notes: Vec<String>,
}

/// Named rows of cells.
#[derive(Clone, Debug)]
pub struct Table {
    /// The heading of the table, and of its column of names.
    pub title: String,
    /// The columns after the names. Those with no text in any row are left out.
    pub columns: Vec<Column>,
    /// The body.
    pub lines: Vec<Line>,
    /// Whether a limit left rows out.
    pub is_cut: bool,
}

/// A column of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its heading.
    pub heading: &'static str,
    /// How its cells are placed.
    pub align: Align,
}

/// How the cells of a column are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// To the right, as numbers are.
    Right,
    /// To the left, as words are.
    Left,
    /// Straight after the previous cell, as its unit or its error.
    Suffix,
    /// A picture of the previous cell, which gives way when names need the room.
    Bar,
}

impl Column {
    /// A bar that pictures the previous column.
    pub const BAR: Self = Self {
        heading: "",
        align: Align::Bar,
    };
    /// A unit or an error that belongs to the previous column.
    pub const SUFFIX: Self = Self {
        heading: "",
        align: Align::Suffix,
    };

    /// A column of numbers.
    pub const fn right(heading: &'static str) -> Self {
        Self {
            heading,
            align: Align::Right,
        }
    }

    /// A column of words.
    pub const fn left(heading: &'static str) -> Self {
        Self {
            heading,
            align: Align::Left,
        }
    }
}

/// A line of a [`Table`].
#[derive(Clone, Debug)]
pub enum Line {
    /// A name and its cells.
    Row {
        /// The spaces or tree lines before the name.
        indent: String,
        /// The name.
        name: String,
        /// One per column. Missing ones are empty.
        cells: Vec<String>,
    },
    /// A sentence that may run across the columns.
    Remark {
        /// The spaces before it.
        indent: String,
        /// The sentence.
        text: String,
    },
    /// Space between groups of rows.
    Gap,
}

impl Table {
    /// A table with no lines yet.
    pub fn new(title: impl Into<String>, columns: &[Column]) -> Self {
        Self {
            title: title.into(),
            columns: columns.to_vec(),
            lines: Vec::new(),
            is_cut: false,
        }
    }

    /// Adds a row, indented by `depth` levels.
    pub fn row(&mut self, depth: usize, name: &str, cells: impl IntoIterator<Item = String>) {
        let (name, cells) = (name.to_owned(), cells.into_iter().collect());
        self.lines.push(Line::Row {
            indent: "  ".repeat(depth),
            name,
            cells,
        });
    }

    /// Adds a remark, indented by `depth` levels.
    pub fn remark(&mut self, depth: usize, text: impl Into<String>) {
        self.lines.push(Line::Remark {
            indent: "  ".repeat(depth),
            text: text.into(),
        });
    }

    /// Says how many rows of a list a limit left out, if it did.
    pub fn remark_on_more(&mut self, shown: usize, all: usize) {
        if shown < all {
            self.is_cut = true;
            self.remark(0, format!("… and {} more", grouped((all - shown) as u64)));
        }
    }

    /// Sets what follows apart from what came before, if anything did.
    pub fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(Line::Gap);
        }
    }

    /// The columns that hold any text, with their positions.
    pub fn used_columns(&self) -> impl Iterator<Item = (usize, Column)> {
        let used = |&(at, _): &(usize, Column)| self.cells(at).any(|cell| !cell.is_empty());
        self.columns.iter().copied().enumerate().filter(used)
    }

    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(move |line| match line {
            Line::Row { cells, .. } => cells.get(column).map(String::as_str),
            Line::Remark { .. } | Line::Gap => None,
        })
    }
}
