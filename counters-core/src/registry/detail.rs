//! Switches detail on and off by rewriting slots, so that recording checks no flag.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::flatten::Item;
use super::{REGISTRY, Row, changed, family};
use crate::declare::{Flags, Group, Slot};
use crate::memory::{SysMap, SysVec, sys_map, sys_vec};

pub(super) struct Switches {
    /// What sites that are not registered yet start with.
    on: bool,
    ever_on: bool,
    sites: SysVec<DetailSite>,
    /// How many of a row's sites are on. Its ids record while any is.
    sites_on: SysMap<&'static Row, u32>,
}

struct DetailSite {
    group: &'static Group,
    slot: &'static Slot,
    row: &'static Row,
    flags: Flags,
    on: bool,
}

impl Switches {
    pub(super) const fn new() -> Self {
        Self {
            on: false,
            ever_on: false,
            sites: sys_vec(),
            sites_on: sys_map(),
        }
    }

    pub(super) fn bind(&mut self, item: &Item, row: &'static Row) {
        let Item { group, slot, .. } = *item;
        let flags = item.about.flags;
        let is_detail = flags.has(Flags::DETAIL);
        let on = self.on || !is_detail;
        if is_detail {
            self.sites.push(DetailSite {
                group,
                slot,
                row,
                flags,
                on,
            });
        }
        let sites_on = self.sites_on.entry(row).or_default();
        *sites_on += u32::from(on);
        if self.ever_on {
            mark_ever_on(row);
        }
        switch(row, *sites_on > 0);
        slot.bind(row, flags, on);
    }

    fn set(&mut self, on: bool, chosen: impl Fn(&Group) -> bool) {
        for site in &mut self.sites {
            if site.on != on && chosen(site.group) {
                site.on = on;
                let sites_on = self.sites_on.entry(site.row).or_default();
                *sites_on = if on { *sites_on + 1 } else { *sites_on - 1 };
                switch(site.row, *sites_on > 0);
                site.slot.bind(site.row, site.flags, on);
            }
        }
    }
}

/// Switches the ids of a row, of its halves and of its keys.
pub(super) fn switch(row: &'static Row, on: bool) {
    for row in row.and_keys() {
        for row in row.parts().chain([row]) {
            row.slot.bind(row, row.site().flags, on);
        }
    }
    if on {
        mark_ever_on(row);
    }
}

fn mark_ever_on(row: &'static Row) {
    row.parts()
        .for_each(|part| part.ever_on.store(true, Relaxed));
}

pub(crate) fn set_detail(on: bool) {
    let mut registry = REGISTRY.lock();
    registry.detail.on = on;
    registry.detail.ever_on |= on;
    registry.detail.set(on, |_| true);
    if registry.has_linked {
        changed();
    }
}

pub(crate) fn set_detail_of(group: &'static Group, on: bool) {
    if crate::ON {
        family(group);
        REGISTRY.lock().detail.set(on, |own| ptr::eq(own, group));
        changed();
    }
}
