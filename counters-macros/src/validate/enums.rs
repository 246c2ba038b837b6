//! The rules for a derive's input.

use std::collections::HashMap;

use heck::ToSnakeCase;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Fields, GenericParam, Generics, Ident, Result};

use super::{entry, flags, given_name, is_skipped, ratio, read_helpers};
use crate::errors::{Errors, bail};
use crate::grammar::{Key, Kind, Place};
use crate::model::{Entry, Enum, Flag, Group, Origin, Source, Variant};
use crate::parse::docs;
use crate::parse::options::{Options, Text};
use crate::{root, tokens};

/// Whatever is wrong is left out of the result, so that the type still implements its traits.
pub fn validate(input: DeriveInput, kind: Kind, errors: &mut Errors) -> Enum {
    let mut options = Options::default();
    errors.check(read_helpers(&mut options, &input.attrs, kind, Place::Enum));
    let variants = errors.check(variants_of(&input, kind));

    let mut scope = Scope {
        kind,
        options: &options,
        generics: &input.generics,
        entries: Vec::new(),
        positions: HashMap::new(),
        derived_names: HashMap::new(),
    };
    let mut kept = Vec::new();
    for variant in variants.iter().flatten() {
        if let Some(entry) = errors.check(scope.entry_for(variant)).flatten() {
            scope
                .positions
                .insert(variant.ident.to_string(), scope.entries.len());
            scope.entries.push(entry);
            let is_unit = matches!(variant.fields, Fields::Unit);
            kept.push(Variant {
                ident: variant.ident.clone(),
                is_unit,
            });
        }
    }

    let origin = match options.text(Key::Prefix) {
        Some(prefix) => Origin::Prefixed(prefix),
        None => Origin::Enum(snake_case(&input.ident)),
    };
    Enum {
        root: options.path(Key::Crate).cloned().unwrap_or_else(root::find),
        group: Group {
            kind,
            origin,
            entries: scope.entries,
        },
        exhaustive: variants.as_ref().is_some_and(|all| all.len() == kept.len()),
        variants: kept,
        flags: flags(&options),
        has_deprecated: is_deprecated(&input.attrs)
            || variants
                .iter()
                .flatten()
                .any(|variant| is_deprecated(&variant.attrs)),
        ident: input.ident,
        generics: input.generics,
    }
}

fn variants_of(input: &DeriveInput, kind: Kind) -> Result<Vec<&syn::Variant>> {
    let keyword = match &input.data {
        Data::Enum(data) => return Ok(data.variants.iter().collect()),
        Data::Struct(data) => data.struct_token.to_token_stream(),
        Data::Union(data) => data.union_token.to_token_stream(),
    };
    let (derive, noun) = (kind.derive(), kind.attribute());
    bail!(
        keyword,
        "`{derive}` needs an enum: write `enum`, with one variant for each {noun}"
    )
}

fn is_deprecated(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident("deprecated"))
}

fn snake_case(ident: &Ident) -> String {
    ident.unraw().to_string().to_snake_case()
}

/// What a variant is checked against.
struct Scope<'a> {
    kind: Kind,
    options: &'a Options,
    generics: &'a Generics,
    entries: Vec<Entry>,
    /// Of each variant in `entries`.
    positions: HashMap<String, usize>,
    derived_names: HashMap<String, &'a Ident>,
}

impl<'a> Scope<'a> {
    fn entry_for(&mut self, variant: &'a syn::Variant) -> Result<Option<Entry>> {
        let mut own = Options::default();
        read_helpers(&mut own, &variant.attrs, self.kind, Place::Variant)?;
        if is_skipped(&own)? {
            return Ok(None);
        }
        if let Some(original) = own.path(Key::TwinOf) {
            let position = self.positions.get(&original.to_token_stream().to_string());
            let mut twin = position.map(|&position| self.entries[position].clone());
            twin.iter_mut()
                .for_each(|twin| twin.flags.extend([Flag::Background]));
            return Ok(twin);
        }

        let source = self.source(variant, &own)?;
        let given = given_name(&own)?;
        let renamed = given.is_some().then_some(Flag::Renamed);
        let name = given.map_or_else(|| self.derived_name(&variant.ident), Ok)?;
        let help = docs::whole(&variant.attrs);
        let mut entry = entry(name, help, variant.ident.span(), &own.within(self.options));
        entry.flags.extend(renamed);
        if matches!(source, Source::Computed(_)) {
            // A `peak` on the enum is meant for the gauges that can have one.
            entry.flags.remove(&Flag::Peak);
        }
        Ok(Some(Entry { source, ..entry }))
    }

    fn derived_name(&mut self, ident: &'a Ident) -> Result<Text> {
        let name = snake_case(ident);
        let attribute = self.kind.attribute();
        let advice = || format!("write `#[{attribute}(name = \"..\")]` on it");
        if name.is_empty() {
            bail!(ident, "`{ident}` gives an empty name: {}", advice());
        }
        if let Some(other) = self.derived_names.insert(name.clone(), ident) {
            bail!(
                ident,
                "`{ident}` would be named \"{name}\", as `{other}` is: {}",
                advice()
            );
        }
        Ok(Text::Known(name))
    }

    fn source(&self, variant: &syn::Variant, own: &Options) -> Result<Source> {
        if self.kind == Kind::Ratio {
            return ratio(own, &variant.ident);
        }
        if let Some(function) = own.expr(Key::Computed) {
            if let Some(other) = own.get(Key::Peak).or(own.get(Key::Nested)) {
                let other = &other.ident;
                bail!(
                    other,
                    "a computed gauge is only read, so it cannot be `{other}`: remove one of the two"
                );
            }
            return Ok(Source::Computed(Box::new(function.clone())));
        }
        match own.get(Key::Nested) {
            Some(nested) => self.nested(variant, &nested.ident),
            None => Ok(Source::Recorded),
        }
    }

    fn nested(&self, variant: &syn::Variant, option: &Ident) -> Result<Source> {
        let derive = self.kind.derive();
        let mut fields = variant.fields.members().zip(&variant.fields);
        let (Some((member, field)), None) = (fields.next(), fields.next()) else {
            let ident = &variant.ident;
            bail!(
                option,
                "`nested` needs exactly one field, an enum that derives `{derive}`: write `{ident}(Inner)`"
            );
        };
        let payload = &field.ty;
        for parameter in &self.generics.params {
            let ident = match parameter {
                GenericParam::Type(parameter) => &parameter.ident,
                GenericParam::Const(parameter) => &parameter.ident,
                GenericParam::Lifetime(_) => continue,
            };
            if tokens::mentions(payload.to_token_stream(), &ident.to_string()) {
                bail!(
                    payload,
                    "the rows of a `nested` variant cannot depend on `{ident}`: write a concrete enum that derives `{derive}`"
                );
            }
        }
        Ok(Source::Nested {
            field: member,
            payload: Box::new(payload.clone()),
        })
    }
}
