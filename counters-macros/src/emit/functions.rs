//! What `#[timed]` and `#[counted]` do to an item.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Runtime, futures, sites};
use crate::grammar::Kind;
use crate::model::{Planned, Probe};
use crate::parse::item::Function;

pub fn emit(planned: Planned) -> TokenStream {
    match planned {
        Planned::Function(function, probe) => instrument(*function, &probe),
        Planned::Container { head, mut body } => {
            let members: TokenStream = body.content.drain(..).map(emit).collect();
            let body = body.around(members);
            quote!(#head #body)
        }
        Planned::Unchanged(tokens) => tokens,
    }
}

fn instrument(function: Function, probe: &Probe) -> TokenStream {
    let runtime = Runtime::new(&probe.root, probe.kind);
    let statement = if probe.kind == Kind::Counter {
        let count = sites::count(&runtime, &probe.target, None, None);
        quote!(#count;)
    } else if function.sig.asyncness.is_some() {
        return futures::time_async_fn(function, &runtime, &probe.target);
    } else if let Some(timed) = futures::time_async_trait_fn(&function, &runtime, &probe.target) {
        return timed;
    } else {
        sites::scope(&runtime, &probe.target, None, None)
    };
    // Clippy objects to items that follow a statement.
    let (items, rest) = function.split_body();
    function.with_body(quote!(#items #statement #rest))
}
