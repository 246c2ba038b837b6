//! Counters: each declared group ranked by share, then those in no group.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{LIST, Limit, list_keys, remark_on_rest, sum};
use crate::render::units::{amount, share, share_cells};
use crate::render::{Column, Table};
use crate::snapshot::{KeyStats, Kind, Row, Snapshot};

/// Groups nested deeper than this are shown as part of their parent.
const DEEPEST: usize = 6;

pub(super) fn table(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("value"),
        Column::SUFFIX,
        Column::right("share"),
        Column::BAR,
    ];
    let mut table = Table::new("Counters", &columns);
    let rows: Vec<_> = snapshot.counters().filter(|row| row.value > 0).collect();
    let (sections, loose) = sections(snapshot, &rows);
    let mut writer = Writer {
        table: &mut table,
        sections: &sections,
        rows: &rows,
        limit,
    };

    let mut outer: Vec<_> = sections
        .iter()
        .filter(|section| section.depth == 0)
        .collect();
    outer.sort_by_key(|section| section.name);
    let top = limit.top(&outer, LIST);
    for section in top {
        writer.table.gap();
        writer.section(section, None);
    }
    remark_on_rest(writer.table, 0, top.len(), outer.len(), None);

    if !loose.is_empty() {
        writer.table.gap();
    }
    // These have no common total to be ranked by, so they go by name.
    let mut top = loose.clone();
    top.sort_by_key(|&at| Reverse(rows[at].value));
    top.truncate(limit.top(&loose, LIST).len());
    top.sort_unstable();
    top.iter().for_each(|&at| writer.row(&rows[at], 0, None));
    remark_on_rest(&mut table, 0, top.len(), loose.len(), None);
    table
}

/// A group that has something to show.
struct Section<'a> {
    name: &'a str,
    unit: &'a str,
    total: Option<u64>,
    depth: usize,
    /// Positions in the list of rows, those of nested groups included.
    rows: Vec<usize>,
    nested: Vec<usize>,
}

/// The groups, each nested in the one that contains it; and the rows that are in none.
fn sections<'a>(snapshot: &'a Snapshot, rows: &[Row<'a, u64>]) -> (Vec<Section<'a>>, Vec<usize>) {
    let positions: HashMap<&str, usize> = rows.iter().map(|row| row.name).zip(0..).collect();
    let mut groups: Vec<_> = snapshot
        .groups()
        .filter(|g| g.kind == Kind::Counter)
        .collect();
    groups.sort_by_key(|group| (Reverse(group.rows.len()), group.name.len()));

    let mut sections: Vec<Section<'_>> = Vec::new();
    let mut innermost: Vec<Option<usize>> = vec![None; rows.len()];
    for group in groups {
        let members = group
            .rows
            .iter()
            .filter_map(|row| positions.get(row.name).copied());
        let members: Vec<usize> = members.collect();
        let Some(&first) = members.first() else {
            continue;
        };
        let parent = innermost[first].filter(|&p| members.iter().all(|&m| innermost[m] == Some(p)));
        let depth = parent.map_or(0, |parent| sections[parent].depth + 1);
        if depth > DEEPEST {
            continue;
        }
        let new = sections.len();
        if let Some(parent) = parent {
            sections[parent].nested.push(new);
        }
        members
            .iter()
            .for_each(|&member| innermost[member] = Some(new));
        let (name, unit, total) = (group.name, rows[first].meta.unit.as_str(), group.total);
        sections.push(Section {
            name,
            unit,
            total,
            depth,
            rows: members,
            nested: Vec::new(),
        });
    }
    let loose = (0..rows.len())
        .filter(|&at| innermost[at].is_none())
        .collect();
    (sections, loose)
}

enum Item<'a> {
    Row(&'a Row<'a, u64>),
    Nested(&'a Section<'a>),
}

impl Item<'_> {
    /// Only values of one unit can be ranked against each other.
    fn rank(&self) -> (&str, Reverse<u64>, &str) {
        let (unit, name) = match self {
            Self::Row(row) => (row.meta.unit.as_str(), row.name),
            Self::Nested(section) => (section.unit, section.name),
        };
        (unit, Reverse(self.value()), name)
    }

    fn value(&self) -> u64 {
        match self {
            Self::Row(row) => row.value,
            Self::Nested(section) => section.total.unwrap_or(u64::MAX),
        }
    }
}

struct Writer<'a> {
    table: &'a mut Table,
    sections: &'a [Section<'a>],
    rows: &'a [Row<'a, u64>],
    limit: Limit,
}

impl Writer<'_> {
    /// Shares are of `whole`, the outermost total, so that the bars of a group compare.
    fn section(&mut self, section: &Section<'_>, whole: Option<u64>) {
        let heading = section
            .total
            .map(|total| cells("", total, section.unit, whole));
        self.table
            .row(section.depth, section.name, heading.unwrap_or_default());

        let nested = || section.nested.iter().map(|&at| &self.sections[at]);
        let mut taken: Vec<usize> = nested().flat_map(|inner| &inner.rows).copied().collect();
        taken.sort_unstable();
        let own = section
            .rows
            .iter()
            .filter(|at| taken.binary_search(at).is_err());
        let own = own.map(|&at| Item::Row(&self.rows[at]));
        let mut items: Vec<Item<'_>> = own.chain(nested().map(Item::Nested)).collect();
        items.sort_by(|a, b| a.rank().cmp(&b.rank()));

        let (depth, whole) = (section.depth + 1, whole.or(section.total));
        let top = self
            .limit
            .top(&items, if section.total.is_some() { 20 } else { LIST });
        for item in top {
            match item {
                Item::Row(row) => self.row(row, depth, whole),
                Item::Nested(inner) => self.section(inner, whole),
            }
        }
        let cover = section
            .total
            .and_then(|total| share(sum(top.iter().map(Item::value)), total));
        remark_on_rest(self.table, depth, top.len(), items.len(), cover);
    }

    fn row(&mut self, row: &Row<'_, u64>, depth: usize, whole: Option<u64>) {
        let unit = &row.meta.unit;
        let name = [row.name, if row.process_wide { " *" } else { "" }].concat();
        self.table
            .row(depth, &name, cells("", row.value, unit, whole));
        if let Some(keys) = row.keys {
            let whole = whole.or(Some(row.value));
            let cells = |key: &KeyStats, mark: &str| cells(mark, key.count, unit, whole);
            let place = (depth + 1, self.limit);
            list_keys(
                self.table,
                place,
                keys,
                (row.value, unit),
                |key| key.count,
                cells,
            );
        }
    }
}

fn cells(mark: &str, value: u64, unit: &str, whole: Option<u64>) -> Vec<String> {
    let (number, unit) = amount(value, unit);
    let share = share_cells(whole.and_then(|whole| share(value, whole)));
    [[format!("{mark}{number}"), unit.to_owned()], share].concat()
}
