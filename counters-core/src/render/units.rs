//! Numbers as people read them. Nothing that is not zero is ever printed as zero.

use std::time::Duration;

/// An integer with its digits grouped: `1,234,567`.
pub fn grouped(value: impl Into<i128>) -> String {
    let value = value.into();
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (at, digit) in digits.chars().enumerate() {
        if at > 0 && (digits.len() - at) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A count with its noun: `1 key`, `1,024 keys`.
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// A real number with three significant digits, or with all the digits of its integer part.
pub fn decimal(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.001 | 1e21.. => format!("{value:.2e}"),
        ..0.009_995 => format!("{value:.5}"),
        ..0.099_95 => format!("{value:.4}"),
        ..0.999_5 => format!("{value:.3}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => grouped(value.round() as i128),
    }
}

/// A value in the multiple of `unit` that suits it, and that multiple. Only `bytes` and `ns` have
/// multiples. A whole number that is not scaled keeps all its digits.
pub fn scaled(value: f64, unit: &str) -> (String, &str) {
    let (step, multiples): (f64, &[&str]) = match unit {
        "bytes" => (1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]),
        "ns" => (1000.0, &["ns", "µs", "ms", "s"]),
        _ => (1.0, std::slice::from_ref(&unit)),
    };
    let (mut value, mut at) = (value, 0);
    while value.abs() >= step - 0.5 && at + 1 < multiples.len() {
        (value, at) = (value / step, at + 1);
    }
    let whole = at == 0 && value.fract() == 0.0;
    // Just under a step rounds up to 1.00 of the next multiple, not down to 0.999.
    let value = if at > 0 && value.abs() < 1.0 {
        value.signum()
    } else {
        value
    };
    (
        if whole {
            grouped(value as i128)
        } else {
            decimal(value)
        },
        multiples[at],
    )
}

/// Like [`scaled`], and exact above 2^53 where nothing is scaled.
pub fn amount(value: impl Into<i128>, unit: &str) -> (String, &str) {
    let value = value.into();
    match scaled(value as f64, unit) {
        (_, same) if same == unit => (grouped(value), unit),
        scaled => scaled,
    }
}

/// A number and its unit as one string.
pub fn joined((number, unit): (String, &str)) -> String {
    if unit.is_empty() {
        number
    } else {
        format!("{number} {unit}")
    }
}

/// A time: `1.23 ms`.
pub fn time(time: Duration) -> String {
    joined(scaled(time.as_nanos() as f64, "ns"))
}

/// The error of an estimated time, rounded up: `±3%`, or `±2.00 ms` if it is as large as the time.
pub fn error(estimate: Duration, error: Duration) -> String {
    if error < estimate {
        format!(
            "±{}%",
            (error.as_nanos() * 100)
                .div_ceil(estimate.as_nanos())
                .max(1)
        )
    } else {
        format!("±{}", time(error))
    }
}

/// A share, where 1.0 is `100.0%`. Neither end is reached by rounding.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".to_owned(),
        99.95..100.0 => ">99.9%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// `part` over `whole`, unless that is 0.
pub fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The two cells of a share: its percentage, and a bar of up to ten columns.
pub fn share_cells(share: Option<f64>) -> [String; 2] {
    let Some(share) = share else {
        return Default::default();
    };
    let eighths = (share.clamp(0.0, 1.0) * 80.0).round() as usize;
    let rest = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    [percent(share), "█".repeat(eighths / 8) + rest]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_grouped_or_scaled() {
        let cases: [(i128, &str, &str); 12] = [
            (0, "", "0"),
            (-1_234, "", "-1,234"),
            (u64::MAX.into(), "slots", "18,446,744,073,709,551,615 slots"),
            (1_023, "bytes", "1,023 B"),
            (1_536, "bytes", "1.50 KiB"),
            (-(1 << 20), "bytes", "-1.00 MiB"),
            (u64::MAX.into(), "bytes", "16.0 EiB"),
            (7, "ns", "7 ns"),
            (9_996, "ns", "10.0 µs"),
            (999_499, "ns", "999 µs"),
            (999_500, "ns", "1.00 ms"),
            (7_200_000_000_000, "ns", "7,200 s"),
        ];
        for (value, unit, expected) in cases {
            assert_eq!(joined(amount(value, unit)), expected);
        }
    }

    #[test]
    fn rounding_never_reaches_none_or_all() {
        let shares = [0.0, 1e-9, 0.042, 0.999_99, 1.0].map(percent);
        assert_eq!(shares, ["0.0%", "<0.1%", "4.2%", ">99.9%", "100.0%"]);
        assert_eq!(
            [1e-9, 0.004_2, 0.5].map(decimal),
            ["1.00e-9", "0.00420", "0.500"]
        );
    }
}
