use counters_core::prelude::*;

#[derive(Counters)]
struct Stats {
    calls: u64,
}

fn main() {
    Stats { calls: 0 }.incr();
}
