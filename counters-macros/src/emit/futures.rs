//! Times the polls of an `async fn`, by moving its body into a future that the runtime wraps.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, Ident, Pat, PatIdent, PatType, ReturnType, parse_quote};

use super::{Runtime, borrow, local};
use crate::model::Target;
use crate::parse::item::Function;
use crate::tokens;

pub(super) fn time_async_fn(
    mut function: Function,
    runtime: &Runtime,
    target: &Target,
) -> TokenStream {
    let private = &runtime.private;
    let parameters = move_parameters(&mut function, target);
    let body = tokens::group(
        Delimiter::Brace,
        function.body.span,
        function.body.content.clone(),
    );

    // An async block has no declared type for `?` and coercions to lean on. Returning one
    // witness from both the function and the block gives it the function's, without spelling a
    // type that cannot be spelled there, such as `impl Trait` or `!`.
    let witness = local("output");
    let never_returns = matches!(&function.sig.output, ReturnType::Type(_, ty) if ty.to_token_stream().to_string() == "!");
    let allow =
        never_returns.then(|| quote!(#[allow(unreachable_code, clippy::diverging_sub_expression)]));
    let same_output = quote!(#allow if false { return #witness(); });

    // A match arm drops the body's temporaries before the parameters, as the function did.
    let future = quote!(async move {
        #parameters
        #same_output
        match () { () => #body }
    });
    let timed = wrap(runtime, target, &future);
    function.with_body(quote! {
        let #witness = #private::witness;
        #same_output
        #timed.await
    })
}

/// Handles a method that `#[async_trait]` has already turned into `Box::pin(async move { .. })`.
pub(super) fn time_async_trait_fn(
    function: &Function,
    runtime: &Runtime,
    target: &Target,
) -> Option<TokenStream> {
    function
        .sig
        .generics
        .lifetimes()
        .find(|param| param.lifetime.ident == "async_trait")?;
    let mut body: Vec<TokenTree> = function.body.content.clone().into_iter().collect();
    let Some(TokenTree::Group(argument)) = body.pop() else {
        return None;
    };
    let timed = wrap(runtime, target, &argument.stream());
    let argument = tokens::group(argument.delimiter(), argument.span(), timed);
    Some(function.with_body(quote!(#(#body)* #argument)))
}

fn wrap(runtime: &Runtime, target: &Target, future: &TokenStream) -> TokenStream {
    let private = &runtime.private;
    match target {
        Target::Own(group) => {
            let site = runtime.site(group);
            quote!(#private::timed_future(#site, #future))
        }
        Target::Existing(timer) => {
            // The statement ends the borrow, which the future would otherwise hold.
            let (id, timer) = (local("timer"), borrow(timer));
            quote!(#private::timed_future_as({ let #id = #private::timer_id(#timer); #id }, #future))
        }
    }
}

/// Statements that move every parameter into the async block, to be dropped last to first.
///
/// A block drops its locals, and then its captures in the order in which it first names them. So
/// the leading plain parameters are just named, in reverse, which takes no room. From the first
/// pattern on, they become locals. So do unused ones, which keeps the compiler's warning.
fn move_parameters(function: &mut Function, target: &Target) -> TokenStream {
    let timer = match target {
        Target::Existing(timer) => timer.to_token_stream(),
        Target::Own(_) => TokenStream::new(),
    };
    let is_in =
        |tokens: &TokenStream, name: &Ident| tokens::mentions(tokens.clone(), &name.to_string());
    let mut captures = Vec::new();
    let mut locals = Vec::new();
    for (position, parameter) in function.sig.inputs.iter_mut().enumerate() {
        match parameter {
            FnArg::Receiver(receiver) => {
                captures.push(capture(&receiver.attrs, &receiver.self_token))
            }
            FnArg::Typed(typed) => match plain_name(&typed.pat) {
                // The timer is found outside the block, so what it names must keep its name there.
                Some(name) if is_in(&timer, name) && !locals.is_empty() => {
                    locals.push(shadow(typed))
                }
                Some(name)
                    if locals.is_empty()
                        && (is_in(&function.body.content, name) || is_in(&timer, name)) =>
                {
                    captures.push(capture(&typed.attrs, name));
                }
                _ => locals.push(rebind(typed, position)),
            },
        }
    }
    captures.into_iter().rev().chain(locals).collect()
}

fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(PatIdent {
            ident,
            by_ref: None,
            subpat: None,
            ..
        }) => Some(ident),
        _ => None,
    }
}

fn is_cfg(attr: &Attribute) -> bool {
    attr.path().is_ident("cfg")
}

fn capture(attrs: &[Attribute], name: &impl ToTokens) -> TokenStream {
    let cfgs = attrs.iter().filter(|attr| is_cfg(attr));
    quote!(#(#cfgs)* let _ = &#name;)
}

/// The statement that binds a plain parameter again, under the same name.
fn shadow(parameter: &mut PatType) -> TokenStream {
    let (attrs, pattern) = (&parameter.attrs, parameter.pat.clone());
    let name = plain_name(&pattern);
    *parameter.pat = parse_quote!(#name);
    let used = capture(attrs, &name);
    quote!(#(#attrs)* let #pattern = ::core::convert::identity(#name); #used)
}

/// Gives the parameter a hidden name, and returns the statements that bind its pattern.
fn rebind(parameter: &mut PatType, position: usize) -> TokenStream {
    let attrs = parameter.attrs.clone();
    parameter.attrs.retain(is_cfg);
    let cfgs = &parameter.attrs;
    let pattern = &parameter.pat;
    let (hidden, statements) = if let Some(name) = plain_name(pattern) {
        // The same spelling, for rustdoc.
        let mut hidden = name.clone();
        hidden.set_span(Span::mixed_site());
        // Without the call, Clippy would find that `let _name` has no effect.
        let statement = quote!(#(#attrs)* let #pattern = ::core::convert::identity(#hidden););
        (hidden, statement)
    } else {
        // What the pattern leaves unbound needs an owner in the block too.
        let hidden = local(&format!("argument{position}"));
        let statements = quote! {
            #(#cfgs)* let mut #hidden = #hidden;
            #(#attrs)* let #pattern = #hidden;
        };
        (hidden, statements)
    };
    *parameter.pat = parse_quote!(#hidden);
    statements
}
