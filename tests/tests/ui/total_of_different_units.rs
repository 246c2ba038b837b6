use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    Calls,
    #[counter(unit = "bytes")]
    CodeEmitted,
}

fn main() {
    Vm::total();
}
