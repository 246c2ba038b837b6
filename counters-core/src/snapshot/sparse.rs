//! Values by row, at the cost of only the rows that have one.

use super::RowId;

/// A value that adds up. Its default is its zero.
pub(crate) trait Tally: Clone + Default + PartialEq {
    /// Adds `other`, saturating.
    fn add(&mut self, other: &Self);

    /// What was added after `earlier`, saturating at zero.
    fn since(&self, earlier: &Self) -> Self;

    fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}

impl Tally for u64 {
    fn add(&mut self, other: &Self) {
        *self = self.saturating_add(*other);
    }

    fn since(&self, earlier: &Self) -> Self {
        self.saturating_sub(*earlier)
    }
}

/// A gauge is a level, not a sum over time: the later value stands.
impl Tally for i64 {
    fn add(&mut self, other: &Self) {
        *self = self.saturating_add(*other);
    }

    fn since(&self, _earlier: &Self) -> Self {
        *self
    }
}

/// Values in the order of their rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sparse<V>(Vec<(RowId, V)>);

impl<V: Tally> Sparse<V> {
    pub(crate) fn get(&self, row: RowId) -> Option<&V> {
        let at = self.0.binary_search_by_key(&row, |entry| entry.0).ok()?;
        Some(&self.0[at].1)
    }

    /// The value of `row`, which is listed at zero if it was absent.
    pub(crate) fn entry(&mut self, row: RowId) -> &mut V {
        let at = self
            .0
            .binary_search_by_key(&row, |entry| entry.0)
            .unwrap_or_else(|at| {
                self.0.insert(at, (row, V::default()));
                at
            });
        &mut self.0[at].1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (RowId, &V)> {
        self.0.iter().map(|(row, value)| (*row, value))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (RowId, &mut V)> {
        self.0.iter_mut().map(|(row, value)| (*row, value))
    }

    pub(crate) fn nonzero_rows(&self) -> impl Iterator<Item = RowId> {
        self.iter()
            .filter(|(_, value)| !value.is_zero())
            .map(|(row, _)| row)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.nonzero_rows().next().is_none()
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.merge_with(other, |_, ours, theirs| ours.add(theirs));
    }

    /// Takes in `other`, calling `combine` for each row that both have.
    pub(crate) fn merge_with(&mut self, other: &Self, combine: impl Fn(RowId, &mut V, &V)) {
        let known = self.0.len();
        let mut at = 0;
        for (row, theirs) in other.iter() {
            while at < known && self.0[at].0 < row {
                at += 1;
            }
            if at < known && self.0[at].0 == row {
                combine(row, &mut self.0[at].1, theirs);
            } else {
                self.0.push((row, theirs.clone()));
            }
        }
        if self.0.len() > known {
            // Two sorted runs, which the stable sort joins in linear time.
            self.0.sort_by_key(|entry| entry.0);
        }
    }

    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let mut earlier = earlier.iter().peekable();
        let change = |(row, now): (RowId, &V)| {
            while earlier.next_if(|before| before.0 < row).is_some() {}
            let change = match earlier.next_if(|before| before.0 == row) {
                Some((_, before)) => now.since(before),
                None => now.clone(),
            };
            (!change.is_zero()).then_some((row, change))
        };
        Self(self.iter().filter_map(change).collect())
    }

    /// The same values in another catalog, where row `n` is `ids[n]`.
    pub(crate) fn renumbered(&self, ids: &[RowId]) -> Self {
        self.iter()
            .map(|(row, value)| (ids[row.index()], value.clone()))
            .collect()
    }
}

/// Sorts by row, and adds up repeats.
impl<V: Tally> FromIterator<(RowId, V)> for Sparse<V> {
    fn from_iter<I: IntoIterator<Item = (RowId, V)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|repeat, first| {
            let same = repeat.0 == first.0;
            if same {
                first.1.add(&repeat.1);
            }
            same
        });
        Self(entries)
    }
}
