//! The benchmark's binary: see `--help`.

fn main() -> anyhow::Result<()> {
    counters_peers::main()
}
