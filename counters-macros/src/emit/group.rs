//! The statics that describe a group, for every kind and place.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use super::Runtime;
use crate::grammar::Kind;
use crate::model::{Entry, Flag, Flags, Group, Origin, Source};
use crate::parse::options::Term;
use crate::tokens;

impl Runtime<'_> {
    /// Declares `__COUNTERS_GROUP` and `__COUNTERS_SLOTS`, and hands the group to the linker.
    pub(super) fn statics(&self, group: &Group, len: &TokenStream) -> TokenStream {
        let (private, kind) = (&self.private, self.kind_name());
        let entries = group.entries.iter().map(|entry| self.entry(entry));
        let origin = self.origin(&group.origin);
        quote! {
            static __COUNTERS_SLOTS: [#private::Slot; #len] = #private::slots();
            static __COUNTERS_GROUP: #private::Group = #private::Group {
                kind: #private::Kind::#kind,
                origin: #origin,
                module: ::core::module_path!(),
                file: ::core::file!(),
                entries: &[#(#entries),*],
                slots: &__COUNTERS_SLOTS,
                state: #private::GroupState::new(),
            };
            #private::register!(__COUNTERS_GROUP);
        }
    }

    /// A block that declares a group of one recorded entry, and gives its `Site`.
    ///
    /// A program can have thousands, so this is one static and one call: half the build time of
    /// what `statics` emits.
    pub(super) fn site(&self, group: &Group) -> TokenStream {
        let (private, kind) = (&self.private, self.kind_name());
        let entry @ Entry {
            name, help, unit, ..
        } = &group.entries[0];
        let (origin, line, flags) = (
            self.origin(&group.origin),
            line(entry),
            self.flags(&entry.flags),
        );
        let marker = matches!(group.origin, Origin::Function).then(|| {
            quote!(
                enum __CountersHere {}
            )
        });
        quote!({
            #marker
            static __COUNTERS_SITE: #private::Single = #private::Single::new(
                &__COUNTERS_SITE,
                #private::Kind::#kind,
                #origin,
                [#name, #help, #unit, ::core::module_path!(), ::core::file!()],
                #line,
                #flags,
            );
            #private::register!(__COUNTERS_SITE.group);
            __COUNTERS_SITE.site(#flags)
        })
    }

    fn origin(&self, origin: &Origin) -> TokenStream {
        let private = &self.private;
        match origin {
            Origin::Enum(name) => quote!(#private::Origin::Enum(#name)),
            Origin::Prefixed(prefix) => quote!(#private::Origin::Prefixed(#prefix)),
            Origin::Literal => quote!(#private::Origin::Literal),
            Origin::Function => {
                quote!(#private::Origin::Function(::core::any::type_name::<__CountersHere>))
            }
        }
    }

    pub(super) fn flags(&self, flags: &Flags) -> TokenStream {
        let private = &self.private;
        let mut names = flags.iter().map(|flag| {
            format_ident!(
                "{}",
                match flag {
                    Flag::Detail => "DETAIL",
                    Flag::ThreadSpecific => "THREAD_SPECIFIC",
                    Flag::Background => "BACKGROUND",
                    Flag::Renamed => "RENAMED",
                    Flag::Always => "ALWAYS",
                    Flag::Histogram => "HISTOGRAM",
                    Flag::Peak => "PEAK",
                }
            )
        });
        let first = names.next().unwrap_or_else(|| format_ident!("NONE"));
        quote!(#private::Flags::#first #(.with(#private::Flags::#names))*)
    }

    fn entry(&self, entry: &Entry) -> TokenStream {
        let private = &self.private;
        let Entry {
            name, help, unit, ..
        } = entry;
        let line = line(entry);
        let flags = self.flags(&entry.flags);
        let source = match &entry.source {
            Source::Recorded => quote!(Recorded),
            Source::Nested { payload, .. } => {
                let payload = self.as_declared(payload);
                quote!(Nested(#payload::group))
            }
            Source::Computed(function) => quote!(Computed(#function)),
            Source::Ratio { of, to } => {
                let [of, to] = [of, to].map(|terms| terms.iter().map(|term| self.term(term)));
                quote!(Ratio { of: &[#(#of),*], to: &[#(#to),*] })
            }
        };
        quote! {
            #private::Entry {
                name: #name,
                help: #help,
                unit: #unit,
                line: #line,
                flags: #flags,
                source: #private::Source::#source,
            }
        }
    }

    fn term(&self, term: &Term) -> TokenStream {
        let private = &self.private;
        let counters = Runtime::new(self.root, Kind::Counter);
        match term {
            Term::Variant(variant) => {
                let counters = counters.public_trait();
                let variant = quote_spanned!(variant.span()=> &#variant);
                quote!(#private::Term::Counter(|| #counters::id(#variant)))
            }
            Term::Total(ty) => {
                let ty = counters.as_declared(ty);
                quote!(#private::Term::Total(#ty::group))
            }
            Term::Name(name) => quote!(#private::Term::Name(#name)),
        }
    }

    /// `<T as Declared<Kind>>`, for use outside the scope of the enum's lifetimes.
    pub(super) fn as_declared(&self, ty: &Type) -> TokenStream {
        let (ty, declared) = (with_static_lifetimes(ty.to_token_stream()), self.declared());
        quote!(<#ty as #declared>)
    }
}

fn line(entry: &Entry) -> TokenStream {
    quote_spanned!(entry.span=> ::core::line!())
}

fn with_static_lifetimes(ty: TokenStream) -> TokenStream {
    let mut after_quote = false;
    let replace = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (token, std::mem::replace(&mut after_quote, is_quote)) {
            (TokenTree::Ident(lifetime), true) => Ident::new("static", lifetime.span()).into(),
            (TokenTree::Group(group), _) => {
                let inner = with_static_lifetimes(group.stream());
                tokens::group(group.delimiter(), group.span(), inner).into()
            }
            (token, _) => token,
        }
    };
    ty.into_iter().map(replace).collect()
}
