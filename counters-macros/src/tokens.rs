//! Small questions about token streams.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::Expr;

/// Whether any token at any depth passes `test`.
pub fn any(tokens: TokenStream, test: &impl Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any(group.stream(), test),
        leaf => test(&leaf),
    })
}

pub fn mentions(tokens: TokenStream, name: &str) -> bool {
    any(
        tokens,
        &|token| matches!(token, TokenTree::Ident(ident) if ident == name),
    )
}

pub fn group(delimiter: Delimiter, span: Span, tokens: TokenStream) -> Group {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group
}

/// Looks through the invisible brackets that `macro_rules!` puts around a fragment.
pub fn ungroup(mut expr: &Expr) -> &Expr {
    while let Expr::Group(group) = expr {
        expr = &group.expr;
    }
    expr
}
