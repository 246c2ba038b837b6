use counters_core::prelude::*;

timers! {
    enum Phase {
        #[timer(thread_specific)]
        Optimize,
        OptimizeBackground,
    }
}

fn main() {
    drop(Phase::Optimize.enter());
}
