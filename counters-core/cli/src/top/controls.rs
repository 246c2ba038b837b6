//! What the viewer has chosen to see, and the keys that change it.

use std::cmp::Ordering;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::board::{Board, Line, Section};
use crate::Filter;

pub(super) struct Controls {
    /// 0 is the overview, and then come the sections.
    pub(super) tab: usize,
    pub(super) order: Order,
    /// Patterns with spaces between them.
    pub(super) filter: String,
    pub(super) is_typing: bool,
    pub(super) is_paused: bool,
    /// The first line on show. Drawing keeps it within the list.
    pub(super) scroll: usize,
    /// How many lines the last drawing had room for.
    pub(super) page: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    Rate,
    Value,
    Name,
}

/// What a key asks of the program.
pub(super) enum Request {
    Redraw,
    Suspend,
    Quit,
}

impl Controls {
    pub(super) fn new(patterns: &[String]) -> Self {
        Self {
            tab: 0,
            order: Order::Rate,
            filter: patterns.join(" "),
            is_typing: false,
            is_paused: false,
            scroll: 0,
            page: 1,
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Request {
        match (key.modifiers.contains(KeyModifiers::CONTROL), key.code) {
            (true, KeyCode::Char('c')) => return Request::Quit,
            (true, KeyCode::Char('z')) => return Request::Suspend,
            (true, _) => {}
            (false, code) if self.is_typing => self.type_filter(code),
            (false, KeyCode::Char('q')) => return Request::Quit,
            (false, code) => self.navigate(code),
        }
        Request::Redraw
    }

    fn type_filter(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char(letter) => self.filter.push(letter),
            KeyCode::Backspace => _ = self.filter.pop(),
            KeyCode::Esc => self.filter.clear(),
            _ => {}
        }
        self.is_typing = !matches!(code, KeyCode::Enter | KeyCode::Esc);
        self.scroll = 0;
    }

    fn navigate(&mut self, code: KeyCode) {
        const TABS: usize = Section::ALL.len() + 1;
        match code {
            KeyCode::Right | KeyCode::Tab => (self.tab, self.scroll) = ((self.tab + 1) % TABS, 0),
            KeyCode::Left | KeyCode::BackTab => {
                (self.tab, self.scroll) = ((self.tab + TABS - 1) % TABS, 0);
            }
            KeyCode::Down | KeyCode::Char('j') => self.scroll = self.scroll.saturating_add(1),
            KeyCode::Up | KeyCode::Char('k') => self.scroll = self.scroll.saturating_sub(1),
            KeyCode::PageDown => self.scroll = self.scroll.saturating_add(self.page),
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(self.page),
            KeyCode::Home => self.scroll = 0,
            KeyCode::End => self.scroll = usize::MAX,
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Esc => self.filter.clear(),
            KeyCode::Char(' ' | 'p') => self.is_paused = !self.is_paused,
            KeyCode::Char('s') => {
                self.order = match self.order {
                    Order::Rate => Order::Value,
                    Order::Value => Order::Name,
                    Order::Name => Order::Rate,
                };
            }
            _ => {}
        }
    }

    /// The sections of the current tab that have any lines, with those in order.
    pub(super) fn select<'a>(&self, board: &'a Board) -> Vec<(Section, Vec<&'a Line>)> {
        let patterns = Vec::from_iter(self.filter.split_whitespace().map(str::to_owned));
        let filter = Filter::new(&patterns);
        let sections = match self.tab {
            0 => &Section::ALL[..],
            tab => &Section::ALL[tab - 1..tab],
        };
        let lines = |&section: &Section| {
            let is_shown = |line: &&Line| line.section == section && filter.accepts(&line.name);
            let mut lines = Vec::from_iter(board.lines.iter().filter(is_shown));
            lines.sort_by(|a, b| self.order.compare(a, b));
            (!lines.is_empty()).then_some((section, lines))
        };
        sections.iter().filter_map(lines).collect()
    }
}

impl Order {
    fn compare(self, a: &Line, b: &Line) -> Ordering {
        let speed = |line: &Line| line.rate.map_or(0.0, f64::abs);
        let by_value = || b.value.minus(a.value).sign();
        match self {
            Self::Rate => speed(b).total_cmp(&speed(a)).then_with(by_value),
            Self::Value => by_value(),
            Self::Name => a.name.cmp(&b.name),
        }
    }
}
