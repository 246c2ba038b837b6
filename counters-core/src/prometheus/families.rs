//! Metric families: valid names that never clash, and their series.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::render::escape;

/// The value of one series.
#[derive(Debug)]
pub(super) enum Sample {
    Count(u64),
    /// A counter that is not a whole number.
    Seconds(f64),
    Level(i64),
    /// A gauge that is not a whole number.
    Real(f64),
    /// `buckets` are (upper bound, count above the previous bound).
    Distribution {
        sum: f64,
        count: u64,
        buckets: Vec<(f64, u64)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    Counter,
    Gauge,
    Histogram,
}

impl Type {
    fn of(sample: &Sample) -> Self {
        match sample {
            Sample::Count(_) | Sample::Seconds(_) => Self::Counter,
            Sample::Level(_) | Sample::Real(_) => Self::Gauge,
            Sample::Distribution { .. } => Self::Histogram,
        }
    }

    /// What a family of this type appends to its name, in every name that it reserves.
    fn suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Counter => &["", "_total", "_created"],
            Self::Gauge => &[""],
            Self::Histogram => &["", "_bucket", "_count", "_sum", "_created"],
        }
    }
}

type Labels = Vec<(&'static str, String)>;

#[derive(Debug)]
struct Family {
    help: String,
    series: BTreeMap<Labels, Sample>,
}

#[derive(Debug, Default)]
pub(super) struct Families {
    families: BTreeMap<String, (Type, Family)>,
    /// The names of the families, and of their samples.
    reserved: HashSet<String>,
}

impl Families {
    /// Adds a series to the family that `metric` becomes. Its `labels` start with the row's name.
    pub(super) fn add(
        &mut self,
        (metric, help): (&str, &str),
        labels: &[(&'static str, &str)],
        sample: Sample,
    ) {
        let kind = Type::of(&sample);
        let name = self.reserve(valid_name(metric, kind), kind);
        let new = || {
            let help = escape(&help.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
            (
                kind,
                Family {
                    help,
                    series: BTreeMap::new(),
                },
            )
        };
        let series = &mut self.families.entry(name).or_insert_with(new).1.series;
        let mut labels: Labels = labels
            .iter()
            .map(|&(key, value)| (key, as_text(value)))
            .collect();
        // An escaped character and its spelling look alike, and must still be two series.
        while series.contains_key(&labels) {
            labels[0].1.push('\'');
        }
        series.insert(labels, sample);
    }

    pub(super) fn edit_help(&mut self, edit: impl Fn(&str) -> String) {
        self.families
            .values_mut()
            .for_each(|(_, family)| family.help = edit(&family.help));
    }

    pub(super) fn into_registry(self) -> Registry {
        let mut registry = Registry::default();
        registry.register_collector(Box::new(self));
        registry
    }

    /// `name`, lengthened until no other family uses any of the names that go with it.
    fn reserve(&mut self, mut name: String, kind: Type) -> String {
        while self
            .families
            .get(&name)
            .is_none_or(|family| family.0 != kind)
        {
            let names = || {
                kind.suffixes()
                    .iter()
                    .map(|suffix| [&name, *suffix].concat())
            };
            if !names().any(|name| self.reserved.contains(&name)) {
                self.reserved.extend(names());
                break;
            }
            name.push_str("_value");
        }
        name
    }
}

/// The words of `name` in lower case, joined by `_`, and not ending as a generated name does.
fn valid_name(name: &str, kind: Type) -> String {
    let name = name.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if kind == Type::Counter {
        // The encoder appends it.
        words.retain(|&word| word != "total");
    }
    if words
        .first()
        .is_none_or(|word| word.starts_with(|c: char| c.is_ascii_digit()))
    {
        words.insert(0, "counters");
    }
    let generated = |word: &&str| ["total", "count", "sum", "bucket"].contains(word);
    if kind != Type::Counter && words.last().is_some_and(generated) {
        words.push("value");
    }
    words.join("_")
}

/// The formats can escape a line feed, but no other control character.
fn as_text(value: &str) -> String {
    value.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}

impl Collector for Families {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for (name, (kind, family)) in &self.families {
            let kind = match kind {
                Type::Counter => MetricType::Counter,
                Type::Gauge => MetricType::Gauge,
                Type::Histogram => MetricType::Histogram,
            };
            let mut metric = encoder.encode_descriptor(name, &family.help, None, kind)?;
            for (labels, sample) in &family.series {
                let mut series = metric.encode_family(labels)?;
                match sample {
                    Sample::Count(n) => series.encode_counter::<NoLabelSet, _, u64>(n, None),
                    Sample::Seconds(s) => series.encode_counter::<NoLabelSet, _, u64>(s, None),
                    Sample::Level(level) => series.encode_gauge(level),
                    Sample::Real(level) => series.encode_gauge(level),
                    Sample::Distribution {
                        sum,
                        count,
                        buckets,
                    } => series.encode_histogram::<NoLabelSet>(*sum, *count, buckets, None),
                }?;
            }
        }
        Ok(())
    }
}
