//! Drawing the board.

use std::borrow::Cow;

use counters_core::Timing;
use counters_core::render::units::{counted, grouped, time};
use counters_core::render::{escape, title};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{self, Span};
use ratatui::widgets::{Paragraph, Row, Table, Tabs, Wrap};

use super::board::{Board, HISTORY, Line, Section};
use super::controls::Controls;
use super::watch::{Status, Watch};
use crate::measure::Number;

/// The narrowest screens that have room for the column `lately`, and for the trend too.
const WIDE: [u16; 2] = [80, 110];

pub(super) fn draw(
    frame: &mut Frame<'_>,
    board: &Board,
    watch: &Watch,
    controls: &mut Controls,
    has_color: bool,
) {
    let color = |color| Style::new().fg(if has_color { color } else { Color::Reset });
    let heights = [1, 1, 1, 0, 1].map(|lines| match lines {
        0 => Constraint::Fill(1),
        _ => Constraint::Length(lines),
    });
    let [head, status, tabs, body, foot] = Layout::vertical(heights).areas(frame.area());

    let heading = board.latest.as_ref().map_or("counters".to_owned(), title);
    frame.render_widget(escape(&heading).bold(), head);
    let (state, is_well) = state(board, watch, controls);
    let tint = if is_well { Color::Green } else { Color::Yellow };
    frame.render_widget(Span::styled(escape(&state), color(tint)), status);
    let names = Section::ALL.iter().map(|section| format!("{section:?}"));
    let names = Tabs::new(["All".to_owned()].into_iter().chain(names));
    frame.render_widget(names.divider("").select(controls.tab), tabs);
    frame.render_widget(Span::raw(escape(&keys(controls))).dim(), foot);

    let sections = controls.select(board);
    if sections.is_empty() {
        let message = escape(&why_empty(board, watch, controls)).into_owned();
        frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), body);
    } else {
        let table = table(&sections, controls, body, color(Color::Cyan));
        frame.render_widget(table, body);
    }
}

/// The status line, and whether all is well.
fn state(board: &Board, watch: &Watch, controls: &Controls) -> (String, bool) {
    let file = watch.name();
    let age = match watch.status() {
        _ if controls.is_paused => return ("Paused".to_owned(), false),
        Status::Missing => return (format!("Waiting for {file}"), false),
        Status::Unreadable(problem) => return (problem.to_owned(), false),
        Status::Read { age } => age,
    };
    let is_stale = age.as_secs() > 2 && (board.is_first || age / 3 > board.interval);
    let mut parts = vec![match (board.interval.is_zero(), board.is_first) {
        (true, _) => "No rates yet".to_owned(),
        (false, true) => "Rates since the start".to_owned(),
        (false, false) => format!("Rates over {}", time(board.interval)),
    }];
    parts.extend((board.restarts > 0).then(|| counted(board.restarts, "restart")));
    parts.extend(is_stale.then(|| format!("no update for {} s", grouped(age.as_secs()))));
    parts.push(file);
    (parts.join(" · "), !is_stale)
}

fn keys(controls: &Controls) -> String {
    let filter = &controls.filter;
    if controls.is_typing {
        return format!("Filter: {filter}▏  Enter keep  Esc clear");
    }
    let order = format!("{:?}", controls.order).to_lowercase();
    let gap = if filter.is_empty() { "" } else { ": " };
    format!("q quit  ←→ tab  ↑↓ scroll  s sort: {order}  p pause  / filter{gap}{filter}")
}

fn why_empty(board: &Board, watch: &Watch, controls: &Controls) -> String {
    let Some(snapshot) = &board.latest else {
        let file = watch.name();
        return format!("Start the program with COUNTERS_REPORT={file} COUNTERS_INTERVAL=1");
    };
    let conditions = snapshot.conditions();
    String::from(
        match controls.tab.checked_sub(1).map(|at| Section::ALL[at]) {
            _ if conditions.compiled_out => "All recording is compiled out.",
            _ if !controls.filter.is_empty() => "Nothing here matches the filter.",
            Some(Section::Timers) if conditions.timing == Timing::Off => "Timers are off.",
            _ => "Nothing recorded here yet.",
        },
    )
}

fn table(
    sections: &[(Section, Vec<&Line>)],
    controls: &mut Controls,
    area: Rect,
    accent: Style,
) -> Table<'static> {
    let room = usize::from(area.height).saturating_sub(sections.len());
    let lengths = Vec::from_iter(sections.iter().map(|(_, lines)| lines.len()));
    let shares = share_out(room, &lengths);
    let hidden = lengths.iter().zip(&shares).map(|(all, shown)| all - shown);
    controls.scroll = controls.scroll.min(hidden.max().unwrap_or(0));
    controls.page = shares.iter().copied().max().unwrap_or(1);

    let mut rows = Vec::new();
    for ((section, lines), shown) in sections.iter().zip(shares) {
        let first = controls.scroll.min(lines.len() - shown);
        rows.push((
            heading(*section, first, shown, lines.len()),
            accent.bold().underlined(),
        ));
        rows.extend(
            lines[first..][..shown]
                .iter()
                .map(|line| (cells(line), Style::new())),
        );
    }

    let columns = 3 + WIDE.iter().filter(|&&least| area.width >= least).count();
    let widest = |at: usize| {
        rows.iter()
            .map(|(cells, _)| cells[at].chars().count())
            .max()
    };
    // The least widths keep the columns from moving as the numbers change.
    let widths = [0, 13, 14, 24, HISTORY].into_iter().enumerate();
    let mut widths = Vec::from_iter(widths.map(|(at, least)| least.max(widest(at).unwrap_or(0))));
    widths.truncate(columns);
    let taken: usize = widths[1..].iter().map(|width| width + 2).sum();
    widths[0] = usize::from(area.width).saturating_sub(taken).max(12);

    let row = |(mut cells, style): ([String; 5], Style)| {
        cells[0] = ending(&cells[0], widths[0]).into_owned();
        let cells = cells.into_iter().take(columns).enumerate();
        let cells = cells.map(|(at, cell)| match at {
            1 | 2 => text::Line::from(cell).right_aligned(),
            4 => text::Line::styled(cell, accent),
            _ => text::Line::from(cell),
        });
        Row::new(cells).style(style)
    };
    let lengths = widths
        .iter()
        .map(|&width| width.try_into().unwrap_or(u16::MAX));
    Table::new(rows.into_iter().map(row), lengths.map(Constraint::Length)).column_spacing(2)
}

/// Divides `room` evenly, except that no list gets more than its length.
fn share_out(mut room: usize, lengths: &[usize]) -> Vec<usize> {
    let mut shortest_first = Vec::from_iter(0..lengths.len());
    shortest_first.sort_by_key(|&at| lengths[at]);
    let mut shares = vec![0; lengths.len()];
    for (served, at) in shortest_first.into_iter().enumerate() {
        shares[at] = lengths[at].min(room / (lengths.len() - served));
        room -= shares[at];
    }
    shares
}

fn heading(section: Section, first: usize, shown: usize, all: usize) -> [String; 5] {
    let mut name = format!("{section:?}");
    if shown < all {
        let [first, last, all] =
            [first + shown.min(1), first + shown, all].map(|n| grouped(n as u64));
        name += &format!(" {first}–{last} of {all}");
    }
    let value = match section {
        Section::Timers => "self time",
        Section::Counters | Section::Keys => "total",
        Section::Gauges => "value",
        Section::Histograms => "count",
        Section::Caches => "misses",
        Section::Threads => "timed",
    };
    [&name, value, "rate", "lately", "trend"].map(str::to_owned)
}

fn cells(line: &Line) -> [String; 5] {
    let Line { mark, unit, .. } = line;
    let rate = line.rate.map(Number::Real).map(|rate| match line.section {
        Section::Gauges => format!("{}/s", rate.show_signed(unit)),
        _ => format!("{mark}{}/s", rate.show(unit)),
    });
    let value = format!("{mark}{}", line.value.show(unit));
    [
        &line.name,
        &value,
        &rate.unwrap_or_default(),
        &line.lately,
        &sparkline(line),
    ]
    .map(|cell| escape(cell).into_owned())
}

/// The trend, from zero or its lowest point up to its highest.
fn sparkline(line: &Line) -> String {
    const STEPS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let points = || line.trend.iter().copied();
    let (low, high) = (points().fold(0.0, f64::min), points().fold(0.0, f64::max));
    let step = |point: f64| (point - low) / (high - low).max(f64::MIN_POSITIVE) * 7.0;
    points()
        .map(|point| STEPS[step(point).round() as usize])
        .collect()
}

/// The end of `name`, which tells more than its start, in `width` columns.
fn ending(name: &str, width: usize) -> Cow<'_, str> {
    if Span::raw(name).width() <= width {
        return name.into();
    }
    let mut used = 1;
    let fitting = name.char_indices().rev().take_while(|&(at, letter)| {
        used += Span::raw(&name[at..at + letter.len_utf8()]).width();
        used <= width
    });
    format!("…{}", fitting.last().map_or("", |(at, _)| &name[at..])).into()
}

#[cfg(test)]
mod tests {
    use counters_core::Snapshot;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use ratatui::crossterm::event::KeyCode;

    use super::*;

    #[test]
    fn room_goes_to_the_lists_that_can_use_it() {
        assert_eq!(share_out(20, &[100, 2, 50]), [9, 2, 9]);
        assert_eq!(share_out(20, &[3, 2]), [3, 2]);
    }

    #[test]
    fn a_long_name_keeps_its_end() {
        assert_eq!(ending("vm::Parser::expr", 8), "…r::expr");
        assert_eq!(ending("漢字漢字", 6), "…漢字");
    }

    #[test]
    fn any_keys_on_any_screen_leave_the_title_in_place() {
        use KeyCode::{Char, Down, End, Enter, Esc, Left, PageDown, Right, Up};
        let keys = [
            Left,
            Right,
            Up,
            Down,
            PageDown,
            End,
            Enter,
            Esc,
            Char('/'),
            Char('s'),
        ];
        let mut board = Board::default();
        board.update(Snapshot::from_json(include_str!("../../../tests/stored/v1.json")).unwrap());
        let (watch, mut controls) = (Watch::new("live.json".as_ref()), Controls::new(&[]));
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            controls.press(random.choice(keys).unwrap().into());
            let (width, height) = (random.u16(0..130), random.u16(0..30));
            let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
            let drawn = terminal.draw(|frame| draw(frame, &board, &watch, &mut controls, true));
            let screen = drawn.unwrap().buffer;
            assert!(width == 0 || height < 4 || screen[(0, 0)].symbol() == "c");
        }
    }
}
