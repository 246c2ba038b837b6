//! The rules for `#[timed]` and `#[counted]`: which functions get which probe.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Attribute, Expr, Result};

use super::{entry, given_name, is_skipped, only_uses_existing};
use crate::errors::{Errors, bail};
use crate::grammar::{Key, Kind, Place};
use crate::model::{Group, Origin, Planned, Probe, Target};
use crate::parse::item::{Container, Function, Item};
use crate::parse::options::{Options, Text};
use crate::parse::{docs, repeated};
use crate::root;
use crate::tokens::{self, ungroup};

pub fn validate(kind: Kind, args: TokenStream, item: TokenStream, errors: &mut Errors) -> Planned {
    let mut planner = Planner {
        kind,
        errors,
        consumed: 0,
    };
    let mut options = Options::default();
    let read = options.read(args, kind, Place::Function);
    let wanted = planner.decide(read.map(|()| options), &Options::default());

    let mut items: Vec<Item> = repeated.parse2(item.clone()).unwrap_or_default();
    match (items.pop(), items.is_empty()) {
        (Some(Item::Function(function)), true) => planner.function(function, wanted.as_ref(), true),
        (Some(Item::Container(container)), true) => planner.container(container, wanted.as_ref()),
        _ => {
            if wanted.is_some() {
                errors.check(misplaced(kind, item.clone()));
            }
            Planned::Unchanged(item)
        }
    }
}

/// Refuses an item that holds no function body.
fn misplaced(kind: Kind, item: TokenStream) -> Result<()> {
    let attribute = kind.function_attribute();
    let mut tokens = item.into_iter();
    let word = tokens.find(|token| matches!(token, TokenTree::Ident(word) if word != "pub"));
    bail!(
        word,
        "`#[{attribute}]` needs a function body: write it on a function that has one, an impl, a trait or an inline module"
    )
}

struct Planner<'a> {
    kind: Kind,
    errors: &'a mut Errors,
    /// How many attributes of members have been taken off so far.
    consumed: usize,
}

impl Planner<'_> {
    /// The options in force under an attribute, or `None` if it skips or is wrong.
    fn decide(&mut self, own: Result<Options>, outer: &Options) -> Option<Options> {
        let kind = self.kind;
        let decided = own.and_then(|own| {
            if is_skipped(&own)? {
                return Ok(None);
            }
            check(&own, kind)?;
            let inherits_entry = !names_an_entry(&own);
            let mut options = own.within(outer);
            if inherits_entry {
                options.positional.clone_from(&outer.positional);
            }
            Ok(Some(options))
        });
        self.errors.check(decided).flatten()
    }

    /// Takes a member's own attribute off, so that it needs no import and expands only once.
    /// Gives the options in force for the member, and whether it asked for them itself.
    fn member_options(
        &mut self,
        attrs: &mut Vec<Attribute>,
        outer: Option<&Options>,
    ) -> (Option<Options>, bool) {
        let Some(position) = attrs.iter().position(|attr| self.is_ours(attr)) else {
            return (outer.cloned(), false);
        };
        self.consumed += 1;
        let mut own = Options::default();
        let read = own.read_attribute(&attrs.remove(position), self.kind, Place::Function);
        (
            self.decide(read.map(|()| own), outer.unwrap_or(&Options::default())),
            true,
        )
    }

    fn is_ours(&self, attr: &Attribute) -> bool {
        let last = attr.path().segments.last();
        last.is_some_and(|last| last.ident == self.kind.function_attribute())
    }

    /// Whether `attr` is ours, and would record under the function's own path.
    fn is_bare(&self, attr: &Attribute) -> bool {
        let mut options = Options::default();
        self.is_ours(attr)
            && options
                .read_attribute(attr, self.kind, Place::Function)
                .is_ok()
            && !names_an_entry(&options)
    }

    fn function(
        &mut self,
        function: Box<Function>,
        options: Option<&Options>,
        explicit: bool,
    ) -> Planned {
        let attribute = self.kind.function_attribute();
        let mut options = options;
        if let Some(repeat) = function.attrs.iter().find(|attr| self.is_bare(attr))
            && options
                .take_if(|options| !names_an_entry(options))
                .is_some()
        {
            self.errors.at(
                repeat,
                format!("`#[{attribute}]` is given twice: remove one"),
            );
        }
        if let Some((token, what)) = obstacle(&function)
            && options.take().is_some()
            && explicit
        {
            self.errors.at(token, format!("a {what} cannot be {attribute}: remove `#[{attribute}]`, or put it on the caller"));
        }
        match options {
            Some(options) => {
                let probe = probe(&function, self.kind, options);
                Planned::Function(function, Box::new(probe))
            }
            None => Planned::Unchanged(function.with_body(&function.body.content)),
        }
    }

    fn container(&mut self, container: Container, options: Option<&Options>) -> Planned {
        let Container { attrs, head, body } = container;
        let body = body.map(|members| self.members(members, options));
        Planned::Container {
            head: quote!(#(#attrs)* #head),
            body,
        }
    }

    fn members(&mut self, members: Vec<Item>, outer: Option<&Options>) -> Vec<Planned> {
        let consumed_before = self.consumed;
        let mut imports = Vec::new();
        let mut planned = Vec::new();
        for member in members {
            planned.push(match member {
                Item::Function(mut function) => {
                    let (options, explicit) = self.member_options(&mut function.attrs, outer);
                    self.function(function, options.as_ref(), explicit)
                }
                Item::Container(mut container) => {
                    let (options, _) = self.member_options(&mut container.attrs, outer);
                    self.container(container, options.as_ref())
                }
                Item::Use(import) => {
                    if self.may_import_attribute(&import) {
                        imports.push(planned.len());
                    }
                    Planned::Unchanged(import.into_token_stream())
                }
                Item::Other(tokens) => Planned::Unchanged(tokens),
            });
        }
        // An import that served only an attribute that was taken off is not the user's mistake.
        if self.consumed > consumed_before {
            for position in imports {
                if let Planned::Unchanged(import) = &mut planned[position] {
                    *import = quote!(#[allow(unused_imports)] #import);
                }
            }
        }
        planned
    }

    fn may_import_attribute(&self, import: &syn::ItemUse) -> bool {
        tokens::any(import.tree.to_token_stream(), &|token| match token {
            TokenTree::Ident(word) => word == self.kind.function_attribute(),
            TokenTree::Punct(punct) => punct.as_char() == '*',
            _ => false,
        })
    }
}

fn names_an_entry(options: &Options) -> bool {
    options.has(Key::Name) || !options.positional.is_empty()
}

fn check(options: &Options, kind: Kind) -> Result<()> {
    given_name(options)?;
    let Some(existing) = options.positional.first() else {
        return Ok(());
    };
    if matches!(ungroup(existing), Expr::Lit(_)) {
        let attribute = kind.function_attribute();
        bail!(
            existing,
            "expected a variant or an option: for a name, write `#[{attribute}(name = \"..\")]`"
        );
    }
    only_uses_existing(options)
}

/// What keeps a function from calling the runtime.
fn obstacle(function: &Function) -> Option<(TokenStream, &'static str)> {
    if let Some(constness) = function.sig.constness {
        return Some((constness.into_token_stream(), "`const fn`"));
    }
    let naked = function.attrs.iter().find(|attr| {
        attr.path().is_ident("unsafe") && tokens::mentions(attr.to_token_stream(), "naked")
    })?;
    Some((naked.to_token_stream(), "naked function"))
}

fn probe(function: &Function, kind: Kind, options: &Options) -> Probe {
    let target = if let Some(existing) = options.positional.first() {
        Target::Existing(Box::new(existing.clone()))
    } else {
        let (origin, name) = match options.text(Key::Name) {
            Some(name) => (Origin::Literal, name),
            None => (Origin::Function, Text::EMPTY),
        };
        let entry = entry(
            name,
            docs::summary(&function.attrs),
            function.sig.ident.span(),
            options,
        );
        Target::Own(Group {
            kind,
            origin,
            entries: vec![entry],
        })
    };
    let root = options.path(Key::Crate).cloned().unwrap_or_else(root::find);
    Probe { root, kind, target }
}
