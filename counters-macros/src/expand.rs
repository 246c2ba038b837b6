//! Each macro as parse, validate and emit, on tokens that tests can make too.

use std::env;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{Item, Result};

use crate::errors::Errors;
use crate::grammar::Kind;
use crate::parse::fragments::Parenthesize;
use crate::parse::{Forwarded, repeated};
use crate::{emit, validate};

pub fn derive(kind: Kind, input: TokenStream) -> TokenStream {
    with_errors(|errors| {
        let model = validate::enums::validate(syn::parse2(input)?, kind, errors);
        Ok(emit::enums::emit(&model))
    })
}

pub fn attribute(kind: Kind, args: TokenStream, item: TokenStream) -> TokenStream {
    with_errors(|errors| {
        let planned = validate::functions::validate(kind, args, item, errors);
        Ok(emit::functions::emit(planned))
    })
}

pub fn site(input: TokenStream) -> TokenStream {
    with_errors(|_| {
        Ok(emit::sites::emit(&validate::sites::validate(syn::parse2(
            input,
        )?)?))
    })
}

pub fn enums(input: TokenStream) -> TokenStream {
    with_errors(|errors| {
        let Forwarded { kind, root, tokens } = syn::parse2(input)?;
        let expand = |mut item: Item| match &mut item {
            Item::Enum(item) => {
                Parenthesize.visit_item_enum_mut(item);
                let twins = validate::twins::validate(item, kind, errors);
                emit::twins::emit(item, &twins, kind, &root)
            }
            other => {
                let name = kind.attribute();
                errors.at(
                    &*other,
                    format!(
                        "`{name}s!` declares enums: write `enum`, with one variant for each {name}"
                    ),
                );
                quote!(#other)
            }
        };
        Ok(repeated.parse2(tokens)?.into_iter().map(expand).collect())
    })
}

/// Appends [`package_id`] to a static's name, and imports it under the name that it had.
pub fn versioned(item: TokenStream) -> TokenStream {
    with_errors(|_| {
        // linkme's statics have no initialiser, so syn would not parse this.
        let mut tokens: Vec<_> = item.into_iter().collect();
        let is_keyword = |token: &_| matches!(token, TokenTree::Ident(word) if word == "static");
        let name = tokens
            .iter_mut()
            .skip_while(|token| !is_keyword(token))
            .nth(1);
        let Some(TokenTree::Ident(name)) = name else {
            return Err(syn::Error::new(Span::call_site(), "expected a static"));
        };
        let versioned = format_ident!("{name}_{:X}", package_id());
        let alias = std::mem::replace(name, versioned.clone());
        Ok(quote!(#(#tokens)* pub use #versioned as #alias;))
    })
}

/// Tells the package being compiled from other copies of it: by its version, and by the two folders
/// in which Cargo names a registry or a git revision. The rest of the path differs between machines.
fn package_id() -> u64 {
    let folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let source: Vec<_> = folder.iter().rev().take(2).collect();
    let version =
        env::var("CARGO_PKG_VERSION").unwrap_or_else(|_| env!("CARGO_PKG_VERSION").into());
    BuildHasherDefault::<DefaultHasher>::new().hash_one((version, source))
}

fn with_errors(expand: impl FnOnce(&mut Errors) -> Result<TokenStream>) -> TokenStream {
    let mut errors = Errors::default();
    let output = expand(&mut errors);
    let output = errors.check(output);
    quote!(#errors #output)
}
