//! What programs record with: one trait per kind, and the functions that the macros call.

mod counter;
mod future;
mod gauge;
mod histogram;
mod ratio;
mod scope;
mod timer;

pub use counter::{CounterId, Counters, count, count_keyed};
pub use future::{Timed, timed_future, timed_future_as};
pub(crate) use gauge::Level;
pub use gauge::{Gauges, set_gauge};
pub use histogram::{Histograms, record};
pub use ratio::Ratios;
pub use scope::{Scope, enter, enter_keyed, enter_timer, enter_timer_keyed, retarget};
pub use timer::{AsTimer, TimerId, Timers, timer_id};

use crate::declare::{Declared, Site};
use crate::registry::{NOWHERE, Row};

/// The row of a variant, which records nothing if the variant is skipped.
#[inline]
fn row_of<K, T: Declared<K> + ?Sized>(variant: &T) -> &'static Row {
    Site::of(variant).map_or(&NOWHERE, Site::row)
}
