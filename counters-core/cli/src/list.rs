//! `counters list`: the catalogue.

use anyhow::Result;
use counters_core::render::units::grouped;
use counters_core::render::{Column, Document, Table};
use counters_core::snapshot::Row;
use counters_core::{Kind, Snapshot};

use crate::format::{TableFormat, requested};
use crate::measure::why_unrecorded;
use crate::{Limit, Output, Recording, args};

pub(crate) fn command(args: &args::List) -> Result<()> {
    let output = Output::new(args.view.output.as_deref(), &[&args.file])?;
    let format = requested(args.format, &output)?.unwrap_or(TableFormat::Text);
    let mut recording = Recording::load(&args.file)?;
    recording.narrow(&args.view.filter())?;
    // An entry that fired only before a reset has still fired.
    let snapshot = recording.total().ignoring_resets();
    output.write(&format.render(&catalogue(&snapshot, args.never_fired, args.view.limit())))
}

fn catalogue(snapshot: &Snapshot, only_never_fired: bool, limit: Limit) -> Document {
    let mut rows: Vec<_> = snapshot.rows().collect();
    let declared = grouped(rows.len() as u64);
    let title = if only_never_fired {
        rows.retain(|row| never_fired(snapshot, row));
        format!(
            "counters · {} of {declared} never fired",
            grouped(rows.len() as u64)
        )
    } else {
        format!("counters · {declared} declared")
    };
    rows.sort_by_key(|row| row.name);

    let mut table = Table::new(
        "Name",
        &["kind", "unit", "declared at", "notes"].map(Column::left),
    );
    let top = limit.top(&rows, usize::MAX);
    for row in top {
        let meta = row.meta;
        let location = meta
            .location
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let off = why_unrecorded(snapshot, row).is_some();
        let notes = [
            (meta.detail, "detail"),
            (meta.always, "always"),
            (off, "off"),
        ];
        let notes: Vec<_> = notes
            .into_iter()
            .filter_map(|(is, word)| is.then_some(word))
            .collect();
        table.row(
            0,
            row.name,
            [
                meta.kind.to_string(),
                meta.unit.clone(),
                location,
                notes.join(", "),
            ],
        );
        if !meta.help.is_empty() {
            table.remark(
                2,
                meta.help.split_whitespace().collect::<Vec<_>>().join(" "),
            );
        }
    }
    table.remark_on_more(top.len(), rows.len());
    let any_off = top
        .iter()
        .any(|row| why_unrecorded(snapshot, row).is_some());
    let note = "An entry marked off was not being recorded, so it may have been reached.";
    Document {
        title,
        tables: vec![table],
        notes: Vec::from_iter(any_off.then(|| note.to_owned())),
    }
}

fn never_fired(snapshot: &Snapshot, row: &Row<'_>) -> bool {
    let has_peak = || {
        snapshot
            .gauge(&format!("{}.peak", row.meta.path))
            .is_some_and(|p| p != 0)
    };
    match row.meta.kind {
        Kind::Ratio => false,
        Kind::Gauge if has_peak() => false,
        _ => row.value.is_none_or(|value| value.is_zero()),
    }
}
