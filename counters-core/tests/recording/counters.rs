//! Counters, their ids, detail, roles and ratios.

use counters_core::prelude::*;
use counters_core::{
    CounterId, NameError, Role, capture, reset, set_detail, set_thread_role, snapshot,
};

use crate::{alone, on_thread};

counters! {
    enum Vm {
        /// Calls made.
        Call,
        #[expect(dead_code, reason = "it is listed all the same")]
        Unused,
        #[counter(detail)]
        WriteSp,
        #[counter(thread_specific)]
        Compiled,
    }
}

#[derive(Counters)]
#[counter(detail)]
enum Trace {
    Step,
}

#[derive(Counters)]
enum Opcode {
    Add,
}

#[derive(Counters)]
enum Exit {
    Overflow,
    #[counter(nested)]
    Unhandled(Opcode),
    #[counter(skip)]
    Requested,
}

#[derive(Ratios)]
enum Share {
    #[ratio(of = Exit::Overflow, to = total(Exit))]
    Overflow,
}

#[test]
fn a_counter_that_never_fired_is_listed_with_its_metadata() {
    let now = snapshot();
    assert_eq!(now.counter("vm.unused"), Some(0));
    assert_eq!(now.counter("vm.no_such_name"), None);
    let call = now.counters().find(|row| row.name == "vm.call").unwrap();
    assert_eq!(call.meta.help, "Calls made.");
}

#[test]
fn variants_ids_and_literals_share_one_row() {
    alone(|| {
        let id = CounterId::find("vm.call").unwrap();
        assert_eq!((id, id.name()), (Vm::Call.id(), "vm.call"));
        assert_eq!(CounterId::create("vm.call"), Ok(id));
        Vm::Call.incr();
        id.add(20);
        on_thread("other", || count!("vm.call", 300));
        assert_eq!((Vm::Call.get(), id.get()), (321, 321));
        assert_eq!(snapshot().counter("vm.call"), Some(321));
    });
}

#[test]
fn a_counter_can_be_created_at_run_time() {
    assert_eq!(CounterId::find("builtin.clock"), None);
    assert_eq!(CounterId::create(""), Err(NameError::Empty));
    let ((), stats) = capture(|| CounterId::create("builtin.clock").unwrap().add(2));
    assert_eq!(stats.counter("builtin.clock"), Some(2));
    assert_eq!(CounterId::find("builtin.clock").unwrap().get(), 2);
}

#[test]
fn a_total_has_nested_rows_and_not_skipped_ones() {
    alone(|| {
        Exit::Overflow.add(1);
        Exit::Unhandled(Opcode::Add).add(20);
        Exit::Requested.add(300);
        Exit::Requested.id().add(300);
        assert_eq!((Exit::total(), Opcode::total()), (21, 0));
        assert_eq!(snapshot().total("exit"), Some(21));
        assert_eq!(snapshot().counter("exit.unhandled.add"), Some(20));
        assert_eq!(Exit::Requested.get(), 0);
    });
}

#[test]
fn detail_counts_only_while_it_is_on() {
    alone(|| {
        let id = Vm::WriteSp.id();
        let record = |amount| {
            Vm::WriteSp.add(amount);
            id.add(amount);
            Trace::Step.add(amount);
            let now = snapshot();
            ["vm.write_sp", "trace.step"].map(|name| now.counter(name))
        };
        assert_eq!(record(1), [None, None]);
        on_thread("other", || Vm::set_detail(true));
        assert!(id.is_on() && !Trace::Step.is_on());
        assert_eq!(record(10), [Some(20), None]);
        set_detail(true);
        assert_eq!(record(100), [Some(220), Some(100)]);
        set_detail(false);
        assert_eq!(record(1_000), [Some(220), Some(100)]);
    });
}

#[test]
fn detail_can_be_switched_on_before_anything_is_used() {
    alone(|| {
        set_detail(true);
        Trace::Step.incr();
        assert_eq!(snapshot().counter("trace.step"), Some(1));
        assert_eq!(snapshot().counter("vm.write_sp"), Some(0));
    });
}

#[test]
fn a_thread_specific_counter_records_to_the_row_of_the_role() {
    alone(|| {
        on_thread("worker", || {
            Vm::Compiled.add(1);
            set_thread_role(Role::Main);
            Vm::Compiled.id().add(20);
            Vm::CompiledBackground.add(300);
        });
        // A role is not inherited by the next thread of that name.
        on_thread("worker", || Vm::Compiled.add(4_000));

        let now = snapshot();
        assert_eq!(now.counter("vm.compiled.main"), Some(20));
        assert_eq!(now.counter("vm.compiled.background"), Some(4_301));
        assert_eq!(now.counter("vm.compiled"), Some(4_321));
        assert_eq!((Vm::Compiled.get(), Vm::total()), (4_321, 4_321));
        assert_eq!(Vm::CompiledBackground.get(), 4_301);
    });
}

#[test]
fn a_ratio_is_computed_from_whatever_is_read() {
    alone(|| {
        assert_eq!(Share::Overflow.get(), None);
        Exit::Overflow.add(4);
        let earlier = snapshot();
        let ((), captured) = capture(|| {
            Exit::Overflow.add(1);
            Exit::Unhandled(Opcode::Add).add(3);
        });
        assert_eq!(Share::Overflow.get(), Some(0.625));
        assert_eq!(captured.ratio("share.overflow"), Some(0.25));
        reset();
        assert_eq!(Share::Overflow.get(), None);
        let change = snapshot().since(&earlier);
        assert_eq!(change.ratio("share.overflow"), Some(0.25));
    });
}

#[test]
fn a_ratio_takes_an_enums_total_even_if_a_counter_has_the_enums_path() {
    #[derive(Counters)]
    #[counter(prefix = "alloc")]
    enum Alloc {
        Small,
        Large,
    }
    ratio!("small_share", of = Alloc::Small, to = total(Alloc));

    let ((), stats) = capture(|| {
        count!("alloc");
        Alloc::Small.add(3);
        Alloc::Large.incr();
    });
    let stored = counters_core::Snapshot::from_json(&stats.to_json()).unwrap();
    assert_eq!(stats.ratio("small_share"), Some(0.75));
    assert_eq!(stored.ratio("small_share"), Some(0.75));
}
