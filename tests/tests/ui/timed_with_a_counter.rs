use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    Calls,
}

#[timed(Vm::Calls)]
fn run() {}

fn main() {
    run();
}
