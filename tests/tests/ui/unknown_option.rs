use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(detial)]
    Calls,
}

fn main() {
    Vm::Calls.incr();
}
