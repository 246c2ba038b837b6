//! A comparison as tables.

use counters_core::render::units::{counted, decimal};
use counters_core::render::{Column, Document, Table};

use super::{Change, Diff, Section, Verdict};
use crate::Limit;
use crate::measure::{Number, Sample};

pub(super) fn of(diff: &Diff, title: String, limit: Limit) -> Document {
    let tables = diff.ranked().into_iter();
    let tables = Vec::from_iter(tables.map(|(title, changes)| table(title, &changes, limit)));

    let mut notes = diff.notes.clone();
    if diff.changes.iter().all(|change| change.verdict.is_chance()) {
        let beyond = if diff.changes.is_empty() {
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

fn table(title: &str, changes: &[&Change], limit: Limit) -> Table {
    let [old, new, delta, relative] = ["old", "new", "change", ""].map(Column::right);
    let mut table = Table::new(title, &[old, new, delta, relative, Column::SUFFIX]);
    // These tables mix the sections.
    let is_chance = changes.iter().any(|change| change.verdict.is_chance());
    let top = limit.top(changes, if is_chance { 10 } else { 30 });
    for change in top {
        let label = match change.section() {
            Section::TotalTime | Section::Calls if is_chance => {
                format!("{} {}", change.label(), change.measure)
            }
            _ => change.label(),
        };
        table.row(0, &label, change.cells());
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
            Verdict::Changed | Verdict::Doubtful | Verdict::Noise => {
                match self.relative(delta.as_f64()) {
                    Some(share) => format!(
                        "{}{}%",
                        if share > 0.0 { "+" } else { "" },
                        decimal(share * 100.0)
                    ),
                    None => "from 0".to_owned(),
                }
            }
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
