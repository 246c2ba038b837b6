//! What an on-the-spot macro expands to.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Expr;

use super::{Runtime, at, borrow, local};
use crate::grammar::Kind;
use crate::model::{Site, Target};

pub fn emit(site: &Site) -> TokenStream {
    let runtime = Runtime::new(&site.root, site.kind);
    let private = &runtime.private;
    let value = &site.value;
    match (site.kind, &site.target) {
        (Kind::Timer, target) => scope(&runtime, target, site.key.as_ref(), site.label.as_ref()),
        (Kind::Counter, target) => count(&runtime, target, value.as_ref(), site.key.as_ref()),
        (Kind::Gauge, Target::Own(group)) => {
            let site = runtime.site(group);
            quote!(#private::set_gauge(#site, #value))
        }
        (Kind::Histogram, Target::Own(group)) => {
            let site = runtime.site(group);
            quote!(#private::record(#site, #value))
        }
        (Kind::Ratio, Target::Own(group)) => {
            let statics = runtime.statics(group, &quote!(1));
            quote!(const _: () = { #statics };)
        }
        (_, Target::Existing(_)) => unreachable!("only counters and timers use an existing entry"),
    }
}

/// An expression that adds `amount`, or 1.
pub(super) fn count(
    runtime: &Runtime,
    target: &Target,
    amount: Option<&Expr>,
    key: Option<&Expr>,
) -> TokenStream {
    let private = &runtime.private;
    let amount = amount.map_or_else(|| quote!(1), |amount| quote!(#amount));
    match (target, key.map(borrow)) {
        (Target::Own(group), None) => {
            let site = runtime.site(group);
            quote!(#private::count(#site, #amount))
        }
        (Target::Own(group), Some(key)) => {
            let (site, first, second) = (runtime.site(group), local("amount"), local("key"));
            // Evaluates the two in the order in which they are written.
            quote! {
                match (#amount, #key) {
                    (#first, #second) => #private::count_keyed(#site, #second, #first),
                }
            }
        }
        (Target::Existing(counter), _) => {
            // A method call, so that a `CounterId` serves as well as a variant.
            let counters = runtime.public_trait();
            let incr = quote_spanned!(at(counter)=> (#counter).incr());
            quote!({
                use #counters as _;
                #incr
            })
        }
    }
}

/// Statements that time the rest of the block.
pub(super) fn scope(
    runtime: &Runtime,
    target: &Target,
    key: Option<&Expr>,
    label: Option<&Expr>,
) -> TokenStream {
    let private = &runtime.private;
    let enter = match (target, key.map(borrow)) {
        (Target::Own(group), None) => {
            let site = runtime.site(group);
            quote!(#private::enter(#site))
        }
        (Target::Own(group), Some(key)) => {
            let site = runtime.site(group);
            quote!(#private::enter_keyed(#site, #key))
        }
        (Target::Existing(timer), None) => {
            let timer = borrow(timer);
            quote!(#private::enter_timer(#timer))
        }
        (Target::Existing(timer), Some(key)) => {
            let timer = borrow(timer);
            quote!(#private::enter_timer_keyed(#timer, #key))
        }
    };
    let scope = local("scope");
    match label.map(borrow) {
        None => quote!(let #scope = #enter;),
        Some(label) => quote! {
            let mut #scope = #enter;
            if #private::tracing() {
                #scope.label(#label);
            }
        },
    }
}
