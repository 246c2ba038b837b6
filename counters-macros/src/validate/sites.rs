//! The rules for an on-the-spot macro.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, Result};

use super::{entry, name, only_uses_existing, ratio};
use crate::errors::bail;
use crate::grammar::{Key, Kind, Place};
use crate::model::{Group, Origin, Site, Target};
use crate::parse::Forwarded;
use crate::parse::options::{Options, Text};
use crate::tokens::ungroup;

pub fn validate(Forwarded { kind, root, tokens }: Forwarded) -> Result<Site> {
    let mut options = Options::default();
    options.read(tokens, kind, Place::Site)?;
    let example = kind.site_example();
    let Some(first) = options.positional.first() else {
        let first_option = options.settings.first();
        let span = first_option.map_or_else(Span::call_site, |setting| setting.ident.span());
        return Err(syn::Error::new(
            span,
            format!("a name comes first: write `{example}`"),
        ));
    };
    let target = target(first, kind, &options)?;
    let value = options.positional.get(1).cloned();
    if value.is_none() && matches!(kind, Kind::Gauge | Kind::Histogram) {
        bail!(first, "a value follows the name: write `{example}`");
    }
    Ok(Site {
        root: options.path(Key::Crate).cloned().unwrap_or(root),
        kind,
        target,
        value,
        key: options.expr(Key::Keyed).cloned(),
        label: options.expr(Key::Label).cloned(),
    })
}

fn target(first: &Expr, kind: Kind, options: &Options) -> Result<Target> {
    if let Some(name) = name(first)? {
        let mut entry = entry(name, Text::EMPTY, first.span(), options);
        if kind == Kind::Ratio {
            entry.source = ratio(options, first)?;
        }
        return Ok(Target::Own(Group {
            kind,
            origin: Origin::Literal,
            entries: vec![entry],
        }));
    }
    match kind {
        Kind::Timer if !matches!(ungroup(first), Expr::Lit(_)) => {
            only_uses_existing(options)?;
            Ok(Target::Existing(Box::new(first.clone())))
        }
        Kind::Counter => bail!(
            first,
            "the name must be a string literal: write `count!(\"calls\", key = name)` for one that is known only at run time, or `.incr()` on a variant"
        ),
        _ => bail!(
            first,
            "the name must be a string literal: write `{}`",
            kind.site_example()
        ),
    }
}
