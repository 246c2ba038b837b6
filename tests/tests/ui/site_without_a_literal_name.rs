use counters_core::prelude::*;

fn main() {
    let _name = "calls";
    count!(_name);
    count!(key = _name);
    gauge!(_name, 1);
    scope!(1);
}
