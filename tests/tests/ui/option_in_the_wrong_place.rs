use counters_core::prelude::*;

#[derive(Timers)]
#[timer(name = "vm")]
enum Vm {
    #[timer(prefix = "vm")]
    Run,
    #[timer(help = "Collects.")]
    Gc,
}

fn main() {
    drop((Vm::Run.enter(), Vm::Gc.enter()));
}
