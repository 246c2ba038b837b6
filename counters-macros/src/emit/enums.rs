//! What a derive adds to an enum.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Runtime, local};
use crate::model::{Enum, Source};

pub fn emit(model: &Enum) -> TokenStream {
    let runtime = Runtime::new(&model.root, model.group.kind);
    let (private, declared, public_trait) =
        (&runtime.private, runtime.declared(), runtime.public_trait());
    let ident = &model.ident;
    let (impl_generics, type_generics, where_clause) = model.generics.split_for_impl();

    let Layout {
        offsets,
        len,
        index,
    } = layout(model, &runtime);
    let statics = runtime.statics(&model.group, &len);
    let flags = flags(model, &runtime);
    let uses = uses_of_derived_values(model);
    let total = model.group.has_total().then(
        || quote!(impl #impl_generics #private::OneUnit for #ident #type_generics #where_clause {}),
    );
    let allow = model.has_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote! {
        #allow
        const _: () = {
            #offsets
            #statics

            #[automatically_derived]
            impl #impl_generics #declared for #ident #type_generics #where_clause {
                const LEN: ::core::primitive::usize = #len;

                #[inline]
                fn group() -> &'static #private::Group {
                    &__COUNTERS_GROUP
                }

                #[inline]
                fn slots() -> &'static [#private::Slot] {
                    &__COUNTERS_SLOTS
                }

                #[inline]
                fn index(&self) -> ::core::option::Option<::core::primitive::usize> {
                    #index
                }

                #[inline]
                fn flags(&self) -> #private::Flags {
                    #flags
                }
            }

            #[automatically_derived]
            impl #impl_generics #public_trait for #ident #type_generics #where_clause {}

            #total
            #uses
        };
    }
}

/// Where each variant's slots are.
struct Layout {
    /// Declares how many slots the first 0, 1, 2.. nested variants take.
    offsets: Option<TokenStream>,
    len: TokenStream,
    /// The body of `index`.
    index: TokenStream,
}

fn layout(model: &Enum, runtime: &Runtime) -> Layout {
    let (private, declared) = (&runtime.private, runtime.declared());
    let position = |plain: usize, nested: usize| match nested {
        0 => quote!(#plain),
        _ => quote!(#plain + __COUNTERS_OFFSETS[#nested]),
    };
    let mut plain = 0;
    let mut payloads = Vec::new();
    let mut arms = Vec::new();
    for (variant, entry) in model.variants.iter().zip(&model.group.entries) {
        let (ident, start) = (&variant.ident, position(plain, payloads.len()));
        if let Source::Nested { field, payload } = &entry.source {
            let inner = local("inner");
            arms.push(quote! {
                Self::#ident { #field: #inner } => #start + <#payload as #declared>::index(#inner)?
            });
            payloads.push(runtime.as_declared(payload));
        } else {
            arms.push(quote!(Self::#ident { .. } => #start));
            plain += 1;
        }
    }

    let none = quote!(::core::option::Option::None);
    let rest = (!model.exhaustive).then(|| quote!(_ => return #none,));
    let index = if arms.is_empty() {
        none
    } else {
        quote!(::core::option::Option::Some(match self { #(#arms,)* #rest }))
    };
    // One table, because a chain of constants would hit the compiler's recursion limit.
    let offsets = (!payloads.is_empty()).then(|| {
        quote! {
            const __COUNTERS_OFFSETS: &[::core::primitive::usize] =
                &#private::running_totals([0, #(#payloads::LEN),*]);
        }
    });
    Layout {
        offsets,
        len: position(plain, payloads.len()),
        index,
    }
}

/// The body of `flags`: a constant, but for the variants that have options of their own.
fn flags(model: &Enum, runtime: &Runtime) -> TokenStream {
    let common = runtime.flags(&model.flags);
    let arms: Vec<TokenStream> = (model.variants.iter().zip(&model.group.entries))
        .filter(|(_, entry)| entry.flags != model.flags)
        .map(|(variant, entry)| {
            let (ident, flags) = (&variant.ident, runtime.flags(&entry.flags));
            quote!(Self::#ident { .. } => #flags)
        })
        .collect();
    if arms.is_empty() {
        return common;
    }
    let rest =
        (!model.exhaustive || arms.len() < model.variants.len()).then(|| quote!(_ => #common));
    quote!(match self { #(#arms,)* #rest })
}

/// A ratio or computed gauge does its job without being named again, so it is not dead code.
fn uses_of_derived_values(model: &Enum) -> TokenStream {
    let ident = &model.ident;
    let variants = (model.variants.iter().zip(&model.group.entries))
        .filter(|(variant, entry)| {
            let is_derived = matches!(entry.source, Source::Computed(_) | Source::Ratio { .. });
            is_derived && variant.is_unit && model.generics.params.is_empty()
        })
        .map(|(variant, _)| &variant.ident);
    quote!(#(const _: #ident = #ident::#variants;)*)
}
