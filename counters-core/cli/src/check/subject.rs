//! What a budget is about, and its value in a recording.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use counters_core::snapshot::{KeyStats, Row, Value};
use counters_core::{Kind, Snapshot};

use super::budget::Budget;
use crate::Recording;
use crate::filter::Pattern;
use crate::measure::{Measure, Reading, Sample, why_unrecorded};

/// A recording, indexed by every name that a budget can use.
pub(super) struct Names<'a> {
    recording: &'a Recording,
    /// Rows, and thread-specific pairs, by name and by path.
    entries: HashMap<&'a str, Vec<Row<'a>>>,
    groups: HashMap<&'a str, Vec<Row<'a>>>,
    /// By name, so that those with one prefix lie together.
    rows: Vec<Row<'a>>,
}

/// One measure of an entry, of one of its keys, or of a group's total.
pub(super) struct Subject<'a> {
    pub(super) name: String,
    pub(super) key: Option<String>,
    pub(super) measure: Measure,
    is_group: bool,
    /// Not empty, and all of one kind.
    rows: Vec<Row<'a>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(recording: &'a Recording) -> Self {
        let (mut entries, mut groups) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for row in recording.total().rows() {
            let mut names = vec![row.name, &row.meta.path];
            names.dedup();
            for name in names {
                let plain = row
                    .meta
                    .role
                    .and(name.rsplit_once('.'))
                    .map(|(plain, _)| plain);
                for name in plain.into_iter().chain([name]) {
                    entries.entry(name).or_default().push(row);
                }
            }
        }
        for group in recording.total().groups() {
            groups.entry(group.name).or_default().extend(group.rows);
        }
        let mut rows = Vec::from_iter(recording.total().rows());
        rows.sort_by_key(|row| row.name);
        Self {
            recording,
            rows,
            entries,
            groups,
        }
    }

    /// All that `budget` is about. It is an error if that is nothing.
    pub(super) fn subjects(&self, budget: &Budget) -> Result<Vec<Subject<'a>>> {
        let key = budget.key.as_ref().map(ToString::to_string);
        let entries = self.matching(budget)?.into_iter();
        entries.map(|entry| entry.with_key(key.clone())).collect()
    }

    fn matching(&self, budget: &Budget) -> Result<Vec<Subject<'a>>> {
        let name = &budget.name;
        if let Some(subject) = self.find(name, budget.kind, budget.measure)? {
            return Ok(vec![subject]);
        }
        let pattern = Pattern::new(name);
        let matching = self
            .rows
            .iter()
            .copied()
            .filter(|row| pattern.matches(row.name));
        let subjects = matching
            .filter(|row| suits(row, budget.kind, budget.measure))
            .map(|row| Subject::new(row.name, vec![row], false, budget.measure))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            !subjects.is_empty(),
            "nothing is named \"{name}\"{}",
            self.suggestion(name)
        );
        Ok(subjects)
    }

    /// The counterpart of a subject from another recording: by path, or else by name.
    pub(super) fn counterpart(&self, subject: &Subject<'_>) -> Result<Option<Subject<'a>>> {
        let find = |name| self.find(name, Some(subject.kind()), Some(subject.measure));
        let entry = match subject.rows.as_slice() {
            [row] if !subject.is_group && self.entries.contains_key(&*row.meta.path) => {
                find(&row.meta.path)
            }
            _ => find(&subject.name),
        };
        entry?
            .map(|entry| entry.with_key(subject.key.clone()))
            .transpose()
    }

    fn find(
        &self,
        name: &str,
        kind: Option<Kind>,
        measure: Option<Measure>,
    ) -> Result<Option<Subject<'a>>> {
        let under_prefix = || {
            let prefix = [name, "."].concat();
            let from = &self.rows[self.rows.partition_point(|row| *row.name < *prefix)..];
            from[..from.partition_point(|row| row.name.starts_with(&prefix))].to_vec()
        };
        let (mut rows, is_group): (Vec<_>, _) = match self.entries.get(name) {
            Some(rows) => (rows.clone(), false),
            None => (
                self.groups.get(name).cloned().unwrap_or_else(under_prefix),
                true,
            ),
        };
        let Some(any) = rows.first().map(|row| row.meta.kind) else {
            return Ok(None);
        };
        let adds_up = |row: &Row<'_>| matches!(row.meta.kind, Kind::Counter | Kind::Timer);
        ensure!(
            !is_group || rows.iter().any(adds_up),
            "{any}s have no total: use \"{name}.*\""
        );
        rows.retain(|row| suits(row, kind, measure) && (!is_group || adds_up(row)));
        let Some(first) = rows.first().map(|row| row.meta.kind) else {
            bail!("\"{name}\" is a {any}, which this kind or measure does not suit");
        };
        if let Some(other) = rows
            .iter()
            .map(|row| row.meta.kind)
            .find(|&kind| kind != first)
        {
            bail!("\"{name}\" names {first}s and {other}s: add kind = \"{first}\" or \"{other}\"");
        }
        Subject::new(name, rows, is_group, measure).map(Some)
    }

    fn suggestion(&self, name: &str) -> String {
        // Comparing costs the product of the lengths, and a slip shows early in a long name.
        let clip = |name: &str| name.chars().take(200).collect::<String>();
        let wanted = clip(name);
        let shown = self
            .rows
            .iter()
            .map(|row| (row.name, row.meta.name == name));
        let known = shown.chain(self.groups.keys().map(|&group| (group, false)));
        let distance = |known: &str| strsim::osa_distance(&wanted, &clip(known));
        // A name that two rows share is nearest to the paths that they go by.
        let nearest = known.min_by_key(|&(known, shared)| (!shared, distance(known), known));
        nearest
            .map(|(known, _)| format!("; the nearest name is \"{known}\""))
            .unwrap_or_default()
    }

    /// The subject's value over the runs, or why it has none.
    pub(super) fn sample(&self, subject: &Subject<'_>) -> Result<Sample> {
        let (snapshot, name) = (self.recording.total(), &subject.name);
        // A group's total may leave out its detail rows, unless those are all that it has.
        let any_enabled = subject.rows.iter().any(|row| row.meta.enabled);
        let needed = subject
            .rows
            .iter()
            .filter(|row| row.meta.enabled || !any_enabled);
        if let Some(reason) = needed
            .filter_map(|row| why_unrecorded(snapshot, row))
            .next()
        {
            bail!("\"{name}\" was not being recorded: {reason}");
        }
        let timed = subject.kind() == Kind::Timer && subject.unit() == "ns";
        ensure!(
            !timed || snapshot.conditions().has_clock,
            "\"{name}\" has no times: there was no clock"
        );

        let read = |run| {
            subject
                .read(run)
                .or(subject.is_zero_when_absent().then_some(Reading::ZERO))
        };
        let readings: Vec<Reading> = self.recording.runs().iter().filter_map(read).collect();
        Sample::of(&readings).ok_or_else(|| match subject.kind() {
            Kind::Ratio => {
                anyhow!("\"{name}\" has no value: its denominator is 0, or was not recorded")
            }
            Kind::Timer => anyhow!("\"{name}\" keeps no distribution: declare it with `histogram`"),
            _ => anyhow!("\"{name}\" has no value"),
        })
    }
}

fn suits(row: &Row<'_>, kind: Option<Kind>, measure: Option<Measure>) -> bool {
    kind.is_none_or(|kind| kind == row.meta.kind)
        && measure.is_none_or(|m| m.applies_to(row.meta.kind))
}

impl<'a> Subject<'a> {
    fn new(
        name: &str,
        rows: Vec<Row<'a>>,
        is_group: bool,
        measure: Option<Measure>,
    ) -> Result<Self> {
        let meta = rows[0].meta;
        let measure = match (measure, meta.kind) {
            (Some(measure), _) => measure,
            (None, Kind::Timer) => Measure::SelfTime,
            (None, Kind::Histogram) => {
                bail!("\"{name}\" is a histogram: add a measure, such as \"p99\"")
            }
            (None, _) => Measure::Value,
        };
        if is_group {
            ensure!(
                matches!(measure, Measure::Value | Measure::SelfTime | Measure::Calls),
                "a group has no {measure}: use \"{name}.*\" to limit each of its rows"
            );
            ensure!(
                rows.iter().all(|row| row.meta.unit == meta.unit),
                "the rows of \"{name}\" have different units, and so no total"
            );
        }
        Ok(Self {
            name: name.to_owned(),
            key: None,
            measure,
            is_group,
            rows,
        })
    }

    fn with_key(self, key: Option<String>) -> Result<Self> {
        if key.is_none() {
            return Ok(self);
        }
        let (name, measure) = (&self.name, self.measure);
        let is_unkeyed =
            |row: &Row<'_>| row.keys.is_none() && row.value.is_some_and(|value| !value.is_zero());
        ensure!(
            matches!(self.kind(), Kind::Counter | Kind::Timer)
                && !self.is_group
                && !self.rows.iter().any(is_unkeyed),
            "\"{name}\" has no keys"
        );
        let is_exact = |row: &Row<'_>| row.keys.is_none_or(|keys| keys.error() == 0);
        match measure {
            Measure::Value | Measure::SelfTime => {}
            Measure::Calls | Measure::TotalTime => ensure!(
                self.rows.iter().all(is_exact),
                "\"{name}\" had more keys than are kept, so only their self times can be judged"
            ),
            _ => bail!("a key has no {measure}: its measures are self, total and calls"),
        }
        Ok(Self { key, ..self })
    }

    /// Whether this is a key that no run lists. Keys are not declared, so it may be a slip.
    pub(super) fn is_unseen_key(&self) -> bool {
        let mut keys = self.rows.iter().filter_map(|row| row.keys);
        (self.key.as_ref()).is_some_and(|key| keys.all(|keys| keys.get(key).is_none()))
    }

    pub(super) fn kind(&self) -> Kind {
        self.rows[0].meta.kind
    }

    pub(super) fn unit(&self) -> &'a str {
        self.measure.unit(self.rows[0].meta)
    }

    /// A distribution with no values counts as 0: a program that never paused is within any
    /// limit on pauses. A timer that has calls and keeps no distribution does not.
    fn is_zero_when_absent(&self) -> bool {
        let lacks_distribution = |row: &Row<'_>| {
            matches!(row.value, Some(Value::Timer(stats)) if stats.calls > 0)
                && row.distribution.is_none()
        };
        match (self.kind(), self.measure) {
            (Kind::Gauge | Kind::Ratio, _) => false,
            (_, Measure::SelfTime | Measure::TotalTime | Measure::Calls) => true,
            _ => !self.rows.iter().any(lacks_distribution),
        }
    }

    fn read(&self, run: &Snapshot) -> Option<Reading> {
        if !self.is_group {
            return self.read_entry(
                run,
                match self.rows.as_slice() {
                    [row] => &row.meta.path,
                    _ => &self.name,
                },
            );
        }
        let readings = self
            .rows
            .iter()
            .filter_map(|row| self.read_entry(run, &row.meta.path));
        readings.reduce(Reading::plus)
    }

    fn read_entry(&self, run: &Snapshot, name: &str) -> Option<Reading> {
        if let Some(key) = &self.key {
            let (keys, unseen) = (run.keys(name)?, KeyStats::default());
            let stats = keys.get(key).unwrap_or(&unseen);
            return Some(self.measure.of_key(stats, keys.error()));
        }
        let distribution = run.histogram(name);
        let value = match self.kind() {
            Kind::Counter => Value::Counter(run.counter(name)?),
            Kind::Timer => Value::Timer(run.timer(name)?),
            Kind::Gauge => Value::Gauge(run.gauge(name)?),
            Kind::Histogram => Value::Histogram(distribution.as_ref()?),
            Kind::Ratio => Value::Ratio(run.ratio(name)?),
        };
        self.measure.read(value, distribution.as_ref())
    }
}
