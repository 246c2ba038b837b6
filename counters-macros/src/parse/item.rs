//! The items under `#[timed]` and `#[counted]`.
//!
//! Only what leads to a function is parsed. Bodies, and whatever else does not parse, stay tokens,
//! so syntax that is newer than syn, or half typed, passes through.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Ident, Result, Signature, Token, Visibility, token};

use super::fragments::{self, Parenthesize};
use super::repeated;
use crate::tokens;

pub enum Item {
    Function(Box<Function>),
    /// An impl, a trait or an inline module.
    Container(Container),
    Use(Box<syn::ItemUse>),
    /// A piece of anything else.
    Other(TokenStream),
}

pub struct Function {
    pub attrs: Vec<Attribute>,
    /// The visibility, and `default`.
    pub modifiers: TokenStream,
    pub sig: Signature,
    pub body: Braces<TokenStream>,
}

pub struct Container {
    pub attrs: Vec<Attribute>,
    pub head: TokenStream,
    pub body: Braces<Vec<Item>>,
}

pub struct Braces<T> {
    pub span: Span,
    pub inner_attrs: Vec<Attribute>,
    pub content: T,
}

impl<T> Braces<T> {
    fn parse(input: ParseStream, parser: fn(ParseStream) -> Result<T>) -> Result<Self> {
        let content;
        let span = syn::braced!(content in input).span.join();
        let inner_attrs = content.call(Attribute::parse_inner)?;
        Ok(Self {
            span,
            inner_attrs,
            content: parser(&content)?,
        })
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Braces<U> {
        Braces {
            span: self.span,
            inner_attrs: self.inner_attrs,
            content: convert(self.content),
        }
    }

    /// The user's braces and inner attributes, around other content.
    pub fn around(&self, content: impl ToTokens) -> TokenStream {
        let attrs = &self.inner_attrs;
        tokens::group(Delimiter::Brace, self.span, quote!(#(#attrs)* #content)).into_token_stream()
    }
}

impl Parse for Item {
    fn parse(input: ParseStream) -> Result<Self> {
        if let Some(function) = attempt(input, Function::parse) {
            return Ok(Self::Function(Box::new(function)));
        }
        if let Some(container) = attempt(input, Container::parse) {
            return Ok(Self::Container(container));
        }
        if let Some(import) = attempt(input, syn::ItemUse::parse) {
            return Ok(Self::Use(Box::new(import)));
        }
        if let Some(value) = attempt(input, initializer) {
            return Ok(Self::Other(value));
        }
        let attrs = attempt(input, Attribute::parse_outer).unwrap_or_default();
        let token: Option<TokenTree> = input.parse()?;
        Ok(Self::Other(quote!(#(#attrs)* #token)))
    }
}

/// The `= value;` of a constant or a static.
fn initializer(input: ParseStream) -> Result<TokenStream> {
    let equals: Token![=] = input.parse()?;
    let value = fragments::expr(input)?;
    let end: Token![;] = input.parse()?;
    Ok(quote!(#equals #value #end))
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let vis: Visibility = input.parse()?;
        let default: Option<Token![default]> = input.parse()?;
        let mut sig = input.parse()?;
        Parenthesize.visit_signature_mut(&mut sig);
        let body = match attempt(input, fragments::block_with_fragments) {
            Some(block) => Braces {
                span: block.span(),
                inner_attrs: Vec::new(),
                content: block.into_token_stream(),
            },
            None => Braces::parse(input, TokenStream::parse)?,
        };
        Ok(Self {
            attrs,
            modifiers: quote!(#vis #default),
            sig,
            body,
        })
    }
}

impl Function {
    /// The function with another body.
    pub fn with_body(&self, content: impl ToTokens) -> TokenStream {
        let Self {
            attrs,
            modifiers,
            sig,
            body,
        } = self;
        let body = body.around(content);
        quote!(#(#attrs)* #modifiers #sig #body)
    }

    /// Splits the body after its leading items.
    pub fn split_body(&self) -> (TokenStream, TokenStream) {
        let parser = |input: ParseStream| {
            let mut items = TokenStream::new();
            while let Some(item) = attempt(input, leading_item) {
                items.extend(item);
            }
            Ok((items, input.parse()?))
        };
        let body = &self.body.content;
        parser
            .parse2(body.clone())
            .unwrap_or_else(|_| (TokenStream::new(), body.clone()))
    }
}

fn leading_item(input: ParseStream) -> Result<TokenStream> {
    match input.parse()? {
        // Any other macro may expand to statements, which have to be timed.
        syn::Item::Macro(item)
            if item.ident.is_none() && !item.mac.path.is_ident("thread_local") =>
        {
            Err(input.error("not an item"))
        }
        mut item => {
            Parenthesize.visit_item_mut(&mut item);
            Ok(item.into_token_stream())
        }
    }
}

impl Parse for Container {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let vis: Visibility = input.parse()?;
        let unsafety: Option<Token![unsafe]> = input.parse()?;
        let mut head = quote!(#vis #unsafety);
        if input.peek(Token![mod]) {
            input.parse::<Token![mod]>()?.to_tokens(&mut head);
            input.parse::<Ident>()?.to_tokens(&mut head);
        } else if input.peek(Token![impl]) || input.peek(Token![trait]) {
            head.extend(header(input)?);
        } else {
            return Err(input.error("not a container"));
        }
        Ok(Self {
            attrs,
            head,
            body: Braces::parse(input, repeated)?,
        })
    }
}

/// The tokens of an impl or trait up to its body. Braces within `<..>` are const arguments.
fn header(input: ParseStream) -> Result<TokenStream> {
    // The keyword goes first and by name, which steps into a `macro_rules!` fragment.
    let mut header = input
        .call(<Ident as syn::ext::IdentExt>::parse_any)?
        .into_token_stream();
    let mut depth = 0_usize;
    while depth > 0 || !input.peek(token::Brace) {
        if input.peek(Token![->]) {
            input.parse::<Token![->]>()?.to_tokens(&mut header);
            continue;
        }
        let token: TokenTree = input.parse()?;
        if let TokenTree::Punct(punct) = &token {
            match punct.as_char() {
                '<' => depth += 1,
                '>' => depth = depth.saturating_sub(1),
                ';' => return Err(input.error("not a container")),
                _ => {}
            }
        }
        header.extend([token]);
    }
    Ok(header)
}

/// Runs `parser`, and consumes nothing if it fails.
fn attempt<T>(input: ParseStream, parser: fn(ParseStream) -> Result<T>) -> Option<T> {
    let fork = input.fork();
    let parsed = parser(&fork).ok()?;
    input.advance_to(&fork);
    Some(parsed)
}
