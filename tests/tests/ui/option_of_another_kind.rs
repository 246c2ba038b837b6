use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(always)]
    Calls,
}

fn main() {
    Vm::Calls.incr();
}
