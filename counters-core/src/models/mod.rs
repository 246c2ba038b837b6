//! The real lock-free code, under the interleavings and memory orders that loom produces.
//!
//! `cargo xtask e2e loom` runs every module called `models`.

pub(crate) mod atomic;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::memory::{Growable, List, Word, leak};

/// Makes a value with `setup`, then runs `write` on one thread while `read` runs on another.
///
/// `read` checks what it sees, and says whether that was the writer's last state. Some run must
/// see that and some must not, or the two did not race.
pub(crate) fn race<T: Sync + 'static>(setup: fn() -> T, write: fn(&T), read: fn(&T) -> bool) {
    let outcomes = leak([const { AtomicUsize::new(0) }; 2]);
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(2);
    model.max_branches = 10_000;
    model.check(move || {
        atomic::start_run();
        let shared = leak(setup());
        let writer = loom::thread::spawn(move || write(shared));
        let reader = loom::thread::spawn(move || read(shared));
        outcomes[usize::from(reader.join().unwrap())].fetch_add(1, Relaxed);
        writer.join().unwrap();
        assert!(read(shared), "a write was lost");
    });
    assert!(outcomes.iter().all(|runs| runs.load(Relaxed) > 0));
}

fn word(value: u64) -> &'static Word {
    let word = leak(Word::new(0));
    // Unlike a first value, a store is seen only if it is published.
    word.set(value);
    word
}

#[test]
fn an_array_is_never_shorter_than_its_length() {
    race(
        Growable::<Word>::new,
        |array| array.reach(0).set(1),
        |array| {
            let items = array.items();
            assert!(items.is_empty() || items.as_ptr() != std::ptr::dangling());
            items.first().is_some_and(|item| item.get() == 1)
        },
    );
}

#[test]
fn a_list_that_grows_shows_whole_items_and_no_gap() {
    /// One short of what its first array holds.
    const FIRST: u64 = 15;
    race(
        || {
            let list = List::new();
            (0..FIRST).for_each(|value| list.push(word(value)));
            list
        },
        |list| (FIRST..FIRST + 2).for_each(|value| list.push(word(value))),
        |list| {
            let least = list.len();
            let values: Vec<u64> = list.iter().map(Word::get).collect();
            assert!(values.len() >= least && values.iter().copied().eq(0..values.len() as u64));
            values.len() as u64 == FIRST + 2
        },
    );
}
