//! `init`, and the settings that it takes from the environment or from code.

use std::env;
use std::ffi::OsString;
use std::sync::Once;
use std::time::Duration;

use crate::jit::{PerfFormat, set_perf_format};
use crate::output::{self, Destination, MIN_INTERVAL, warn};
use crate::{Clock, Timing, control};

static INITIALIZED: Once = Once::new();

/// Turns timing to auto, and applies the `COUNTERS_*` environment variables.
///
/// Whatever the program has already chosen in code stands, unless a variable says otherwise. A bad
/// value gets one line on stderr and is ignored. Calling this again, or after [`init_with`], does
/// nothing.
pub fn init() {
    INITIALIZED.call_once(|| apply(Config::from_env()));
}

/// Like [`init`], for a host with flags of its own: applies `config` and reads no variable.
///
/// It may be called again, to change the settings that are `Some`.
///
/// ```
/// use counters_core::{Config, Destination};
///
/// // A `--stats` flag, with the variables still in charge of the rest.
/// counters_core::init_with(Config { report: Some(Destination::Stderr), ..Config::from_env() });
/// ```
pub fn init_with(config: Config) {
    INITIALIZED.call_once(|| ());
    apply(config);
}

fn apply(config: Config) {
    if let Some(clock) = config.clock {
        crate::set_clock(clock);
    }
    if let Some(on) = config.detail {
        crate::set_detail(on);
    }
    if let Some(on) = config.trace {
        crate::set_trace(on);
    }
    match config.timing {
        Some(timing) => crate::set_timing(timing),
        None => control::default_timing_to_auto(),
    }
    if config.perf.is_some() {
        set_perf_format(config.perf);
    }
    output::schedule(config.report, config.interval);
    if let Some(address) = config.listen {
        listen(&address);
    }
}

#[cfg(feature = "prometheus")]
fn listen(address: &str) {
    if let Err(error) = crate::prometheus::listen(address, crate::snapshot) {
        warn(format_args!(
            "ignoring COUNTERS_LISTEN={address:?}: {error}; it takes host:port, or a port on loopback"
        ));
    }
}

#[cfg(not(feature = "prometheus"))]
fn listen(address: &str) {
    warn(format_args!(
        "ignoring COUNTERS_LISTEN={address:?}: serving on host:port, or a port on loopback, \
         needs the feature \"prometheus\" of counters-core"
    ));
}

/// Every setting that has an environment variable. `None` leaves a setting as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// `COUNTERS_REPORT`: where the report is written at exit.
    pub report: Option<Destination>,
    /// `COUNTERS_INTERVAL`: how often it is also written while the program runs; 1 ms at least.
    pub interval: Option<Duration>,
    /// `COUNTERS_TIMING`: how scopes are timed. Auto, if nothing has chosen a mode.
    pub timing: Option<Timing>,
    /// `COUNTERS_CLOCK`: what timers measure.
    pub clock: Option<Clock>,
    /// `COUNTERS_DETAIL`: whether entries marked `detail` record.
    pub detail: Option<bool>,
    /// `COUNTERS_TRACE`: whether a bounded timeline is kept.
    pub trace: Option<bool>,
    /// `COUNTERS_PERF`: how generated code is described to Linux `perf`.
    pub perf: Option<PerfFormat>,
    /// `COUNTERS_LISTEN`: `host:port`, or a port on loopback, to serve Prometheus metrics on. Needs
    /// the feature `prometheus`.
    pub listen: Option<String>,
}

impl Config {
    /// Reads the variables. One that is unset or empty gives `None`. So does a bad value, after one
    /// line on stderr that names the accepted ones.
    #[must_use]
    pub fn from_env() -> Self {
        const SWITCH: [(&str, bool); 2] = [("1", true), ("0", false)];
        let timings = [
            ("auto", Timing::Auto),
            ("exact", Timing::Exact),
            ("off", Timing::Off),
        ];
        let formats = [("map", PerfFormat::Map), ("jitdump", PerfFormat::Jitdump)];
        Self {
            report: variable("COUNTERS_REPORT").map(Destination::from),
            interval: parsed("COUNTERS_INTERVAL", seconds, || {
                format!(
                    "a number of seconds, {} or more",
                    MIN_INTERVAL.as_secs_f64()
                )
            }),
            timing: one_of("COUNTERS_TIMING", &timings),
            clock: one_of(
                "COUNTERS_CLOCK",
                &[("wall", Clock::Wall), ("cpu", Clock::Cpu)],
            ),
            detail: one_of("COUNTERS_DETAIL", &SWITCH),
            trace: one_of("COUNTERS_TRACE", &SWITCH),
            perf: one_of("COUNTERS_PERF", &formats),
            listen: variable("COUNTERS_LISTEN").map(|text| text.to_string_lossy().into_owned()),
        }
    }
}

/// A variable without the white space around it, such as the CR of a file saved on Windows.
fn variable(name: &str) -> Option<OsString> {
    let value = env::var_os(name)?;
    let trimmed = value.to_str().map(|text| text.trim().into());
    Some(trimmed.unwrap_or(value)).filter(|value| !value.is_empty())
}

fn parsed<T>(
    name: &str,
    parse: impl FnOnce(&str) -> Option<T>,
    accepted: impl FnOnce() -> String,
) -> Option<T> {
    let text = variable(name)?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        warn(format_args!(
            "ignoring {name}={text:?}: it takes {}",
            accepted()
        ));
    }
    value
}

fn one_of<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    let parse = |text: &str| {
        let mut choices = choices.iter();
        Some(choices.find(|(word, _)| text.eq_ignore_ascii_case(word))?.1)
    };
    let words = || choices.iter().map(|&(word, _)| word).collect::<Vec<_>>();
    parsed(name, parse, || words().join(" or "))
}

fn seconds(text: &str) -> Option<Duration> {
    let interval = Duration::try_from_secs_f64(text.parse().ok()?).ok()?;
    (interval >= MIN_INTERVAL).then_some(interval)
}
