use counters_core::prelude::*;

#[derive(Timers)]
enum Phase {
    Run,
}

fn send(_: impl Send) {}

fn main() {
    send(Phase::Run.enter());
}
