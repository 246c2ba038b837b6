use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(nested)]
    Bare,
    #[counter(nested)]
    Pair(u8, u8),
}

fn main() {
    Vm::Bare.incr();
}
