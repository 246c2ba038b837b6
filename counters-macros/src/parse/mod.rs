//! Tokens to syntax. Enums need nothing here: syn's `DeriveInput` is their syntax.

pub mod docs;
pub mod fragments;
pub mod item;
pub mod options;

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Path, Result, Token};

use crate::grammar::Kind;

/// What a `macro_rules!` of the runtime passes on: `counter, $crate, <the user's tokens>`.
pub struct Forwarded {
    pub kind: Kind,
    pub root: Path,
    pub tokens: TokenStream,
}

impl Parse for Forwarded {
    fn parse(input: ParseStream) -> Result<Self> {
        let name: Ident = input.parse()?;
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| name == kind.attribute())
            .ok_or_else(|| syn::Error::new(name.span(), "expected a kind of entry"))?;
        input.parse::<Token![,]>()?;
        let root = input.call(Path::parse_mod_style)?;
        input.parse::<Token![,]>()?;
        let tokens = input.parse()?;
        Ok(Self { kind, root, tokens })
    }
}

/// Parses `T` until the input ends.
pub fn repeated<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}
