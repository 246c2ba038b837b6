use counters_core::prelude::*;

#[derive(Gauges)]
enum Vm {
    #[gauge(computed = || 1, peak)]
    Heap,
}

fn main() {
    Vm::Heap.get();
}
