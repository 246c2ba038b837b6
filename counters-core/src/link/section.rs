//! With linkme: the linker lays the groups side by side, and nothing runs before `main`.

pub use linkme;

use crate::__private::Group;

// linkme names the section after the static, and panics if two statics share a name.
#[counters_macros::versioned]
#[linkme::distributed_slice]
pub static COUNTERS: [&'static Group];

pub(crate) fn groups() -> impl Iterator<Item = &'static Group> {
    COUNTERS.iter().copied()
}

// Coming from this macro, linkme's unsafe code passes a user's `forbid(unsafe_code)`.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($group:expr) => {
        #[$crate::__private::collector::linkme::distributed_slice(
            $crate::__private::collector::COUNTERS
        )]
        #[linkme(crate = $crate::__private::collector::linkme)]
        static __COUNTERS_LINK: &$crate::__private::Group = &$group;
    };
}
