use std::cell::Cell;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{Profiler, fixed_sites};

thread_local! {
    /// Just before and just after coarse-prof started this thread's clock.
    static STARTED: Cell<Option<[Instant; 2]>> = const { Cell::new(None) };
}

/// coarse-prof. It reports calls only as a rate, so their number is known only between bounds.
#[derive(Default)]
pub struct CoarseProf {
    reports: Mutex<Vec<Report>>,
}

struct Report {
    text: Vec<u8>,
    /// The least and the most that the rates can have been divided by.
    seconds: [f64; 2],
}

impl Profiler for CoarseProf {
    type Site = &'static str;

    fn site(&self, name: &'static str) -> Self::Site {
        name
    }

    #[inline(always)]
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R {
        let _scope = coarse_prof::enter(site);
        body()
    }

    fixed_sites!(coarse_prof::profile);

    fn frame<R>(&self, body: impl FnOnce() -> R) -> R {
        if STARTED.get().is_none() {
            let before = Instant::now();
            coarse_prof::reset();
            STARTED.set(Some([before, Instant::now()]));
        }
        body()
    }

    fn leave_thread(&self) {
        let Some([earliest, latest]) = STARTED.take() else {
            return;
        };
        let (least, mut text) = (latest.elapsed(), Vec::new());
        coarse_prof::write(&mut text).expect("a Vec takes any write");
        let seconds = [least, earliest.elapsed()].map(|time| time.as_secs_f64());
        self.reports.lock().unwrap().push(Report { text, seconds });
    }

    fn check(self, scopes: u64) -> Result<()> {
        /// Rates are printed to two decimals.
        const ROUNDING: f64 = 0.005;
        let (mut least, mut most) = (0.0, 0.0);
        for Report { text, seconds } in self.reports.into_inner()? {
            for line in str::from_utf8(&text)?.lines() {
                let rate = line.rsplit(' ').next().unwrap_or(line);
                let rate: f64 = rate.trim_end_matches("Hz").parse()?;
                least += (rate - ROUNDING) * seconds[0];
                most += (rate + ROUNDING) * seconds[1];
            }
        }
        ensure!(
            (least..=most).contains(&(scopes as f64)),
            "saw {least:.0} to {most:.0} of {scopes} scopes"
        );
        Ok(())
    }
}
