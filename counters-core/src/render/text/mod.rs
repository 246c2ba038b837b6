//! The text report: which rows it shows, and in what order.

mod caches;
mod counters;
mod notes;
mod threads;
mod timers;
mod tree;
mod values;

use std::cmp::Reverse;
use std::fmt;

use super::units::{amount, grouped, joined, percent, share};
use super::{Document, Table};
use crate::snapshot::{KeyStats, Keys, Snapshot};
pub use caches::site_name;
pub use notes::{notes, title};

/// The text report. It shows the top of each ranking; `{:#}` shows every row that is not zero.
impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = if f.alternate() {
            Limit::NONE
        } else {
            Limit::default()
        };
        report(self, limit).fmt(f)
    }
}

/// The report of `snapshot`, ready to be laid out.
pub fn report(snapshot: &Snapshot, limit: Limit) -> Document {
    let tables = vec![
        timers::flat(snapshot, limit),
        timers::groups(snapshot, limit),
        tree::table(snapshot, limit),
        threads::table(snapshot, limit),
        counters::table(snapshot, limit),
        values::ratios(snapshot, limit),
        values::gauges(snapshot, limit),
        values::histograms(snapshot, limit),
        caches::table(snapshot, limit),
    ];
    let mut notes = notes(snapshot);
    if tables.iter().all(|table| table.lines.is_empty()) && !snapshot.conditions().compiled_out {
        notes.insert(0, "Nothing was recorded.".to_owned());
    }
    if limit == Limit::default() && tables.iter().any(|table| table.is_cut) {
        notes.push("`counters report --all`, or the format `{:#}`, shows every row.".to_owned());
    }
    Document {
        title: title(snapshot),
        tables,
        notes,
    }
}

/// How many rows each ranking shows. By default, each has a length that suits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limit(pub Option<usize>);

impl Limit {
    /// Every row.
    pub const NONE: Self = Self(Some(usize::MAX));

    /// The first of `ranked`: `usual` many, unless a limit was set.
    pub fn top<T>(self, ranked: &[T], usual: usize) -> &[T] {
        &ranked[..ranked.len().min(self.0.unwrap_or(usual))]
    }
}

/// The usual length of a list that is not a breakdown of one total.
const LIST: usize = 100;

/// Says how many of `all` rows were shown, and the share of the total that they cover.
fn remark_on_rest(table: &mut Table, depth: usize, shown: usize, all: usize, cover: Option<f64>) {
    if shown < all {
        table.is_cut = true;
        let cover = cover.map(|share| format!(", covering {}", percent(share)));
        let (shown, all) = (grouped(shown as u64), grouped(all as u64));
        table.remark(
            depth,
            format!("… top {shown} of {all}{}", cover.unwrap_or_default()),
        );
    }
}

/// Lists the heaviest keys under their row, whose value is `total` in `unit`.
fn list_keys(
    table: &mut Table,
    (depth, limit): (usize, Limit),
    keys: &Keys,
    (total, unit): (u64, &str),
    weight: fn(&KeyStats) -> u64,
    cells: impl Fn(&KeyStats, &str) -> Vec<String>,
) {
    let mut ranked = keys.ranked();
    ranked.sort_by_key(|stats| Reverse(weight(stats)));
    // Keys lighter than the error are those that happened to come last, not the next heaviest.
    let heavy = ranked.partition_point(|stats| weight(stats) >= keys.error());
    let top = limit.top(&ranked, heavy.clamp(3, 10));
    let mark = if keys.error() > 0 { "≥" } else { "" };
    for stats in top {
        table.row(depth, &format!("[{}]", stats.key), cells(stats, mark));
    }
    // The total times of keys overlap if one is entered inside another.
    let covered = sum(top.iter().map(|stats| weight(stats))).min(total);
    match share(covered, total) {
        Some(cover) if top.len() == ranked.len() && covered < total => {
            table.remark(depth, format!("… these keys cover {}", percent(cover)));
        }
        cover => remark_on_rest(table, depth, top.len(), ranked.len(), cover),
    }
    if keys.error() > 0 {
        let error = joined(amount(keys.error(), unit));
        table.remark(
            depth,
            format!("… keys are approximate: any may have up to {error} more"),
        );
    }
}

fn sum(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, u64::saturating_add)
}
