use counters_core::prelude::*;

#[timed]
const fn limit() -> u8 {
    1
}

struct Vm;

#[counted]
impl Vm {
    #[counted(name = "new")]
    const fn new() -> Self {
        Self
    }
}

fn main() {
    let _ = const { (limit(), Vm::new()) };
}
