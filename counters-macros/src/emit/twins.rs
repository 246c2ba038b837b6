//! The enum of `counters!` and its like: the user's, with twins and the derive.
//!
//! The rest is left to the derive, which sees the enum after `cfg` has been applied.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ItemEnum, Path, parse_quote};

use super::Runtime;
use crate::grammar::Kind;
use crate::validate::twins::Twins;

pub fn emit(item: &ItemEnum, twins: &Twins, kind: Kind, root: &Path) -> TokenStream {
    let helper = format_ident!("{}", kind.attribute());
    let mut item = item.clone();
    // At the end, so that the user's variants keep their discriminants.
    item.variants
        .extend(twins.pairs.iter().map(|(original, twin)| {
            let ident = &original.ident;
            let doc = format!("The background row of `{ident}`, on any thread.");
            let mut variant = syn::Variant {
                ident: twin.clone(),
                discriminant: None,
                ..(*original).clone()
            };
            variant.attrs.retain(|attr| attr.path().is_ident("cfg"));
            variant.attrs.extend([
                parse_quote!(#[doc = #doc]),
                parse_quote!(#[allow(dead_code)]),
                parse_quote!(#[#helper(__twin_of = #ident)]),
            ]);
            variant
        }));
    let derive = Runtime::new(root, kind).public_trait();
    let root = (!twins.has_root).then(|| quote!(#[#helper(crate = #root)]));
    quote!(#[derive(#derive)] #root #item)
}
