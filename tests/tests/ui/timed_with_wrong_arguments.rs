use counters_core::prelude::*;

#[derive(Timers)]
enum Phase {
    Run,
}

#[timed("run")]
fn literal() {}

#[timed(allways)]
fn misspelt() {}

#[timed(Phase::Run, always)]
fn existing() {}

fn main() {
    literal();
    misspelt();
    existing();
}
