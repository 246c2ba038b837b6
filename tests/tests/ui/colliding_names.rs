use counters_core::prelude::*;

#[derive(Counters)]
#[allow(non_camel_case_types)]
enum Vm {
    LoadIC,
    LoadIc,
    __,
}

fn main() {
    Vm::LoadIc.incr();
}
