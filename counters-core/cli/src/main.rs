//! The `counters` binary.

fn main() -> std::process::ExitCode {
    counters_cli::main(std::env::args_os())
}
