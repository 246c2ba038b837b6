//! A Lox value in 64 bits.
//!
//! A number is its IEEE bits. Everything else is a NaN that arithmetic never produces, with a
//! [`Tag`] in the top 16 bits and an address or a small integer in the other 48.

use std::cell::Cell;
use std::fmt;

use super::{BoundMethod, Class, Closure, Gc, Instance, Native, Text};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(u64);

#[derive(Clone, Copy)]
pub enum Tag {
    Singleton = 0xfff9,
    Text,
    Closure,
    Instance,
    Class,
    BoundMethod,
    Native,
}

impl Tag {
    pub const SHIFT: u32 = 48;

    pub const fn bits(self) -> u64 {
        (self as u64) << Self::SHIFT
    }
}

/// A type of object that a [`Value`] can point to. No two types share a tag.
pub trait Tagged {
    const TAG: Tag;
}

macro_rules! tagged {
    ($($name:ident),*) => {$(
        impl Tagged for $name {
            const TAG: Tag = Tag::$name;
        }
    )*};
}
tagged!(Text, Closure, Instance, Class, BoundMethod, Native);

impl Value {
    /// The lowest bit pattern that is not a number. False and true follow it, in that order.
    pub const NIL: Self = Self(Tag::Singleton.bits());
    pub const FALSE: Self = Self(Self::NIL.0 + 1);
    /// The absence of a value, as in a global that is not yet defined. Programs never see it.
    pub const ABSENT: Self = Self(Self::NIL.0 + 3);

    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Views zeroed memory as values. The OS supplies such memory only as it is touched.
    ///
    /// # Safety
    /// Every word must be zero.
    pub unsafe fn zeroed_cells(words: &mut [u64]) -> &[Cell<Self>] {
        // SAFETY: both wrappers are transparent, and zero bits are the number 0.
        unsafe { &*(std::ptr::from_mut(words) as *const [Cell<Self>]) }
    }

    pub fn is_absent(self) -> bool {
        self.0 == Self::ABSENT.0
    }

    pub fn is_truthy(self) -> bool {
        self.0.wrapping_sub(Self::NIL.0) > 1
    }

    pub fn as_number(self) -> Option<f64> {
        (self.0 < Self::NIL.0).then(|| f64::from_bits(self.0))
    }

    pub fn as_object<T: Tagged>(self) -> Option<Gc<T>> {
        // SAFETY: only `From<Gc<T>>` makes a value with this tag.
        (self.0 >> Tag::SHIFT == T::TAG as u64)
            .then(|| unsafe { Gc::from_address(self.0 ^ T::TAG.bits()) })
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        debug_assert!(number.to_bits() < Self::NIL.0);
        Self(number.to_bits())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self(Self::FALSE.0 + u64::from(truth))
    }
}

impl<T: Tagged> From<Gc<T>> for Value {
    fn from(object: Gc<T>) -> Self {
        debug_assert_eq!(object.address() >> Tag::SHIFT, 0);
        Self(T::TAG.bits() | object.address())
    }
}

/// Lox's `==`.
impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        if let Some(number) = self.as_number() {
            return number == f64::from_bits(other.0);
        }
        self.0 == other.0
            || matches!((self.as_object::<Text>(), other.as_object::<Text>()), (Some(a), Some(b)) if *a == *b)
    }
}

/// What `print` shows.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.as_number() {
            if number.is_nan() {
                f.write_str("nan")
            } else {
                number.fmt(f)
            }
        } else if let Some(text) = self.as_object::<Text>() {
            f.write_str(&text.as_str())
        } else if let Some(closure) = self.as_object::<Closure>() {
            write!(f, "<fn {}>", closure.function.chunk.name())
        } else if let Some(bound) = self.as_object::<BoundMethod>() {
            Self::from(bound.method).fmt(f)
        } else if let Some(class) = self.as_object::<Class>() {
            f.write_str(&class.name)
        } else if let Some(instance) = self.as_object::<Instance>() {
            write!(f, "{} instance", instance.shape().class.name)
        } else if self.as_object::<Native>().is_some() {
            f.write_str("<native fn>")
        } else if self.0 == Self::NIL.0 {
            f.write_str("nil")
        } else {
            self.is_truthy().fmt(f)
        }
    }
}
