//! Scope programs as text, on a manual clock.

use counters_core::{ManualClock, Scope, Snapshot, TimerId, reset, retarget, snapshot};

use crate::{on_thread, us};

/// Runs a program in a process of its own, and gives the snapshot at its end.
///
/// | Word | Meaning |
/// |---|---|
/// | `A{`, `}` | Enters a scope; drops the latest guard |
/// | `50` | Advances the clock by that many microseconds |
/// | `>B` | Retargets the innermost scope |
/// | `0>B`, `drop:0`, `forget:0` | Retargets, drops or forgets the guard at that position |
/// | `reset` | Resets |
/// | `A=2/150`, `A=2/150/200` | Expects those calls and that self time; and that total |
pub fn run(program: &str) -> Snapshot {
    reset();
    on_thread("script", || {
        let clock = ManualClock::install();
        let mut guards: Vec<Scope> = Vec::new();
        let timer = |name| TimerId::create(name).unwrap();
        let position = |text: &str| text.parse::<usize>().unwrap();
        for word in program.split_whitespace() {
            if let Some(name) = word.strip_suffix('{') {
                guards.push(timer(name).enter());
            } else if let Some(name) = word.strip_prefix('>') {
                retarget(timer(name));
            } else if let Some((at, name)) = word.split_once('>') {
                guards[position(at)].retarget(timer(name));
            } else if let Some(at) = word.strip_prefix("drop:") {
                drop(guards.remove(position(at)));
            } else if let Some(at) = word.strip_prefix("forget:") {
                std::mem::forget(guards.remove(position(at)));
            } else if let Some((name, expected)) = word.split_once('=') {
                let (calls, own, total) = crate::times(&snapshot(), name);
                let found = [format!("{calls}/{own}"), format!("{calls}/{own}/{total}")];
                assert!(
                    found.iter().any(|found| found == expected),
                    "{word} is {}, in: {program}",
                    found[1]
                );
            } else {
                match word {
                    "}" => drop(guards.pop()),
                    "reset" => reset(),
                    time => clock.advance(us(time.parse().unwrap())),
                }
            }
        }
        snapshot()
    })
}
