//! The shape of the JSON. A field may be added here, but never renamed or given a new meaning.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::snapshot::{CacheProfile, Conditions, KeyStats, Kind, Location, Role};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct whose fields are all optional, and are left out while at their default.
macro_rules! sparse_struct {
    ($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Default, PartialEq, Serialize, Deserialize)]
        #[serde(expecting = "an object")]
        pub(super) struct $name {
            $(#[serde(default, skip_serializing_if = "is_default")] pub(super) $field: $type,)*
        }
    };
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct File {
    pub(super) version: u64,
    pub(super) conditions: Option<Conditions>,
    pub(super) counters: Vec<Entry>,
    pub(super) timers: Vec<Entry>,
    #[serde(default)]
    pub(super) gauges: Vec<Entry>,
    #[serde(default)]
    pub(super) histograms: Vec<Entry>,
    #[serde(default)]
    pub(super) ratios: Vec<Entry>,
    #[serde(default)]
    pub(super) groups: Vec<Group>,
    #[serde(default)]
    pub(super) tree: Vec<Node>,
    #[serde(default)]
    pub(super) threads: Vec<Thread>,
    #[serde(default, skip_serializing_if = "CacheProfile::is_empty")]
    pub(super) caches: CacheProfile,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) since_start: Option<Box<File>>,
}

sparse_struct! {
    /// A row of any kind. At the top level it has a name and its declaration; in a thread it has
    /// `row` in their place. One struct serves all, because `#[serde(flatten)]` would cost the
    /// positions in error messages.
    struct Entry {
        name: Option<String>,
        row: Option<u32>,

        value: Option<Number>,
        calls: Option<u64>,
        self_ns: Option<u64>,
        total_ns: Option<u64>,
        open: u64,
        self_error_ns: Option<u64>,
        total_error_ns: Option<u64>,
        total_is_lower_bound: bool,
        distribution: Option<Box<Distribution>>,
        keys: Vec<KeyStats>,
        key_error: u64,
        process_wide: bool,

        path: Option<String>,
        declared_name: Option<String>,
        help: String,
        unit: String,
        role: Option<Role>,
        detail: bool,
        never_on: bool,
        peak: bool,
        always: bool,
        location: Option<Location>,
        of: Vec<String>,
        to: Vec<String>,
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Distribution {
    pub(super) count: u64,
    pub(super) sum: u128,
    pub(super) min: u64,
    pub(super) max: u64,
    /// (the bucket's least value, its count)
    pub(super) buckets: Vec<(u64, u64)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Group {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) path: String,
    pub(super) rows: Vec<u32>,
}

sparse_struct! {
    struct Node {
        parent: Option<u32>,
        timer: Option<u32>,
        calls: Option<u64>,
        self_ns: u64,
        self_error_ns: Option<u64>,
    }
}

sparse_struct! {
    struct Thread {
        name: Option<String>,
        counters: Vec<Entry>,
        timers: Vec<Entry>,
        histograms: Vec<Entry>,
        tree: Vec<Node>,
        events: Vec<Event>,
        dropped_events: u64,
        dropped_on_later_tracks: Vec<(u32, u64)>,
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Event {
    pub(super) timer: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) track: u32,
    pub(super) start_ns: u64,
    pub(super) duration_ns: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) rows: Vec<(String, u64)>,
}
