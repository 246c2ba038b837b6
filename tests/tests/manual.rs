//! What the manual states outside its Rust examples, which are doctests.

use counters_core::Snapshot;

#[test]
fn the_limits_page_lists_every_constant_with_its_value() {
    let constant = |line: &'static str| {
        let (name, value) = line.strip_prefix("pub const ")?.split_once(": usize = ")?;
        Some((name, value.replace(['_', ';'], "")))
    };
    let row = |line: &'static str| {
        let (name, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        Some((name, rest.split_once(" | ")?.0.replace(',', "")))
    };
    let source = include_str!("../../counters-core/src/limits.rs");
    let page = include_str!("../../docs/limits.md");

    let constants: Vec<_> = source.lines().filter_map(constant).collect();
    assert_eq!(constants.len(), source.matches("pub const ").count());
    assert_eq!(Vec::from_iter(page.lines().filter_map(row)), constants);
}

#[test]
fn the_smallest_snapshot_opens() {
    let page = include_str!("../../docs/snapshot-format.md");
    let (_, rest) = page.split_once("```json").unwrap();
    let (json, _) = rest.split_once("```").unwrap();

    let snapshot = Snapshot::from_json(json).unwrap();
    assert_eq!(snapshot.counter("cache.miss"), Some(3));
    assert_eq!(snapshot.timer("parse").unwrap().calls, 2);
}
