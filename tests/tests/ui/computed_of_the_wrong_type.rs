use counters_core::prelude::*;

fn heap() -> usize {
    0
}

#[derive(Gauges)]
enum Vm {
    #[gauge(computed = heap)]
    Heap,
}

fn main() {
    Vm::Heap.get();
}
