//! What was declared: rows, groups, and the names that they go by.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// What a row measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A sum that only grows.
    Counter,
    /// Calls, and the time that they took.
    Timer,
    /// A level that goes up and down.
    Gauge,
    /// A distribution of values.
    Histogram,
    /// One sum of counters divided by another.
    Ratio,
}

impl Kind {
    pub(crate) const ALL: [Self; 5] = [
        Self::Counter,
        Self::Timer,
        Self::Gauge,
        Self::Histogram,
        Self::Ratio,
    ];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Counter => "counter",
            Self::Timer => "timer",
            Self::Gauge => "gauge",
            Self::Histogram => "histogram",
            Self::Ratio => "ratio",
        })
    }
}

/// Which row of a thread-specific entry a thread records to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The `.main` row: by default, the process's main thread.
    Main,
    /// The `.background` row: by default, every other thread.
    Background,
}

impl Role {
    /// What ends the name and the path of this role's row.
    pub(crate) const fn suffix(self) -> &'static str {
        match self {
            Self::Main => ".main",
            Self::Background => ".background",
        }
    }
}

/// Where a row was declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The source file, as the compiler named it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The two sides of a ratio, as paths or names of counters or groups. `total(path)` means the
/// group, even if a counter has that path too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operands {
    /// The terms of the numerator.
    pub of: Vec<String>,
    /// The terms of the denominator.
    pub to: Vec<String>,
}

/// How a row was declared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Meta {
    /// What it measures.
    pub kind: Kind,
    /// The name as declared, which another row may share. See [`Row::name`](super::Row::name).
    pub name: String,
    /// The name behind its module path. It is unique within a kind, and identifies the row
    /// across snapshots. For a name spelled as a literal, it is that name.
    pub path: String,
    /// The doc comment, or empty.
    pub help: String,
    /// The unit, such as `bytes`, or empty.
    pub unit: String,
    /// The role, for a row of a thread-specific entry.
    pub role: Option<Role>,
    /// Whether it records only while detail is on.
    pub detail: bool,
    /// Whether it is the high-water mark of a gauge.
    pub peak: bool,
    /// False for a detail row that was never switched on.
    pub enabled: bool,
    /// Whether it is a timer that runs even while timing is off.
    pub always: bool,
    /// Where it was declared.
    pub location: Option<Location>,
    /// What it divides, for a ratio.
    pub ratio: Option<Operands>,
}

impl Meta {
    /// A row with a literal name and no options.
    pub(crate) fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            path: name.to_owned(),
            help: String::new(),
            unit: String::new(),
            role: None,
            detail: false,
            peak: false,
            enabled: true,
            always: false,
            location: None,
            ratio: None,
        }
    }
}

/// An index into a catalog's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RowId(pub(crate) u32);

impl RowId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An enum, or a nested variant of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GroupMeta {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) rows: Vec<RowId>,
}

/// Every declared row and group. Snapshots share one until the declarations change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    rows: Vec<Meta>,
    groups: Vec<GroupMeta>,
    /// Sorted. These rows are left out of listings, and still count in lookups and totals.
    hidden: Vec<RowId>,
    // Built on first use, so that taking a snapshot does not pay for them.
    row_names: OnceLock<Names>,
    group_names: OnceLock<Names>,
}

impl Catalog {
    pub(crate) fn new(rows: Vec<Meta>, groups: Vec<GroupMeta>) -> Self {
        Self {
            rows,
            groups,
            ..Self::default()
        }
    }

    pub(crate) fn rows(&self) -> &[Meta] {
        &self.rows
    }

    pub(crate) fn meta(&self, row: RowId) -> &Meta {
        &self.rows[row.index()]
    }

    /// The name that a row is shown by.
    pub(crate) fn name(&self, row: RowId) -> &str {
        self.row_names().shown(&self.rows, row.index())
    }

    /// All rows, by kind and then by name: an order that the linker has no say in.
    pub(crate) fn sorted(&self) -> impl Iterator<Item = RowId> {
        self.row_names().sorted.iter().copied().map(RowId::new)
    }

    pub(crate) fn sorted_of(&self, kind: Kind) -> impl Iterator<Item = RowId> {
        self.sorted()
            .filter(move |&row| self.meta(row).kind == kind)
    }

    pub(crate) fn is_listed(&self, row: RowId) -> bool {
        self.hidden.binary_search(&row).is_err()
    }

    /// Hides the rows whose names `keep` refuses.
    pub(crate) fn narrow(&mut self, keep: impl Fn(&str) -> bool) {
        let rows = (0..self.rows.len()).map(RowId::new);
        self.hidden = rows
            .filter(|&row| !self.is_listed(row) || !keep(self.name(row)))
            .collect();
    }

    /// The row with this name or path.
    pub(crate) fn find_row(&self, kind: Kind, name: &str) -> Option<RowId> {
        self.row_names()
            .find(&self.rows, kind, name)
            .map(RowId::new)
    }

    /// The rows of the thread-specific entry with this plain name or path.
    pub(crate) fn find_pair(&self, kind: Kind, name: &str) -> Vec<RowId> {
        let of_role = |role: Role| {
            let row = self.find_row(kind, &[name, role.suffix()].concat())?;
            (self.meta(row).role == Some(role)).then_some(row)
        };
        [Role::Main, Role::Background]
            .into_iter()
            .filter_map(of_role)
            .collect()
    }

    /// The row with this name, or else the two rows of a thread-specific entry.
    pub(crate) fn find(&self, kind: Kind, name: &str) -> Vec<RowId> {
        self.find_row(kind, name)
            .map_or_else(|| self.find_pair(kind, name), |row| vec![row])
    }

    /// The rows whose names start with `prefix` and a dot. `None` if there are none, or if two of
    /// them share a name: those are never summed.
    pub(crate) fn find_under(&self, kind: Kind, prefix: &str) -> Option<Vec<RowId>> {
        let prefix = [prefix, "."].concat();
        let under = |&row: &RowId| self.meta(row).name.starts_with(&prefix);
        let rows: Vec<RowId> = self.sorted_of(kind).filter(under).collect();
        let ambiguous = |row: &RowId| self.row_names().ambiguous[row.index()];
        (!rows.is_empty() && !rows.iter().any(ambiguous)).then_some(rows)
    }

    pub(crate) fn find_group(&self, kind: Kind, name: &str) -> Option<&GroupMeta> {
        Some(&self.groups[self.group_names().find(&self.groups, kind, name)?])
    }

    /// All groups with the names that they are shown by, by kind and then by name.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&str, &GroupMeta)> {
        let names = self.group_names();
        names
            .sorted
            .iter()
            .map(|&at| (names.shown(&self.groups, at), &self.groups[at]))
    }

    /// A catalog with the rows of both, in which ours keep their ids; and the new ids of theirs.
    pub(crate) fn union(&self, other: &Self) -> (Arc<Self>, Vec<RowId>) {
        let mut rows = self.rows.clone();
        let ids: Vec<RowId> = unite(&mut rows, &other.rows)
            .into_iter()
            .map(RowId::new)
            .collect();
        for (id, theirs) in ids.iter().zip(&other.rows) {
            rows[id.index()].enabled |= theirs.enabled;
        }

        let mut groups = self.groups.clone();
        for (at, theirs) in unite(&mut groups, &other.groups)
            .into_iter()
            .zip(&other.groups)
        {
            let members = &mut groups[at].rows;
            if at >= self.groups.len() {
                members.clear();
            }
            members.extend(theirs.rows.iter().map(|row| ids[row.index()]));
            members.sort_unstable();
            members.dedup();
        }
        (Arc::new(Self::new(rows, groups)), ids)
    }

    /// The row with this name, which is declared if it is new.
    pub(crate) fn find_or_add(this: &mut Arc<Self>, kind: Kind, name: &str) -> RowId {
        if let Some(&row) = this.find(kind, name).first() {
            return row;
        }
        let catalog = Arc::make_mut(this);
        catalog.rows.push(Meta::new(kind, name));
        // A host may add hundreds of rows, so the index is extended and not rebuilt.
        if let Some(names) = catalog.row_names.get_mut() {
            names.push_literal(&catalog.rows);
        }
        RowId::new(catalog.rows.len() - 1)
    }

    fn row_names(&self) -> &Names {
        self.row_names.get_or_init(|| Names::new(&self.rows))
    }

    fn group_names(&self) -> &Names {
        self.group_names.get_or_init(|| Names::new(&self.groups))
    }
}

/// What rows and groups have in common.
trait Named: Clone {
    fn name(&self) -> (Kind, &str);
    fn path(&self) -> (Kind, &str);
}

impl Named for Meta {
    fn name(&self) -> (Kind, &str) {
        (self.kind, &self.name)
    }
    fn path(&self) -> (Kind, &str) {
        (self.kind, &self.path)
    }
}

impl Named for GroupMeta {
    fn name(&self) -> (Kind, &str) {
        (self.kind, &self.name)
    }
    fn path(&self) -> (Kind, &str) {
        (self.kind, &self.path)
    }
}

/// Appends those of `theirs` whose path is new, and gives the position of each in `ours`.
fn unite<T: Named>(ours: &mut Vec<T>, theirs: &[T]) -> Vec<usize> {
    let known: HashMap<_, _> = ours.iter().map(T::path).zip(0..).collect();
    let found: Vec<_> = theirs
        .iter()
        .map(|item| known.get(&item.path()).copied())
        .collect();
    let place = |(found, item): (Option<usize>, &T)| {
        found.unwrap_or_else(|| {
            ours.push(item.clone());
            ours.len() - 1
        })
    };
    found.into_iter().zip(theirs).map(place).collect()
}

/// An index over a list of rows or of groups.
#[derive(Clone, Debug)]
struct Names {
    /// Per item: its name would not tell it apart, so it goes by its path.
    ambiguous: Vec<bool>,
    sorted: Vec<usize>,
    sorted_by_path: Vec<usize>,
}

impl Names {
    fn new<T: Named>(items: &[T]) -> Self {
        let mut uses = HashMap::<_, u32>::new();
        for item in items {
            *uses.entry(item.name()).or_default() += 1;
            if item.path() != item.name() {
                *uses.entry(item.path()).or_default() += 1;
            }
        }
        let ambiguous = |item: &T| item.name().1.is_empty() || uses[&item.name()] > 1;
        let mut names = Self {
            ambiguous: items.iter().map(ambiguous).collect(),
            sorted: Vec::new(),
            sorted_by_path: (0..items.len()).collect(),
        };
        names.sorted_by_path.sort_by_key(|&at| items[at].path());
        let mut sorted = names.sorted_by_path.clone();
        sorted.sort_by_key(|&at| names.key(items, at));
        Self { sorted, ..names }
    }

    /// Takes in the last item, whose path is its name and is not yet found by either.
    fn push_literal<T: Named>(&mut self, items: &[T]) {
        let new = items.len() - 1;
        let key = items[new].path();
        self.ambiguous.push(false);
        let at = self.sorted.partition_point(|&at| self.key(items, at) < key);
        self.sorted.insert(at, new);
        let at = self
            .sorted_by_path
            .partition_point(|&at| items[at].path() < key);
        self.sorted_by_path.insert(at, new);
    }

    fn key<'a, T: Named>(&self, items: &'a [T], at: usize) -> (Kind, &'a str) {
        if self.ambiguous[at] {
            items[at].path()
        } else {
            items[at].name()
        }
    }

    fn shown<'a, T: Named>(&self, items: &'a [T], at: usize) -> &'a str {
        self.key(items, at).1
    }

    fn find<T: Named>(&self, items: &[T], kind: Kind, name: &str) -> Option<usize> {
        let (by_name, by_path) = (&self.sorted, &self.sorted_by_path);
        if let Ok(at) = by_name.binary_search_by_key(&(kind, name), |&at| self.key(items, at)) {
            return Some(by_name[at]);
        }
        let at = by_path
            .binary_search_by_key(&(kind, name), |&at| items[at].path())
            .ok()?;
        Some(by_path[at])
    }
}
