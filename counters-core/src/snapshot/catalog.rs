//! What was declared: rows and groups.

use std::sync::{Arc, OnceLock};

use super::names::{Names, unite};
use super::{Kind, Meta, Role};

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
