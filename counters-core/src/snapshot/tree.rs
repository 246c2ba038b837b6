//! The call tree. It is a flat list, parents first, so that nothing here recurses.

use std::collections::HashMap;
use std::iter;
use std::time::Duration;

use super::timer::{error_of_change, error_of_sum};
use super::{Catalog, RowId, Snapshot, Tally};

/// One path of nested timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    /// An earlier index.
    pub(crate) parent: Option<u32>,
    /// `None` for the top-level node under which paths past the cap are merged.
    pub(crate) timer: Option<RowId>,
    /// `None` if calls were sampled, and so counted per timer and not per path.
    pub(crate) calls: Option<u64>,
    pub(crate) self_ns: u64,
    pub(crate) error_ns: Option<u64>,
}

/// A node of the call tree, as [`Snapshot::tree`] lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The timer's name, or [`Frame::MERGED`].
    pub name: &'a str,
    /// The parent's position in the list.
    pub parent: Option<usize>,
    /// How many ancestors it has.
    pub depth: usize,
    /// Finished calls on this path. `None` if they were sampled, and so counted only per timer.
    pub calls: Option<u64>,
    /// Time outside its children.
    pub self_time: Duration,
    /// Time with its children.
    pub total_time: Duration,
    /// Half the width of the self time's 95% interval, if it was sampled.
    pub self_error: Option<Duration>,
}

impl Frame<'_> {
    /// The name of the top-level frame that holds the paths past the tree's cap.
    pub const MERGED: &'static str = "(merged paths)";
}

impl Snapshot {
    /// The call tree, depth first, with the largest of siblings first.
    ///
    /// A recursive call is folded onto its open ancestor.
    pub fn tree(&self) -> Vec<Frame<'_>> {
        let catalog = &self.parts.catalog;
        let nodes = ranked(&self.parts.all.tree, catalog);
        let listed = |node: &Node| node.timer.is_none_or(|timer| catalog.is_listed(timer));
        let (kept, totals) = (with_ancestors(&nodes, listed), totals(&nodes));
        let mut frames: Vec<Frame<'_>> = Vec::with_capacity(kept.len());
        for (node, total_ns) in select(&nodes, &kept)
            .iter()
            .zip(kept.iter().map(|&at| totals[at]))
        {
            let parent = node.parent();
            frames.push(Frame {
                name: node.name(catalog),
                parent,
                depth: parent.map_or(0, |parent| frames[parent].depth + 1),
                calls: node.calls,
                self_time: Duration::from_nanos(node.self_ns),
                total_time: Duration::from_nanos(total_ns),
                self_error: node.error_ns.map(Duration::from_nanos),
            });
        }
        frames
    }

    /// Whether the call tree reached its cap, so that some paths were merged.
    pub fn has_merged_paths(&self) -> bool {
        self.parts.all.tree.iter().any(|node| node.timer.is_none())
    }
}

impl Node {
    fn parent(&self) -> Option<usize> {
        self.parent.map(|parent| parent as usize)
    }

    fn name<'a>(&self, catalog: &'a Catalog) -> &'a str {
        self.timer
            .map_or(Frame::MERGED, |timer| catalog.name(timer))
    }

    fn add(&mut self, other: &Self) {
        self.calls = self
            .calls
            .zip(other.calls)
            .map(|(a, b)| a.saturating_add(b));
        self.self_ns.add(&other.self_ns);
        self.error_ns = self
            .error_ns
            .into_iter()
            .chain(other.error_ns)
            .reduce(error_of_sum);
    }

    fn subtract(&mut self, earlier: &Self) {
        self.calls = self
            .calls
            .zip(earlier.calls)
            .map(|(now, before)| now.since(&before));
        self.self_ns = self.self_ns.since(&earlier.self_ns);
        self.error_ns = match (self.error_ns, earlier.error_ns) {
            (now, before) if now == before => None,
            (Some(now), Some(before)) => Some(error_of_change(now, before)),
            (now, _) => now,
        };
    }
}

/// A tree under construction, with one node per path.
struct Paths {
    nodes: Vec<Node>,
    positions: HashMap<(Option<u32>, Option<RowId>), u32>,
}

impl Paths {
    fn new(tree: &[Node]) -> Self {
        let mut paths = Self {
            nodes: Vec::with_capacity(tree.len()),
            positions: HashMap::with_capacity(tree.len()),
        };
        paths.add(tree);
        paths
    }

    fn add(&mut self, tree: &[Node]) {
        let mut moved: Vec<u32> = Vec::with_capacity(tree.len());
        for node in tree {
            let parent = node.parent().map(|parent| moved[parent]);
            let next = self.nodes.len() as u32;
            let at = *self.positions.entry((parent, node.timer)).or_insert(next);
            match self.nodes.get_mut(at as usize) {
                Some(known) => known.add(node),
                None => self.nodes.push(Node { parent, ..*node }),
            }
            moved.push(at);
        }
    }
}

/// Whether `tree` starts with the paths of `start`. A thread's tree only grows, so this is the
/// usual case, and it spares a capture all hashing.
fn extends(tree: &[Node], start: &[Node]) -> bool {
    let same_path = |(a, b): (&Node, &Node)| (a.parent, a.timer) == (b.parent, b.timer);
    tree.len() >= start.len() && tree.iter().zip(start).all(same_path)
}

pub(super) fn merge(ours: &mut Vec<Node>, theirs: &[Node]) {
    if extends(ours, theirs) || extends(theirs, ours) {
        ours.iter_mut()
            .zip(theirs)
            .for_each(|(ours, theirs)| ours.add(theirs));
        ours.extend(theirs.iter().skip(ours.len()));
    } else {
        let mut paths = Paths::new(ours);
        paths.add(theirs);
        *ours = paths.nodes;
    }
}

pub(super) fn since(now: &[Node], earlier: &[Node]) -> Vec<Node> {
    let nodes = if extends(now, earlier) {
        let mut nodes = now.to_vec();
        nodes
            .iter_mut()
            .zip(earlier)
            .for_each(|(node, before)| node.subtract(before));
        nodes
    } else {
        subtract_by_path(now, earlier)
    };
    let changed = |node: &Node| node.self_ns > 0 || node.calls.is_some_and(|calls| calls > 0);
    select(&nodes, &with_ancestors(&nodes, changed))
}

fn subtract_by_path(now: &[Node], earlier: &[Node]) -> Vec<Node> {
    let Paths {
        mut nodes,
        positions,
    } = Paths::new(now);
    let earlier = Paths::new(earlier).nodes;
    let mut moved: Vec<Option<u32>> = Vec::with_capacity(earlier.len());
    for before in &earlier {
        let at = match before.parent().map(|parent| moved[parent]) {
            Some(None) => None,
            parent => positions.get(&(parent.flatten(), before.timer)).copied(),
        };
        if let Some(at) = at {
            nodes[at as usize].subtract(before);
        }
        moved.push(at);
    }
    nodes
}

/// The positions of the nodes that are `wanted`, and of their ancestors.
fn with_ancestors(nodes: &[Node], wanted: impl Fn(&Node) -> bool) -> Vec<usize> {
    let mut keep: Vec<bool> = nodes.iter().map(wanted).collect();
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent() {
            keep[parent] |= keep[at];
        }
    }
    (0..nodes.len()).filter(|&at| keep[at]).collect()
}

/// Per node, the self time of its subtree.
fn totals(nodes: &[Node]) -> Vec<u64> {
    let mut totals: Vec<u64> = nodes.iter().map(|node| node.self_ns).collect();
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent() {
            totals[parent] = totals[parent].saturating_add(totals[at]);
        }
    }
    totals
}

/// The tree depth first, with siblings by total time and then by name.
pub(super) fn ranked(tree: &[Node], catalog: &Catalog) -> Vec<Node> {
    let (totals, mut families) = (totals(tree), Families::of(tree));
    let name = |at: usize| tree[at].name(catalog);
    for parent in iter::once(None).chain((0..tree.len()).map(Some)) {
        let family = families.children(parent);
        family.sort_unstable_by_key(|&at| tree[at].timer);
        // Only a file lists a path twice, and hashing every path of a large tree is slow.
        if (family.windows(2)).any(|two| tree[two[0]].timer == tree[two[1]].timer) {
            return ranked(&Paths::new(tree).nodes, catalog);
        }
        family.sort_by(|&a, &b| totals[b].cmp(&totals[a]).then_with(|| name(a).cmp(name(b))));
    }

    let mut order = Vec::with_capacity(tree.len());
    let mut pending = Vec::from_iter(families.children(None).iter().rev().copied());
    while let Some(at) = pending.pop() {
        order.push(at);
        pending.extend(families.children(Some(at)).iter().rev());
    }
    select(tree, &order)
}

/// A tree's positions, grouped by parent with a counting sort.
struct Families {
    members: Vec<usize>,
    /// Where each family starts: that of the top level, and then each node's.
    starts: Vec<usize>,
}

impl Families {
    fn of(tree: &[Node]) -> Self {
        let mut starts = vec![0; tree.len() + 2];
        for node in tree {
            starts[Self::slot(node.parent())] += 1;
        }
        for slot in 1..starts.len() {
            starts[slot] += starts[slot - 1];
        }
        let mut members = vec![0; tree.len()];
        for (at, node) in tree.iter().enumerate() {
            let start = &mut starts[Self::slot(node.parent())];
            *start -= 1;
            members[*start] = at;
        }
        Self { members, starts }
    }

    fn slot(parent: Option<usize>) -> usize {
        parent.map_or(0, |parent| parent + 1)
    }

    fn children(&mut self, parent: Option<usize>) -> &mut [usize] {
        let slot = Self::slot(parent);
        &mut self.members[self.starts[slot]..self.starts[slot + 1]]
    }
}

/// The nodes at `order`, which lists each one's parent before it.
fn select(nodes: &[Node], order: &[usize]) -> Vec<Node> {
    let mut moved = vec![0; nodes.len()];
    let place = |(from, to): (usize, u32)| {
        moved[from] = to;
        Node {
            parent: nodes[from].parent().map(|parent| moved[parent]),
            ..nodes[from]
        }
    };
    order.iter().copied().zip(0..).map(place).collect()
}
