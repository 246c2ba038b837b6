//! The recorder's limits. The manual's page `docs/limits.md` says what happens past each.

/// Paths in one thread's call tree.
pub const TREE_PATHS: usize = 65_536;

/// Timers on one path of the call tree.
pub const TREE_DEPTH: usize = 4_096;

/// Measured scopes open at once on one thread.
pub const OPEN_SCOPES: usize = 262_144;

/// Sampled scopes open on top of those.
pub const SAMPLED_SCOPES: usize = 16_384;

/// Thread names that can be read apart.
pub const THREAD_NAMES: usize = 256;

/// Keys that one thread keeps for one counter or timer.
pub const KEYS: usize = 1_024;

/// Bytes in a key.
pub const KEY_BYTES: usize = 1_024;

/// Keys of one counter that can be resolved to a [`CounterId`](crate::CounterId).
pub const RESOLVED_KEYS: usize = 4_096;

/// Counters and timers created at run time.
pub const CREATED: usize = 65_536;

/// Bytes in the name of a counter or timer created at run time.
pub const NAME_BYTES: usize = 1_024;

/// Counters and cache sites that generated code can reach by offset.
pub const OFFSETS: usize = 131_072;

/// Events on one thread's timeline.
pub const EVENTS: usize = 32_768;

/// Bytes of labels and attached rows on one thread's timeline.
pub const TIMELINE_TEXT_BYTES: usize = 1_048_576;

/// Bytes in an event's label.
pub const LABEL_BYTES: usize = 256;

/// Rows attached to one event.
pub const ATTACHED_ROWS: usize = 256;
