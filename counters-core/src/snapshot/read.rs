//! Reading a snapshot: by name, and row by row.

use std::sync::Arc;
use std::time::Duration;

use super::{
    CacheProfile, Group, Histogram, Keys, Kind, Parts, Row, RowId, Snapshot, Sparse, Tally, Thread,
    TimerStats, Value, nanos,
};

static NO_VALUES: Histogram = Histogram::EMPTY;

/// Reading by name. A path works wherever a name does, and the plain name of a thread-specific
/// entry gives the sum of its two rows. `None` means that there is no such name, or that it is a
/// detail row that was never switched on.
impl Snapshot {
    /// The value of a counter.
    pub fn counter(&self, name: &str) -> Option<u64> {
        self.sum(
            &self.parts.all.counters,
            &self.parts.catalog.find(Kind::Counter, name),
        )
    }

    /// The calls and times of a timer.
    pub fn timer(&self, name: &str) -> Option<TimerStats> {
        self.sum(
            &self.parts.all.timers,
            &self.parts.catalog.find(Kind::Timer, name),
        )
    }

    /// The level of a gauge. Its high-water mark is the gauge `<name>.peak`.
    pub fn gauge(&self, name: &str) -> Option<i64> {
        self.level(self.parts.catalog.find_row(Kind::Gauge, name)?)
    }

    /// A histogram, or else the distribution of a timer's calls in nanoseconds.
    pub fn histogram(&self, name: &str) -> Option<Histogram> {
        let Parts { catalog, all, .. } = &self.parts;
        self.sum(&all.histograms, &catalog.find(Kind::Histogram, name))
            .or_else(|| {
                self.sum(&all.histograms, &catalog.find(Kind::Timer, name))
                    .filter(|h| !h.is_zero())
            })
    }

    /// The value of a ratio, unless its denominator is 0.
    pub fn ratio(&self, name: &str) -> Option<f64> {
        self.quotient(self.parts.catalog.find_row(Kind::Ratio, name)?)
    }

    /// The breakdown by key of a counter, or else of a timer.
    pub fn keys(&self, name: &str) -> Option<Keys> {
        let Parts { catalog, all, .. } = &self.parts;
        let [counter, timer] =
            [Kind::Counter, Kind::Timer].map(|kind| self.sum(&all.keys, &catalog.find(kind, name)));
        match counter {
            Some(keys) if !keys.is_zero() => Some(keys),
            _ => timer.or(counter),
        }
    }

    /// The sum of a group of counters, or of the self times of a group of timers in nanoseconds.
    ///
    /// The group is an enum, a nested variant or a thread-specific entry. Failing those it is the
    /// rows whose names start with `name` and a dot, or the one row of that name. Rows of
    /// different units have no total.
    pub fn total(&self, name: &str) -> Option<u64> {
        let catalog = &self.parts.catalog;
        let declared = |kind| match catalog.find_group(kind, name) {
            Some(group) => Some(group.rows.clone()),
            None => Some(catalog.find_pair(kind, name)).filter(|rows| !rows.is_empty()),
        };
        let under = |kind| catalog.find_under(kind, name);
        let alone = |kind| catalog.find_row(kind, name).map(|row| vec![row]);
        let kinds = || [Kind::Counter, Kind::Timer].into_iter();
        let rows = (kinds().find_map(declared))
            .or_else(|| kinds().find_map(under))
            .or_else(|| kinds().find_map(alone))?;
        self.total_of(&rows)
    }

    /// The self time of all timers together: the whole that each one has a share of.
    pub fn timed(&self) -> Duration {
        let times = self
            .parts
            .all
            .timers
            .iter()
            .map(|(_, stats)| nanos(stats.self_time));
        Duration::from_nanos(times.fold(0, u64::saturating_add))
    }

    /// What the threads of this name recorded, as a snapshot of its own.
    ///
    /// Gauges and cache sites belong to the whole process, so it has none.
    pub fn thread(&self, name: &str) -> Option<Self> {
        let at = self.parts.thread(name).ok()?;
        let thread = &self.parts.threads[at];
        let since_start = self.since_start.as_ref().and_then(|parts| {
            Some(Arc::new(
                parts.of_thread(&parts.threads[parts.thread(name).ok()?]),
            ))
        });
        Some(Self {
            parts: self.parts.of_thread(thread),
            since_start,
        })
    }
}

/// Reading row by row, in the order of kinds and then of names.
impl Snapshot {
    /// Narrows the iterators, the tree, the timeline and so every report to the names that `keep`
    /// accepts. The cache sites go by the name `caches`, and are dropped if it is refused.
    ///
    /// Other rows still count in totals, shares and ratios, and stay in the JSON.
    pub fn narrow(&mut self, keep: impl Fn(&str) -> bool) {
        let lifetime = self.since_start.as_mut().map(Arc::make_mut);
        for parts in lifetime.into_iter().chain([&mut self.parts]) {
            Arc::make_mut(&mut parts.catalog).narrow(&keep);
            if !keep("caches") {
                parts.caches = CacheProfile::default();
            }
        }
    }

    /// Every declared row, even one that has no value.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.listed(self.parts.catalog.sorted())
            .map(|row| self.row(row))
    }

    /// The counters, zeros included.
    pub fn counters(&self) -> impl Iterator<Item = Row<'_, u64>> {
        self.rows_of(Kind::Counter, |row| self.own(&self.parts.all.counters, row))
    }

    /// The timers, zeros included.
    pub fn timers(&self) -> impl Iterator<Item = Row<'_, TimerStats>> {
        self.rows_of(Kind::Timer, |row| self.own(&self.parts.all.timers, row))
    }

    /// The gauges and their peaks.
    pub fn gauges(&self) -> impl Iterator<Item = Row<'_, i64>> {
        self.rows_of(Kind::Gauge, |row| self.level(row))
    }

    /// The histograms, empty ones included.
    pub fn histograms(&self) -> impl Iterator<Item = Row<'_, &Histogram>> {
        self.rows_of(Kind::Histogram, |row| self.values(row))
    }

    /// The ratios whose denominator is not 0.
    pub fn ratios(&self) -> impl Iterator<Item = Row<'_, f64>> {
        self.rows_of(Kind::Ratio, |row| self.quotient(row))
    }

    /// The declared groups. A row of a nested variant is in its enum's group too.
    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        self.parts.catalog.groups().map(|(name, group)| {
            let mut rows: Vec<_> = self
                .listed(group.rows.iter().copied())
                .map(|row| self.row(row))
                .collect();
            rows.sort_by_key(|row| row.name);
            let adds_up = matches!(group.kind, Kind::Counter | Kind::Timer);
            let total = adds_up.then(|| self.total_of(&group.rows)).flatten();
            Group {
                name,
                kind: group.kind,
                total,
                rows,
            }
        })
    }

    /// Each thread name, with what [`thread`](Self::thread) gives for it.
    pub fn threads(&self) -> impl Iterator<Item = (&str, Self)> {
        let names = self.parts.threads.iter().map(|thread| thread.name.as_str());
        names.filter_map(|name| Some((name, self.thread(name)?)))
    }
}

impl Snapshot {
    fn listed(&self, rows: impl Iterator<Item = RowId>) -> impl Iterator<Item = RowId> {
        rows.filter(|&row| self.parts.catalog.is_listed(row))
    }

    fn row(&self, row: RowId) -> Row<'_> {
        let all = &self.parts.all;
        let described = self.describe(row);
        described.with(match described.meta.kind {
            Kind::Counter => self.own(&all.counters, row).map(Value::Counter),
            Kind::Timer => self.own(&all.timers, row).map(Value::Timer),
            Kind::Gauge => self.level(row).map(Value::Gauge),
            Kind::Histogram => self.values(row).map(Value::Histogram),
            Kind::Ratio => self.quotient(row).map(Value::Ratio),
        })
    }

    fn rows_of<V>(
        &self,
        kind: Kind,
        value: impl Fn(RowId) -> Option<V>,
    ) -> impl Iterator<Item = Row<'_, V>> {
        let rows = self.listed(self.parts.catalog.sorted_of(kind));
        rows.filter_map(move |row| Some(self.describe(row).with(value(row)?)))
    }

    fn describe(&self, row: RowId) -> Row<'_, ()> {
        let Parts {
            catalog,
            all,
            process_wide,
            ..
        } = &self.parts;
        let meta = catalog.meta(row);
        Row {
            name: catalog.name(row),
            value: (),
            meta,
            keys: all.keys.get(row).filter(|keys| !keys.is_zero()),
            distribution: (all.histograms.get(row))
                .filter(|values| meta.kind == Kind::Timer && !values.is_zero()),
            process_wide: process_wide.binary_search(&row).is_ok(),
        }
    }

    /// Whatever was recorded is reported, even by a row that is marked as never switched on.
    fn is_readable<V: Tally>(&self, row: RowId, value: Option<&V>) -> bool {
        self.parts.catalog.meta(row).enabled || value.is_some_and(|value| !value.is_zero())
    }

    fn own<V: Tally>(&self, values: &Sparse<V>, row: RowId) -> Option<V> {
        let value = values.get(row);
        self.is_readable(row, value)
            .then(|| value.cloned().unwrap_or_default())
    }

    fn sum<V: Tally>(&self, values: &Sparse<V>, rows: &[RowId]) -> Option<V> {
        rows.iter()
            .filter_map(|&row| self.own(values, row))
            .reduce(|mut sum, value| {
                sum.add(&value);
                sum
            })
    }

    fn level(&self, row: RowId) -> Option<i64> {
        let level = self.parts.gauges.get(row);
        level.copied().filter(|_| self.is_readable(row, level))
    }

    fn values(&self, row: RowId) -> Option<&Histogram> {
        let values = self.parts.all.histograms.get(row);
        self.is_readable(row, values)
            .then(|| values.unwrap_or(&NO_VALUES))
    }

    /// `rows` are all counters or all timers.
    fn total_of(&self, rows: &[RowId]) -> Option<u64> {
        let Parts { catalog, all, .. } = &self.parts;
        let Some(first) = rows.first().map(|&row| catalog.meta(row)) else {
            return Some(0);
        };
        if rows.iter().any(|&row| catalog.meta(row).unit != first.unit) {
            None
        } else if first.kind == Kind::Timer {
            self.sum(&all.timers, rows).map(|sum| nanos(sum.self_time))
        } else {
            self.sum(&all.counters, rows)
        }
    }

    pub(super) fn quotient(&self, row: RowId) -> Option<f64> {
        let operands = self.parts.catalog.meta(row).ratio.as_ref()?;
        let term = |name: &String| {
            let group = || name.strip_prefix("total(")?.strip_suffix(')');
            let total = || self.total(group().unwrap_or(name));
            self.counter(name).or_else(total).map(u128::from)
        };
        let side = |terms: &[String]| terms.iter().map(term).sum::<Option<u128>>();
        let (of, to) = (side(&operands.of)?, side(&operands.to)?);
        (to != 0).then(|| of as f64 / to as f64)
    }
}

impl Parts {
    fn of_thread(&self, thread: &Thread) -> Self {
        let mut conditions = self.conditions.clone();
        // These are known only for the process.
        (conditions.overhead_ns, conditions.discounted_ns) = (0, 0);
        conditions.scopes_too_deep = 0;
        Self {
            catalog: Arc::clone(&self.catalog),
            conditions,
            all: thread.data.clone(),
            threads: vec![thread.clone()],
            ..Self::default()
        }
    }
}
