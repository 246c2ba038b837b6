//! Timers.

use std::time::Duration;

use super::{Scope, enter_timer, enter_timer_keyed};
use crate::declare::{Declared, Flags, Site, kind::Timer};
use crate::key::Key;
use crate::registry::{self, NOWHERE, NameError, Row};
use crate::snapshot::nanos;
use crate::{Kind, TimerStats, control, read, timing};

/// An enum whose variants are timers. Implement it with its [derive](derive@crate::Timers).
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Timers)]
/// #[timer(always)]
/// enum Phase {
///     Parse,
/// }
///
/// drop(Phase::Parse.enter());
/// assert_eq!(Phase::Parse.get().calls, 1);
/// ```
pub trait Timers: Declared<Timer> {
    /// Opens a scope, which ends when the guard is dropped.
    #[inline(always)]
    fn enter(&self) -> Scope {
        enter_timer(self)
    }

    /// Opens a scope that counts under `key` as well. Such a scope always reads the clock.
    #[inline]
    fn enter_keyed(&self, key: impl Key) -> Scope {
        enter_timer_keyed(self, key)
    }

    /// Adds one call that no scope covers, so it takes time from no other timer.
    #[inline]
    fn record(&self, duration: Duration) {
        record_span(Site::of(self), duration);
    }

    /// The calls and times on all threads since the last [`reset`](crate::reset).
    fn get(&self) -> TimerStats {
        timer_id(self).get()
    }

    /// The same timer as a value of one type for all timers.
    #[inline]
    fn id(&self) -> TimerId {
        timer_id(self)
    }

    /// The sum of the self times of the enum's timers.
    fn total() -> Duration {
        read::timers(registry::family(Self::group()).rows).self_time
    }

    /// Switches the enum's `detail` timers on or off.
    fn set_detail(on: bool) {
        registry::set_detail_of(Self::group(), on);
    }
}

/// Any timer, as a small value. It records and reads like the variant that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimerId(&'static Row);

impl TimerId {
    /// The timer with this name, or with this path where two share a name.
    pub fn find(name: &str) -> Option<Self> {
        registry::find(Kind::Timer, name).map(Self)
    }

    /// The timer with this name, which is declared now if there is none.
    ///
    /// # Errors
    ///
    /// If the name is empty or past a [limit](crate::limits).
    pub fn create(name: &str) -> Result<Self, NameError> {
        registry::create(Kind::Timer, name).map(Self)
    }

    /// The name as declared. Empty for a skipped variant.
    pub fn name(&self) -> &'static str {
        self.0.about.name
    }

    /// Opens a scope, which ends when the guard is dropped.
    #[inline(always)]
    pub fn enter(&self) -> Scope {
        enter_timer(self)
    }

    /// Opens a scope that counts under `key` as well. Such a scope always reads the clock.
    #[inline]
    pub fn enter_keyed(&self, key: impl Key) -> Scope {
        enter_timer_keyed(self, key)
    }

    /// Adds one call that no scope covers, so it takes time from no other timer.
    #[inline]
    pub fn record(&self, duration: Duration) {
        record_span(self.site(), duration);
    }

    /// The calls and times on all threads since the last [`reset`](crate::reset).
    pub fn get(&self) -> TimerStats {
        read::timers(&[self.0])
    }
}

/// A variant of an enum that derives [`Timers`], a [`TimerId`], or a reference to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a timer",
    label = "write a variant of an enum that derives `Timers`, a `TimerId`, or a \"name\""
)]
pub trait AsTimer {
    #[doc(hidden)]
    fn site(&self) -> Option<Site>;
}

#[diagnostic::do_not_recommend]
impl<T: Declared<Timer> + ?Sized> AsTimer for T {
    #[inline(always)]
    fn site(&self) -> Option<Site> {
        Site::of(self)
    }
}

#[diagnostic::do_not_recommend]
impl AsTimer for TimerId {
    #[inline(always)]
    fn site(&self) -> Option<Site> {
        let mut site = self.0.site();
        if self.0.has(Flags::ALWAYS) {
            site.flags = site.flags.with(Flags::ALWAYS);
        }
        crate::ON.then_some(site)
    }
}

#[diagnostic::do_not_recommend]
impl AsTimer for &TimerId {
    #[inline(always)]
    fn site(&self) -> Option<Site> {
        TimerId::site(self)
    }
}

#[inline]
pub fn timer_id(timer: &(impl AsTimer + ?Sized)) -> TimerId {
    TimerId(timer.site().map_or(&NOWHERE, Site::row))
}

#[inline]
fn record_span(site: Option<Site>, duration: Duration) {
    if let Some(site) = site.filter(|site| control::may_time(*site)) {
        timing::record_span(site, nanos(duration));
    }
}
