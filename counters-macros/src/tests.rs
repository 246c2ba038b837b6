//! Feeds the macros generated input, right and wrong.

use fastrand::Rng;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

use crate::grammar::{Kind, OPTIONS};
use crate::{expand, tokens};

const ROUNDS: u64 = 1500;

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

fn some(
    rng: &mut Rng,
    most: usize,
    separator: &str,
    mut make: impl FnMut(&mut Rng) -> String,
) -> String {
    (0..rng.usize(..=most))
        .map(|_| make(rng))
        .collect::<Vec<_>>()
        .join(separator)
}

fn arguments(rng: &mut Rng) -> String {
    some(rng, 2, ",", |rng| match rng.u8(..4) {
        0 => pick(
            rng,
            &[
                "\"a\"",
                "\"\"",
                "A::B",
                "n + 1",
                "name = \"\"",
                "unit = 3",
                "r#fn",
                "concat!(1)",
            ],
        ),
        _ => OPTIONS[rng.usize(..OPTIONS.len())].example.to_owned(),
    })
}

fn attributes(rng: &mut Rng, ours: &str) -> String {
    some(rng, 2, " ", |rng| match rng.bool() {
        true => format!("#[{ours}({})]", arguments(rng)),
        false => pick(
            rng,
            &[
                "#[doc = \"a\"]",
                "#[doc = m!()]",
                "#[doc(hidden)]",
                "#[cfg(a)]",
                "#[deprecated]",
            ],
        ),
    })
}

fn generics(rng: &mut Rng) -> String {
    pick(
        rng,
        &[
            "",
            "",
            "<T>",
            "<'a, T: Fn() -> u8, const N: usize>",
            "<'async_trait>",
        ],
    )
}

fn an_enum(rng: &mut Rng, kind: Kind) -> String {
    let variants = some(rng, 4, ",", |rng| {
        let name = pick(
            rng,
            &[
                "Variant",
                "VariantBackground",
                "AB",
                "Ab",
                "__",
                "r#type",
                "Ünï",
            ],
        );
        let rest = pick(
            rng,
            &[
                "",
                "",
                "(A)",
                "(&'a A<'a>)",
                "(T)",
                "(A, B)",
                "{ r#a: A }",
                "()",
                "= 3",
            ],
        );
        format!("{} {name}{rest}", attributes(rng, kind.attribute()))
    });
    let name = pick(rng, &["E", "r#enum", "__"]);
    format!(
        "{} pub enum {name}{} {{ {variants} }}",
        attributes(rng, kind.attribute()),
        generics(rng)
    )
}

fn a_function(rng: &mut Rng, ours: &str) -> String {
    let qualifier = pick(
        rng,
        &["", "pub async", "async", "const", "unsafe extern \"C\""],
    );
    let receiver = pick(rng, &["", "&self,", "mut self: Box<Self>,"]);
    let parameters = some(rng, 3, ",", |rng| {
        pick(
            rng,
            &[
                "a: u8",
                "mut r#b: T",
                "_: u8",
                "(a, ref b): P",
                "#[cfg(a)] c @ 1: u8",
            ],
        )
    });
    let output = pick(rng, &["", "-> !", "-> impl A<{ 1 }> where T: A"]);
    let body = pick(
        rng,
        &[
            "",
            "a",
            "#![a] use b; fn g() {} g()",
            "m! {} 1",
            "Box::pin(async {})",
        ],
    );
    let (attributes, generics) = (attributes(rng, ours), generics(rng));
    format!(
        "{attributes} {qualifier} fn r#f{generics}({receiver}{parameters}) {output} {{ {body} }}"
    )
}

fn an_item(rng: &mut Rng, ours: &str, depth: u8) -> String {
    let (head, members) = match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => {
            return pick(
                rng,
                &[
                    "struct S;",
                    "use a::*;",
                    "const C: fn() = f;",
                    "m! { fn f() {} }",
                    "mod m;",
                ],
            );
        }
        1 | 2 => return a_function(rng, ours),
        3 => (
            pick(
                rng,
                &[
                    "impl<T: Fn() -> u8> A<{ 1 }> for T",
                    "pub unsafe trait A: B",
                ],
            ),
            some(rng, 3, " ", |rng| a_function(rng, ours)),
        ),
        _ => (
            "mod m".to_owned(),
            some(rng, 3, " ", |rng| an_item(rng, ours, depth - 1)),
        ),
    };
    format!("{} {head} {{ {members} }}", attributes(rng, ours))
}

/// Drops, repeats or hides a token here and there, as typing and `macro_rules!` do.
fn damage(rng: &mut Rng, tokens: TokenStream) -> TokenStream {
    let mut damaged = TokenStream::new();
    for token in tokens {
        let token = match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), damage(rng, group.stream())).into()
            }
            leaf => leaf,
        };
        match rng.u8(..40) {
            0 => {}
            1 => damaged.extend([token.clone(), token]),
            2 => damaged.extend([TokenTree::from(Group::new(Delimiter::None, token.into()))]),
            _ => damaged.extend([token]),
        }
    }
    damaged
}

/// Expands generated input, whole and then damaged. The first result has to be valid Rust.
fn check(
    make: impl Fn(&mut Rng, Kind) -> [String; 2],
    expand: impl Fn(Kind, [TokenStream; 2]) -> TokenStream,
) {
    let mut accepted = 0;
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let kind = Kind::ALL[rng.usize(..Kind::ALL.len())];
        let source = make(rng, kind);
        let input = source
            .clone()
            .map(|text| text.parse::<TokenStream>().unwrap());

        let output = expand(kind, input.clone());
        if let Err(error) = syn::parse2::<syn::Block>(quote!({ #output })) {
            panic!("seed {seed}: {error}\n{source:?}\n{output}");
        }
        accepted += u64::from(!tokens::mentions(output, "compile_error"));
        expand(kind, input.map(|tokens| damage(rng, tokens)));
    }
    assert!(
        (ROUNDS / 100..ROUNDS).contains(&accepted),
        "{accepted} inputs were accepted"
    );
}

fn forwarded(kind: Kind, tokens: &TokenStream) -> TokenStream {
    let kind = format_ident!("{}", kind.attribute());
    quote!(#kind, ::counters_core, #tokens)
}

fn function_kind(kind: Kind) -> Kind {
    if kind == Kind::Counter {
        kind
    } else {
        Kind::Timer
    }
}

#[test]
fn derives_never_panic() {
    check(
        |rng, kind| [an_enum(rng, kind), String::new()],
        |kind, [item, _]| expand::derive(kind, item),
    );
}

#[test]
fn function_like_twins_never_panic() {
    check(
        |rng, kind| {
            [
                an_enum(rng, kind),
                some(rng, 1, "", |rng| an_enum(rng, kind)),
            ]
        },
        |kind, [first, second]| expand::enums(forwarded(kind, &quote!(#first #second))),
    );
}

#[test]
fn sites_never_panic() {
    check(
        |rng, _| {
            [
                pick(
                    rng,
                    &[
                        "",
                        "\"a\",",
                        "\"a\", 1,",
                        "A::B,",
                        "\"a\", of = A, to = \"b\",",
                    ],
                ),
                arguments(rng),
            ]
        },
        |kind, [first, rest]| expand::site(forwarded(kind, &quote!(#first #rest))),
    );
}

#[test]
fn attributes_never_panic() {
    check(
        |rng, kind| {
            [
                arguments(rng),
                an_item(rng, function_kind(kind).function_attribute(), 2),
            ]
        },
        |kind, [args, item]| expand::attribute(function_kind(kind), args, item),
    );
}

#[test]
fn a_body_that_does_not_parse_is_passed_through() {
    let output = expand::attribute(Kind::Timer, quote!(), quote!(fn f() { let half = typed. }));
    assert!(
        output.to_string().ends_with("; let half = typed . }"),
        "{output}"
    );
    assert!(!tokens::mentions(output, "compile_error"));
}
