//! `diff`.

use crate::{FULL, Folder, assert_lines, snapshot};

#[test]
fn changes_come_largest_first_and_keep_every_digit() {
    let folder = Folder::new();
    let old = [
        ("same", 1),
        ("small", 10),
        ("large", 500),
        ("gone", 7),
        ("huge", u64::MAX - 1),
    ];
    let new = [
        ("same", 1),
        ("small", 20),
        ("large", 100),
        ("fresh", 0),
        ("huge", u64::MAX),
    ];
    folder.write("old.json", snapshot(&old, &[("parse", 2_000_000)]));
    folder.write("new.json", snapshot(&new, &[("parse", 3_000_000)]));
    let diff = folder.stdout("diff old.json new.json");
    let expected = [
        "parse 2.00 ms 3.00 ms +1.00 ms +50.0%",
        "large 500 100 -400 -80.0%",
        "small 10 20 +10 +100%",
        "gone 7 - -7 removed",
        "huge 18,446,744,073,709,551,614 18,446,744,073,709,551,615 +1",
        "fresh - 0 0 added",
    ];
    assert_lines(&diff, &expected);
    assert!(!diff.contains("same"), "{diff}");
    assert!(
        folder
            .stdout("diff old.json new.json -f markdown")
            .contains("| large | 500 | 100 |")
    );
}

#[test]
fn rows_that_moved_or_were_off_are_not_called_added() {
    let folder = Folder::new();
    folder.write(
        "moved.json",
        FULL.replace("\"lox::exit", "\"lox::jit::exit"),
    );
    assert_lines(
        &folder.stdout("diff full.json moved.json"),
        &["• No change."],
    );
    let on = FULL
        .replace(", \"never_on\": true", "")
        .replace("sp\", \"value\": 0", "sp\", \"value\": 9");
    folder.write("on.json", on);
    assert_lines(
        &folder.stdout("diff full.json on.json"),
        &["vm.write_sp - 9 not recorded"],
    );
}

#[test]
fn a_change_within_the_error_of_an_estimate_is_noise() {
    let folder = Folder::new();
    folder.write("new.json", FULL.replace("18000000", "18500000"));
    let diff = folder.stdout("diff full.json new.json");
    assert_lines(
        &diff,
        &[
            "Within noise",
            "lox::Scanner::next ~18.0 ms ~18.5 ms",
            "• No change beyond",
        ],
    );
}

#[test]
fn among_many_noisy_timers_only_the_real_change_is_one() {
    let folder = Folder::new();
    let mut rng = fastrand::Rng::with_seed(3);
    let names: Vec<String> = (0..200).map(|n| format!("noisy{n}")).collect();
    for (side, slower) in [("old", 0), ("new", 300_000)] {
        for run in 0..8 {
            let mut time = || rng.u64(950_000..1_050_000);
            let mut timers = vec![("real", time() + slower)];
            timers.extend(names.iter().map(|name| (name.as_str(), time())));
            // A counter that a run lacks was 0 in it.
            let counters = if side == "new" && run > 0 {
                &[][..]
            } else {
                &[("rare", 80)]
            };
            folder.write(&format!("{side}/{run}.json"), snapshot(counters, &timers));
        }
    }
    let diff = folder.stdout("diff old new --all");
    let (changes, noise) = diff.split_once("May be noise").unwrap();
    assert_lines(
        noise,
        &["noisy", "Within noise", "noisy", "• What may be noise"],
    );
    assert_lines(changes, &["real ", "rare 80 10 -70 -87.5% ±29.6%"]);
    assert_eq!(
        (
            changes.matches("noisy").count(),
            noise.matches("noisy").count()
        ),
        (0, 200)
    );
}
