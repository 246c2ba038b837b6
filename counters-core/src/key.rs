//! Keys: strings and integers that are known only at run time.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::limits::KEY_BYTES;

/// A string or an integer that breaks a counter or timer down.
///
/// A key is copied the first time that a thread sees it, so it need not be `'static`. An integer
/// and the string of its digits are the same key.
#[diagnostic::on_unimplemented(note = "a key is a string or an integer")]
pub trait Key {
    #[doc(hidden)]
    fn value(&self) -> KeyValue<'_>;
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum KeyValue<'a> {
    Text(&'a str),
    Signed(i128),
    Unsigned(u128),
}

macro_rules! keys {
    ($key:ident => $value:expr; $($type:ty),*) => {$(
        impl Key for $type {
            #[inline(always)]
            fn value(&self) -> KeyValue<'_> {
                let $key = self;
                $value
            }
        }
    )*};
}

keys!(key => KeyValue::Text(key); str, String, Box<str>, Cow<'_, str>);
keys!(key => KeyValue::Text(key); std::rc::Rc<str>, std::sync::Arc<str>);
keys!(key => KeyValue::Signed(*key as i128); i8, i16, i32, i64, isize);
keys!(key => KeyValue::Signed(*key); i128);
keys!(key => KeyValue::Unsigned(*key as u128); u8, u16, u32, u64, usize);
keys!(key => KeyValue::Unsigned(*key); u128);

impl<K: Key + ?Sized> Key for &K {
    #[inline(always)]
    fn value(&self) -> KeyValue<'_> {
        K::value(self)
    }
}

impl<K: Key + ?Sized> Key for &mut K {
    #[inline(always)]
    fn value(&self) -> KeyValue<'_> {
        K::value(self)
    }
}

/// Three words that are equal for equal keys. For an integer or a short string they are the key,
/// so finding one compares no text.
#[derive(Clone, Copy, Eq)]
pub(crate) struct Fingerprint(pub(crate) [u64; 3]);

/// The last word is a string's length, or one of these.
const NEGATIVE: u64 = u64::MAX;
const NOT_NEGATIVE: u64 = u64::MAX - 1;

const SHORT: usize = 16;

impl<'a> KeyValue<'a> {
    #[inline(always)]
    pub(crate) fn fingerprint(self) -> Fingerprint {
        let integer = |bits: u128, tag| [bits as u64, (bits >> 64) as u64, tag];
        Fingerprint(match self {
            Self::Signed(value @ ..0) => integer(value as u128, NEGATIVE),
            Self::Signed(value) => integer(value as u128, NOT_NEGATIVE),
            Self::Unsigned(value) => integer(value, NOT_NEGATIVE),
            Self::Text(text) => {
                let [first, second] = words(text.as_bytes());
                [first, second, text.len() as u64]
            }
        })
    }

    /// What must also match, when equal fingerprints do not prove that keys are equal.
    #[inline(always)]
    pub(crate) fn text_to_compare(self) -> Option<&'a [u8]> {
        matches!(self, Self::Text(text) if text.len() > SHORT).then(|| self.text_to_keep())
    }

    #[inline]
    pub(crate) fn text_to_keep(self) -> &'a [u8] {
        match self {
            Self::Text(text) => &text.as_bytes()[..text.len().min(KEY_BYTES)],
            Self::Signed(_) | Self::Unsigned(_) => &[],
        }
    }

    /// The key as snapshots show it.
    pub(crate) fn spell(self) -> String {
        self.fingerprint().spell(self.text_to_keep())
    }
}

/// Every byte of a short string, by reading from both ends; or a hash of a long one.
#[inline(always)]
fn words(bytes: &[u8]) -> [u64; 2] {
    if bytes.len() > SHORT {
        [FixedState::default().hash_one(bytes), 0]
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [*first, *last].map(u64::from_le_bytes)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [*first, *last].map(|half| u32::from_le_bytes(half).into())
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        let ends = u16::from_le_bytes([first, last]);
        [ends.into(), bytes[bytes.len() / 2].into()]
    } else {
        [0, 0]
    }
}

impl Fingerprint {
    #[inline(always)]
    pub(crate) fn hash(self) -> usize {
        // Any constants with well-mixed bits do: these are the fractions of the roots of 2 and 3.
        let [first, second, tag] = self.0;
        let product = u128::from(first ^ 0x6a09_e667_f3bc_c909)
            * u128::from((second ^ 0xbb67_ae85_84ca_a73b).wrapping_add(tag << 1));
        ((product as u64 ^ (product >> 64) as u64) >> 32) as usize >> 1
    }

    /// The key that has this fingerprint and kept this text.
    pub(crate) fn spell(self, text: &[u8]) -> String {
        let [first, second, tag] = self.0;
        let integer = u128::from(second) << 64 | u128::from(first);
        let kept = String::from_utf8_lossy(text);
        match tag {
            NEGATIVE => (integer as i128).to_string(),
            NOT_NEGATIVE => integer.to_string(),
            len if len > KEY_BYTES as u64 => format!("{kept}…{first:016x}"),
            _ => kept.into_owned(),
        }
    }
}

impl PartialEq for Fingerprint {
    /// Word by word: a derived comparison goes through memory.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let ([a, b, c], [x, y, z]) = (self.0, other.0);
        (a ^ x) | (b ^ y) | (c ^ z) == 0
    }
}
