use counters_core::prelude::*;

#[derive(Timers)]
enum Phase {
    Run,
}

#[counted(Phase::Run)]
fn run() {}

fn main() {
    run();
}
