use counters_core::prelude::*;

fn main() {
    count!("calls", 1, 2);
    count!("calls", label = "a");
    scope!("run", name = "b");
}
