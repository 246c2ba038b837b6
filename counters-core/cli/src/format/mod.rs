//! The formats that a snapshot or a table is written in.

mod folded;
mod markdown;
mod trace;
mod v8;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use counters_core::prometheus;
use counters_core::render::{self, Document};

use crate::{Filter, Limit, Output, Recording};

/// A format for a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The report, for a terminal
    Text,
    /// The report, for a pull request
    #[value(alias = "md")]
    Markdown,
    /// The report as one offline page, with a flame graph and the timeline
    Html,
    /// The snapshot itself, for the other commands
    Json,
    /// The timers, as V8's runtime call statistics
    V8,
    /// The call tree as folded stacks in nanoseconds, for flame graph tools
    Folded,
    /// The timeline in Chrome's Trace Event Format, for Perfetto
    Trace,
    /// Metrics in the OpenMetrics text format
    Openmetrics,
    /// Metrics in Prometheus's text format, which promtool and textfile collectors read
    Prometheus,
}

impl Format {
    /// Renders the sum of the recording's runs.
    pub fn render(self, recording: &Recording, limit: Limit) -> Result<String> {
        let snapshot = recording.total();
        let report = || {
            let mut report = render::report(snapshot, limit);
            report.notes.splice(..0, recording.own_notes());
            report
        };
        Ok(match self {
            Self::Text => TableFormat::Text.render(&report()),
            Self::Markdown => TableFormat::Markdown.render(&report()),
            Self::Html => crate::html::report(recording, limit)?,
            Self::Json => recording.to_json()? + "\n",
            Self::V8 => v8::render(snapshot, limit),
            Self::Folded => folded::render(snapshot, recording.filter(), limit)?,
            Self::Trace => trace::render(recording)?,
            Self::Openmetrics => prometheus::openmetrics(snapshot),
            Self::Prometheus => prometheus::exposition(snapshot),
        })
    }

    /// The format that was asked for by name, else by the output file's extension, else `default`.
    pub(crate) fn choose(
        named: Option<Self>,
        output: &Output,
        default: Self,
        filter: &Filter,
    ) -> Result<Self> {
        let of_file = || match output.extension()?.as_str() {
            "txt" => Some(Self::Text),
            "prom" => Some(Self::Prometheus),
            _ => by_extension(output),
        };
        let format = named.or_else(of_file).unwrap_or(default);
        ensure!(
            format != Self::Json || filter.is_empty(),
            "JSON is the whole snapshot, so it takes no --filter"
        );
        Ok(format)
    }
}

/// A format for a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum DiffFormat {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
}

/// A format for tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum TableFormat {
    Text,
    #[value(alias = "md")]
    Markdown,
}

impl TableFormat {
    pub(crate) fn render(self, document: &Document) -> String {
        match self {
            Self::Text => document.to_string(),
            Self::Markdown => markdown::Markdown(document).to_string(),
        }
    }
}

/// The format of tables or of a comparison that was asked for by name, else by the output file's
/// extension. It is an error if that asks for a format which only snapshots have.
pub(crate) fn requested<F: ValueEnum>(named: Option<F>, output: &Output) -> Result<Option<F>> {
    let format = named.or_else(|| by_extension(output));
    ensure!(
        format.is_some() || by_extension::<Format>(output).is_none(),
        "this command cannot write {}: choose another extension, or give --format",
        output.extension().unwrap_or_default()
    );
    Ok(format)
}

fn by_extension<F: ValueEnum>(output: &Output) -> Option<F> {
    F::from_str(&output.extension()?, true).ok()
}
