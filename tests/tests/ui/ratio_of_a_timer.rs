use counters_core::prelude::*;

#[derive(Timers)]
enum Phase {
    Run,
}

ratio!("share", of = Phase::Run, to = "all");

fn main() {}
