//! A comparison as tables.

use counters_core::render::units::{counted, decimal};
use counters_core::render::{Column, Document, Table};

use super::{Change, Diff, Section, Verdict};
use crate::Limit;
use crate::measure::{Number, Sample};

pub(super) fn of(diff: &Diff, title: String, limit: Limit) -> Document {
    let (noise, real): (Vec<_>, Vec<_>) = diff
        .changes
        .iter()
        .partition(|change| change.verdict == Verdict::Noise);
    let sections = real.chunk_by(|a, b| a.section() == b.section());
    let mut tables: Vec<Table> = sections
        .map(|changes| {
            table(
                changes[0].section().title(),
                changes,
                limit,
                30,
                Change::label,
            )
        })
        .collect();
    let label = |change: &Change| match change.section() {
        Section::TotalTime | Section::Calls => format!("{} {}", change.label(), change.measure),
        _ => change.label(),
    };
    tables.push(table("Within noise", &noise, limit, 10, label));

    let mut notes = diff.notes.clone();
    if real.is_empty() {
        let beyond = if noise.is_empty() {
            ""
        } else {
            " beyond noise"
        };
        notes.insert(0, format!("No change{beyond}."));
    }
    if tables.iter().any(|table| table.is_cut) {
        notes.push("`--all` shows every row.".to_owned());
    }
    if diff.unchanged > 0 {
        notes.push(format!(
            "Equal on both sides: {}.",
            counted(diff.unchanged as u64, "value")
        ));
    }
    Document {
        title,
        tables,
        notes,
    }
}

fn table(
    title: &str,
    changes: &[&Change],
    limit: Limit,
    usual: usize,
    label: impl Fn(&Change) -> String,
) -> Table {
    let [old, new, delta, relative] = ["old", "new", "change", ""].map(Column::right);
    let mut table = Table::new(title, &[old, new, delta, relative, Column::SUFFIX]);
    let top = limit.top(changes, usual);
    for change in top {
        table.row(0, &label(change), change.cells());
    }
    table.remark_on_more(top.len(), changes.len());
    table
}

impl Change {
    /// As people read them: old, new, the difference, its share or the verdict, and its margin.
    pub fn cells(&self) -> [String; 5] {
        let side = |side: Option<Sample>| side.map_or("-".to_owned(), |side| side.show(&self.unit));
        let delta = self.delta();
        let relative = match self.verdict {
            Verdict::Added => "added".to_owned(),
            Verdict::Removed => "removed".to_owned(),
            Verdict::Unrecorded => "not recorded".to_owned(),
            Verdict::Changed | Verdict::Noise => match self.relative(delta.as_f64()) {
                Some(share) => format!(
                    "{}{}%",
                    if share > 0.0 { "+" } else { "" },
                    decimal(share * 100.0)
                ),
                None => "from 0".to_owned(),
            },
        };
        let margin =
            self.margin
                .filter(|&margin| margin > 0.0)
                .map(|margin| match self.relative(margin) {
                    Some(share) => format!("±{}%", decimal(share * 100.0)),
                    None => format!("±{}", Number::Real(margin).show(&self.unit)),
                });
        let known = self.verdict != Verdict::Unrecorded;
        let delta = if known {
            delta.show_signed(&self.unit)
        } else {
            String::new()
        };
        [
            side(self.old),
            side(self.new),
            delta,
            relative,
            margin.unwrap_or_default(),
        ]
    }
}
