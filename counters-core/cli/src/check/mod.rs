//! `counters check`: budgets as a gate.

mod budget;
mod subject;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use counters_core::Kind;
use counters_core::render::units::{counted, decimal, grouped};
use counters_core::render::{Column, Document, Table};

use crate::measure::{Measure, Number, Reading, Sample, Uncertainty};
use crate::recording::{describe, mixes_clocks, read_text};
use crate::{Output, Recording, args};
use budget::{Amount, Budget, Dimension};
use subject::{Names, Subject};

const MAX_BUDGET_MIB: u64 = 16;
const OVER_BUDGET: u8 = 1;

pub(crate) fn command(args: &args::Check) -> Result<u8> {
    let file = describe(&args.budget);
    let budgets = budget::parse(&read_text(&args.budget, MAX_BUDGET_MIB)?).context(file.clone())?;
    let current = load(&args.file)?;
    let baseline = args.baseline.as_deref().map(load).transpose()?;
    ensure!(
        !baseline
            .as_ref()
            .is_some_and(|old| mixes_clocks(old.total(), current.total())),
        "one snapshot measured wall-clock time and the other CPU time"
    );

    let (names, old_names) = (Names::new(&current), baseline.as_ref().map(Names::new));
    let mut findings = Vec::new();
    for budget in &budgets {
        let place = || format!("{file}: line {}", budget.line);
        findings.extend(judge(budget, &names, old_names.as_ref()).with_context(place)?);
    }
    findings.sort_by_key(|finding| finding.verdict);
    Output::Stdout.write(
        &args
            .format
            .render(&document(&findings, current.runs().len())),
    )?;
    let failed = findings
        .iter()
        .any(|finding| finding.verdict == Verdict::Broken);
    Ok(if failed { OVER_BUDGET } else { 0 })
}

fn load(path: &Path) -> Result<Recording> {
    let recording = Recording::load(path)?;
    ensure!(
        !recording.total().conditions().compiled_out,
        "{}: nothing was being recorded: the program was built with --cfg counters_off",
        describe(path)
    );
    Ok(recording)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Broken,
    /// Past a limit on growth, but no further from the baseline than chance explains.
    Noise,
    Holds,
}

/// One limit on one subject.
struct Finding {
    name: String,
    value: String,
    limit: String,
    verdict: Verdict,
    remark: String,
}

fn judge(
    budget: &Budget,
    current: &Names<'_>,
    baseline: Option<&Names<'_>>,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for subject in current.subjects(budget)? {
        let sample = current.sample(&subject)?;
        for (limit, is_max) in [(budget.min, false), (budget.max, true)] {
            if let Some(limit) = limit {
                findings.push(absolute(&subject, &sample, limit, is_max)?);
            }
        }
        if let Some(limit) = budget.max_growth {
            let baseline = baseline.context("max_growth needs --baseline FILE")?;
            let old = baseline
                .counterpart(&subject)
                .and_then(|old| old.map(|old| baseline.sample(&old)).transpose());
            findings.push(growth(
                &subject,
                old.context("in the baseline")?,
                &sample,
                limit,
            )?);
        }
    }
    Ok(findings)
}

fn absolute(
    subject: &Subject<'_>,
    sample: &Sample,
    limit: Amount,
    is_max: bool,
) -> Result<Finding> {
    let (unit, limit) = (subject.unit(), fitted(limit, subject)?);
    let (excess, sign, side) = match is_max {
        true => (sample.mean.minus(limit), '≤', "over"),
        false => (limit.minus(sample.mean), '≥', "under"),
    };
    let broken = excess.sign().is_gt();
    if subject.key.is_some() {
        // Past the cap on keys, a key's value is a lower bound.
        let at_upper_bound = excess.as_f64() + if is_max { sample.error } else { -sample.error };
        ensure!(
            broken == (at_upper_bound > 0.0),
            "{} is too near its limit to judge: there were more keys than are kept",
            label(subject)
        );
    }
    Ok(Finding {
        name: label(subject),
        value: with_error(sample.show(unit), sample.error, unit),
        limit: format!("{sign} {}", limit.show(unit)),
        verdict: if broken {
            Verdict::Broken
        } else {
            Verdict::Holds
        },
        remark: if broken {
            format!("{} {side}", excess.show(unit))
        } else if subject.is_unseen_key() {
            "no such key was seen".to_owned()
        } else {
            String::new()
        },
    })
}

/// An entry that the baseline lacks has grown from 0.
fn growth(
    subject: &Subject<'_>,
    old: Option<Sample>,
    new: &Sample,
    limit: Amount,
) -> Result<Finding> {
    let unit = subject.unit();
    let remark = old.map_or("new entry".to_owned(), |old| {
        format!("from {}", old.show(unit))
    });
    let old = old
        .or_else(|| Sample::of(&[Reading::ZERO]))
        .context("no baseline value")?;
    let (grown, base) = (new.mean.minus(old.mean), old.mean.as_f64().abs());
    let (too_much, limit) = if limit.dimension == Dimension::Share {
        let share = limit.value.as_f64();
        // Dividing, not multiplying, keeps a growth of exactly the limit within it.
        let too_much = if base > 0.0 {
            grown.as_f64() / base > share
        } else {
            grown.sign().is_gt()
        };
        (
            too_much,
            format!(
                "{}{}%",
                if share > 0.0 { "+" } else { "" },
                decimal(share * 100.0)
            ),
        )
    } else {
        let limit = fitted(limit, subject)?;
        ensure!(
            subject.kind() == Kind::Ratio
                || subject.measure == Measure::Mean
                || limit.sign().is_eq()
                || limit.as_f64().abs() >= 1.0,
            "max_growth is less than one whole unit: for a share, write \"{}%\"",
            decimal(limit.as_f64() * 100.0)
        );
        (grown.minus(limit).sign().is_gt(), limit.show_signed(unit))
    };
    let margin = Uncertainty::between(&old, new).map_or(0.0, |chance| chance.margin);
    let verdict = match too_much {
        false => Verdict::Holds,
        true if grown.sign().is_gt() && grown.as_f64() <= margin => Verdict::Noise,
        true => Verdict::Broken,
    };
    let value = with_error(grown.show_signed(unit), margin, unit);
    Ok(Finding {
        name: label(subject) + " growth",
        value,
        limit: format!("≤ {limit}"),
        verdict,
        remark,
    })
}

fn fitted(limit: Amount, subject: &Subject<'_>) -> Result<Number> {
    limit
        .fitted(subject.unit(), subject.kind())
        .with_context(|| label(subject))
}

fn label(subject: &Subject<'_>) -> String {
    let name = match &subject.key {
        Some(key) => format!("{}[{key}]", subject.name),
        None => subject.name.clone(),
    };
    match subject.measure {
        Measure::Value => name,
        measure => format!("{name} {measure}"),
    }
}

fn with_error(value: String, error: f64, unit: &str) -> String {
    if error > 0.0 {
        format!("{value} ±{}", Number::Real(error).show(unit))
    } else {
        value
    }
}

fn document(findings: &[Finding], runs: usize) -> Document {
    let columns = [
        Column::right("value"),
        Column::right("limit"),
        Column::left(""),
        Column::left(""),
    ];
    let mut table = Table::new("Budgets", &columns);
    for Finding {
        name,
        value,
        limit,
        verdict,
        remark,
    } in findings
    {
        let word = match verdict {
            Verdict::Broken => "FAILED",
            Verdict::Noise => "noise",
            Verdict::Holds => "ok",
        };
        table.row(0, name, [value, limit, word, remark].map(str::to_owned));
    }
    let count = |verdict| {
        findings
            .iter()
            .filter(|finding| finding.verdict == verdict)
            .count() as u64
    };
    let limits = counted(findings.len() as u64, "limit");
    let title = match count(Verdict::Broken) {
        0 => format!("counters · {limits} checked, none broken"),
        broken => format!("counters · {} of {limits} broken", grouped(broken)),
    };
    let mut notes = Vec::from_iter((runs > 1).then(|| format!("Values are means of {runs} runs.")));
    if count(Verdict::Noise) > 0 {
        notes.push(
            "Growth within its 95% interval is noise, and passes. More runs narrow it.".into(),
        );
    }
    Document {
        title,
        tables: vec![table],
        notes,
    }
}
