use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(name = "")]
    Calls,
}

#[timed(name = " ")]
fn run() {}

fn main() {
    Vm::Calls.incr();
    run();
    count!("");
    ratio!("rate", of = "", to = "all");
}
