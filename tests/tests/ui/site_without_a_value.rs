use counters_core::prelude::*;

fn main() {
    gauge!("heap.size");
    histogram!("alloc.size", unit = "bytes");
}
