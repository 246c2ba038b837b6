use counters_core::prelude::*;

#[derive(Histograms)]
enum Vm {
    #[histogram(peak)]
    Size,
}

fn main() {
    Vm::Size.record(1);
}
