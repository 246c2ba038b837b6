//! With inventory: each group has a constructor, which adds it to a list before `main`.

pub use inventory;

use crate::__private::Group;

pub struct Registered(pub &'static Group);

inventory::collect!(Registered);

pub(crate) fn groups() -> impl Iterator<Item = &'static Group> {
    inventory::iter::<Registered>().map(|registered| registered.0)
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($group:expr) => {
        $crate::__private::collector::inventory::submit!($crate::__private::collector::Registered(
            &$group
        ));
    };
}
