use std::cell::Cell;
use std::thread;

use super::ReceiverState::{Megamorphic, Monomorphic, Polymorphic, Uninitialized};
use super::*;

fn after(classes: &[u64]) -> Receivers {
    let (shared, unshared) = (ReceiverSite::default(), ReceiverSite::default());
    for &class in classes {
        shared.record(class);
        unshared.record_unshared(class);
    }
    assert_eq!(shared.read(), unshared.read());
    shared.read()
}

fn counts(seen: &Receivers) -> Vec<(u64, u64)> {
    seen.classes().iter().map(|c| (c.class, c.count)).collect()
}

#[test]
fn state_follows_the_number_of_classes() {
    assert_eq!(after(&[]).state(), Uninitialized);
    assert_eq!(after(&[0, 0]).state(), Monomorphic(0));
    assert_eq!(after(&[1, 2, 1]).state(), Polymorphic);
    assert_eq!(after(&[1, 2, 3, 4, 4]).state(), Polymorphic);
    assert_eq!(after(&[1, 2, 3, 4, 5, 1]).state(), Megamorphic);
    assert_eq!(after(&[1, ReceiverSite::UNKNOWN]).state(), Megamorphic);
}

#[test]
fn overflow_keeps_every_class_and_goes_on_counting() {
    let seen = after(&[9, 8, 7, 6, 5, 4, 7, 7, 9]);
    assert_eq!(counts(&seen), [(7, 3), (9, 2), (8, 1), (6, 1)]);
    assert_eq!((seen.others(), seen.total()), (2, 9));
}

#[test]
fn skew_starts_at_three_quarters_of_all_receivers() {
    assert_eq!(after(&[]).skewed(), None);
    assert_eq!(after(&[2, 1, 1]).skewed(), None);
    assert_eq!(after(&[2, 1, 1, 1]).skewed(), Some(1));
    let megamorphic = |ones| after(&[vec![1; ones], vec![2, 3, 4, 5]].concat());
    assert_eq!(megamorphic(11).skewed(), None);
    assert_eq!(megamorphic(12).skewed(), Some(1));
}

#[test]
fn counts_are_exact_on_many_threads() {
    let (receiver, branch) = (ReceiverSite::default(), BranchSite::default());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for i in 0..30_000 {
                    receiver.record(i % 6);
                    branch.record(i % 3 == 0);
                }
            });
        }
    });
    let seen = receiver.read();
    assert_eq!(counts(&seen), [0, 1, 2, 3].map(|class| (class, 20_000)));
    assert_eq!(seen.others(), 40_000);
    let Branches { taken, not_taken } = branch.read();
    assert_eq!((taken, not_taken), (40_000, 80_000));
}

#[test]
fn a_reader_is_not_starved_but_waits_for_a_steady_shape() {
    let clock = Cell::new(0);
    let pass = || clock.replace(clock.get() + 1);
    assert_eq!(word::read_together(pass, |&now| now.min(1000)), 1000);
}

#[test]
fn sites_are_found_whatever_order_they_were_given_in() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..50 {
        let kinds = [SiteKind::Receiver, SiteKind::Branch];
        let sites: Vec<_> = (0..rng.usize(..40))
            .map(|_| (rng.u32(..32), kinds[rng.usize(..2)]))
            .collect();
        let profile = MethodProfile::new(sites.iter().copied());
        for offset in 0..32 {
            let [receiver, branch] = kinds.map(|kind| sites.contains(&(offset, kind)));
            assert_eq!(profile.receiver(offset).is_some(), receiver);
            assert_eq!(profile.branch(offset).is_some(), branch);
            if let Some(index) = profile.receiver_index(offset) {
                profile.receiver_sites()[index].record(offset.into());
            }
            if let Some(index) = profile.branch_index(offset) {
                profile.branch_sites()[index].record_unshared(offset % 2 == 1);
            }
        }
        for (offset, site) in profile.receivers() {
            assert_eq!(site.read().state(), Monomorphic(offset.into()));
        }
        for (offset, site) in profile.branches() {
            assert_eq!(site.read().taken, u64::from(offset % 2));
        }
    }
}
