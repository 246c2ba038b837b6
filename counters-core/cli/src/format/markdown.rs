//! A document as GitHub-flavoured Markdown.

use std::fmt::{self, Display, Formatter};

use counters_core::render::{Align, Document, Line, Table, escape};

pub(super) struct Markdown<'a>(pub &'a Document);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Document {
            title,
            tables,
            notes,
        } = self.0;
        writeln!(f, "## {}", Text(title))?;
        tables
            .iter()
            .filter(|table| !table.lines.is_empty())
            .try_for_each(|t| table(f, t))?;
        if !notes.is_empty() {
            writeln!(f)?;
        }
        notes
            .iter()
            .try_for_each(|note| writeln!(f, "- {}", Text(note)))
    }
}

fn table(f: &mut Formatter<'_>, table: &Table) -> fmt::Result {
    // A suffix joins the cell before it, and bars line up only in a fixed-width font.
    let mut columns: Vec<(_, Vec<usize>)> = Vec::new();
    for (at, column) in table.used_columns() {
        match (column.align, columns.last_mut()) {
            (Align::Bar, _) => {}
            (Align::Suffix, Some((_, parts))) => parts.push(at),
            _ => columns.push((column, vec![at])),
        }
    }

    write!(f, "\n| {} |", Text(&table.title))?;
    columns
        .iter()
        .try_for_each(|(column, _)| write!(f, " {} |", column.heading))?;
    f.write_str("\n|:--|")?;
    for (column, _) in &columns {
        f.write_str(if column.align == Align::Left {
            ":--|"
        } else {
            "--:|"
        })?;
    }
    writeln!(f)?;

    for line in &table.lines {
        let (indent, name, cells) = match line {
            Line::Row {
                indent,
                name,
                cells,
            } => (indent, name, cells.as_slice()),
            Line::Remark { indent, text } => (indent, text, [].as_slice()),
            Line::Gap => continue,
        };
        write!(f, "| {}{} |", indent.replace("  ", "&emsp;"), Text(name))?;
        for (_, parts) in &columns {
            let parts: Vec<&str> = parts
                .iter()
                .filter_map(|&at| Some(cells.get(at)?.trim()))
                .collect();
            write!(f, " {} |", Text(parts.join(" ").trim()))?;
        }
        writeln!(f)?;
    }
    Ok(())
}

/// Text that Markdown shows as it is.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = escape(self.0);
        for (at, c) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            match c {
                '<' => f.write_str("&lt;"),
                '>' => f.write_str("&gt;"),
                '&' => f.write_str("&amp;"),
                '_' if before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric) =>
                {
                    f.write_str("_")
                }
                '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => write!(f, "\\{c}"),
                // These would make a link of what surrounds them.
                ':' if after.starts_with("//") => f.write_str("\\:"),
                '.' if before.ends_with("www") => f.write_str("\\."),
                // An empty comment keeps `@name` from notifying somebody.
                '@' => f.write_str("@<!---->"),
                _ => write!(f, "{c}"),
            }?;
        }
        Ok(())
    }
}
