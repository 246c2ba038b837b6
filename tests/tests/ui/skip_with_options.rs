use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(skip, detail)]
    Calls,
}

#[timed(Phase::Run, skip)]
fn run() {}

fn main() {
    Vm::Calls.incr();
    run();
}
