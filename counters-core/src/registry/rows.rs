//! Makes rows, gives them places in the store, and finds them by name.

use super::{About, COUNTERS, GAUGES, HISTOGRAMS, LISTED, Row, Shape};
use crate::declare::Flags;
use crate::memory::{SysMap, Text, leak, sys_map};
use crate::snapshot::RowId;
use crate::{Kind, Role};

const KINDS: usize = Kind::Ratio as usize + 1;

type ByText<V> = [SysMap<&'static str, V>; KINDS];

pub(super) struct Rows {
    /// `None` for a name that several rows have.
    by_name: ByText<Option<&'static Row>>,
    by_path: ByText<&'static Row>,
    /// How often each path was asked for.
    row_paths: ByText<u32>,
    family_paths: ByText<u32>,
    cells: u32,
    unnamed_cells: u32,
    timers: u32,
    histograms: u32,
}

impl Rows {
    pub(super) const fn new() -> Self {
        Self {
            by_name: [const { sys_map() }; KINDS],
            by_path: [const { sys_map() }; KINDS],
            row_paths: [const { sys_map() }; KINDS],
            family_paths: [const { sys_map() }; KINDS],
            cells: crate::store::Cell::SPARE.len() as u32,
            unnamed_cells: 0,
            timers: 0,
            histograms: 0,
        }
    }

    pub(super) fn find(&self, kind: Kind, name: &str) -> Option<&'static Row> {
        let by_name = self.by_name[kind as usize].get(name).copied().flatten();
        by_name.or_else(|| self.by_path[kind as usize].get(name).copied())
    }

    /// The row that a literal name means.
    pub(super) fn shared(&mut self, about: About) -> &'static Row {
        let found = self.find(about.kind, about.name);
        found.unwrap_or_else(|| self.add(about))
    }

    pub(super) fn add(&mut self, mut about: About) -> &'static Row {
        if about.flags.has(Flags::THREAD_SPECIFIC) {
            return self.add_pair(about, |rows, role| {
                let half = suffixed(about, role.suffix());
                rows.add_listed(half, Some(role))
            });
        }
        let row = self.add_listed(about, None);
        if about.flags.has(Flags::PEAK) {
            about.path = row.about.path;
            self.add_listed(suffixed(about, ".peak"), None)
                .whole
                .set(row);
        }
        row
    }

    pub(super) fn add_key(&mut self, counter: &'static Row, name: &'static str) -> &'static Row {
        let about = About {
            name,
            ..counter.about
        };
        let key = match counter.shape {
            Shape::Pair(_) => self.pair(about, |rows, role| rows.add_key(counter.of(role), name)),
            _ => {
                let shape = counter.id().map_or(Shape::Nowhere, Shape::Key);
                self.place(about, shape, counter.role)
            }
        };
        key.next_key.set(counter.next_key.get());
        counter.next_key.set(key);
        key
    }

    pub(super) fn unique_family_path(&mut self, kind: Kind, path: &'static str) -> &'static str {
        unique(&mut self.family_paths[kind as usize], path)
    }

    pub(super) fn reserve_unnamed(&mut self, count: u32, most: u32) -> Option<u32> {
        (self.unnamed_cells + count <= most).then(|| {
            self.unnamed_cells += count;
            take(&mut self.cells, count)
        })
    }

    fn add_pair(
        &mut self,
        about: About,
        half: impl Fn(&mut Self, Role) -> &'static Row,
    ) -> &'static Row {
        let pair = self.pair(about, half);
        self.index(pair);
        pair
    }

    fn pair(
        &mut self,
        about: About,
        half: impl Fn(&mut Self, Role) -> &'static Row,
    ) -> &'static Row {
        let halves = [Role::Main, Role::Background].map(|role| half(self, role));
        let pair = self.place(about, Shape::Pair(halves), None);
        halves.iter().for_each(|half| half.whole.set(pair));
        pair
    }

    fn add_listed(&mut self, mut about: About, role: Option<Role>) -> &'static Row {
        about.path = unique(&mut self.row_paths[about.kind as usize], about.path);
        let row = self.place(about, Shape::Listed(RowId::new(LISTED.len())), role);
        LISTED.push(row);
        self.index(row);
        // A plain row wins its path from a pair, as it does in a snapshot.
        self.by_path[about.kind as usize].insert(about.path, row);
        row
    }

    fn index(&mut self, row: &'static Row) {
        let About {
            kind, name, path, ..
        } = row.about;
        let by_name = self.by_name[kind as usize].entry(name);
        by_name.and_modify(|one| *one = None).or_insert(Some(row));
        self.by_path[kind as usize].entry(path).or_insert(row);
    }

    fn place(&mut self, about: About, shape: Shape, role: Option<Role>) -> &'static Row {
        let is_pair = matches!(shape, Shape::Pair(_));
        let index = match about.kind {
            // For generated code, a pair has a cell and a note of how it splits between the roles.
            Kind::Counter => take(&mut self.cells, if is_pair { 2 } else { 1 }),
            // A thread's change to the gauge, and which `set` that came after.
            Kind::Gauge => take(&mut self.cells, 2),
            Kind::Timer if !is_pair => take(&mut self.timers, 1),
            Kind::Histogram if !is_pair => take(&mut self.histograms, 1),
            Kind::Timer | Kind::Histogram | Kind::Ratio => 0,
        };
        let mut row = Row::new(about, shape, index);
        row.role = role;
        if about.flags.has(Flags::HISTOGRAM) && !is_pair {
            row.distribution = Some(take(&mut self.histograms, 1));
        }
        let row = leak(row);
        match about.kind {
            Kind::Counter => COUNTERS.push(row),
            Kind::Gauge => GAUGES.push(row),
            Kind::Histogram if !is_pair => HISTOGRAMS.push(row),
            Kind::Timer if row.distribution.is_some() => HISTOGRAMS.push(row),
            _ => {}
        }
        row
    }
}

fn take(next: &mut u32, count: u32) -> u32 {
    std::mem::replace(next, *next + count)
}

fn suffixed(about: About, suffix: &str) -> About {
    let join = |text| Text::of(format_args!("{text}{suffix}")).leak();
    About {
        name: join(about.name),
        path: join(about.path),
        ..about
    }
}

/// Numbers the repeats of a path: two versions of one crate, or enums local to two functions.
fn unique(uses: &mut SysMap<&'static str, u32>, path: &'static str) -> &'static str {
    let count = uses.entry(path).or_default();
    *count += 1;
    match *count {
        1 => path,
        nth => unique(uses, Text::of(format_args!("{path}#{nth}")).leak()),
    }
}
