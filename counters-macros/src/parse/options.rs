//! The one parser of argument lists, driven by the table in `grammar`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Meta, Path, Result, Token, Type, token};

use super::fragments;
use crate::errors::bail;
use crate::grammar::{Key, Kind, OPTIONS, Place, Shape, Spec};
use crate::tokens::ungroup;

/// A string that is fixed when the program is compiled.
#[derive(Clone)]
pub enum Text {
    Known(String),
    /// A macro call, such as `concat!`, which the compiler has yet to expand.
    Deferred(TokenStream),
}

impl Text {
    pub const EMPTY: Self = Self::Known(String::new());

    pub fn from_expr(expr: &Expr) -> Option<Self> {
        match ungroup(expr) {
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) => Some(Self::Known(text.value())),
            Expr::Macro(call) => Some(Self::Deferred(call.to_token_stream())),
            _ => None,
        }
    }

    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Deferred(_) => None,
        }
    }
}

impl ToTokens for Text {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Known(text) => text.to_tokens(tokens),
            Self::Deferred(call) => call.to_tokens(tokens),
        }
    }
}

/// One addend of a ratio.
#[derive(Clone)]
pub enum Term {
    Variant(TokenStream),
    Total(Box<Type>),
    Name(LitStr),
}

impl Parse for Term {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            return input.parse().map(Self::Name);
        }
        let path: Path = input.parse()?;
        if !input.peek(token::Paren) {
            return Ok(Self::Variant(path.into_token_stream()));
        }
        if path.is_ident("total") {
            let content;
            syn::parenthesized!(content in input);
            return content.parse().map(Self::Total);
        }
        let payload: TokenTree = input.parse()?;
        Ok(Self::Variant(quote!(#path #payload)))
    }
}

#[derive(Clone)]
enum Value {
    Flag,
    Path(Path),
    Expr(Box<Expr>),
    Terms(Vec<Term>),
}

/// One option as the user wrote it.
#[derive(Clone)]
pub struct Setting {
    pub key: Key,
    pub ident: Ident,
    value: Value,
}

#[derive(Clone, Default)]
pub struct Options {
    /// The arguments before the first option.
    pub positional: Vec<Expr>,
    pub settings: Vec<Setting>,
}

impl Options {
    /// Adds the arguments in `tokens`. After an error, those before it are kept.
    pub fn read(&mut self, tokens: TokenStream, kind: Kind, place: Place) -> Result<()> {
        let parser = |input: ParseStream| {
            while !input.is_empty() {
                if self.next_is_positional(input, kind, place) {
                    self.positional.push(fragments::expr(input)?);
                } else {
                    self.read_setting(input, kind, place)?;
                }
                if !input.is_empty() && input.parse::<Token![,]>().is_err() {
                    return Err(input.error("expected a `,` before this"));
                }
            }
            Ok(())
        };
        parser.parse2(tokens)
    }

    /// Adds the arguments of `#[attribute(..)]`.
    pub fn read_attribute(&mut self, attr: &Attribute, kind: Kind, place: Place) -> Result<()> {
        match &attr.meta {
            Meta::Path(_) => Ok(()),
            Meta::List(list) => self.read(list.tokens.clone(), kind, place),
            Meta::NameValue(pair) => {
                let name = pair.path.to_token_stream();
                bail!(
                    pair,
                    "options go in parentheses: write `#[{name}(name = \"..\")]`"
                )
            }
        }
    }

    fn next_is_positional(&self, input: ParseStream, kind: Kind, place: Place) -> bool {
        if !self.settings.is_empty() {
            return false;
        }
        let fork = input.fork();
        let word = fork
            .call(Ident::parse_any)
            .ok()
            .map(|word| word.to_string());
        let assigned = word.is_some() && fork.peek(Token![=]) && !fork.peek(Token![==]);
        let lone_word = word.filter(|_| fork.is_empty() || fork.peek(Token![,]));
        let is_flag = |word: &str| {
            let mut flags = OPTIONS
                .iter()
                .filter(|spec| matches!(spec.shape, Shape::Flag));
            flags.any(|spec| spec.name() == word && spec.allows(kind, place))
        };
        match (place, self.positional.len(), kind) {
            _ if assigned => false,
            // A variant is capitalised, so a lone word in lower case is meant as an option.
            (Place::Function, 0, _) => {
                !lone_word.is_some_and(|word| word.starts_with(char::is_lowercase))
            }
            (Place::Site, 0, _) | (Place::Site, 1, Kind::Gauge | Kind::Histogram) => true,
            (Place::Site, 1, Kind::Counter) => !lone_word.is_some_and(|word| is_flag(&word)),
            _ => false,
        }
    }

    fn read_setting(&mut self, input: ParseStream, kind: Kind, place: Place) -> Result<()> {
        let Ok(ident) = input.call(Ident::parse_any) else {
            return Err(input.error(format!("expected an option: {}", choices(kind, place))));
        };
        let spec = look_up(&ident, kind, place)?;
        if self.has(spec.key) {
            bail!(&ident, "`{ident}` is given twice: remove one");
        }
        let value = read_value(input, &ident, spec)?;
        self.settings.push(Setting {
            key: spec.key,
            ident,
            value,
        });
        Ok(())
    }

    pub fn get(&self, key: Key) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }

    pub fn has(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    pub fn expr(&self, key: Key) -> Option<&Expr> {
        match &self.get(key)?.value {
            Value::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    pub fn text(&self, key: Key) -> Option<Text> {
        self.expr(key).and_then(Text::from_expr)
    }

    pub fn path(&self, key: Key) -> Option<&Path> {
        match &self.get(key)?.value {
            Value::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn terms(&self, key: Key) -> Option<&[Term]> {
        match &self.get(key)?.value {
            Value::Terms(terms) => Some(terms),
            _ => None,
        }
    }

    /// These options, and those of `outer` that they do not override.
    pub fn within(mut self, outer: &Self) -> Self {
        for setting in &outer.settings {
            if !self.has(setting.key) {
                self.settings.push(setting.clone());
            }
        }
        self
    }
}

fn look_up(ident: &Ident, kind: Kind, place: Place) -> Result<&'static Spec> {
    let choices = || choices(kind, place);
    let Some(spec) = OPTIONS.iter().find(|spec| ident == spec.name()) else {
        bail!(ident, "unknown option `{ident}`: {}", choices());
    };
    if spec.allows(kind, place) {
        return Ok(spec);
    }
    if !spec.kinds.contains(&kind) {
        bail!(
            ident,
            "a {} has no option `{ident}`: {}",
            kind.attribute(),
            choices()
        );
    }
    let here = place.describe();
    match (spec.key, place) {
        (Key::Help, _) => bail!(ident, "`help` cannot stand {here}: write a doc comment"),
        (Key::Name, Place::Enum) => bail!(ident, "`name` cannot stand {here}: write `prefix`"),
        (_, Place::Enum | Place::Variant) => {
            bail!(
                ident,
                "`{ident}` cannot stand {here}: write it {}",
                spec.places[0].describe()
            )
        }
        _ => bail!(ident, "`{ident}` cannot stand {here}: {}", choices()),
    }
}

fn choices(kind: Kind, place: Place) -> String {
    let names: Vec<String> = OPTIONS
        .iter()
        .filter(|spec| spec.allows(kind, place) && spec.key != Key::TwinOf)
        .map(|spec| format!("`{}`", spec.name()))
        .collect();
    format!("write one of {}", names.join(", "))
}

fn read_value(input: ParseStream, ident: &Ident, spec: &Spec) -> Result<Value> {
    let example = spec.example;
    let has_value = input.parse::<Option<Token![=]>>()?.is_some();
    let ends = input.is_empty() || input.peek(Token![,]);
    let expected = |what: &str| {
        let span = input.span();
        let message = format!("`{ident}` takes {what}: write `{example}`");
        move |_| syn::Error::new(span, message)
    };
    match spec.shape {
        Shape::Flag if has_value || input.peek(token::Paren) => {
            bail!(ident, "`{ident}` takes no value: write just `{example}`")
        }
        Shape::Flag => Ok(Value::Flag),
        _ if !has_value || ends => bail!(ident, "`{ident}` needs a value: write `{example}`"),
        Shape::Expr => Ok(Value::Expr(Box::new(fragments::expr(input)?))),
        Shape::Text => {
            let expr: Box<Expr> = input.parse()?;
            if Text::from_expr(&expr).is_none() {
                bail!(expr, "`{ident}` takes a string literal: write `{example}`");
            }
            Ok(Value::Expr(expr))
        }
        Shape::Path => {
            let error = expected("a path");
            input
                .call(Path::parse_mod_style)
                .map(Value::Path)
                .map_err(error)
        }
        Shape::Terms => {
            let error = expected("variants, `total(Enum)` or \"names\", joined by `+`");
            let terms = Punctuated::<Term, Token![+]>::parse_separated_nonempty(input);
            Ok(Value::Terms(terms.map_err(error)?.into_iter().collect()))
        }
    }
}
