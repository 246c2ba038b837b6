//! Keeps the meaning of `macro_rules!` fragments.
//!
//! With `$e` bound to `1 + 1`, `$e * 2` is 4, because a fragment stands in invisible brackets. The
//! compiler ignores those brackets once a procedural macro has taken apart the tokens around them,
//! and the result is then 3. So a body that has fragments is never taken apart, and syntax that
//! has to be gets parentheses.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen, Result, Type, TypeParen, token};

/// Reads a block that has a fragment directly in it, as one token.
pub fn block_with_fragments(input: ParseStream) -> Result<Group> {
    let block = braces(input.parse()?);
    let has_fragments = |block: &Group| block.stream().into_iter().any(|t| fragment(&t).is_some());
    block
        .filter(has_fragments)
        .ok_or_else(|| input.error("not such a block"))
}

/// The braces that `token` is, or that it holds as a `$body:block` does.
fn braces(token: TokenTree) -> Option<Group> {
    match (fragment(&token), token) {
        (Some(inner), _) => braces(syn::parse2(inner).ok()?),
        (None, TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

fn fragment(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => Some(group.stream()),
        _ => None,
    }
}

/// Reads an expression that can be emitted again.
pub fn expr(input: ParseStream) -> Result<Expr> {
    let mut expr = input.parse()?;
    Parenthesize.visit_expr_mut(&mut expr);
    Ok(expr)
}

/// Puts parentheses around each fragment that an operator beside it could split.
pub struct Parenthesize;

impl VisitMut for Parenthesize {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && !matches!(
                *group.expr,
                Expr::Lit(_) | Expr::Path(_) | Expr::Macro(_) | Expr::Group(_)
            )
        {
            *expr = Expr::Paren(ExprParen {
                attrs: group.attrs.clone(),
                paren_token: parentheses(group.group_token.span),
                expr: group.expr.clone(),
            });
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty
            && matches!(*group.elem, Type::TraitObject(_) | Type::ImplTrait(_))
        {
            *ty = Type::Paren(TypeParen {
                attrs: group.attrs.clone(),
                paren_token: parentheses(group.group_token.span),
                elem: group.elem.clone(),
            });
        }
    }
}

/// Marked as generated, which keeps the lint against needless ones quiet.
fn parentheses(span: Span) -> token::Paren {
    token::Paren(Span::mixed_site().located_at(span))
}
