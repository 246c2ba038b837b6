//! `counters diff`: what changed between two recordings, as plain data.

mod document;
mod series;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use counters_core::render::Document;
use counters_core::{Kind, Timing};

use crate::format::{DiffFormat, TableFormat, requested};
use crate::measure::{Measure, Number, Sample, Uncertainty};
use crate::recording::{describe, mixes_clocks};
use crate::{Filter, Limit, Output, Recording, args};
use series::Side;

pub(crate) fn command(args: &args::Diff) -> Result<()> {
    let view = &args.view;
    let output = Output::new(view.output.as_deref(), &[&args.old, &args.new])?;
    let format = requested(args.format, &output)?.unwrap_or(DiffFormat::Text);
    let (old, new) = (Recording::load(&args.old)?, Recording::load(&args.new)?);
    let filter = view.filter();
    let matches = |side: &Recording| side.total().rows().any(|row| filter.accepts(row.name));
    ensure!(
        filter.is_empty() || matches(&old) || matches(&new),
        "no name matches the filter"
    );

    let diff = Diff::new(&old, &new, &filter);
    let title = format!(
        "counters · {} → {}",
        describe(&args.old),
        describe(&args.new)
    );
    output.write(&match format {
        DiffFormat::Text => TableFormat::Text.render(&diff.document(title, view.limit())),
        DiffFormat::Markdown => TableFormat::Markdown.render(&diff.document(title, view.limit())),
        DiffFormat::Html => crate::html::diff(&diff, title, view.limit())?,
    })
}

/// The differences between two recordings.
#[derive(Clone, Debug)]
pub(crate) struct Diff {
    /// By [`Change::section`], and within that the largest first. Equal values are left out.
    pub(crate) changes: Vec<Change>,
    /// How many values were equal.
    pub(crate) unchanged: usize,
    /// What a reader must know to judge the comparison.
    pub(crate) notes: Vec<String>,
}

/// A value that is not the same on both sides.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// The row's name.
    pub(crate) name: String,
    /// The key, if this is about one key of the row.
    pub(crate) key: Option<String>,
    /// The row's kind.
    pub(crate) kind: Kind,
    /// Which of the row's numbers this is.
    pub(crate) measure: Measure,
    /// The unit of all numbers here: `ns`, `bytes`, another, or empty.
    pub(crate) unit: String,
    /// The value before, if there was one.
    pub(crate) old: Option<Sample>,
    /// The value after, if there is one.
    pub(crate) new: Option<Sample>,
    /// Half the width of the difference's 95% interval, if runs or estimates give one.
    pub(crate) margin: Option<f64>,
    /// What to make of it.
    pub(crate) verdict: Verdict,
}

/// What a difference amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// More than chance explains, as far as the data can tell.
    Changed,
    /// Outside its interval, but so are some by chance where this many values vary.
    Doubtful,
    /// No more than chance explains.
    Noise,
    /// Only the new side has it.
    Added,
    /// Only the old side has it.
    Removed,
    /// Both sides declare it, but one was not recording it.
    Unrecorded,
}

impl Verdict {
    /// Whether the difference is not believed.
    pub(crate) fn is_chance(self) -> bool {
        matches!(self, Self::Doubtful | Self::Noise)
    }
}

impl Change {
    /// New minus old, where a side that lacks the value counts as 0.
    pub(crate) fn delta(&self) -> Number {
        let mean = |side: Option<Sample>| side.map_or(Number::ZERO, |sample| sample.mean);
        mean(self.new).minus(mean(self.old))
    }

    /// `amount` as a share of the old value, unless that is 0 or absent.
    pub(crate) fn relative(&self, amount: f64) -> Option<f64> {
        Some(self.old?.mean.as_f64().abs())
            .filter(|&old| old > 0.0)
            .map(|old| amount / old)
    }

    /// The name with the key, and with the measure if the section has several.
    pub(crate) fn label(&self) -> String {
        let key = self
            .key
            .as_ref()
            .map(|key| format!("[{key}]"))
            .unwrap_or_default();
        match self.section() {
            Section::Distributions => format!("{}{key} {}", self.name, self.measure),
            _ => format!("{}{key}", self.name),
        }
    }

    /// The changes that this one is ranked among.
    pub(crate) fn section(&self) -> Section {
        match (self.measure, self.kind) {
            (Measure::SelfTime, _) => Section::SelfTime,
            (Measure::TotalTime, _) => Section::TotalTime,
            (Measure::Calls, _) => Section::Calls,
            (_, Kind::Counter) => Section::Counters,
            (_, Kind::Ratio) => Section::Ratios,
            (_, Kind::Gauge) => Section::Gauges,
            (_, Kind::Timer | Kind::Histogram) => Section::Distributions,
        }
    }
}

/// A set of changes whose sizes compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    /// Timers' self times.
    SelfTime,
    /// Timers' total times, where they differ from the self times.
    TotalTime,
    /// Timers' calls.
    Calls,
    /// Counters.
    Counters,
    /// Ratios.
    Ratios,
    /// Gauges and peaks.
    Gauges,
    /// Counts, means and quantiles of distributions.
    Distributions,
}

impl Section {
    /// Its heading.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::SelfTime => "Self time",
            Self::TotalTime => "Total time",
            Self::Calls => "Calls",
            Self::Counters => "Counters",
            Self::Ratios => "Ratios",
            Self::Gauges => "Gauges",
            Self::Distributions => "Distributions",
        }
    }
}

impl Diff {
    /// Compares the rows that `filter` accepts. They are matched by path, or else by name.
    pub(crate) fn new(old: &Recording, new: &Recording, filter: &Filter) -> Self {
        let sides = [Side::new(old, new, filter), Side::new(new, old, filter)];
        let ids: BTreeMap<_, _> = sides.iter().flat_map(Side::series).collect();
        let (mut changes, mut p_values, mut unchanged) = (Vec::new(), Vec::new(), 0);
        for (id, about) in ids {
            let [before, after] = sides.each_ref().map(|side| side.sample(id));
            if sides.iter().all(|side| side.repeats_another(id)) {
                continue;
            }
            let chance = before
                .zip(after)
                .and_then(|(old, new)| Uncertainty::between(&old, &new));
            let verdict = match (before, after) {
                _ if sides.iter().any(|side| side.left_unrecorded(id)) => Verdict::Unrecorded,
                (None, _) => Verdict::Added,
                (_, None) => Verdict::Removed,
                _ => Verdict::Changed,
            };
            let mut change = Change {
                name: about.name.to_owned(),
                key: id.key.map(str::to_owned),
                kind: id.row.kind,
                measure: id.measure,
                unit: about.unit.to_owned(),
                old: before,
                new: after,
                margin: chance.map(|chance| chance.margin),
                verdict,
            };
            let size = change.delta().as_f64().abs();
            // A row that came or went is listed even at zero, but only once.
            let news = id.is_headline() && matches!(verdict, Verdict::Added | Verdict::Removed);
            if size == 0.0 && !news {
                unchanged += usize::from(verdict == Verdict::Changed);
                continue;
            }
            if change.margin.is_some_and(|margin| size <= margin) {
                change.verdict = Verdict::Noise;
            }
            p_values.extend(chance.and_then(|chance| Some((chance.p_value?, changes.len()))));
            changes.push(change);
        }
        for at in false_discoveries(p_values) {
            if changes[at].verdict == Verdict::Changed {
                changes[at].verdict = Verdict::Doubtful;
            }
        }
        let size = |change: &Change| change.delta().as_f64().abs();
        changes.sort_by(|a, b| {
            let by_size = a
                .section()
                .cmp(&b.section())
                .then(size(b).total_cmp(&size(a)));
            by_size.then_with(|| a.name.cmp(&b.name))
        });
        let notes = notes(old, new, &changes);
        Self {
            changes,
            unchanged,
            notes,
        }
    }

    /// The changes under their headings: each section's, and then those that are not believed.
    pub(crate) fn ranked(&self) -> Vec<(&'static str, Vec<&Change>)> {
        let real = Vec::from_iter(self.changes.iter().filter(|c| !c.verdict.is_chance()));
        let sections = real.chunk_by(|a, b| a.section() == b.section());
        let sections = sections.map(|changes| (changes[0].section().title(), changes.to_vec()));
        let with = |verdict| Vec::from_iter(self.changes.iter().filter(|c| c.verdict == verdict));
        let chance = [
            ("May be noise", with(Verdict::Doubtful)),
            ("Within noise", with(Verdict::Noise)),
        ];
        sections.chain(chance).collect()
    }

    /// The comparison as tables.
    pub(crate) fn document(&self, title: String, limit: Limit) -> Document {
        document::of(self, title, limit)
    }
}

/// Of a hundred noisy values, five fall outside their 95% intervals by chance. The procedure of
/// Benjamini and Hochberg finds the tests that are not to be believed, given how many there were.
fn false_discoveries(mut tests: Vec<(f64, usize)>) -> impl Iterator<Item = usize> {
    tests.sort_by(|a, b| a.0.total_cmp(&b.0));
    let threshold = |rank: usize| 0.05 * rank as f64 / tests.len() as f64;
    let believed = (1..=tests.len())
        .rev()
        .find(|&rank| tests[rank - 1].0 <= threshold(rank));
    tests
        .into_iter()
        .skip(believed.unwrap_or(0))
        .map(|(_, at)| at)
}

fn notes(old: &Recording, new: &Recording, changes: &[Change]) -> Vec<String> {
    let mut notes = Vec::new();
    let runs = [old, new].map(|side| side.runs().len());
    if runs != [1, 1] {
        notes.push(format!(
            "Values are means of {} old and {} new runs, and ± is the 95% interval of a change.",
            runs[0], runs[1]
        ));
    } else if changes.iter().any(|change| change.unit == "ns") {
        notes.push(
            "One run a side cannot tell a change in time from noise: use `counters run -n 10`."
                .into(),
        );
    }
    if changes.iter().any(|c| c.verdict == Verdict::Doubtful) {
        notes.push(
            "What may be noise lies outside its interval, but with this many values varying, some \
             would by chance. More runs would tell."
                .to_owned(),
        );
    }
    if changes
        .iter()
        .flat_map(|c| [c.old, c.new])
        .flatten()
        .any(|sample| sample.error > 0.0)
    {
        notes.push("~ marks an estimate. Its error is part of ±.".to_owned());
    }
    if mixes_clocks(old.total(), new.total()) {
        notes.push("One side measured wall-clock time and the other CPU time.".to_owned());
    }
    for (side, name) in [(old, "old"), (new, "new")] {
        let conditions = side.total().conditions();
        if conditions.compiled_out {
            notes.push(format!(
                "All recording was compiled out of the {name} side."
            ));
        } else if conditions.timing == Timing::Off {
            notes.push(format!(
                "Timers were off on the {name} side, except those marked `always`."
            ));
        }
    }
    notes
}
