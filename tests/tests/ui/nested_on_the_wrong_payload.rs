use counters_core::prelude::*;

#[derive(Counters)]
enum Vm {
    #[counter(nested)]
    Unhandled(u8),
}

fn main() {
    Vm::Unhandled(0).incr();
}
