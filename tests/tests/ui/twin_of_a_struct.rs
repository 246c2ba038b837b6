use counters_core::prelude::*;

timers! {
    struct Phase;
}

fn main() {
    let _ = Phase;
}
