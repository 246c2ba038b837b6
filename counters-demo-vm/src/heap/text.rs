//! Strings. `s = s + x` in a loop takes linear time, because each result shares the buffer of `s`.

use std::cell::{Ref, RefCell};

use super::{Gc, Heap};

/// A Lox string: the start of a buffer.
pub struct Text {
    pub(super) buffer: Gc<TextBuffer>,
    len: usize,
    /// The sum of the bytes. It tells most strings apart without a look at them.
    checksum: u64,
}

/// It is only ever appended to, and only within its capacity.
pub struct TextBuffer(RefCell<String>);

impl TextBuffer {
    pub(super) fn capacity(&self) -> usize {
        self.0.borrow().capacity()
    }
}

impl Text {
    pub fn create(heap: &mut Heap, content: String) -> Gc<Self> {
        let text = Self {
            len: content.len(),
            checksum: content.bytes().map(u64::from).sum(),
            buffer: heap.alloc(TextBuffer(RefCell::new(content))),
        };
        heap.alloc(text)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_str(&self) -> Ref<'_, str> {
        Ref::map(self.buffer.0.borrow(), |all| &all[..self.len])
    }

    pub fn concatenate(&self, tail: &Self, heap: &mut Heap) -> Gc<Self> {
        let text = Self {
            buffer: self.buffer_with(&tail.as_str(), heap),
            len: self.len + tail.len,
            checksum: self.checksum + tail.checksum,
        };
        heap.alloc(text)
    }

    fn buffer_with(&self, tail: &str, heap: &mut Heap) -> Gc<TextBuffer> {
        /// An allocator rounds smaller requests up anyway.
        const MIN_CAPACITY: usize = 24;

        let len = self.len + tail.len();
        // The buffer is borrowed already if `tail` is in it.
        if let Ok(mut all) = self.buffer.0.try_borrow_mut()
            && all.len() == self.len
            && all.capacity() >= len
        {
            all.push_str(tail);
            return self.buffer;
        }
        let mut content = String::with_capacity(MIN_CAPACITY.max(len + self.len / 2));
        content.push_str(&self.as_str());
        content.push_str(tail);
        heap.alloc(TextBuffer(RefCell::new(content)))
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.checksum == other.checksum && *self.as_str() == *other.as_str()
    }
}
