//! The marking half of the collector.

use super::{
    BoundMethod, Class, Closure, Function, Gc, Instance, Native, Shape, Text, TextBuffer, Upvalue,
    Value,
};

/// What the collector needs to know about a type of object.
pub trait Trace {
    /// Shows `marker` each object that this one keeps alive.
    fn trace(&self, _marker: &mut Marker) {}

    /// Roughly how much memory the object owns outside its pool.
    fn extra_bytes(&self) -> usize {
        0
    }
}

/// Finds live objects. It keeps a work list, so a long chain of objects needs no deep recursion.
#[derive(Default)]
pub struct Marker {
    pending: Vec<*const dyn Trace>,
    live_bytes: usize,
    values_seen: usize,
}

impl Marker {
    pub fn object<T: Trace + 'static>(&mut self, object: Gc<T>) {
        if object.mark() {
            self.live_bytes += size_of::<T>() + object.extra_bytes();
            self.pending.push(&raw const *object);
        }
    }

    pub fn objects<T: Trace + 'static>(&mut self, objects: impl IntoIterator<Item = Gc<T>>) {
        objects.into_iter().for_each(|object| self.object(object));
    }

    pub fn value(&mut self, value: Value) {
        self.values_seen += 1;
        if value.bits() <= Value::ABSENT.bits() {
            return;
        }
        self.objects(value.as_object::<Instance>());
        self.objects(value.as_object::<Text>());
        self.objects(value.as_object::<Closure>());
        self.objects(value.as_object::<Class>());
        self.objects(value.as_object::<BoundMethod>());
        self.objects(value.as_object::<Native>());
    }

    pub(super) fn values_seen(&self) -> usize {
        self.values_seen
    }

    /// Marks all that the objects shown so far can reach, and returns their total size.
    pub(super) fn finish(mut self) -> usize {
        while let Some(object) = self.pending.pop() {
            // SAFETY: it came from a live `Gc`, and nothing is freed while marking.
            unsafe { &*object }.trace(&mut self);
        }
        self.live_bytes
    }
}

impl Trace for Function {}

impl Trace for Native {}

impl Trace for Text {
    fn trace(&self, marker: &mut Marker) {
        marker.object(self.buffer);
    }
}

impl Trace for TextBuffer {
    fn extra_bytes(&self) -> usize {
        self.capacity()
    }
}

impl Trace for Closure {
    fn trace(&self, marker: &mut Marker) {
        marker.objects(self.upvalues.iter().copied());
    }

    fn extra_bytes(&self) -> usize {
        size_of_val(&*self.upvalues)
    }
}

impl Trace for Upvalue {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.variable().get());
    }
}

impl Trace for BoundMethod {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.receiver);
        marker.object(self.method);
    }
}

impl Trace for Class {
    fn trace(&self, marker: &mut Marker) {
        marker.object(self.empty_shape());
        marker.objects(self.superclass.get());
        marker.objects(self.methods.borrow().values().copied());
    }
}

impl Trace for Shape {
    fn trace(&self, marker: &mut Marker) {
        marker.object(self.class);
        marker.objects(self.transitions.borrow().values().copied());
    }
}

impl Trace for Instance {
    fn trace(&self, marker: &mut Marker) {
        marker.object(self.shape());
        (0..self.capacity()).for_each(|slot| marker.value(self.field(slot)));
    }

    fn extra_bytes(&self) -> usize {
        (self.capacity() as usize - Self::INLINE_FIELDS) * size_of::<Value>()
    }
}
