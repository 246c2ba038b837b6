//! Syntax to the model. The rules that every place shares are here.

pub mod enums;
pub mod functions;
pub mod sites;
pub mod twins;

use proc_macro2::Span;
use syn::{Attribute, Expr, Result};

use crate::errors::bail;
use crate::grammar::{Key, Kind, Place};
use crate::model::{Entry, Flag, Flags, Source};
use crate::parse::options::{Options, Term, Text};

/// Reads every `#[counter(..)]`, or the like for another kind, among `attrs`.
fn read_helpers(
    options: &mut Options,
    attrs: &[Attribute],
    kind: Kind,
    place: Place,
) -> Result<()> {
    let mut helpers = attrs
        .iter()
        .filter(|attr| attr.path().is_ident(kind.attribute()));
    helpers.try_for_each(|attr| options.read_attribute(attr, kind, place))
}

fn flags(options: &Options) -> Flags {
    let implied = |key| match key {
        Key::Detail => &[Flag::Detail][..],
        Key::ThreadSpecific => &[Flag::ThreadSpecific],
        Key::Always => &[Flag::Always],
        Key::Histogram => &[Flag::Histogram, Flag::Always],
        Key::Peak => &[Flag::Peak],
        _ => &[],
    };
    options
        .settings
        .iter()
        .flat_map(|setting| implied(setting.key))
        .copied()
        .collect()
}

/// An entry with the options that mean the same everywhere.
fn entry(name: Text, docs: Text, span: Span, options: &Options) -> Entry {
    Entry {
        name,
        help: options.text(Key::Help).unwrap_or(docs),
        unit: options.text(Key::Unit).unwrap_or(Text::EMPTY),
        span,
        flags: flags(options),
        source: Source::Recorded,
    }
}

/// The name that `expr` spells, if it is text.
fn name(expr: &Expr) -> Result<Option<Text>> {
    let name = Text::from_expr(expr);
    if name.as_ref().and_then(Text::known).is_some_and(is_blank) {
        bail!(expr, "{EMPTY_NAME}");
    }
    Ok(name)
}

/// The value of `name = ".."`.
fn given_name(options: &Options) -> Result<Option<Text>> {
    options.expr(Key::Name).map_or(Ok(None), name)
}

const EMPTY_NAME: &str = "a name cannot be empty: write one, such as \"cache.miss\"";

fn is_blank(name: &str) -> bool {
    name.trim().is_empty()
}

/// Whether `skip` is given. It stands alone.
fn is_skipped(options: &Options) -> Result<bool> {
    let Some(skip) = options.get(Key::Skip) else {
        return Ok(false);
    };
    let is_useless = |key| !matches!(key, Key::Skip | Key::Crate);
    if let Some(other) = options
        .settings
        .iter()
        .find(|setting| is_useless(setting.key))
    {
        bail!(
            &other.ident,
            "`{}` has no effect with `skip`: remove one of them",
            other.ident
        );
    }
    if !options.positional.is_empty() {
        bail!(
            &skip.ident,
            "`skip` records nothing: remove it, or what stands before it"
        );
    }
    Ok(true)
}

/// The operands of the ratio that is declared at `owner`.
fn ratio(options: &Options, owner: impl quote::ToTokens) -> Result<Source> {
    let (Some(of), Some(to)) = (options.terms(Key::Of), options.terms(Key::To)) else {
        bail!(
            owner,
            "a ratio needs both operands: write `of = Cache::Hit, to = total(Cache)`"
        );
    };
    for term in of.iter().chain(to) {
        if let Term::Name(name) = term
            && is_blank(&name.value())
        {
            bail!(name, "{EMPTY_NAME}");
        }
    }
    Ok(Source::Ratio {
        of: of.to_vec(),
        to: to.to_vec(),
    })
}

/// Refuses the options that describe an entry, where the entry is declared elsewhere.
fn only_uses_existing(options: &Options) -> Result<()> {
    let declares = |key| !matches!(key, Key::Crate | Key::Keyed | Key::Label);
    match options
        .settings
        .iter()
        .find(|setting| declares(setting.key))
    {
        Some(setting) => bail!(
            &setting.ident,
            "`{}` cannot change an entry that is declared elsewhere: write it on the variant",
            setting.ident
        ),
        None => Ok(()),
    }
}
