//! A boxed slice that generated code can read.

use std::ops::Deref;
use std::ptr::NonNull;

/// Like `Box<[T]>`, but its first word is promised to be the pointer to the items.
#[repr(C)]
pub struct Array<T> {
    items: NonNull<T>,
    len: usize,
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = NonNull::from(Box::leak(Box::<[T]>::from_iter(items)));
        Self {
            items: items.cast(),
            len: items.len(),
        }
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self {
            items: NonNull::dangling(),
            len: 0,
        }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: these are the parts of a boxed slice that we own.
        unsafe { NonNull::slice_from_raw_parts(self.items, self.len).as_ref() }
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        // SAFETY: these are the parts of a boxed slice that we own.
        drop(unsafe {
            Box::from_raw(NonNull::slice_from_raw_parts(self.items, self.len).as_ptr())
        });
    }
}
