//! The recorder's limits, and what happens past each.
//!
//! They bound memory by what a program declares and how many threads it runs at once, never by
//! how much it records.

/// Paths in one thread's call tree. Later paths are merged, one node per timer: calls, self times
/// and totals stay right.
pub const TREE_PATHS: usize = 65_536;

/// Timers on one path of the call tree; recursion does not lengthen a path. Longer paths are
/// merged in the same way.
pub const TREE_DEPTH: usize = 4_096;

/// Scopes open at once on one thread. A deeper scope counts its call, and leaves its time to the
/// scope around it.
pub const OPEN_SCOPES: usize = 262_144;

/// Thread names that can be read apart. Threads with later names share one entry.
pub const THREAD_NAMES: usize = 256;

/// Keys that one thread keeps for one counter or timer. Past it the lighter half makes room: the
/// total stays exact, heavy keys stay listed, and the snapshot gives the largest possible error.
pub const KEYS: usize = 1_024;

/// Bytes in a key. A longer key keeps its start and a hash of the whole, so it stays distinct.
pub const KEY_BYTES: usize = 1_024;

/// Keys of one counter that can be resolved to a [`CounterId`](crate::CounterId). Later keys
/// share the key `(other keys)`.
pub const RESOLVED_KEYS: usize = 4_096;

/// Counters and timers created at run time. Creating another is an error.
pub const CREATED: usize = 65_536;

/// Bytes in the name of a counter or timer created at run time. A longer name is an error.
pub const NAME_BYTES: usize = 1_024;

/// Counters and cache sites that generated code can reach by offset. Later ones give no offset;
/// a counter still gives its address.
pub const OFFSETS: usize = 131_072;

/// Events on one thread's timeline. The oldest are dropped, and counted.
pub const EVENTS: usize = 32_768;

/// Bytes of labels and attached rows on one thread's timeline. Older events lose theirs.
pub const TIMELINE_TEXT_BYTES: usize = 1 << 20;

/// Bytes in an event's label. A longer label is cut.
pub const LABEL_BYTES: usize = 256;

/// Rows attached to one event. Later rows are left out.
pub const ATTACHED_ROWS: usize = 256;
