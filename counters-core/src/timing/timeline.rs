//! A thread's latest measured scopes, in two rings: one of events, one of their text.

use std::sync::atomic::Ordering::{Acquire, Release};

use crate::limits::{EVENTS, TIMELINE_TEXT_BYTES};
use crate::memory::{Byte, Growable, SysVec, Word, sys_vec};
use crate::snapshot::{Event, RowId};
use crate::sync::atomic::fence;

/// What the program says about an event.
pub(crate) struct Note {
    label: SysVec<u8>,
    /// For each row: its value, the length of its name, and the name.
    rows: SysVec<u8>,
}

impl Default for Note {
    fn default() -> Self {
        let (label, rows) = (sys_vec(), sys_vec());
        Self { label, rows }
    }
}

impl Note {
    pub(super) fn clear(&mut self) {
        self.label.clear();
        self.rows.clear();
    }

    pub(crate) fn set_label(&mut self, label: &[u8]) {
        self.label.clear();
        self.label.extend_from_slice(label);
    }

    pub(crate) fn set_rows(&mut self, rows: &[(&str, u64)]) {
        self.rows.clear();
        for (name, value) in rows {
            let len = u16::try_from(name.len()).unwrap_or(u16::MAX);
            self.rows.extend(value.to_le_bytes());
            self.rows.extend(len.to_le_bytes());
            self.rows.extend(name.bytes().take(len.into()));
        }
    }
}

fn decode_rows(mut bytes: &[u8]) -> Vec<(String, u64)> {
    let next = || {
        let (value, rest) = bytes.split_first_chunk()?;
        let (len, rest) = rest.split_first_chunk()?;
        let name;
        (name, bytes) = rest.split_at_checked(u16::from_le_bytes(*len).into())?;
        let name = String::from_utf8_lossy(name).into_owned();
        Some((name, u64::from_le_bytes(*value)))
    };
    std::iter::from_fn(next).collect()
}

/// A log that keeps its last `CAPACITY` items. Positions count from its first item ever.
struct Ring<T: 'static, const CAPACITY: usize> {
    items: Growable<T>,
    /// Items up to here may be being written; those up to `written` are whole.
    claimed: Word,
    written: Word,
}

impl<T: Clone + Default, const CAPACITY: usize> Ring<T, CAPACITY> {
    #[inline]
    fn append<V>(&self, values: impl ExactSizeIterator<Item = V>, write: impl Fn(&T, V)) {
        let start = self.written.get();
        self.claimed.set(start + values.len() as u64);
        fence(Release);
        for (position, value) in (start..).zip(values) {
            write(self.items.reach(position as usize % CAPACITY), value);
        }
        self.written.publish(self.claimed.get());
    }

    fn get(&self, position: u64) -> Option<&T> {
        self.items.items().get(position as usize % CAPACITY)
    }

    /// Of what was read before this call, only the items from this position on are sound.
    fn first_intact(&self) -> u64 {
        fence(Acquire);
        self.claimed.get().saturating_sub(CAPACITY as u64)
    }
}

impl<T, const CAPACITY: usize> Default for Ring<T, CAPACITY> {
    fn default() -> Self {
        Self {
            items: Growable::new(),
            claimed: Word::new(0),
            written: Word::new(0),
        }
    }
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// Timer, start, duration, the text's position, and the lengths of its label and its rows.
    events: Ring<[Word; 6], EVENTS>,
    text: Ring<Byte, TIMELINE_TEXT_BYTES>,
}

impl Timeline {
    pub(super) fn push(&self, timer: RowId, start: u64, duration: u64, note: &Note) {
        let position = self.text.written.get();
        for text in [&note.label, &note.rows] {
            if !text.is_empty() {
                self.text.append(text.iter().copied(), Byte::set);
            }
        }
        let (label, rows) = (note.label.len() as u64, note.rows.len() as u64);
        let event = [timer.0.into(), start, duration, position, label, rows];
        self.events.append([event].into_iter(), |words, values| {
            words
                .iter()
                .zip(values)
                .for_each(|(word, value)| word.set(value));
        });
    }

    /// How many events there have ever been.
    pub(crate) fn end(&self) -> u64 {
        self.events.written.acquire()
    }

    /// The events from number `from` on that are still there, and how many are not.
    pub(crate) fn read(&self, from: u64, track: u32) -> (Vec<Event>, u64) {
        let end = self.end();
        let first = from.max(end.saturating_sub(EVENTS as u64));
        let copy = |at| Some(self.events.get(at)?.each_ref().map(Word::get));
        let copies: Vec<[u64; 6]> = (first..end).filter_map(copy).collect();
        let overwritten = self.events.first_intact().saturating_sub(first);

        let event = |[timer, start_ns, duration_ns, position, label, rows]: [u64; 6]| {
            let text = |start: u64, len: u64| {
                let byte = |at| self.text.get(at).map(Byte::get);
                let bytes: Vec<u8> = (start..start + len).filter_map(byte).collect();
                (len > 0 && start >= self.text.first_intact()).then_some(bytes)
            };
            Event {
                timer: RowId(timer as u32),
                track,
                start_ns,
                duration_ns,
                label: text(position, label).map(|t| String::from_utf8_lossy(&t).into_owned()),
                rows: decode_rows(&text(position + label, rows).unwrap_or_default()),
            }
        };
        let kept = copies.into_iter().skip(overwritten as usize);
        let events: Vec<Event> = kept.map(event).collect();
        let dropped = end - from - events.len() as u64;
        (events, dropped)
    }
}
