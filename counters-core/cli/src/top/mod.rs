//! `counters top`: a live view of a snapshot file that a running program rewrites.

mod board;
mod controls;
mod screen;
mod watch;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::args;
use crate::run::status_of_signal;
use board::Board;
use controls::{Controls, Request};
use watch::Watch;

/// How often the file is looked at.
const TICK: Duration = Duration::from_millis(200);

pub(crate) fn command(args: &args::Top) -> Result<u8> {
    ensure!(
        args.file != Path::new("-"),
        "top watches a file, so it cannot read stdin"
    );
    let mut watch = Watch::new(&args.file);
    let mut board = Board::default();
    if let Some(snapshot) = watch.poll()? {
        board.update(snapshot);
    }
    ensure!(
        io::stdout().is_terminal(),
        "top needs a terminal: for a pipe or a file, use `counters report`"
    );

    // SIGHUP keeps its default: it means that there is no terminal left to restore.
    let signal = Arc::new(AtomicUsize::new(0));
    for number in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
    }
    let has_color = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut controls = Controls::new(&args.filter);
    let mut session = Session::start()?;
    loop {
        if let number @ 1.. = signal.load(Ordering::Relaxed) {
            return Ok(status_of_signal(number as i32));
        }
        // The file may be whole again by the next look, and until then the status line says why not.
        if !controls.is_paused
            && let Ok(Some(snapshot)) = watch.poll()
        {
            board.update(snapshot);
        }
        let draw = |frame: &mut ratatui::Frame<'_>| {
            screen::draw(frame, &board, &watch, &mut controls, has_color);
        };
        session.0.draw(draw)?;

        let mut patience = TICK;
        while event::poll(std::mem::take(&mut patience))? {
            let Event::Key(key) = event::read()? else {
                continue;
            };
            match (key.kind != KeyEventKind::Release).then(|| controls.press(key)) {
                Some(Request::Quit) => return Ok(0),
                #[cfg(unix)]
                Some(Request::Suspend) => {
                    drop(session);
                    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                    session = Session::start()?;
                }
                _ => {}
            }
        }
    }
}

/// The terminal, which is as it was once this is dropped.
struct Session(DefaultTerminal);

impl Session {
    fn start() -> Result<Self> {
        let terminal = ratatui::try_init().inspect_err(|_| ratatui::restore());
        terminal.map(Self).context("cannot use the terminal")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        ratatui::restore();
    }
}
