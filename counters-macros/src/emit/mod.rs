//! The model to tokens. Nothing here can fail.
//!
//! Every path is absolute. Locals are hygienic; items cannot be, so their names start with
//! `__Counters` or `__COUNTERS`, and they live in blocks of their own.

pub mod enums;
pub mod functions;
mod futures;
mod group;
pub mod sites;
pub mod twins;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path};

use crate::grammar::Kind;

/// Spells the runtime's names for one kind of entry.
struct Runtime<'a> {
    root: &'a Path,
    private: TokenStream,
    kind: Kind,
}

impl<'a> Runtime<'a> {
    fn new(root: &'a Path, kind: Kind) -> Self {
        Self {
            root,
            private: quote!(#root::__private),
            kind,
        }
    }

    fn kind_name(&self) -> Ident {
        format_ident!("{}", format!("{:?}", self.kind))
    }

    /// The trait that the derive implements for the runtime.
    fn declared(&self) -> TokenStream {
        let (private, kind) = (&self.private, self.kind_name());
        quote!(#private::Declared<#private::kind::#kind>)
    }

    /// The trait that users call, and its derive.
    fn public_trait(&self) -> TokenStream {
        let (root, name) = (self.root, format_ident!("{}", self.kind.derive()));
        quote!(#root::#name)
    }
}

/// Underlines the user's tokens in an error, while lints still see generated code.
fn at(tokens: &impl Spanned) -> Span {
    Span::mixed_site().located_at(tokens.span())
}

/// `&(expr)`, such that a type error underlines `expr`.
fn borrow(expr: &impl ToTokens) -> TokenStream {
    quote_spanned!(at(expr)=> &(#expr))
}

/// A local variable that the user's code cannot see.
fn local(name: &str) -> Ident {
    format_ident!("__counters_{name}", span = Span::mixed_site())
}
