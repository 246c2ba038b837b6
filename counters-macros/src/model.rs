//! Valid declarations: what `validate` hands to `emit`.

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, Generics, Ident, Member, Path, Type};

use crate::grammar::Kind;
use crate::parse::options::{Term, Text};

/// One enum, on-the-spot macro or function: the runtime's `Group`.
pub struct Group {
    pub kind: Kind,
    pub origin: Origin,
    pub entries: Vec<Entry>,
}

impl Group {
    /// Whether these are counters that all spell the same unit.
    pub fn has_total(&self) -> bool {
        let mut units = self
            .entries
            .iter()
            .map(|entry| entry.unit.to_token_stream().to_string());
        let first = units.next();
        self.kind == Kind::Counter && first.is_none_or(|first| units.all(|unit| unit == first))
    }
}

pub enum Origin {
    Enum(String),
    Prefixed(Text),
    Literal,
    Function,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Text,
    pub help: Text,
    pub unit: Text,
    pub span: Span,
    pub flags: Flags,
    pub source: Source,
}

pub type Flags = BTreeSet<Flag>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flag {
    Detail,
    ThreadSpecific,
    Background,
    Renamed,
    Always,
    Histogram,
    Peak,
}

#[derive(Clone)]
pub enum Source {
    Recorded,
    Nested { field: Member, payload: Box<Type> },
    Computed(Box<Expr>),
    Ratio { of: Vec<Term>, to: Vec<Term> },
}

/// A derive's input.
pub struct Enum {
    pub root: Path,
    pub ident: Ident,
    pub generics: Generics,
    pub group: Group,
    /// The variant behind each of the group's entries.
    pub variants: Vec<Variant>,
    /// Whether every value of the type has an entry.
    pub exhaustive: bool,
    /// The options that stand on the enum.
    pub flags: Flags,
    pub has_deprecated: bool,
}

pub struct Variant {
    pub ident: Ident,
    pub is_unit: bool,
}

/// What a site or function records to.
pub enum Target {
    /// An entry that it declares itself: a group of one.
    Own(Group),
    /// A variant or id from elsewhere.
    Existing(Box<Expr>),
}

/// An on-the-spot macro.
pub struct Site {
    pub root: Path,
    pub kind: Kind,
    pub target: Target,
    pub value: Option<Expr>,
    pub key: Option<Expr>,
    pub label: Option<Expr>,
}

/// The instrumentation of one function.
pub struct Probe {
    pub root: Path,
    pub kind: Kind,
    pub target: Target,
}

/// An annotated item, with a decision made for each function in it.
pub enum Planned {
    Function(Box<crate::parse::item::Function>, Box<Probe>),
    Container {
        head: TokenStream,
        body: crate::parse::item::Braces<Vec<Planned>>,
    },
    Unchanged(TokenStream),
}
