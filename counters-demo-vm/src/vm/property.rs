//! Getting, setting and invoking properties, through inline caches.

use super::{Fault, Frame, Vm};
use crate::bytecode::{Op, Reg};
use crate::heap::{Access, BoundMethod, Class, Closure, Gc, Instance, Shape, Value};

/// How many shapes a site remembers for the JIT.
const HISTORY: usize = 4;

impl<'s> Vm<'s> {
    #[inline(always)]
    pub(super) fn get_property(
        &mut self,
        frame: &Frame<'s>,
        dst: Reg,
        object: Reg,
        site: u32,
    ) -> Result<(), Fault> {
        let receiver = frame.registers.get(object);
        let instance = receiver
            .as_object::<Instance>()
            .ok_or(Fault::GetOnNonInstance)?;
        let value = match self.access(frame, site, instance.shape())? {
            Access::Field(slot) => instance.field(slot),
            Access::Method(method) => self.bind(frame, receiver, method),
            Access::AddField(..) => unreachable!("only an assignment adds a field"),
        };
        frame.registers.set(dst, value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn set_property(
        &mut self,
        frame: &Frame<'s>,
        object: Reg,
        src: Reg,
        site: u32,
    ) -> Result<(), Fault> {
        let instance = frame
            .registers
            .get(object)
            .as_object::<Instance>()
            .ok_or(Fault::SetOnNonInstance)?;
        let value = frame.registers.get(src);
        match self.access(frame, site, instance.shape())? {
            Access::Field(slot) => instance.set_field(slot, value),
            Access::AddField(slot, shape) => instance.add_field(slot, value, shape, &mut self.heap),
            Access::Method(_) => unreachable!("an assignment hides a method"),
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn invoke(
        &mut self,
        frame: &Frame<'s>,
        base: Reg,
        argc: u8,
        site: u32,
    ) -> Result<Option<Frame<'s>>, Fault> {
        let instance = frame
            .registers
            .get(base)
            .as_object::<Instance>()
            .ok_or(Fault::InvokeOnNonInstance)?;
        match self.access(frame, site, instance.shape())? {
            Access::Method(method) => self.callee_frame(frame, method, base, argc).map(Some),
            Access::Field(slot) => self.call_value(frame, instance.field(slot), base, argc),
            Access::AddField(..) => unreachable!("only an assignment adds a field"),
        }
    }

    pub(super) fn super_method(
        &mut self,
        frame: &Frame<'s>,
        class: Reg,
        site: u32,
    ) -> Result<Gc<Closure>, Fault> {
        let class = frame
            .registers
            .get(class)
            .as_object::<Class>()
            .expect("`Inherit` checked it");
        match self.access(frame, site, class.empty_shape())? {
            Access::Method(method) => Ok(method),
            Access::Field(_) | Access::AddField(..) => unreachable!("an empty shape has no fields"),
        }
    }

    pub(super) fn bind(
        &mut self,
        frame: &Frame<'s>,
        receiver: Value,
        method: Gc<Closure>,
    ) -> Value {
        self.safepoint(frame);
        self.heap.alloc(BoundMethod { receiver, method }).into()
    }

    #[inline(always)]
    fn access(&mut self, frame: &Frame<'s>, site: u32, shape: Gc<Shape>) -> Result<Access, Fault> {
        match frame.closure.function.caches[site as usize].entry.get() {
            Some((cached, access)) if cached == shape.id => Ok(access),
            _ => self.cache_miss(frame, site, shape),
        }
    }

    #[inline(never)]
    fn cache_miss(
        &mut self,
        frame: &Frame<'s>,
        site: u32,
        shape: Gc<Shape>,
    ) -> Result<Access, Fault> {
        let function = frame.closure.function;
        let name = function.chunk.sites[site as usize].name;
        let access = if matches!(frame.op(), Op::SetProperty { .. }) {
            self.safepoint(frame);
            shape.setter(name, &mut self.heap)
        } else {
            shape.getter(name).ok_or(Fault::UndefinedProperty(name))?
        };
        let cache = &function.caches[site as usize];
        cache.entry.set(Some((shape.id, access)));
        let mut history = cache.history.borrow_mut();
        if history.len() < HISTORY && history.iter().all(|(seen, _)| *seen != shape.id) {
            history.push((shape.id, access));
        }
        Ok(access)
    }
}
