//! The on-the-spot macros.

use std::cell::RefCell;
use std::time::Duration;

use counters_core::prelude::*;
use counters_core::{ManualClock, Role, capture, set_thread_role, snapshot};

use crate::{counts, recorded, timed_calls};

#[test]
fn sites_and_variants_that_spell_one_name_share_a_row() {
    #[derive(Counters)]
    #[counter(prefix = "shared")]
    enum Shared {
        #[counter(name = "row")]
        Variant,
    }
    #[counted(name = "shared.row")]
    fn function() {}

    let counts = counts(|| {
        count!("shared.row");
        count!(concat!("shared.", stringify!(row)), 10,);
        Shared::Variant.add(100);
        function();
    });
    assert_eq!(counts, ["shared.row 112"]);
}

#[test]
fn a_plain_site_shares_a_thread_specific_row() {
    #[derive(Counters)]
    enum Split {
        #[counter(thread_specific)]
        Count,
    }
    let run = || {
        count!("split.count");
        Split::Count.add(10);
        scope!("split.time");
        scope!("split.time", thread_specific);
        histogram!("split.size", 1);
        histogram!("split.size", 1, thread_specific);
    };
    let snapshot = recorded(|| {
        set_thread_role(Role::Main);
        run();
        set_thread_role(Role::Background);
        run();
        run();
    });
    let read = |suffix| {
        let [count, time, size] = ["count", "time", "size"].map(|n| format!("split.{n}{suffix}"));
        [
            snapshot.counter(&count).unwrap(),
            snapshot.timer(&time).unwrap().calls,
            snapshot.histogram(&size).unwrap().count(),
        ]
    };
    assert_eq!(read(".main"), [11, 2, 2]);
    assert_eq!(read(".background"), [22, 4, 4]);
    assert_eq!(read(""), [33, 6, 6]);
}

#[test]
fn recording_macros_are_expressions() {
    let counts = counts(|| {
        for number in 0..3 {
            match number {
                0 => count!("arm.zero"),
                _ => count!("arm.other", number),
            }
        }
    });
    assert_eq!(counts, ["arm.other 3", "arm.zero 1"]);
}

#[test]
fn arguments_are_evaluated_once_and_in_order_even_while_off() {
    let order = RefCell::new(Vec::new());
    let note = |step: u8| {
        order.borrow_mut().push(step);
        step
    };
    count!("once.count", note(1).into(), key = note(2), detail);
    gauge!("once.gauge", note(3).into(), detail);
    histogram!("once.histogram", note(4).into(), detail);
    scope!("once.scope", key = note(5), label = note(99));
    assert_eq!(order.take(), [1, 2, 3, 4, 5]);
}

#[test]
fn a_key_is_borrowed() {
    let (owned, number) = (String::from("clock"), 7_u32);
    let snapshot = recorded(|| {
        count!("keyed.calls", key = owned);
        count!("keyed.calls", 2, key = &owned);
        count!("keyed.calls", 4, key = owned.as_str());
        count!("keyed.calls", key = &mut { number });
        count!("keyed.calls", key = 3 + 4);
    });
    let keys = snapshot.keys("keyed.calls").unwrap();
    let counts: Vec<_> = keys
        .ranked()
        .iter()
        .map(|entry| (entry.key.clone(), entry.count))
        .collect();
    assert_eq!(counts, [(owned, 7), ("7".to_owned(), 2)]);
}

#[test]
fn a_scope_lasts_until_the_end_of_its_block() {
    let clock = ManualClock::install();
    let advance = |nanos| clock.advance(Duration::from_nanos(nanos));
    let ((), snapshot) = capture(|| {
        {
            scope!("block.outer");
            advance(1);
            scope!("block.inner");
            advance(10);
        }
        advance(100);
    });
    let total = |name| snapshot.timer(name).unwrap().total_time.as_nanos();
    assert_eq!((total("block.outer"), total("block.inner")), (11, 10));
}

#[test]
fn a_scope_may_use_an_existing_timer() {
    #[derive(Timers)]
    enum Gc {
        Mark,
    }
    let calls = timed_calls(|| {
        let id = Gc::Mark.id();
        scope!(Gc::Mark);
        scope!(id, label = "again");
        scope!(Gc::Mark, key = "young");
        scope!(id, key = "old");
    });
    assert_eq!(calls, ["gc.mark 4"]);
}

#[test]
fn a_timer_may_be_borrowed() {
    #[derive(Timers)]
    enum Step {
        First,
        Second,
    }
    let (step, id) = (&Step::Second, &Step::Second.id());
    let calls = timed_calls(|| {
        scope!(step);
        scope!(id);
        Step::First.enter().retarget(step);
    });
    assert_eq!(calls, ["step.second 3"]);
}

#[test]
fn options_follow_the_arguments() {
    gauge!("spot.level", 9, unit = "bytes", peak, help = "A level.");
    gauge!("spot.level", 3, unit = "bytes", peak, help = "A level.");
    ratio!("spot.ratio", of = "spot.one", to = "spot.one" + "spot.one");
    count!("spot.one");
    count!("spot.fine", detail);

    let snapshot = snapshot();
    let level = snapshot
        .gauges()
        .find(|row| row.name == "spot.level")
        .unwrap();
    assert_eq!(
        (level.value, &*level.meta.unit, &*level.meta.help),
        (3, "bytes", "A level.")
    );
    assert_eq!(snapshot.gauge("spot.level.peak"), Some(9));
    assert_eq!(snapshot.ratio("spot.ratio"), Some(0.5));
    assert_eq!(snapshot.counter("spot.fine"), None);
}
