//! Counters that generated code adds to, at a fixed address or at an offset from a thread's base.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use counters_core::jit::{Offset, ThreadBase, thread_base};
use counters_core::prelude::*;
use counters_core::{CounterId, Role, Snapshot, capture, reset, set_thread_role, snapshot};

use crate::{alone, on_thread};

#[derive(Counters)]
enum Jit {
    Exit,
    Quiet,
    #[counter(detail)]
    Step,
    #[counter(thread_specific)]
    ByRole,
}

/// What generated code does: a load, an add and a store.
pub fn add_at(base: ThreadBase, offset: Offset, amount: u64) {
    let address = base.as_ptr().wrapping_offset(offset.bytes() as isize);
    // SAFETY: a base and an offset give an aligned word that lasts as long as the thread.
    let word = unsafe { AtomicU64::from_ptr(address.cast()) };
    word.store(word.load(Relaxed) + amount, Relaxed);
}

#[test]
fn both_ways_sum_into_the_row_of_incr() {
    alone(|| {
        let id = Jit::Exit.id();
        let (address, offset) = on_thread("compiler", || (id.address(), id.offset()));
        thread::scope(|s| {
            for _ in 0..4 {
                s.spawn(|| {
                    let base = thread_base();
                    for _ in 0..10_000 {
                        Jit::Exit.incr();
                        add_at(base, offset.unwrap(), 20);
                        address.unwrap().fetch_add(300, Relaxed);
                    }
                });
            }
        });
        assert_eq!((id.get(), Jit::total()), (321 * 40_000, 321 * 40_000));
        assert_eq!(snapshot().counter("jit.exit"), Some(321 * 40_000));
    });
}

#[test]
fn a_base_and_an_address_outlast_new_counters_captures_and_resets() {
    alone(|| {
        let id = Jit::Exit.id();
        let (base, offset, address) = (thread_base(), id.offset().unwrap(), id.address().unwrap());
        let bump = || {
            add_at(base, offset, 1);
            address.fetch_add(20, Relaxed);
        };
        bump();
        let ((), captured) = capture(|| {
            for nth in 0..2_000 {
                let new = CounterId::create(&format!("new.{nth}")).unwrap();
                new.incr();
                add_at(base, new.offset().unwrap(), nth);
            }
            bump();
            reset();
            bump();
        });
        assert_eq!((thread_base(), id.offset()), (base, Some(offset)));
        assert_eq!(captured.counter("new.1999"), Some(2_000));
        assert_eq!(captured.counter("jit.exit"), Some(42));
        assert_eq!((id.get(), snapshot().counter("jit.exit")), (21, Some(21)));
    });
}

#[test]
fn a_capture_has_all_bumps_at_a_fixed_address_and_says_so() {
    alone(|| {
        let ((), stats) = capture(|| {
            on_thread("other", || {
                Jit::Exit.id().address().unwrap().fetch_add(1, Relaxed);
                add_at(thread_base(), Jit::Quiet.id().offset().unwrap(), 1);
            });
        });
        let row = |stats: &Snapshot, name| {
            let row = stats.counters().find(|row| row.name == name).unwrap();
            (row.value, row.process_wide)
        };
        assert_eq!(row(&stats, "jit.exit"), (1, true));
        assert_eq!(row(&stats, "jit.quiet"), (0, false));
    });
}

#[test]
fn a_detail_counter_gives_nothing_while_detail_is_off() {
    alone(|| {
        let ids = [Jit::Step.id(), Jit::Step.id().key("k")];
        for on in [false, true, false] {
            Jit::set_detail(on);
            for id in ids {
                assert_eq!((id.address().is_some(), id.offset().is_some()), (on, on));
            }
        }
    });
}

#[test]
fn one_offset_follows_the_role_of_the_thread() {
    alone(|| {
        let offset = Jit::ByRole.id().offset().unwrap();
        // The second thread carries on in the store of the first.
        for _ in 0..2 {
            on_thread("worker", || {
                add_at(thread_base(), offset, 1);
                set_thread_role(Role::Main);
                add_at(thread_base(), offset, 20);
                set_thread_role(Role::Background);
                add_at(thread_base(), offset, 300);
                set_thread_role(Role::Main);
            });
        }
        let now = snapshot();
        assert_eq!(now.counter("jit.by_role.main"), Some(40));
        assert_eq!(now.counter("jit.by_role.background"), Some(602));
        assert_eq!(Jit::ByRole.get(), 642);
    });
}

#[test]
fn a_resolved_key_is_a_counter_for_generated_code() {
    alone(|| {
        for counter in [Jit::Exit, Jit::ByRole] {
            let (id, key) = (counter.id(), counter.id().key("guard"));
            let ((), captured) = capture(|| {
                add_at(thread_base(), key.offset().unwrap(), 1);
                key.address().unwrap().fetch_add(20, Relaxed);
                counter.add_keyed("guard", 300);
            });
            assert_eq!((key.get(), id.get()), (21, 321));
            for stats in [captured, snapshot()] {
                let keys = stats.keys(id.name()).unwrap();
                assert_eq!(keys.get("guard").unwrap().count, 321);
                assert_eq!(stats.counter(id.name()), Some(321));
            }
        }
    });
}
