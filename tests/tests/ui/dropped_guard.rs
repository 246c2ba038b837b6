#![deny(unused_must_use)]

use counters_core::prelude::*;

#[derive(Timers)]
enum Phase {
    Run,
}

fn main() {
    Phase::Run.enter();
}
