//! Getting, setting and invoking properties, through inline caches.

use counters_core::jit::{CacheSite, Layout, LayoutInfo, SiteInfo, SourcePosition};
use counters_core::prelude::*;

use super::{Fault, Frame, Vm};
use crate::bytecode::{Op, PropertySite, Reg};
use crate::heap::{Access, BoundMethod, CacheEntry, Class, Closure, Gc, Instance, Shape, Value};

/// The profiler gets no names for a longer shape: listing them at each added field is quadratic.
const MAX_DESCRIBED_FIELDS: usize = 64;

#[derive(Counters)]
enum Cache {
    /// Property lookups for the shape that their site saw last.
    Hit,
    /// Property lookups for any other shape.
    Miss,
}

ratio!("cache.hit_rate", of = Cache::Hit, to = total(Cache));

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
        match frame.closure.function.caches[site as usize].latest.get() {
            Some(entry) if entry.shape == shape.id => {
                Cache::Hit.incr();
                entry.site.hit();
                Ok(entry.access)
            }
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
        let cache = &frame.closure.function.caches[site as usize];
        let entry = match cache.recall(shape.id) {
            Some(entry) => entry,
            None => self.look_up(frame, site, shape)?,
        };
        let cached = cache.latest.replace(Some(entry));
        Cache::Miss.incr();
        entry
            .site
            .miss(entry.layout, cached.map(|cached| cached.layout));
        Ok(entry.access)
    }

    fn look_up(
        &mut self,
        frame: &Frame<'s>,
        site: u32,
        shape: Gc<Shape>,
    ) -> Result<CacheEntry, Fault> {
        let function = frame.closure.function;
        let (cache, site) = (
            &function.caches[site as usize],
            function.chunk.sites[site as usize],
        );
        let access = if matches!(frame.op(), Op::SetProperty { .. }) {
            self.safepoint(frame);
            shape.setter(site.name, &mut self.heap)
        } else {
            shape
                .getter(site.name)
                .ok_or(Fault::UndefinedProperty(site.name))?
        };
        let entry = CacheEntry {
            shape: shape.id,
            access,
            site: cache
                .latest
                .get()
                .map_or_else(|| self.describe_site(frame, site), |cached| cached.site),
            layout: *shape.layout.get_or_init(|| self.describe_shape(&shape)),
        };
        cache.remember(entry);
        Ok(entry)
    }

    #[cold]
    fn describe_site(&self, frame: &Frame<'s>, site: PropertySite) -> CacheSite {
        CacheSite::new(SiteInfo {
            function: frame.closure.function.chunk.full_name(),
            offset: frame.pc as u32,
            property: self.name(site.name).to_owned(),
            position: Some(SourcePosition {
                file: self.path.to_string(),
                line: site.line,
                column: site.column,
            }),
        })
    }

    #[cold]
    fn describe_shape(&self, shape: &Shape) -> Layout {
        let fields = if shape.field_count() <= MAX_DESCRIBED_FIELDS {
            shape
                .fields()
                .into_iter()
                .map(|field| self.name(field).to_owned())
                .collect()
        } else {
            vec![format!("over {MAX_DESCRIBED_FIELDS} fields")]
        };
        Layout::new(LayoutInfo {
            name: shape.class.name.to_string(),
            fields,
            dictionary: false,
        })
    }
}
