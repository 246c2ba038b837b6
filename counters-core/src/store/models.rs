//! A reader against a thread that records to its histograms and keys.

use super::{Buckets, KeyMark, KeyTable};
use crate::key::KeyValue;
use crate::models::race;

/// As the `record` of a histogram does.
fn record(buckets: &Buckets, value: u64) {
    if !buckets.record_usual(value) {
        buckets.record(value);
    }
}

#[test]
fn a_histogram_shows_no_value_that_its_sum_and_extremes_lack() {
    race(
        Buckets::default,
        |buckets| {
            [201, 202]
                .into_iter()
                .for_each(|value| record(buckets, value))
        },
        |buckets| {
            let Some(seen) = buckets.read() else {
                return false;
            };
            let counted = seen.buckets().map(|(values, _)| (*values.start()).max(201));
            assert!(seen.sum() >= counted.sum::<u64>().into(), "{seen:?}");
            assert!(
                seen.min() >= Some(201) && seen.max() <= Some(202),
                "{seen:?}"
            );
            seen.count() == 2
        },
    );
}

fn count(table: &KeyTable, key: u8, amount: u64) {
    // SAFETY: the setup and then the writer have the table to themselves.
    unsafe { table.place(KeyValue::Unsigned(key.into())) }
        .count
        .add(amount);
}

#[test]
fn a_key_never_shows_the_count_of_one_that_it_replaced() {
    race(
        || {
            let table = KeyTable::new();
            count(&table, 1, 10);
            count(&table, 2, 20);
            table
        },
        |table| count(table, 3, 30),
        |table| {
            let keys = table.read_since(&KeyMark::default());
            for entry in keys.ranked() {
                assert_eq!(entry.count.to_string(), format!("{}0", entry.key));
            }
            assert!(keys.get("1").is_some() || keys.error() == 10, "{keys:?}");
            keys.get("3").is_some()
        },
    );
}
