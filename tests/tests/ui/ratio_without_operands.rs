use counters_core::prelude::*;

#[derive(Ratios)]
enum Vm {
    #[ratio(of = "hit")]
    Hits,
    #[ratio(of = 1, to = "all")]
    Misses,
}

fn main() {
    Vm::Hits.get();
    ratio!("rate", to = "all");
}
