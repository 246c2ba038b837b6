//! Which variants of an enum in `counters!` and its like get a background twin.

use std::collections::HashSet;

use quote::format_ident;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, ItemEnum};

use super::read_helpers;
use crate::errors::Errors;
use crate::grammar::{Key, Kind, Place};
use crate::parse::options::Options;

pub struct Twins<'a> {
    pub pairs: Vec<(&'a syn::Variant, Ident)>,
    /// Whether the enum has a `crate = ..` of its own.
    pub has_root: bool,
}

pub fn validate<'a>(item: &'a ItemEnum, kind: Kind, errors: &mut Errors) -> Twins<'a> {
    let read = |attrs: &[Attribute], place| {
        let mut options = Options::default();
        // The derive reads the same options, and reports what is wrong with them.
        read_helpers(&mut options, attrs, kind, place).ok();
        options
    };
    let outer = read(&item.attrs, Place::Enum);
    let taken: HashSet<Ident> = item
        .variants
        .iter()
        .map(|variant| variant.ident.unraw())
        .collect();

    let mut pairs = Vec::new();
    for variant in &item.variants {
        let options = read(&variant.attrs, Place::Variant).within(&outer);
        if !options.has(Key::ThreadSpecific) || options.has(Key::Skip) {
            continue;
        }
        let twin = format_ident!("{}Background", variant.ident);
        match taken.get(&twin) {
            Some(clash) => errors.at(
                clash,
                format!("`{twin}` is generated for the thread-specific `{}`: remove or rename this variant", variant.ident),
            ),
            None => pairs.push((variant, twin)),
        }
    }
    Twins {
        pairs,
        has_root: outer.has(Key::Crate),
    }
}
