//! Seeded tests. `LOX_EFFORT=100` tries a hundred times as many seeds.

use std::env;

use counters_demo_vm::check;
use fastrand::Rng;

use crate::generator;
use crate::support::agreed_outcome;

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * env::var("LOX_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}

#[test]
fn random_programs_agree_in_every_mode() {
    let mut finished = 0;
    for seed in seeds(12) {
        let outcome = agreed_outcome(&generator::program(seed));
        assert!(
            !outcome.error.starts_with("[line"),
            "seed {seed} does not compile: {}",
            outcome.error
        );
        finished += u64::from(outcome.error.is_empty());
    }
    assert!(
        finished > seeds(12).end / 2,
        "too many programs fail early to test much"
    );
}

fn mutate(source: &mut Vec<char>, rng: &mut Rng) {
    const FRAGMENTS: &str = "( ) { } , . ; = == ! - < \" // \n \r \0 é \u{feff} 1. and or class fun var if else for while return this super init";
    let start = rng.usize(..=source.len());
    let range = start..source.len().min(start + rng.usize(..24));
    let replacement: Vec<char> = match rng.u8(..8) {
        0 => return source.truncate(start),
        1 | 2 => Vec::new(),
        3 => source[range.clone()].repeat(rng.usize(2..400)),
        _ => format!(
            " {} ",
            rng.choice(FRAGMENTS.split(' ').collect::<Vec<_>>())
                .unwrap()
        )
        .chars()
        .collect(),
    };
    source.splice(range, replacement);
}

#[test]
fn the_front_end_accepts_or_explains_any_mutation() {
    let corpus = [
        include_str!("../cases/classes.lox"),
        include_str!("../cases/closures.lox"),
        include_str!("../cases/control_flow.lox"),
    ];
    let corpus: Vec<_> = corpus
        .iter()
        .flat_map(|file| file.split("// case"))
        .collect();
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(3_000) {
        let mut rng = Rng::with_seed(seed);
        let mut source: Vec<char> = format!("//{}", rng.choice(&corpus).unwrap())
            .chars()
            .collect();
        for _ in 0..rng.u8(1..5) {
            mutate(&mut source, &mut rng);
        }
        let source = String::from_iter(source);
        let Err(errors) = check(&source) else {
            accepted += 1;
            continue;
        };
        refused += 1;
        assert!(!errors.is_empty(), "seed {seed}");
        for error in errors.iter().map(ToString::to_string) {
            let (line, _) = error
                .strip_prefix("[line ")
                .unwrap()
                .split_once("] Error")
                .unwrap();
            let lines = 1..=source.split('\n').count();
            assert!(
                lines.contains(&line.parse().unwrap()),
                "seed {seed}: {error}"
            );
        }
    }
    assert!(
        accepted > 100 && refused > 100,
        "{accepted} accepted, {refused} refused"
    );
}
