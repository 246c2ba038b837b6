//! Finds the path by which the user's crate knows `counters-core`.

use proc_macro_crate::{FoundCrate, crate_name};
use syn::{Path, parse_quote};

pub fn find() -> Path {
    let renamed = match crate_name("counters-core") {
        Ok(FoundCrate::Name(name)) => syn::parse_str(&format!("::r#{name}")).ok(),
        // The runtime calls itself `counters_core`, as do its doctests and builds without Cargo.
        Ok(FoundCrate::Itself) | Err(_) => None,
    };
    renamed.unwrap_or_else(|| parse_quote!(::counters_core))
}
