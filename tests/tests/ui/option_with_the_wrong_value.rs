use counters_core::prelude::*;

#[derive(Counters)]
#[counter(crate = "counters_core")]
enum Vm {
    #[counter(detail = true)]
    A,
    #[counter(unit)]
    B,
    #[counter(unit = bytes)]
    C,
    #[counter = "d"]
    D,
    #[counter(detail nested)]
    E,
    #[counter("f")]
    F,
}

fn main() {
    Vm::A.incr();
}
