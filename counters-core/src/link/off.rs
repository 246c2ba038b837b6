//! Under `counters_off`: nothing is collected, so the linker discards every declaration.

use crate::__private::Group;

pub(crate) fn groups() -> impl Iterator<Item = &'static Group> {
    std::iter::empty()
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($group:expr) => {};
}
