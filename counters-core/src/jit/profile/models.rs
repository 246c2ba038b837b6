//! The real sites, under the interleavings and memory orders that loom produces.

use loom::sync::Arc;
use loom::thread;

use super::{BranchSite, ReceiverSite, Receivers};

type Record = fn(&ReceiverSite, u64);

/// Every state that recording `setup` and then the scripts, interleaved in any way, passes through.
fn histories(setup: &[u64], scripts: [&[u64]; 2]) -> Vec<Vec<u64>> {
    let mut found = vec![setup.to_vec()];
    for writer in 0..2 {
        if let Some((&next, rest)) = scripts[writer].split_first() {
            let mut left = scripts;
            left[writer] = rest;
            found.extend(histories(&[setup, &[next]].concat(), left));
        }
    }
    found
}

fn replay(history: &[u64]) -> ReceiverSite {
    let site = ReceiverSite::default();
    for &class in history {
        site.record(class);
    }
    site
}

/// A reader that races with the scripts sees a state that some order of their records goes through,
/// and afterwards no record is missing.
fn check(record: Record, setup: &'static [u64], scripts: [&'static [u64]; 2]) {
    let states = std::sync::Arc::new(std::sync::OnceLock::<Vec<Receivers>>::new());
    let sequential = states.clone();
    loom::model(move || {
        let all = histories(setup, scripts);
        sequential.get_or_init(|| all.iter().map(|history| replay(history).read()).collect());
    });
    let mut model = loom::model::Builder::new();
    // With two writers, an unbounded search takes many minutes.
    model.preemption_bound = (!scripts[1].is_empty()).then_some(2);
    model.check(move || {
        let states = states.get().unwrap();
        let site = Arc::new(replay(setup));
        let spawn = |script: &'static [u64]| {
            let site = site.clone();
            thread::spawn(move || script.iter().for_each(|&class| record(&site, class)))
        };
        let busy = scripts.into_iter().filter(|script| !script.is_empty());
        let writers: Vec<_> = busy.map(spawn).collect();
        // Loom runs the first thread first, so the reader must be a later one to meet the writers.
        let reader = thread::spawn({
            let site = site.clone();
            move || site.read()
        });

        let during = reader.join().unwrap();
        assert!(states.contains(&during), "never existed: {during:?}");
        writers.into_iter().for_each(|w| w.join().unwrap());
        let after = site.read();
        assert!(states.contains(&after), "never existed: {after:?}");
        let records = setup.len() + scripts[0].len() + scripts[1].len();
        assert_eq!(after.total(), records as u64);
    });
}

#[test]
fn a_site_turning_polymorphic() {
    check(ReceiverSite::record, &[], [&[1, 2, 1], &[]]);
}

#[test]
fn a_site_turning_megamorphic() {
    check(ReceiverSite::record, &[1, 2, 3], [&[4, 5, 1], &[]]);
}

#[test]
fn counts_move_together() {
    check(ReceiverSite::record, &[1, 2], [&[1, 2, 2], &[]]);
    check(ReceiverSite::record_unshared, &[1, 2], [&[1, 2, 2], &[]]);
}

#[test]
fn two_writers_bring_the_same_class() {
    check(ReceiverSite::record, &[], [&[1], &[1]]);
}

#[test]
fn two_writers_race_for_the_last_slot() {
    check(ReceiverSite::record, &[1, 2, 3], [&[4], &[5]]);
}

#[test]
fn branch_counts_move_together() {
    loom::model(|| {
        let site = Arc::new(BranchSite::default());
        let writer = thread::spawn({
            let site = site.clone();
            move || [false, true, false].map(|taken| site.record(taken))
        });
        let seen = thread::spawn(move || site.read()).join().unwrap();
        let existed = [(0, 0), (0, 1), (1, 1), (1, 2)];
        assert!(existed.contains(&(seen.taken, seen.not_taken)), "{seen:?}");
        writer.join().unwrap();
    });
}
