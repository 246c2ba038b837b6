//! One thread's timers and call tree.

use std::iter;
use std::ptr;

use crate::limits::{TREE_DEPTH, TREE_PATHS};
use crate::memory::{AtomicRef, List, SysMap, Word, leak};
use crate::registry::Row;

/// The two kinds of time that a context is charged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Account {
    /// Its own for certain.
    Certain,
    /// It passed while the thread was sampled, so the samples share it out.
    Pooled,
}

/// One timer on one thread.
#[repr(C)]
pub(super) struct Timer {
    /// The last parent that it was entered under, and the node that that led to.
    last_parent: AtomicRef<Node>,
    last_node: AtomicRef<Node>,
    /// Measured scopes that are open.
    pub(super) open: Word,
    /// Measured scopes that have finished.
    pub(super) calls: Word,
    /// Time with a measured scope open, up to the last exit.
    pub(super) total: Word,
    /// While one is open, the total is this plus the thread's time.
    pub(super) origin: Word,
    pub(super) last_exit: Word,
    pub(super) trial: Trial,
    pub(super) row: &'static Row,
    /// Its position among the thread's timers.
    pub(super) position: u32,
    /// Spans that no scope covered. They are part of its total.
    pub(super) spans: Word,
    /// The samples that found it open with no measured scope of its own around.
    pub(super) samples: Samples,
    pub(super) last_look: Word,
    /// Not zero if a `retarget` left the total short.
    pub(super) short: Word,
    merged_node: AtomicRef<Node>,
}

/// The calls that a timer is being judged on.
#[derive(Default)]
pub(super) struct Trial {
    /// The call that ends it. `u64::MAX` for a timer that is never to be sampled.
    pub(super) ends_at: Word,
    pub(super) own_time: Word,
    pub(super) started: Word,
}

/// Looks, each weighed by the time that it stands for.
#[derive(Default)]
pub(super) struct Samples {
    pub(super) weight: Word,
    /// The sum of each weight times its whole sample's, as the bits of an `f64`. The looks of one
    /// sample may all see the same thing, so errors are reckoned as if they always did.
    squares: Word,
}

impl Samples {
    pub(super) fn add(&self, weight: u64, of_sample: u64) {
        self.weight.add(weight);
        let squares = self.squares() + weight as f64 * of_sample as f64;
        self.squares.set(squares.to_bits());
    }

    /// Moves `weight` of the weight, and that part of the squares.
    pub(super) fn move_to(&self, other: &Self, weight: u64) {
        let squares = self.squares() * weight as f64 / self.weight.get().max(1) as f64;
        self.weight.sub(weight);
        self.squares.set((self.squares() - squares).to_bits());
        other.weight.add(weight);
        other.squares.set((other.squares() + squares).to_bits());
    }

    pub(super) fn squares(&self) -> f64 {
        f64::from_bits(self.squares.get())
    }
}

/// One path. No timer is on a path twice: a recursive entry goes back to its ancestor's node.
pub(super) struct Node {
    /// By [`Account`].
    pub(super) time: [Word; 2],
    pub(super) calls: Word,
    pub(super) position: u32,
    depth: u32,
    /// `None` for the root, and for the node that holds the merged paths.
    pub(super) timer: Option<&'static Timer>,
    pub(super) parent: Option<&'static Node>,
}

/// Where a look found a thread, as nodes or as their positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place<N> {
    /// The innermost measured scope, which the time went to.
    pub(crate) context: N,
    /// What called the leaf, if that is sampled. Under recursion it is not the leaf's parent.
    pub(crate) caller: Option<N>,
    /// The innermost scope.
    pub(crate) leaf: N,
}

impl<N> Place<N> {
    pub(crate) fn map<M>(self, mut convert: impl FnMut(N) -> M) -> Place<M> {
        Place {
            context: convert(self.context),
            caller: self.caller.map(&mut convert),
            leaf: convert(self.leaf),
        }
    }
}

impl Place<&Node> {
    pub(super) fn positions(self) -> Place<u32> {
        self.map(|node| node.position)
    }
}

/// The samples that found the thread in one place.
pub(super) struct Share {
    pub(super) place: Place<&'static Node>,
    pub(super) samples: Samples,
    /// The start of the latest scope of its context that had such a sample, and its part of them.
    pub(super) latest_scope: Word,
    pub(super) latest_weight: Word,
}

/// Whatever an item refers to comes before it in its list.
pub(super) struct Tree {
    pub(super) root: &'static Node,
    merged: &'static Node,
    pub(super) timers: List<Timer>,
    pub(super) nodes: List<Node>,
    pub(super) shares: List<Share>,
}

/// Finds a node by the positions of its parent and its timer.
pub(super) type Edges = SysMap<u64, &'static Node>;

pub(super) type Shares = SysMap<Place<u32>, &'static Share>;

fn pair(first: u32, second: u32) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}

impl Tree {
    pub(super) fn new() -> Self {
        let nodes = List::new();
        let root = add_node(&nodes, None, None);
        Self {
            root,
            merged: add_node(&nodes, Some(root), None),
            timers: List::new(),
            nodes,
            shares: List::new(),
        }
    }

    pub(super) fn add_timer(&self, row: &'static Row) -> &'static Timer {
        let timer = leak(Timer {
            last_parent: AtomicRef::none(),
            last_node: AtomicRef::none(),
            open: Word::new(0),
            calls: Word::new(0),
            total: Word::new(0),
            origin: Word::new(0),
            last_exit: Word::new(0),
            trial: Trial::default(),
            row,
            position: self.timers.len() as u32,
            spans: Word::new(0),
            samples: Samples::default(),
            last_look: Word::new(0),
            short: Word::new(0),
            merged_node: AtomicRef::none(),
        });
        self.timers.push(timer);
        timer
    }

    /// The node that entering `timer` under `parent` leads to.
    #[inline(always)]
    pub(super) fn child(
        &self,
        edges: &mut Edges,
        parent: &'static Node,
        timer: &'static Timer,
    ) -> &'static Node {
        match (timer.last_parent.get(), timer.last_node.get()) {
            (Some(last), Some(node)) if ptr::eq(last, parent) => node,
            _ => self.find_child(edges, parent, timer),
        }
    }

    #[cold]
    fn find_child(
        &self,
        edges: &mut Edges,
        parent: &'static Node,
        timer: &'static Timer,
    ) -> &'static Node {
        let edge = pair(parent.position, timer.position);
        let is_merged = parent.parent.is_some_and(|up| ptr::eq(up, self.merged));
        let node = if is_merged {
            self.merged_node(timer)
        } else if let Some(node) = edges.get(&edge) {
            node
        } else if edges.len() >= TREE_PATHS {
            self.merged_node(timer)
        } else {
            let node = self.new_child(parent, timer);
            edges.insert(edge, node);
            node
        };
        timer.last_parent.set(parent);
        timer.last_node.set(node);
        node
    }

    #[cold]
    fn new_child(&self, parent: &'static Node, timer: &'static Timer) -> &'static Node {
        let mut path = iter::successors(Some(parent), |node| node.parent);
        match path.find(|node| node.timer.is_some_and(|own| ptr::eq(own, timer))) {
            Some(ancestor) => ancestor,
            None if parent.depth as usize >= TREE_DEPTH => self.merged_node(timer),
            None => add_node(&self.nodes, Some(parent), Some(timer)),
        }
    }

    fn merged_node(&self, timer: &'static Timer) -> &'static Node {
        timer.merged_node.get().unwrap_or_else(|| {
            let node = add_node(&self.nodes, Some(self.merged), Some(timer));
            timer.merged_node.set(node);
            node
        })
    }

    /// Past one share per path, new leaves are merged. Past two, a sample is lost, and the others
    /// of its context share out its time.
    pub(super) fn share(
        &self,
        shares: &mut Shares,
        mut place: Place<&'static Node>,
    ) -> Option<&'static Share> {
        if let Some(share) = shares.get(&place.positions()) {
            return Some(share);
        }
        if shares.len() >= TREE_PATHS {
            place.caller = None;
            place.leaf = (place.leaf.timer).map_or(place.leaf, |timer| self.merged_node(timer));
        }
        if shares.len() < 2 * TREE_PATHS && !shares.contains_key(&place.positions()) {
            let share = leak(Share {
                place,
                samples: Samples::default(),
                latest_scope: Word::new(0),
                latest_weight: Word::new(0),
            });
            self.shares.push(share);
            shares.insert(place.positions(), share);
        }
        shares.get(&place.positions()).copied()
    }
}

fn add_node(
    nodes: &List<Node>,
    parent: Option<&'static Node>,
    timer: Option<&'static Timer>,
) -> &'static Node {
    let node = leak(Node {
        time: Default::default(),
        calls: Word::new(0),
        position: nodes.len() as u32,
        depth: parent.map_or(0, |parent| parent.depth + 1),
        timer,
        parent,
    });
    nodes.push(node);
    node
}
