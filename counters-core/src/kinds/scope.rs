//! The guard of an open scope.

use std::fmt::{self, Display};
use std::io::Write;
use std::marker::PhantomData;

use super::AsTimer;
use crate::declare::Site;
use crate::key::Key;
use crate::limits::{ATTACHED_ROWS, LABEL_BYTES};
use crate::timing::{self, Entry, Token};
use crate::{Snapshot, control};

/// An open scope. Dropping it ends the scope, and any that were opened after it.
///
/// It cannot be sent to another thread, since a scope is time on one thread.
#[must_use = "the scope ends as soon as this is dropped: write `let _scope = ..` or use `scope!`"]
pub struct Scope {
    entry: Option<Entry>,
    not_send: PhantomData<*const ()>,
}

impl Scope {
    #[inline(always)]
    pub(super) const fn new(entry: Option<Entry>) -> Self {
        let not_send = PhantomData;
        Self { entry, not_send }
    }

    /// Leaves the scope open.
    pub(super) fn into_entry(self) -> Option<Entry> {
        std::mem::ManuallyDrop::new(self).entry
    }

    /// Gives this call and its self time to another timer.
    ///
    /// The timer that it was entered with is always measured from then on.
    #[inline]
    pub fn retarget(&mut self, timer: impl AsTimer) {
        if let Some((entry, site)) = self.entry.zip(timer.site()) {
            timing::retarget(Some(entry.token), site);
        }
    }

    /// Names the scope's event on the timeline. It is formatted only while tracing is on.
    #[inline]
    pub fn label(&mut self, label: impl Display) {
        if let Some(token) = self.traced() {
            set_label(token, &label);
        }
    }

    /// Puts a capture's counts, and its timers' self times in nanoseconds, on the scope's event on
    /// the timeline.
    pub fn attach(&mut self, rows: &Snapshot) {
        if let Some(token) = self.traced() {
            let counters = rows.counters().map(|row| (row.name, row.value));
            let self_time = |stats: crate::TimerStats| crate::snapshot::nanos(stats.self_time);
            let timers = rows.timers().map(|row| (row.name, self_time(row.value)));
            let rows = counters.chain(timers).filter(|&(_, value)| value > 0);
            let rows: Vec<_> = rows.take(ATTACHED_ROWS).collect();
            timing::annotate(token, |note| note.set_rows(&rows));
        }
    }

    #[inline]
    fn traced(&self) -> Option<Token> {
        Some(self.entry?.token).filter(|_| control::tracing())
    }
}

fn set_label(token: Token, label: &dyn Display) {
    /// Cuts the text short without an error, which a `Display` might unwrap.
    struct Cut<'a>(&'a mut [u8]);
    impl fmt::Write for Cut<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            _ = self.0.write(text.as_bytes());
            Ok(())
        }
    }
    let mut buffer = [0; LABEL_BYTES];
    let mut rest = Cut(&mut buffer);
    _ = fmt::write(&mut rest, format_args!("{label}"));
    let len = LABEL_BYTES - rest.0.len();
    let whole = buffer[..len].utf8_chunks().next().map_or("", |c| c.valid());
    timing::annotate(token, |note| note.set_label(whole.as_bytes()));
}

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        timing::exit(self.entry);
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// Gives the calling thread's innermost scope to another timer, as [`Scope::retarget`] does.
///
/// It does nothing while timing is off, since the scope that was meant would not be open.
#[inline]
pub fn retarget(timer: impl AsTimer) {
    if let Some(site) = timer.site().filter(|_| control::any_timing()) {
        timing::retarget(None, site);
    }
}

#[inline(always)]
pub fn enter(site: Site) -> Scope {
    Scope::new(timing::enter(site))
}

#[inline(always)]
pub fn enter_timer(timer: &(impl AsTimer + ?Sized)) -> Scope {
    match timer.site() {
        Some(site) => enter(site),
        None => Scope::new(None),
    }
}

#[inline]
pub fn enter_timer_keyed(timer: &(impl AsTimer + ?Sized), key: impl Key) -> Scope {
    match timer.site() {
        Some(site) => enter_keyed(site, key),
        None => Scope::new(None),
    }
}

#[inline]
pub fn enter_keyed(site: Site, key: impl Key) -> Scope {
    if control::may_time(site) {
        Scope::new(timing::enter_keyed(site, key.value()))
    } else {
        Scope::new(None)
    }
}
