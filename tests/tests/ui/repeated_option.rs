use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(detail)]
    #[counter(unit = "bytes", detail)]
    Calls,
}

fn main() {
    Vm::Calls.incr();
}
