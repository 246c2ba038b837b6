//! Hands stores to threads, by name, and takes them back.

use super::Store;
use crate::limits::THREAD_NAMES;
use crate::memory::{List, SysMap, SysVec, Text, leak, sys_map, sys_vec};
use crate::sync::Lock;

/// Every store, in use or not.
pub(crate) static STORES: List<Store> = List::new();

static POOL: Lock<SysMap<&'static str, Shelf>> = Lock::new(sys_map());

const LATER_NAMES: &str = "(other threads)";

struct Shelf {
    name: &'static str,
    made: u32,
    free: SysVec<&'static Store>,
}

pub(super) fn take(name: &str) -> &'static Store {
    let mut pool = POOL.lock();
    let name = match pool.get(name) {
        Some(shelf) => shelf.name,
        None if pool.len() < THREAD_NAMES => Text::of(format_args!("{name}")).leak(),
        None => LATER_NAMES,
    };
    let shelf = pool.entry(name).or_insert_with(|| Shelf {
        name,
        made: 0,
        free: sys_vec(),
    });
    shelf.free.pop().unwrap_or_else(|| {
        let store = leak(Store::new(name, shelf.made));
        shelf.made += 1;
        STORES.push(store);
        store
    })
}

pub(super) fn give_back(store: &'static Store) {
    if let Some(shelf) = POOL.lock().get_mut(store.name) {
        shelf.free.push(store);
    }
}
