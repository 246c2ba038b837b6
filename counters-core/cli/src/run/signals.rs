//! Signals during a series of runs. They end the program, and we outlive it to report.

use std::io;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use shared_child::SharedChild;

/// A handler cannot be taken back, so it lives as long as the process, and so does its state.
static SERIES: Mutex<Option<Series>> = Mutex::new(None);

#[derive(Default)]
struct Series {
    program: Option<Arc<SharedChild>>,
    signal: Option<i32>,
}

fn series() -> MutexGuard<'static, Option<Series>> {
    SERIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this exists, SIGINT and SIGTERM ask the series to stop. Afterwards they end us again.
pub(super) struct Relay(());

impl Relay {
    pub(super) fn start() -> io::Result<Self> {
        static LISTENING: Once = Once::new();
        let mut result = Ok(());
        LISTENING.call_once(|| result = listen());
        result?;
        *series() = Some(Series::default());
        Ok(Self(()))
    }

    /// Starts the program, unless a signal has come.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Option<Arc<SharedChild>>> {
        // Under the lock, a signal comes either before the program or to it.
        let mut series = series();
        let Some(series) = series.as_mut().filter(|series| series.signal.is_none()) else {
            return Ok(None);
        };
        series.program = Some(Arc::new(SharedChild::spawn(command)?));
        Ok(series.program.clone())
    }

    /// The signal that asked to stop, if one has.
    pub(super) fn signal(&self) -> Option<i32> {
        series().as_ref()?.signal
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        *series() = None;
    }
}

#[cfg(unix)]
fn listen() -> io::Result<()> {
    use shared_child::unix::SharedChildExt;
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::{iterator::Signals, low_level::emulate_default_handler};

    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let relay = |signal| {
        let mut series = series();
        let Some(series) = series.as_mut() else {
            return emulate_default_handler(signal);
        };
        series.signal = Some(signal);
        match &series.program {
            // A terminal sends Ctrl-C to the program itself, and a second one may mean "now".
            Some(program) if signal == SIGTERM => program.send_signal(signal),
            _ => Ok(()),
        }
    };
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            if let Err(error) = relay(signal) {
                crate::output::say(format_args!("cannot pass on signal {signal}: {error}"));
            }
        }
    })?;
    Ok(())
}

/// The console gives Ctrl-C to the program too, whose failure then ends the series.
#[cfg(not(unix))]
fn listen() -> io::Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(drop)
}
