use counters_core::prelude::*;

#[timed]
#[timed]
fn run() {}

fn main() {
    run();
}
