//! Memory for the recording side.
//!
//! It all comes from [`System`], because the global allocator may itself be recording, under its
//! own lock. What another thread can see is never freed, so readers need no lock and no epoch.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{fmt, hint, ptr, slice};

use crate::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};

pub(crate) type SysVec<T> = allocator_api2::vec::Vec<T, System>;
pub(crate) type SysBox<T> = allocator_api2::boxed::Box<T, System>;
pub(crate) type SysMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState, System>;

pub(crate) const fn sys_vec<T>() -> SysVec<T> {
    SysVec::new_in(System)
}

pub(crate) const fn sys_map<K, V>() -> SysMap<K, V> {
    SysMap::with_hasher_in(foldhash::fast::FixedState::with_seed(0), System)
}

pub(crate) fn leak<T>(value: T) -> &'static T {
    SysBox::leak(SysBox::new_in(value, System))
}

pub(crate) fn leak_slice<T>(items: impl IntoIterator<Item = T>) -> &'static [T] {
    let mut all = sys_vec();
    all.extend(items);
    all.leak()
}

/// `len` words of zero, whose pages the system need not provide until they are written.
pub(crate) fn leak_zeros(len: usize) -> &'static [Word] {
    let layout = Layout::array::<Word>(len.max(1)).expect("callers ask for a bounded length");
    // SAFETY: the layout's size is not zero.
    let words = unsafe { System.alloc_zeroed(layout) };
    if words.is_null() {
        handle_alloc_error(layout);
    }
    // SAFETY: the block holds `len` words, zero is a valid word, and it is never freed.
    unsafe { slice::from_raw_parts(words.cast(), len) }
}

/// A string that is built without the global allocator.
pub(crate) struct Text(SysVec<u8>);

impl Text {
    pub(crate) const fn new() -> Self {
        Self(sys_vec())
    }

    pub(crate) fn of(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self::new();
        // Only a `Display` that fails could fail this, and then what it wrote is kept.
        _ = fmt::write(&mut text, arguments);
        text
    }

    pub(crate) fn push(&mut self, part: &str) {
        self.0.extend_from_slice(part.as_bytes());
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    pub(crate) fn leak(self) -> &'static str {
        str::from_utf8(self.0.leak()).unwrap_or_default()
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.push(part);
        Ok(())
    }
}

/// A number that one thread writes, with no locked instruction, and that any thread may read.
#[derive(Debug, Default)]
#[repr(transparent)]
pub(crate) struct Word(AtomicU64);

impl Word {
    pub(crate) const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    #[inline(always)]
    pub(crate) fn sub(&self, amount: u64) {
        self.add(amount.wrapping_neg());
    }

    /// Whoever [acquires](Self::acquire) this value sees all that was written before it.
    #[inline(always)]
    pub(crate) fn publish(&self, value: u64) {
        self.0.store(value, Release);
    }

    #[inline(always)]
    pub(crate) fn acquire(&self) -> u64 {
        self.0.load(Acquire)
    }
}

impl Clone for Word {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

/// A byte of text that one thread writes and any thread may read.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Byte(AtomicU8);

impl Byte {
    pub(crate) fn get(&self) -> u8 {
        self.0.load(Relaxed)
    }

    pub(crate) fn set(&self, value: u8) {
        self.0.store(value, Relaxed);
    }
}

impl Clone for Byte {
    fn clone(&self) -> Self {
        Self(AtomicU8::new(self.get()))
    }
}

/// An atomic `Option<&'static T>`.
pub(crate) struct AtomicRef<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> AtomicRef<T> {
    pub(crate) const fn none() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or came from a `&'static T`, which `set` released.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: impl Into<Option<&'static T>>) {
        let pointer = value.into().map_or(ptr::null(), ptr::from_ref);
        self.0.store(pointer.cast_mut(), Release);
    }
}

impl<T> Default for AtomicRef<T> {
    fn default() -> Self {
        Self::none()
    }
}

impl<T> Clone for AtomicRef<T> {
    fn clone(&self) -> Self {
        let copy = Self::none();
        copy.set(self.get());
        copy
    }
}

impl<T> fmt::Debug for AtomicRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An array that one thread writes and grows while others read it.
///
/// Growing copies it and leaves the old one behind for readers, who then see older values. Sizes
/// double, so all the old arrays together are smaller than the current one.
pub(crate) struct Growable<T: 'static> {
    items: AtomicPtr<T>,
    len: AtomicUsize,
    shares: PhantomData<&'static T>,
}

impl<T> Growable<T> {
    pub(crate) const fn new() -> Self {
        Self {
            items: AtomicPtr::new(ptr::dangling_mut()),
            len: AtomicUsize::new(0),
            shares: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn items(&self) -> &'static [T] {
        let len = self.len.load(Acquire);
        let items = self.items.load(Acquire);
        // SAFETY: the pointer is dangling or an array's. Saying so saves callers a check.
        unsafe { hint::assert_unchecked(!items.is_null()) };
        // SAFETY: an array is published before its length, and is never freed or replaced by a
        // shorter one. So the array that is loaded second has at least `len` items.
        unsafe { slice::from_raw_parts(items, len) }
    }

    /// The item at `index`, without a second look at the length.
    ///
    /// # Safety
    ///
    /// This thread must have seen a length that is greater than `index`.
    #[inline(always)]
    pub(crate) unsafe fn get_unchecked(&self, index: usize) -> &'static T {
        // SAFETY: the array never shrinks, so the caller's promise still holds.
        unsafe { &*self.items.load(Relaxed).add(index) }
    }
}

impl<T: Clone> Growable<T> {
    /// The item at `index`, growing to hold it. Callers take turns, or else growth loses writes.
    #[inline]
    pub(crate) fn reach(&self, index: usize) -> &'static T
    where
        T: Default,
    {
        self.reach_with(index, T::default)
    }

    /// The same, where `blank` makes the new items.
    #[inline]
    pub(crate) fn reach_with(&self, index: usize, blank: impl Fn() -> T) -> &'static T {
        let known = self.items().get(index);
        known.unwrap_or_else(|| &self.grow(index + 1, blank)[index])
    }

    #[cold]
    fn grow(&self, least: usize, blank: impl Fn() -> T) -> &'static [T] {
        let old = self.items();
        let item = |at| old.get(at).cloned().unwrap_or_else(&blank);
        let new = leak_slice((0..least.next_power_of_two().max(16)).map(item));
        self.items.store(new.as_ptr().cast_mut(), Release);
        self.len.store(new.len(), Release);
        new
    }
}

impl<T> Default for Growable<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A list that one thread at a time appends to while others read it.
pub(crate) struct List<T: 'static> {
    items: Growable<AtomicRef<T>>,
    len: AtomicUsize,
}

impl<T> List<T> {
    pub(crate) const fn new() -> Self {
        Self {
            items: Growable::new(),
            len: AtomicUsize::new(0),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len.load(Acquire)
    }

    pub(crate) fn push(&self, item: &'static T) {
        let len = self.len();
        self.items.reach(len).set(item);
        self.len.store(len + 1, Release);
    }

    /// The items that it has now.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &'static T> + Clone + use<T> {
        let len = self.len();
        self.items.items()[..len].iter().filter_map(AtomicRef::get)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}
