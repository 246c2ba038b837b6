use counters_core::prelude::*;

gauges! {
    enum Heap {
        #[gauge(thread_specific)]
        Size,
    }
}

fn main() {
    Heap::Size.set(1);
}
