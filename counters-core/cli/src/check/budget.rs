//! The budget file.

use std::fmt;

use anyhow::{Result, anyhow, bail, ensure};
use counters_core::Kind;
use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use toml::Spanned;
use toml::de::DeTable;

use crate::measure::{Measure, Number};

/// Limits on one entry, on a group's total, or on each entry that matches a pattern.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[budget]] table")]
pub(super) struct Budget {
    #[serde(skip)]
    pub(super) line: usize,
    pub(super) name: String,
    pub(super) key: Option<Key>,
    pub(super) kind: Option<Kind>,
    pub(super) measure: Option<Measure>,
    pub(super) min: Option<Amount>,
    pub(super) max: Option<Amount>,
    pub(super) max_growth: Option<Amount>,
}

/// A key of a counter or timer. A snapshot has an integer key in decimal.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a key is a string or an integer")]
pub(super) enum Key {
    Text(String),
    Integer(i64),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(number) => number.fmt(f),
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Budget>> {
    #[derive(Deserialize)]
    struct File {
        #[serde(default)]
        budget: Vec<Spanned<Budget>>,
    }

    let line_starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let line_of = |offset| 1 + line_starts.partition_point(|&start| start <= offset);
    let placed = |error: toml::de::Error| {
        let line = line_of(error.span().map_or(0, |span| span.start));
        anyhow!(
            "line {line}: {}",
            error.message().trim().replace('\n', "; ")
        )
    };
    let root = DeTable::parse(text).map_err(placed)?;
    for (key, value) in root.get_ref() {
        ensure!(
            key.get_ref() == "budget" && value.get_ref().is_array(),
            "line {}: expected [[budget]]: each budget is such a table, with lines such as \
             name = \"cache.miss\" and max = 100",
            line_of(key.span().start)
        );
    }
    let file = File::deserialize(toml::Deserializer::from(root)).map_err(placed)?;
    ensure!(
        !file.budget.is_empty(),
        "there is no [[budget]] table: see `counters check --help`"
    );
    let checked = |budget: Spanned<Budget>| {
        let budget = Budget {
            line: line_of(budget.span().start),
            ..budget.into_inner()
        };
        let limits = [&budget.min, &budget.max, &budget.max_growth];
        let Budget { line, name, .. } = &budget;
        ensure!(
            limits.iter().any(|limit| limit.is_some()),
            "line {line}: the budget on \"{name}\" has no min, max or max_growth"
        );
        Ok(budget)
    };
    file.budget.into_iter().map(checked).collect()
}

/// A number in a budget, in the base unit of what it measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Amount {
    pub(super) value: Number,
    pub(super) dimension: Dimension,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dimension {
    Plain,
    Time,
    Bytes,
    /// Written as a percentage, and held as a fraction.
    Share,
}

const UNITS: [(&str, Dimension, i128); 15] = [
    ("", Dimension::Plain, 1),
    ("ns", Dimension::Time, 1),
    ("us", Dimension::Time, 1_000),
    ("µs", Dimension::Time, 1_000),
    ("μs", Dimension::Time, 1_000),
    ("ms", Dimension::Time, 1_000_000),
    ("s", Dimension::Time, 1_000_000_000),
    ("B", Dimension::Bytes, 1),
    ("bytes", Dimension::Bytes, 1),
    ("kB", Dimension::Bytes, 1_000),
    ("MB", Dimension::Bytes, 1_000_000),
    ("GB", Dimension::Bytes, 1_000_000_000),
    ("KiB", Dimension::Bytes, 1 << 10),
    ("MiB", Dimension::Bytes, 1 << 20),
    ("GiB", Dimension::Bytes, 1 << 30),
];

impl Amount {
    fn parse(text: &str) -> Option<Self> {
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let (digits, unit) = (text[..end].trim().replace('_', ""), text[end..].trim());
        let (dimension, factor, divisor) = match unit {
            "%" => (Dimension::Share, 1, 100),
            _ => UNITS
                .iter()
                .find(|known| known.0 == unit)
                .map(|known| (known.1, known.2, 1))?,
        };
        // As a fraction of integers, so that "4.1 ms" is exactly 4,100,000 ns.
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        // Reports group digits by commas. Any other comma may be meant as a decimal point.
        if whole.starts_with("0,") || whole.split(',').skip(1).any(|group| group.len() != 3) {
            return None;
        }
        let above = (whole.replace(',', "") + fraction)
            .parse::<i128>()
            .ok()?
            .checked_mul(factor)?;
        let below = 10_i128
            .checked_pow(fraction.len().try_into().ok()?)?
            .checked_mul(divisor)?;
        let value = match above % below {
            0 => Number::Whole(above / below),
            _ => Number::Real(above as f64 / below as f64),
        };
        Some(Self { value, dimension })
    }

    /// The number, if it can limit a value in `unit` of a row of `kind`.
    pub(super) fn fitted(self, unit: &str, kind: Kind) -> Result<Number> {
        let is_zero = self.value.sign().is_eq();
        match (self.dimension, unit) {
            (Dimension::Plain, "ns") if !is_zero => bail!("a time needs a unit, as in \"5 ms\""),
            (Dimension::Plain, _) | (Dimension::Time, "ns") | (Dimension::Bytes, "bytes") => {}
            (Dimension::Share, _) if kind == Kind::Ratio => {}
            (Dimension::Share, _) => {
                bail!("only max_growth, or a limit on a ratio, is a percentage")
            }
            (Dimension::Time, _) => bail!("the limit is a time, but the value is not"),
            (Dimension::Bytes, _) => bail!("the limit is in bytes, but the value is not"),
        }
        Ok(self.value)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

impl Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "a number, or one in quotes with a unit: ns, us, ms, s, B, kB, MB, GB, KiB, MiB, GiB or %",
        )
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Amount, E> {
        self.visit_i128(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Amount, E> {
        self.visit_i128(value.into())
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Amount, E> {
        Ok(Amount {
            value: Number::Whole(value),
            dimension: Dimension::Plain,
        })
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Amount, E> {
        if !value.is_finite() {
            return Err(E::invalid_value(de::Unexpected::Float(value), &self));
        }
        Ok(Amount {
            value: Number::Real(value),
            dimension: Dimension::Plain,
        })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        Amount::parse(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_exact() {
        for (text, value) in [
            ("4.1 ms", Some(Number::Whole(4_100_000))),
            ("1.5KiB", Some(Number::Whole(1_536))),
            ("-2.5 %", Some(Number::Real(-0.025))),
            (
                "18_446_744_073_709_551_615",
                Some(Number::Whole(u64::MAX.into())),
            ),
            ("65,199", Some(Number::Whole(65_199))),
            ("1,5 ms", None),
            ("0,500 s", None),
            ("5 parsecs", None),
            ("ms", None),
        ] {
            assert_eq!(
                Amount::parse(text).map(|amount| amount.value),
                value,
                "{text}"
            );
        }
    }

    #[test]
    fn any_damage_gives_budgets_or_one_line_that_names_the_place() {
        const VALID: &str = "[[budget]]\nname = \"gc.pause\"\nkind = \"timer\"\nmeasure = \"p99\"\n\
            max = \"1.5 ms\"\n\n[[budget]]\nname = 'exit.*'\nmin = 1_000\nmax_growth = \"5%\" # é\n";
        let pieces: Vec<_> = "[ ] [[ { \" ' = . - _ % µ \n \r \0 nan 1e999 0 99999999999999999999"
            .split(' ')
            .collect();
        let mut rng = fastrand::Rng::with_seed(5);
        let (mut read, mut refused) = (0, 0);
        for _ in 0..5_000 {
            let mut text: Vec<char> = VALID.chars().collect();
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..text.len());
                let end = text.len().min(start + rng.usize(..3));
                let piece =
                    pieces[rng.usize(..pieces.len())].repeat(1 << (rng.u8(..10) / 3).pow(2));
                text.splice(start..end, piece.chars());
            }
            match parse(&String::from_iter(text)).map_err(|error| error.to_string()) {
                Ok(_) => read += 1,
                Err(error) => {
                    assert!(
                        error.starts_with("line ") || error.contains("no [[budget]]"),
                        "{error}"
                    );
                    refused += 1;
                }
            }
        }
        assert!(
            read > 100 && refused > 100,
            "{read} read, {refused} refused"
        );
    }
}
