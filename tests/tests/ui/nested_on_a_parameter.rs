use counters_core::prelude::*;

#[derive(Counters)]
enum Vm<T> {
    #[counter(nested)]
    Unhandled(T),
}

fn main() {
    Vm::Unhandled(0).incr();
}
