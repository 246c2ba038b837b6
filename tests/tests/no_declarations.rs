//! A program that declares nothing still links, and has a valid report.

use counters_core::Snapshot;

#[test]
fn the_report_is_empty_and_valid() {
    let snapshot = counters_core::snapshot();
    assert_eq!(snapshot.rows().count(), 0);
    assert!(!snapshot.to_string().trim().is_empty());
    let read_back = Snapshot::from_json(&snapshot.to_json()).unwrap();
    assert_eq!(read_back.to_string(), snapshot.to_string());
}
