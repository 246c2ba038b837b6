//! A thread's own time line: it never goes back, and is unbroken when its clock changes.

use crate::clock::{self, CpuClock, Rate, SECOND};
use crate::memory::Word;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Wall,
    Cpu,
    Manual,
}

#[derive(Default)]
pub(super) struct Time {
    /// Up to when time has been given to scopes.
    pub(super) charged: Word,
    /// The thread's time less its clock's.
    skew: Word,
    source: Word,
    manual: Word,
    cpu: CpuClock,
}

/// The owner's short way to its time, while that runs on the hardware counter.
#[derive(Clone, Copy, Default)]
pub(super) struct Shortcut(Option<Rate>);

impl Time {
    #[inline(always)]
    pub(super) fn now(&self, shortcut: &mut Shortcut) -> u64 {
        if let Some(rate) = shortcut.0 {
            let now = rate.nanos(clock::ticks());
            // A step back, or a long one, may be the counter's fault.
            if now.wrapping_sub(self.charged.get()) < SECOND {
                return now;
            }
        }
        self.now_with_care(shortcut)
    }

    #[cold]
    fn now_with_care(&self, shortcut: &mut Shortcut) -> u64 {
        let reading = self.own_clock();
        let now = self.not_before_charged(reading.wrapping_add(self.skew.get()));
        let skew = now.wrapping_sub(reading);
        self.skew.set(skew);
        let rate = clock::rate().filter(|_| self.source() == Source::Wall);
        shortcut.0 = rate.map(|rate| Rate {
            offset: rate.offset.wrapping_add(skew),
            ..rate
        });
        now
    }

    /// The thread's time as any thread can read it.
    pub(super) fn now_from_afar(&self) -> u64 {
        let reading = match self.source() {
            Source::Cpu => self.cpu.read(),
            Source::Wall | Source::Manual => Some(self.own_clock()),
        };
        let now = reading.map(|reading| self.of_clock(reading));
        now.map_or(self.charged.get(), |now| self.not_before_charged(now))
    }

    /// Carries on from the charged time on another clock, or on another thread's CPU clock.
    pub(super) fn switch(&self, source: Source, shortcut: &mut Shortcut) {
        if source != self.source() || source == Source::Cpu {
            self.source.set(source as u64);
            self.cpu.claim();
            let skew = self.charged.get().wrapping_sub(self.own_clock());
            self.skew.set(skew);
            shortcut.0 = None;
        }
    }

    pub(super) fn of_clock(&self, reading: u64) -> u64 {
        reading.wrapping_add(self.skew.get())
    }

    pub(super) fn on_clock(&self, time: u64) -> u64 {
        time.wrapping_sub(self.skew.get())
    }

    pub(super) fn advance_manual(&self, nanos: u64) {
        // 146 years. Steps are told from steps back by their sign.
        const END: u64 = 1 << 62;
        let manual = self.manual.get().saturating_add(nanos);
        self.manual.set(manual.min(END));
    }

    fn source(&self) -> Source {
        [Source::Wall, Source::Cpu, Source::Manual][self.source.get() as usize]
    }

    fn own_clock(&self) -> u64 {
        match self.source() {
            Source::Wall => clock::wall(),
            Source::Cpu => CpuClock::own(),
            Source::Manual => self.manual.get(),
        }
    }

    fn not_before_charged(&self, now: u64) -> u64 {
        let charged = self.charged.get();
        charged.wrapping_add(elapsed(charged, now))
    }
}

/// The time from one moment to another, or zero if they are the other way round.
#[inline(always)]
pub(super) fn elapsed(from: u64, to: u64) -> u64 {
    (to.wrapping_sub(from) as i64).max(0) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_goes_back_or_stands_still_costs_no_later_time() {
        let (time, mut shortcut) = (Time::default(), Shortcut::default());
        time.switch(Source::Manual, &mut shortcut);
        let mut read = |clock| {
            time.manual.set(clock);
            time.charged.set(time.now(&mut shortcut));
            time.charged.get()
        };
        assert_eq!([100, 100, 30, 35].map(&mut read), [100, 100, 100, 105]);
    }
}
