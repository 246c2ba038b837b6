//! Classes, instances, and the hidden classes that say where an instance keeps its fields.

use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::iter;
use std::num::NonZeroU64;
use std::rc::Rc;

use counters_core::jit::Layout;
use rustc_hash::FxHashMap;

use super::{Array, Closure, Gc, Heap, Value};
use crate::bytecode::{INIT, Symbol};

/// A class. Its methods are all added before any other code runs, and never change.
pub struct Class {
    pub name: Rc<str>,
    /// Keeps alive the methods that this class overrides, for calls through `super`.
    pub(super) superclass: Cell<Option<Gc<Class>>>,
    pub(super) methods: RefCell<FxHashMap<Symbol, Gc<Closure>>>,
    initializer: Cell<Option<Gc<Closure>>>,
    pub(crate) empty_shape: Cell<Option<Gc<Shape>>>,
}

impl Class {
    pub fn create(heap: &mut Heap, name: Rc<str>) -> Gc<Self> {
        let class = heap.alloc(Self {
            name,
            superclass: Cell::default(),
            methods: RefCell::default(),
            initializer: Cell::default(),
            empty_shape: Cell::default(),
        });
        class
            .empty_shape
            .set(Some(Shape::create(heap, class, Rc::default(), 0)));
        class
    }

    pub fn inherit(&self, superclass: Gc<Class>) {
        self.superclass.set(Some(superclass));
        self.methods
            .borrow_mut()
            .clone_from(&superclass.methods.borrow());
        self.initializer.set(superclass.initializer());
    }

    pub fn add_method(&self, name: Symbol, method: Gc<Closure>) {
        self.methods.borrow_mut().insert(name, method);
        if name == INIT {
            self.initializer.set(Some(method));
        }
    }

    pub fn initializer(&self) -> Option<Gc<Closure>> {
        self.initializer.get()
    }

    /// The shape of a new instance.
    pub fn empty_shape(&self) -> Gc<Shape> {
        self.empty_shape
            .get()
            .expect("set when the class was created")
    }
}

/// Names a shape. Unlike an address, it is never reused, so it can outlive the shape.
pub type ShapeId = NonZeroU64;

/// A hidden class: a class, and the fields that its instance has, in order.
pub struct Shape {
    pub id: ShapeId,
    pub class: Gc<Class>,
    /// How the inline-cache profiler knows the shape, from its first miss on.
    pub layout: OnceCell<Layout>,
    /// Shared along a chain of transitions, so it may hold slots past `len`.
    slots: Rc<RefCell<FxHashMap<Symbol, u32>>>,
    len: u32,
    pub(super) transitions: RefCell<FxHashMap<Symbol, Gc<Shape>>>,
}

/// How to get or set one property of the objects of one shape.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Access {
    Field(u32),
    Method(Gc<Closure>),
    /// Store a new field in this slot, and take on this shape.
    AddField(u32, Gc<Shape>),
}

impl Shape {
    fn create(
        heap: &mut Heap,
        class: Gc<Class>,
        slots: Rc<RefCell<FxHashMap<Symbol, u32>>>,
        len: u32,
    ) -> Gc<Self> {
        let id = heap.new_shape_id();
        heap.alloc(Self {
            id,
            layout: OnceCell::new(),
            class,
            slots,
            len,
            transitions: RefCell::default(),
        })
    }

    pub fn getter(&self, name: Symbol) -> Option<Access> {
        let method = || {
            self.class
                .methods
                .borrow()
                .get(&name)
                .copied()
                .map(Access::Method)
        };
        self.field(name).or_else(method)
    }

    pub fn setter(&self, name: Symbol, heap: &mut Heap) -> Access {
        self.field(name).unwrap_or_else(|| {
            let mut transitions = self.transitions.borrow_mut();
            let next = transitions
                .entry(name)
                .or_insert_with(|| self.extend(name, heap));
            Access::AddField(self.len, *next)
        })
    }

    pub fn field_count(&self) -> usize {
        self.len as usize
    }

    /// The names of the fields, in slot order.
    pub fn fields(&self) -> Vec<Symbol> {
        let mut fields = vec![0; self.len as usize];
        for (&name, &slot) in self
            .slots
            .borrow()
            .iter()
            .filter(|(_, slot)| **slot < self.len)
        {
            fields[slot as usize] = name;
        }
        fields
    }

    fn field(&self, name: Symbol) -> Option<Access> {
        self.slots
            .borrow()
            .get(&name)
            .filter(|&&slot| slot < self.len)
            .copied()
            .map(Access::Field)
    }

    fn extend(&self, name: Symbol, heap: &mut Heap) -> Gc<Self> {
        let slots = if self.slots.borrow().len() == self.len as usize {
            Rc::clone(&self.slots)
        } else {
            Rc::new(RefCell::new(self.fields().into_iter().zip(0..).collect()))
        };
        slots.borrow_mut().insert(name, self.len);
        Self::create(heap, self.class, slots, self.len + 1)
    }
}

pub struct Instance {
    pub(crate) shape: Cell<Gc<Shape>>,
    pub(crate) inline: [Cell<Value>; Self::INLINE_FIELDS],
    /// The slots after the inline ones. Only `add_field` replaces it.
    pub(crate) overflow: UnsafeCell<Array<Cell<Value>>>,
}

impl Instance {
    pub const INLINE_FIELDS: usize = 6;

    pub fn new(class: Gc<Class>) -> Self {
        Self {
            shape: Cell::new(class.empty_shape()),
            inline: [const { Cell::new(Value::NIL) }; Self::INLINE_FIELDS],
            overflow: UnsafeCell::default(),
        }
    }

    /// Whether adding the field in `slot` needs more room. The number of slots then doubles.
    pub fn grows_at(slot: u32) -> bool {
        let inline = Self::INLINE_FIELDS as u32;
        slot.is_multiple_of(inline) && (slot / inline).is_power_of_two()
    }

    pub fn shape(&self) -> Gc<Shape> {
        self.shape.get()
    }

    /// The number of slots, whether or not a field is using them.
    pub fn capacity(&self) -> u32 {
        (Self::INLINE_FIELDS + self.overflow().len()) as u32
    }

    pub fn field(&self, slot: u32) -> Value {
        self.slot(slot).get()
    }

    pub fn set_field(&self, slot: u32, value: Value) {
        self.slot(slot).set(value);
    }

    pub fn add_field(&self, slot: u32, value: Value, shape: Gc<Shape>, heap: &mut Heap) {
        if Self::grows_at(slot) {
            let more = iter::repeat_n(Cell::new(Value::NIL), slot as usize);
            heap.charge(more.len() * size_of::<Value>());
            let grown = self.overflow().iter().cloned().chain(more).collect();
            // SAFETY: no reference into `overflow` leaves this impl, and none is held here.
            unsafe { *self.overflow.get() = grown };
        }
        self.set_field(slot, value);
        self.shape.set(shape);
    }

    fn slot(&self, slot: u32) -> &Cell<Value> {
        let slot = slot as usize;
        self.inline
            .get(slot)
            .unwrap_or_else(|| &self.overflow()[slot - Self::INLINE_FIELDS])
    }

    fn overflow(&self) -> &[Cell<Value>] {
        // SAFETY: the only write is in `add_field`, while no such reference exists.
        unsafe { &*self.overflow.get() }
    }
}
