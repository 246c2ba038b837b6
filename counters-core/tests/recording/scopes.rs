//! What the timers mean.

use std::panic::catch_unwind;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use counters_core::prelude::*;
use counters_core::{
    ManualClock, Role, TimerId, Timing, capture, reset, retarget, set_detail, set_thread_role,
    set_timing, snapshot, timing,
};

use crate::{alone, on_thread, paths, script, times, us};

timers! {
    enum Phase {
        Parse,
        Emit,
        #[timer(always)]
        Startup,
        #[timer(detail)]
        Peephole,
        #[timer(thread_specific)]
        Optimize,
    }
}

fn check(programs: &[&str]) {
    alone(|| programs.iter().for_each(|text| drop(script::run(text))));
}

#[test]
fn the_scenarios_of_v8_hold() {
    check(&[
        "50 A{ 100 } 50 A=1/100",
        "A{ 50 B{ 100 } 100 } A=1/150 B=1/100",
        "A{ A{ 50 } 100 } A=2/150",
        "A{ 50 A{ 100 } >B } A=1/100 B=1/50",
        "A{ 100 B{ 50 A=0/100 B=0/50 50 A=0/100 B=0/100 50 } 100 } A=1/200 B=1/150",
    ]);
}

#[test]
fn a_total_counts_each_instant_once() {
    check(&[
        "A{ 1 A{ 2 A{ 4 } } 8 } A=3/15/15",
        "A{ 1 B{ 2 A{ 4 B{ 8 } } 16 } 32 } A=2/37/63 B=2/26/30",
        "A{ 1 B{ 2 A{ 4 A=0/5/7 B=0/2/6 } } }",
    ]);
}

#[test]
fn a_guard_ends_the_scopes_that_were_opened_after_it() {
    check(&[
        "A{ 1 B{ 2 C{ 4 drop:0 8 A=1/1/7 B=1/2/6 C=1/4/4 } } 16 B=1/2/6 C=1/4/4",
        "A{ 1 B{ 2 forget:1 4 } 8 A=1/1/7 B=1/6/6",
        // The stale guard must not end a later scope of the same timer at the same depth.
        "A{ B{ 1 drop:0 A{ B{ 2 drop:0 4 B=1/7/7 } } B=2/7/7",
    ]);
}

#[test]
fn retarget_moves_the_call_and_its_self_time() {
    check(&[
        "A{ 1 C{ 2 } 4 >B 8 } A=0/0/0 B=1/13/15 C=1/2/2",
        "A{ 1 C{ 2 0>B 4 } 8 } A=0/0/0 B=1/9/15 C=1/6/6",
        "A{ 1 >B 2 >C 4 >A 8 } A=1/15/15 B=0/0/0 C=0/0/0",
        "B{ 1 A{ 2 >B 4 } 8 } A=0/0/0 B=2/15/15",
        "A{ 1 B{ 2 drop:0 0>C 4 } A=1/1/3 B=1/2/2 C=0/0/0",
    ]);
}

#[test]
fn reset_keeps_the_rest_of_open_scopes() {
    check(&[
        "A{ 1 B{ 2 reset A=0/0/0 B=0/0/0 4 } 8 } A=1/8/12 B=1/4/4",
        "A{ 100 reset 2 >B 4 } A=0/0/0 B=1/6/6",
        "A{ 100 C{ 200 reset 1 } 2 >B 4 } A=0/0/0 B=1/6/7 C=1/1/1",
    ]);
}

#[test]
fn the_tree_folds_recursion_onto_the_open_ancestor() {
    alone(|| {
        let now = script::run("A{ 1 B{ 1 A{ 1 C{ 1 } } } } C{ 1 B{ 1 } }");
        assert_eq!(paths(&now), ["A", "A/B", "A/C", "C", "C/B"]);
    });
}

#[test]
fn later_scopes_get_the_right_parent_after_a_panic() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!("outer");
        let failure = catch_unwind(|| {
            scope!("unwound");
            std::mem::forget(Phase::Emit.enter());
            std::panic::resume_unwind(Box::new(()));
        });
        assert!(failure.is_err());
        scope!("later");
        clock.advance(us(1));
    });
    let expected = ["outer", "outer/later", "outer/unwound"];
    assert_eq!(paths(&stats)[..3], expected);
    assert_eq!(times(&stats, "phase.emit"), (1, 0, 0));
}

#[test]
fn scopes_shorter_than_a_microsecond_add_up() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        for _ in 0..2_000 {
            scope!(Phase::Parse);
            clock.advance(Duration::from_nanos(3));
        }
    });
    assert_eq!(times(&stats, "phase.parse"), (2_000, 6, 6));
    assert_eq!(stats.timer("phase.parse").unwrap().estimate, None);
}

#[test]
fn a_recorded_span_takes_time_from_no_scope() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!(Phase::Parse);
        clock.advance(us(1));
        Phase::Emit.record(us(20));
        Phase::Parse.id().record(us(300));
    });
    assert_eq!(times(&stats, "phase.parse"), (2, 301, 301));
    assert_eq!(times(&stats, "phase.emit"), (1, 20, 20));
    assert_eq!(paths(&stats), ["phase.emit", "phase.parse"]);
}

#[test]
fn without_init_only_always_timers_record() {
    alone(|| {
        assert_eq!(timing(), Timing::Off);
        {
            scope!(Phase::Startup);
            scope!(Phase::Parse);
            retarget(Phase::Emit);
            Phase::Emit.record(us(5));
            thread::sleep(us(1_000));
        }
        drop(Phase::Startup.id().enter());
        let now = snapshot();
        let (calls, own, _) = times(&now, "phase.startup");
        assert!(calls == 2 && own >= 900, "{now}");
        assert_eq!(paths(&now), ["phase.startup"]);
        assert_eq!(now.conditions().timing, Timing::Off);
    });
}

#[test]
fn a_guard_retargets_an_always_scope_while_timing_is_off() {
    let ((), stats) = capture(|| Phase::Startup.enter().retarget(Phase::Emit));
    assert_eq!(paths(&stats), ["phase.emit"]);
}

#[test]
fn init_turns_timing_to_auto_unless_the_program_has_chosen() {
    alone(|| {
        counters_core::init();
        assert_eq!(timing(), Timing::Auto);
        set_timing(Timing::Exact);
        counters_core::init();
        assert_eq!(timing(), Timing::Exact);
    });
}

#[test]
fn a_scope_keeps_the_mode_that_it_was_entered_in() {
    alone(|| {
        let unseen = Phase::Parse.enter();
        set_timing(Timing::Exact);
        let seen = Phase::Emit.enter();
        drop(unseen);
        set_timing(Timing::Off);
        drop(Phase::Parse.enter());
        thread::sleep(us(1_000));
        assert_eq!(Phase::Emit.get().open, 1);
        drop(seen);

        let (calls, own, total) = times(&snapshot(), "phase.emit");
        assert!(calls == 1 && own >= 900 && own == total);
        assert_eq!(Phase::Parse.get(), Default::default());
    });
}

#[test]
fn a_snapshot_has_the_open_scopes_of_other_threads() {
    alone(|| {
        let step = Barrier::new(2);
        let wait_for_reader = || [(); 2].map(|()| step.wait());
        let (open, after_reset) = thread::scope(|s| {
            s.spawn(|| {
                let clock = ManualClock::install();
                let mut outer = Phase::Parse.enter();
                clock.advance(us(10));
                let inner = Phase::Emit.enter();
                clock.advance(us(200));
                wait_for_reader();
                clock.advance(us(3));
                drop(inner);
                clock.advance(us(4));
                outer.retarget(Phase::Startup);
            });
            step.wait();
            let open = snapshot();
            reset();
            let after_reset = snapshot();
            step.wait();
            (open, after_reset)
        });
        assert_eq!(times(&open, "phase.parse"), (0, 10, 210));
        assert_eq!(times(&open, "phase.emit"), (0, 200, 200));
        assert_eq!(times(&after_reset, "phase.emit"), (0, 0, 0));
        assert_eq!(after_reset.timer("phase.emit").unwrap().open, 1);

        let end = snapshot();
        assert_eq!(times(&end, "phase.parse"), (0, 0, 0));
        assert_eq!(times(&end, "phase.startup"), (1, 4, 7));
        assert_eq!(times(&end, "phase.emit"), (1, 3, 3));
    });
}

#[test]
fn an_enum_totals_its_self_times_and_ids_read_like_variants() {
    alone(|| {
        let clock = ManualClock::install();
        let id = TimerId::find("phase.emit").unwrap();
        assert_eq!((id, id.name()), (Phase::Emit.id(), "phase.emit"));
        assert_eq!(TimerId::find("phase"), None);

        scope!(Phase::Parse);
        clock.advance(us(1));
        scope!("elsewhere");
        clock.advance(us(20));
        scope!(id);
        clock.advance(us(300));
        assert_eq!(Phase::total(), us(301));
        assert_eq!(snapshot().total("phase"), Some(301_000));
        assert_eq!(Some(id.get()), snapshot().timer("phase.emit"));
        reset();
        clock.advance(us(2));
        assert_eq!((Phase::total(), id.get().self_time), (us(2), us(2)));
    });
}

#[test]
fn a_detail_timer_leaves_its_time_to_its_parent_while_off() {
    alone(|| {
        let clock = ManualClock::install();
        let work = || {
            scope!(Phase::Parse);
            scope!(Phase::Peephole);
            clock.advance(us(5));
        };
        work();
        assert_eq!(snapshot().timer("phase.peephole"), None);
        Phase::set_detail(true);
        work();
        let open = Phase::Peephole.enter();
        set_detail(false);
        drop(open);
        work();
        assert_eq!(times(&snapshot(), "phase.peephole"), (2, 5, 5));
        assert_eq!(times(&snapshot(), "phase.parse"), (3, 10, 15));
    });
}

#[test]
fn a_thread_specific_timer_records_to_the_row_of_the_role() {
    let clock = ManualClock::install();
    let time = |phase: Phase, microseconds| {
        scope!(phase);
        clock.advance(us(microseconds));
    };
    let ((), stats) = capture(|| {
        set_thread_role(Role::Background);
        time(Phase::Optimize, 1);
        set_thread_role(Role::Main);
        time(Phase::Optimize, 20);
        time(Phase::OptimizeBackground, 300);
    });
    assert_eq!(times(&stats, "phase.optimize.main"), (1, 20, 20));
    assert_eq!(times(&stats, "phase.optimize.background"), (2, 301, 301));
    assert_eq!(times(&stats, "phase.optimize"), (3, 321, 321));
}

#[test]
fn a_thread_that_exits_ends_its_forgotten_scopes() {
    alone(|| {
        set_timing(Timing::Exact);
        on_thread("worker", || std::mem::forget(Phase::Parse.enter()));
        let ended = Phase::Parse.get();
        on_thread("worker", || drop(Phase::Emit.enter()));
        assert_eq!((ended.calls, ended.open), (1, 0));
        assert_eq!(Phase::Parse.get(), ended);
        assert_eq!(paths(&snapshot()), ["phase.emit", "phase.parse"]);
    });
}
