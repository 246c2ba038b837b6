//! `#[timed]` on an impl, a trait or a module.

use counters_core::{capture, counted, timed};

use crate::{counts, timed_calls};

struct Parser<T, const N: usize>(T);

#[timed]
impl<T: Fn() -> u8> Parser<T, { 1 + 1 }> {
    const LIMIT: fn() -> u8 = || 3;

    const fn new(source: T) -> Self {
        Self(source)
    }

    fn expr(&self) -> u8 {
        self.term() + self.peek() + Self::LIMIT()
    }

    #[timed(name = "term")]
    fn term(&self) -> u8 {
        self.0()
    }

    #[timed(skip)]
    fn peek(&self) -> u8 {
        0
    }

    #[cfg(any())]
    fn gone(&self) {}
}

#[test]
fn an_impl_times_each_method_but_the_const_and_skipped() {
    let calls = timed_calls(|| assert_eq!(Parser::new(|| 1).expr() + Parser::new(|| 2).expr(), 9));
    assert_eq!(calls, ["containers::Parser::expr 2", "term 2"]);
    assert!(
        counters_core::snapshot()
            .timers()
            .all(|row| !row.name.ends_with("::gone"))
    );
}

#[timed]
trait Visitor {
    fn visit(&self);

    fn walk(&self) {
        self.visit();
    }
}

struct Printer;

#[timed]
impl Visitor for Printer {
    fn visit(&self) {}
}

#[test]
fn a_trait_times_its_provided_methods() {
    let calls = timed_calls(|| Printer.walk());
    assert_eq!(
        calls,
        [
            "containers::Printer::visit 1",
            "containers::Visitor::walk 1"
        ]
    );
}

#[timed]
mod passes {
    #![allow(clippy::unused_self)]

    pub struct Folder;

    impl Folder {
        pub fn fold(&self) {}
    }

    pub fn run() {
        Folder.fold();
        inner::deep();
        quiet::helper();
        quiet::wanted();
    }

    mod inner {
        pub fn deep() {}
    }

    // The attribute needs no import, and one that is there does not count as unused.
    #[timed(skip)]
    mod quiet {
        use counters_core::timed;

        pub fn helper() {}

        #[timed]
        pub fn wanted() {}
    }
}

#[test]
fn a_module_times_everything_in_it() {
    let expected = [
        "Folder::fold 1",
        "inner::deep 1",
        "quiet::wanted 1",
        "run 1",
    ];
    assert_eq!(
        timed_calls(passes::run),
        expected.map(|row| format!("containers::passes::{row}"))
    );
}

struct Heap;

#[timed(always)]
#[counted(name = "heap.calls")]
impl Heap {
    #[timed(name = "heap.mark")]
    fn mark(&self) {}

    #[counted(name = "heap.sweeps")]
    fn sweep(&self) {}
}

#[test]
fn members_inherit_options_and_may_override_them() {
    let ((), snapshot) = capture(|| Heap.mark());
    assert_eq!(snapshot.timer("heap.mark").unwrap().calls, 1);
    let counts = counts(|| {
        Heap.mark();
        Heap.sweep();
    });
    assert_eq!(counts, ["heap.calls 1", "heap.sweeps 1"]);
}

struct Made(u8);

macro_rules! getter {
    ($vis:vis $name:ident($this:ident) -> $ty:ty $body:block) => {
        #[timed]
        $vis fn $name(&$this) -> $ty $body
    };
}

impl Made {
    getter!(pub get(self) -> u8 { self.0 });
}

macro_rules! timed_items {
    ($($item:item)*) => {
        #[timed]
        mod made {
            $($item)*
        }
    };
}

timed_items! {
    pub struct Unit;
    const ONE: u8 = 1;
    pub fn free() -> u8 { ONE }
    impl Unit {
        pub fn method(&self) -> u8 { 2 }
    }
}

#[test]
fn functions_may_come_from_a_users_macro() {
    let calls = timed_calls(|| assert_eq!(Made(4).get() + made::free() + made::Unit.method(), 7));
    let expected = ["Made::get 1", "made::Unit::method 1", "made::free 1"];
    assert_eq!(calls, expected.map(|row| format!("containers::{row}")));
}
