//! The names that rows and groups go by, and finding them by name or path.

use std::collections::HashMap;

use super::{GroupMeta, Kind, Meta};

/// What rows and groups have in common.
pub(super) trait Named: Clone {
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
pub(super) fn unite<T: Named>(ours: &mut Vec<T>, theirs: &[T]) -> Vec<usize> {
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
pub(super) struct Names {
    /// Per item: its name would not tell it apart, so it goes by its path.
    pub(super) ambiguous: Vec<bool>,
    pub(super) sorted: Vec<usize>,
    sorted_by_path: Vec<usize>,
}

impl Names {
    pub(super) fn new<T: Named>(items: &[T]) -> Self {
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
    pub(super) fn push_literal<T: Named>(&mut self, items: &[T]) {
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

    pub(super) fn shown<'a, T: Named>(&self, items: &'a [T], at: usize) -> &'a str {
        self.key(items, at).1
    }

    pub(super) fn find<T: Named>(&self, items: &[T], kind: Kind, name: &str) -> Option<usize> {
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
