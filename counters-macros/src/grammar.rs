//! The kinds of entry, and the one table of the options that they take.

use Kind::{Counter, Gauge, Histogram, Ratio, Timer};
use Place::{Enum, Function, Site, Variant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Counter,
    Timer,
    Gauge,
    Histogram,
    Ratio,
}

impl Kind {
    pub const ALL: [Self; 5] = [Counter, Timer, Gauge, Histogram, Ratio];

    /// The helper attribute, which is also the kind's name in a message.
    pub fn attribute(self) -> &'static str {
        match self {
            Counter => "counter",
            Timer => "timer",
            Gauge => "gauge",
            Histogram => "histogram",
            Ratio => "ratio",
        }
    }

    /// The derive, and the trait of the same name.
    pub fn derive(self) -> String {
        format!("{self:?}s")
    }

    /// A model call of the kind's on-the-spot macro.
    pub fn site_example(self) -> &'static str {
        match self {
            Counter => r#"count!("cache.miss")"#,
            Timer => r#"scope!("parse")"#,
            Gauge => r#"gauge!("heap.size", value)"#,
            Histogram => r#"histogram!("alloc.size", value)"#,
            Ratio => r#"ratio!("hit_rate", of = Cache::Hit, to = total(Cache))"#,
        }
    }

    /// The attribute that instruments a function.
    pub fn function_attribute(self) -> &'static str {
        if self == Timer { "timed" } else { "counted" }
    }
}

/// Where options are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Enum,
    Variant,
    /// An on-the-spot macro.
    Site,
    /// `#[timed]` or `#[counted]`.
    Function,
}

impl Place {
    pub fn describe(self) -> &'static str {
        match self {
            Enum => "on the enum",
            Variant => "on a variant",
            Site => "in an on-the-spot macro",
            Function => "on a function",
        }
    }
}

/// What follows an option's name.
#[derive(Clone, Copy)]
pub enum Shape {
    Flag,
    Text,
    Path,
    Expr,
    Terms,
}

/// One row of the table.
pub struct Spec {
    pub key: Key,
    /// A model use, which starts with the option's name.
    pub example: &'static str,
    pub shape: Shape,
    pub kinds: &'static [Kind],
    pub places: &'static [Place],
}

impl Spec {
    pub fn name(&self) -> &'static str {
        self.example.split(' ').next().unwrap_or_default()
    }

    pub fn allows(&self, kind: Kind, place: Place) -> bool {
        self.kinds.contains(&kind) && self.places.contains(&place)
    }
}

macro_rules! options {
    ($($(#[$doc:meta])* $key:ident: $example:literal, $shape:ident, $kinds:expr, $places:expr;)*) => {
        /// An option.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Key {
            $($(#[$doc])* $key,)*
        }

        pub const OPTIONS: &[Spec] = &[$(Spec {
            key: Key::$key,
            example: $example,
            shape: Shape::$shape,
            kinds: &$kinds,
            places: &$places,
        },)*];
    };
}

const RECORDED: [Kind; 4] = [Counter, Timer, Gauge, Histogram];
const ANYWHERE: [Place; 4] = [Enum, Variant, Site, Function];

options! {
    Name: r#"name = "cache.miss""#, Text, Kind::ALL, [Variant, Function];
    Prefix: r#"prefix = "vm""#, Text, Kind::ALL, [Enum];
    Help: r#"help = "What it measures.""#, Text, Kind::ALL, [Site, Function];
    Unit: r#"unit = "bytes""#, Text, [Counter, Gauge, Histogram], ANYWHERE;
    Detail: "detail", Flag, RECORDED, ANYWHERE;
    ThreadSpecific: "thread_specific", Flag, [Counter, Timer, Histogram], ANYWHERE;
    Always: "always", Flag, [Timer], ANYWHERE;
    Histogram: "histogram", Flag, [Timer], ANYWHERE;
    Peak: "peak", Flag, [Gauge], ANYWHERE;
    Computed: "computed = heap_size", Expr, [Gauge], [Variant];
    Nested: "nested", Flag, RECORDED, [Variant];
    Skip: "skip", Flag, Kind::ALL, [Variant, Function];
    Keyed: "key = name", Expr, [Counter, Timer], [Site];
    Label: "label = name", Expr, [Timer], [Site];
    Of: "of = Cache::Hit", Terms, [Ratio], [Variant, Site];
    To: "to = total(Cache)", Terms, [Ratio], [Variant, Site];
    Crate: "crate = path::to::counters_core", Path, Kind::ALL, [Enum, Site, Function];
    /// How `counters!` and its like tell the derive about a variant that they generated.
    TwinOf: "__twin_of = Variant", Path, Kind::ALL, [Variant];
}
