//! Lays a [`Document`] out for a terminal. Nothing is cut off: what does not fit is wrapped.

use std::borrow::Cow;
use std::fmt::{self, Write};

use unicode_width::UnicodeWidthChar;

use super::{Align, Document, Line, Table};

/// The width of the page, in columns.
const PAGE: usize = 100;
/// Names get at least this much, so that short tables line up with each other.
const NAMES: usize = 26;

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        paragraph(f, "", &self.title)?;
        for table in self.tables.iter().filter(|table| !table.lines.is_empty()) {
            write!(f, "\n{table}")?;
        }
        if !self.notes.is_empty() {
            f.write_char('\n')?;
        }
        self.notes
            .iter()
            .try_for_each(|note| paragraph(f, "• ", note))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = Grid::new(self);
        grid.row(f, "", &self.title, |at| self.columns[at].heading)?;
        writeln!(
            f,
            "{}",
            "─".repeat(PAGE.min(grid.names + grid.cells_width()))
        )?;
        self.lines.iter().try_for_each(|line| match line {
            Line::Row {
                indent,
                name,
                cells,
            } => grid.row(f, indent, name, |at| {
                cells.get(at).map_or("", String::as_str)
            }),
            Line::Remark { indent, text } => paragraph(f, indent, text),
            Line::Gap => f.write_char('\n'),
        })
    }
}

/// The widths of one table.
struct Grid {
    names: usize,
    /// (position in the table, alignment, width)
    columns: Vec<(usize, Align, usize)>,
}

impl Grid {
    fn new(table: &Table) -> Self {
        let columns = table.used_columns().map(|(at, column)| {
            let widths = table.cells(at).map(|cell| width(&escape(cell)));
            // One cell that is as wide as a page must not push all the others off it.
            let widest = widths.filter(|&width| width <= PAGE / 2).max().unwrap_or(0);
            (at, column.align, widest.max(width(column.heading)))
        });
        let names = table.lines.iter().filter_map(|line| match line {
            Line::Row { indent, name, .. } => Some(width(indent) + width(&escape(name))),
            Line::Remark { .. } | Line::Gap => None,
        });
        let mut names: Vec<usize> = names.chain([NAMES, width(&table.title)]).collect();
        names.sort_unstable();

        let mut grid = Self {
            names: 0,
            columns: columns.collect(),
        };
        let fitting = |grid: &Self| names.partition_point(|name| name + grid.cells_width() <= PAGE);
        let with_bars = (fitting(&grid), grid.columns.clone());
        grid.columns.retain(|column| column.1 != Align::Bar);
        if fitting(&grid) == with_bars.0 {
            grid.columns = with_bars.1;
        }
        grid.names = names[..fitting(&grid)].last().copied().unwrap_or(0);
        grid
    }

    fn cells_width(&self) -> usize {
        self.columns
            .iter()
            .map(|&(_, align, width)| gutter(align) + width)
            .sum()
    }

    fn row<'a>(
        &self,
        out: &mut impl Write,
        indent: &str,
        name: &str,
        cell: impl Fn(usize) -> &'a str,
    ) -> fmt::Result {
        let mut line = [indent, &escape(name)].concat();
        if width(&line) > self.names {
            wrap(out, &line, width(indent) + 2)?;
            line.clear();
        }
        pad(&mut line, self.names);
        for &(at, align, column) in &self.columns {
            let cell = escape(cell(at));
            let slack = column.saturating_sub(width(&cell));
            let before = if align == Align::Right { slack } else { 0 };
            line.extend(std::iter::repeat_n(' ', gutter(align) + before));
            line.push_str(&cell);
            line.extend(std::iter::repeat_n(' ', slack - before));
        }
        match line.trim_end() {
            "" => Ok(()),
            line => wrap(out, line, 4),
        }
    }
}

fn gutter(align: Align) -> usize {
    match align {
        Align::Right | Align::Left => 2,
        Align::Suffix | Align::Bar => 1,
    }
}

fn pad(line: &mut String, columns: usize) {
    let missing = columns.saturating_sub(width(line));
    line.extend(std::iter::repeat_n(' ', missing));
}

fn paragraph(out: &mut impl Write, lead: &str, text: &str) -> fmt::Result {
    wrap(out, &[lead, &escape(text)].concat(), width(lead))
}

/// Writes `text` in lines that fit the page, breaking at a space where there is one.
fn wrap(out: &mut impl Write, mut text: &str, hanging: usize) -> fmt::Result {
    let mut indent = 0;
    loop {
        let mut used = indent;
        let overflow = text.char_indices().find(|&(_, c)| {
            used += char_width(c);
            used > PAGE
        });
        let Some((end, _)) = overflow else {
            return writeln!(out, "{:indent$}{text}", "");
        };
        let end = text[..end]
            .rfind(' ')
            .filter(|&space| space > end / 2)
            .unwrap_or(end);
        writeln!(out, "{:indent$}{}", "", text[..end].trim_end())?;
        (text, indent) = (text[end..].trim_start(), hanging.min(PAGE / 2));
    }
}

fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char_width).sum()
    }
}

fn char_width(c: char) -> usize {
    // This selector has no width of its own, but makes the character before it a wide emoji.
    if c == '\u{fe0f}' {
        1
    } else {
        c.width().unwrap_or(0)
    }
}

/// `text` with everything that could move a cursor, start a line or reorder one spelled out.
pub fn escape(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}
