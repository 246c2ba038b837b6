//! Turns declarations into rows: names, who shares one, and a place in each thread's store.
//!
//! The first use of anything registers all that the linker collected, so that names do not depend
//! on what ran first. A group that the linker missed registers when it is first used.

mod detail;
mod flatten;
mod function_name;
mod row;
mod rows;

use std::sync::atomic::{AtomicU64, Ordering::AcqRel, Ordering::Acquire};

pub(crate) use detail::{set_detail, set_detail_of};
pub(crate) use row::{About, Family, NOWHERE, Row, Shape};

use self::flatten::{Flattened, Item, Section};
use self::rows::Rows;
use crate::declare::{Flags, Group, Origin};
use crate::limits::{CREATED, NAME_BYTES, RESOLVED_KEYS};
use crate::memory::{List, SysMap, SysVec, Text, leak, leak_slice, sys_map, sys_vec};
use crate::sync::{Guard, Lock};
use crate::{Kind, Role, link};

/// The rows that snapshots list, in the order of their ids.
pub(crate) static LISTED: List<Row> = List::new();
/// Every counter's row or key, in the order of their cells.
pub(crate) static COUNTERS: List<Row> = List::new();
/// The counters whose fixed address has been given out.
pub(crate) static ADDRESSED: List<Row> = List::new();
pub(crate) static GAUGES: List<Row> = List::new();
/// The rows that keep a distribution, in the order of their places.
pub(crate) static HISTOGRAMS: List<Row> = List::new();
pub(crate) static FAMILIES: List<Family> = List::new();

static VERSION: AtomicU64 = AtomicU64::new(0);
static REGISTRY: Lock<Registry> = Lock::new(Registry::new());

/// Why a counter or timer could not be created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameError {
    /// The name is empty.
    Empty,
    /// The name is longer than [`NAME_BYTES`].
    TooLong,
    /// [`CREATED`] names exist already.
    TooMany,
}

impl std::fmt::Display for NameError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => write!(f, "the name is empty"),
            Self::TooLong => write!(f, "the name is longer than {NAME_BYTES} bytes"),
            Self::TooMany => write!(
                f,
                "{CREATED} names were created already; count by key if there is no end to them"
            ),
        }
    }
}

impl std::error::Error for NameError {}

/// The rows of `group`, which is registered if it is new.
#[inline]
pub(crate) fn family(group: &'static Group) -> &'static Family {
    group.state.0.get().unwrap_or_else(|| register(group))
}

#[cold]
fn register(group: &'static Group) -> &'static Family {
    static EMPTY: Family = Family {
        kind: Kind::Counter,
        name: "",
        path: "",
        rows: &[],
    };
    if crate::ON {
        let mut registry = open();
        if group.state.0.get().is_none() {
            registry.add(&[group]);
        }
    }
    group.state.0.get().unwrap_or(&EMPTY)
}

/// A number that changes whenever the rows or their metadata do. Registers what was linked.
pub(crate) fn version() -> u64 {
    // Waits for a registration that is under way, whose rows threads may be using already.
    let _registry = open();
    VERSION.load(Acquire)
}

pub(crate) fn find(kind: Kind, name: &str) -> Option<&'static Row> {
    open().find(kind, name)
}

/// The row with this name, which is added if there is none.
pub(crate) fn create(kind: Kind, name: &str) -> Result<&'static Row, NameError> {
    match name.len() {
        0 => return Err(NameError::Empty),
        len if len > NAME_BYTES => return Err(NameError::TooLong),
        _ if !crate::ON => return Ok(&NOWHERE),
        _ => {}
    }
    let mut registry = open();
    if let Some(row) = registry.find(kind, name) {
        return Ok(row);
    }
    if registry.created == CREATED {
        return Err(NameError::TooMany);
    }
    registry.created += 1;
    let about = About::literal(kind, Text::of(format_args!("{name}")).leak());
    let row = registry.rows.add(about);
    detail::switch(row, true);
    changed();
    Ok(row)
}

/// The row of one key of a counter.
pub(crate) fn key(counter: &'static Row, key: &str) -> &'static Row {
    if counter.is_key() || counter.of(Role::Main).id().is_none() {
        return counter;
    }
    let mut registry = open();
    let Registry { keys, rows, .. } = &mut *registry;
    let keys = keys.entry(counter).or_insert_with(sys_map);
    let fits = keys.len() < RESOLVED_KEYS || keys.contains_key(key);
    let key = if fits { key } else { "(other keys)" };
    if let Some(row) = keys.get(key) {
        return row;
    }
    let row = rows.add_key(counter, Text::of(format_args!("{key}")).leak());
    keys.insert(row.about.name, row);
    detail::switch(row, counter.site().live_row().is_some());
    row
}

pub(crate) fn note_address(row: &'static Row) {
    let _writer = REGISTRY.lock();
    ADDRESSED.push(row);
}

/// Reserves `count` neighbouring cells in each thread's store, unless that makes more than `most`.
pub(crate) fn reserve_cells(count: u32, most: u32) -> Option<u32> {
    REGISTRY.lock().rows.reserve_unnamed(count, most)
}

fn changed() {
    VERSION.fetch_add(1, AcqRel);
}

/// Locks the registry, with all that the linker collected in it.
fn open() -> Guard<'static, Registry> {
    let mut registry = REGISTRY.lock();
    if !std::mem::replace(&mut registry.has_linked, true) {
        let mut groups = sys_vec();
        groups.extend(link::groups());
        groups.sort_unstable_by_key(|group| {
            let first = group.entries.first().map(|entry| (entry.line, entry.name));
            (group.module, group.file, first)
        });
        registry.add(&groups);
    }
    registry
}

struct Registry {
    has_linked: bool,
    created: usize,
    rows: Rows,
    keys: SysMap<&'static Row, SysMap<&'static str, &'static Row>>,
    detail: detail::Switches,
}

impl Registry {
    const fn new() -> Self {
        Self {
            has_linked: false,
            created: 0,
            rows: Rows::new(),
            keys: sys_map(),
            detail: detail::Switches::new(),
        }
    }

    fn find(&self, kind: Kind, name: &str) -> Option<&'static Row> {
        self.rows.find(kind, name)
    }

    fn add(&mut self, groups: &[&'static Group]) {
        let Flattened { items, sections } = Flattened::of(groups);

        // Derived names go first, for literals to join. Of the literals with one name, the one
        // that says most about the row makes it.
        let mut order: SysVec<usize> = sys_vec();
        order.extend(0..items.len());
        order.sort_unstable_by_key(|&at| {
            let Item { about, literal, .. } = &items[at];
            let lacks = |flag| !about.flags.has(flag);
            let plain = [Flags::THREAD_SPECIFIC, Flags::PEAK, Flags::HISTOGRAM].map(lacks);
            let bare = (plain, about.unit.is_empty(), about.help.is_empty());
            (literal.then_some(bare), at)
        });

        let mut rows = sys_vec();
        rows.resize(items.len(), &NOWHERE);
        let mut derived = sys_map();
        for at in order {
            let Item { about, group, .. } = items[at];
            let row = if items[at].literal {
                self.rows.shared(about)
            } else {
                // Within one enum, a twin repeats the name of its variant.
                let name = (std::ptr::from_ref(group), about.name);
                *derived.entry(name).or_insert_with(|| self.rows.add(about))
            };
            let twin = about.flags.has(Flags::BACKGROUND);
            rows[at] = if twin { row.of(Role::Background) } else { row };
            self.detail.bind(&items[at], rows[at]);
        }
        for section in &sections {
            self.add_family(section, &rows[section.items.clone()]);
        }
        changed();
    }

    fn add_family(&mut self, section: &Section, members: &[&'static Row]) {
        let Section { group, name, .. } = *section;
        let mut rows = sys_vec();
        rows.extend(members.iter().flat_map(|row| row.parts()));
        rows.sort_unstable_by_key(|row| row.id());
        rows.dedup();

        let is_enum = matches!(group.origin, Origin::Enum(_) | Origin::Prefixed(_));
        let mut path = section.path;
        if is_enum && path != name {
            path = self.rows.unique_family_path(group.kind, path);
        }
        let family = leak(Family {
            kind: group.kind,
            name,
            path,
            rows: leak_slice(rows),
        });
        if is_enum {
            FAMILIES.push(family);
        }
        if !section.nested {
            group.state.0.set(family);
        }
    }
}
