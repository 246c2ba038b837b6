//! What `counters top` refuses. `tests/terminal.rs` drives it in a terminal.

use crate::{FULL, Folder};

#[test]
fn it_needs_a_terminal_and_a_snapshot_file() {
    let folder = Folder::new();
    folder.write("cut.json", &FULL[..200]);
    folder.refuses("top full.json", "needs a terminal");
    folder.refuses("top cut.json", "cut.json");
    folder.refuses("top -", "cannot read stdin");
    folder.refuses("top .", "not a regular file");
}
