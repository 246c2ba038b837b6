//! Values, objects, and a mark-and-sweep collector.

mod array;
mod cache;
mod class;
mod function;
mod mark;
mod pool;
mod text;
mod value;

use counters_core::prelude::*;

pub use array::Array;
pub use cache::{CacheEntry, InlineCache};
pub use class::{Access, Class, Instance, Shape, ShapeId};
pub use function::{BoundMethod, Closure, Function, Native, Upvalue};
pub use mark::Marker;
use mark::Trace;
pub use pool::Gc;
use pool::Pool;
pub use text::Text;
use text::TextBuffer;
pub use value::{Tag, Value};

/// The heap may reach this size before its first collection, and after any other.
const MIN_THRESHOLD: usize = 1 << 20;

gauges! {
    #[gauge(prefix = "heap", unit = "bytes")]
    enum HeapGauge {
        /// The size of all objects, live or not yet collected.
        #[gauge(peak)]
        Size,
    }
}

timers! {
    #[timer(prefix = "gc", always)]
    enum GcPhase {
        /// A whole collection, during which the program stands still.
        #[timer(histogram)]
        Pause,
        /// Finding the live objects.
        Mark,
        /// Freeing the others.
        Sweep,
    }
}

/// A type of object that the heap has a pool for.
pub trait Object: Trace + Sized {
    const COUNTER: Alloc;

    fn pool(pools: &mut Pools) -> &mut Pool<Self>;
}

macro_rules! pools {
    ($($(#[$help:meta])* $field:ident: $object:ident,)*) => {
        /// Objects allocated, by type.
        #[derive(Counters)]
        pub enum Alloc {
            $($(#[$help])* $object,)*
        }

        #[derive(Default)]
        pub struct Pools {
            $($field: Pool<$object>,)*
        }

        impl Pools {
            /// # Safety
            /// As for [`Pool::sweep`].
            #[timed(GcPhase::Sweep)]
            unsafe fn sweep(&mut self) -> usize {
                // SAFETY: the caller's promise covers every pool.
                unsafe { [$(self.$field.sweep()),*].iter().sum() }
            }
        }

        $(impl Object for $object {
            const COUNTER: Alloc = Alloc::$object;

            fn pool(pools: &mut Pools) -> &mut Pool<Self> {
                &mut pools.$field
            }
        })*
    };
}

pools! {
    /// Strings.
    texts: Text,
    /// Memory for the characters of one or more strings.
    text_buffers: TextBuffer,
    /// Functions and methods in the source.
    functions: Function,
    /// Function declarations that were run.
    closures: Closure,
    /// Variables that a closure captured.
    upvalues: Upvalue,
    /// Methods that were read without being called.
    bound_methods: BoundMethod,
    /// Built-in functions.
    natives: Native,
    /// Class declarations that were run.
    classes: Class,
    /// Hidden classes: one for each order of fields.
    shapes: Shape,
    /// Instances of classes.
    instances: Instance,
}

pub struct Heap {
    pools: Pools,
    bytes: usize,
    /// What survived the last collection.
    surviving_bytes: usize,
    threshold: usize,
    stress: bool,
    next_shape_id: ShapeId,
}

impl Heap {
    /// With `stress`, the heap always wants a collection.
    pub fn new(stress: bool) -> Self {
        let threshold = if stress { 0 } else { MIN_THRESHOLD };
        Self {
            pools: Pools::default(),
            bytes: 0,
            surviving_bytes: 0,
            threshold,
            stress,
            next_shape_id: ShapeId::MIN,
        }
    }

    /// Never collects, so an instruction can hold on to several new objects.
    #[inline]
    pub fn alloc<T: Object>(&mut self, object: T) -> Gc<T> {
        T::COUNTER.incr();
        self.charge(size_of::<T>() + object.extra_bytes());
        T::pool(&mut self.pools).alloc(object)
    }

    fn charge(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    fn new_shape_id(&mut self) -> ShapeId {
        let id = self.next_shape_id;
        self.next_shape_id = id.saturating_add(1);
        id
    }

    pub fn wants_collection(&self) -> bool {
        self.bytes >= self.threshold
    }

    /// Frees every object that the roots cannot reach.
    ///
    /// # Safety
    /// `mark_roots` must lead to every object that will be used again.
    #[timed(GcPhase::Pause)]
    pub unsafe fn collect(&mut self, mark_roots: impl FnOnce(&mut Marker)) {
        self.publish_size();
        let root_bytes;
        {
            scope!(GcPhase::Mark);
            let mut marker = Marker::default();
            mark_roots(&mut marker);
            root_bytes = marker.values_seen() * size_of::<Value>();
            self.bytes = marker.finish();
        }
        // SAFETY: the caller says that whatever is unmarked is dead.
        let swept_bytes = unsafe { self.pools.sweep() };
        self.surviving_bytes = self.bytes;
        self.publish_size();
        if !self.stress {
            // Allow allocation in proportion to the work just done, to keep collection linear.
            self.threshold = MIN_THRESHOLD
                .max(2 * self.bytes + root_bytes)
                .max(self.bytes + swept_bytes / 2);
        }
    }

    /// The heap only grows between collections, so telling of its size around each one misses no
    /// peak, and keeps a shared gauge off the path of every allocation.
    fn publish_size(&self) {
        count!(
            "heap.allocated",
            (self.bytes - self.surviving_bytes) as u64,
            unit = "bytes",
            help = "The size of all objects ever allocated."
        );
        HeapGauge::Size.set(self.bytes as i64);
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.publish_size();
    }
}
