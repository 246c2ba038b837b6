use counters_core::prelude::*;

#[timed]
pub struct Vm;

trait Pass {
    #[timed]
    fn run(&self);
}

fn main() {
    let _ = Vm;
}
