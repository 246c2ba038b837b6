//! Gives every run the same standard input.
//!
//! Input is read only as fast as a run takes it, so a pipe that is endless, or that stays open and
//! silent, holds nothing up.

use std::io::{self, BufRead, Write};
use std::process::ChildStdin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

/// The input so far, in the pieces that it came in.
#[derive(Clone, Default)]
pub(super) struct Replay(Arc<Mutex<Vec<Arc<[u8]>>>>);

impl Replay {
    /// Writes all input to `child`, on a thread that ends when either side closes.
    pub(super) fn feed(&self, mut child: ChildStdin) {
        let replay = self.clone();
        let mut pieces = (0..).map_while(move |at| replay.piece(at));
        thread::spawn(move || pieces.try_for_each(|piece| child.write_all(&piece)));
    }

    fn piece(&self, at: usize) -> Option<Arc<[u8]>> {
        let known = || self.pieces().get(at).cloned();
        known().or_else(|| {
            let mut stdin = io::stdin().lock();
            // The thread of an earlier run may have read it while we waited for the lock.
            known().or_else(|| {
                let piece = Arc::<[u8]>::from(stdin.fill_buf().ok().filter(|new| !new.is_empty())?);
                stdin.consume(piece.len());
                self.pieces().push(Arc::clone(&piece));
                Some(piece)
            })
        })
    }

    fn pieces(&self) -> MutexGuard<'_, Vec<Arc<[u8]>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
