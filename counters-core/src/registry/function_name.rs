//! A function's name, from the `type_name` of an item in its body.

use crate::memory::Text;

/// The function as the compiler spells it, such as `<vm::Stack<_> as core::ops::Drop>::drop`.
pub(super) fn path(item: &str) -> Text {
    let function = item.rsplit_once("::").map_or(item, |(outer, _)| outer);
    let mut path = Text::new();
    for part in function.split("::{{closure}}") {
        part.split("r#").for_each(|part| path.push(part));
    }
    path
}

/// The short form of a [`path`], such as `vm::Stack::drop`.
pub(super) fn name(path: &str) -> Text {
    let mut name = Text::new();
    let mut rest = path;
    while let Some((before, inside, after)) = split_brackets(rest) {
        if before.is_empty() || before.ends_with("::") {
            // The type's path is whole, so it replaces the module that the `impl` stands in.
            name = self::name(implementor(inside));
        } else {
            name.push(before);
        }
        rest = after;
    }
    name.push(rest);
    name
}

/// The type in `Type as Trait`, `impl Trait for Type` or `impl Type`; for a blanket `impl`, the
/// trait.
fn implementor(qualifier: &str) -> &str {
    let (implementor, implemented) = match qualifier.strip_prefix("impl ") {
        Some(rest) => split_outside_brackets(rest, " for ").map_or((rest, rest), |(a, b)| (b, a)),
        None => split_outside_brackets(qualifier, " as ").unwrap_or((qualifier, qualifier)),
    };
    let is_parameter = implementor.starts_with(|c: char| c == '_' || c.is_uppercase());
    if is_parameter && !implementor.contains("::") {
        implemented
    } else {
        implementor
    }
}

/// The byte offsets in `text`, each with the number of `<` that are open after that byte.
fn depths(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let bytes = text.as_bytes();
    (0..bytes.len()).scan(0_usize, move |depth, at| {
        match bytes[at] {
            b'<' => *depth += 1,
            b'>' if !bytes[..at].ends_with(b"-") => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((at, *depth))
    })
}

/// What is before, inside and after the first `<..>`.
fn split_brackets(text: &str) -> Option<(&str, &str, &str)> {
    let open = text.find('<')?;
    let (close, _) = depths(text).find(|&(at, depth)| at > open && depth == 0)?;
    Some((&text[..open], &text[open + 1..close], &text[close + 1..]))
}

fn split_outside_brackets<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let starts_word = |at: usize| text.as_bytes()[at..].starts_with(word.as_bytes());
    let (at, _) = depths(text).find(|&(at, depth)| depth == 0 && starts_word(at))?;
    Some((&text[..at], &text[at + word.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_named_by_its_module_or_type() {
        for (item, expected) in [
            ("vm::lower::Site", "vm::lower"),
            ("vm::r#loop::{{closure}}::Site", "vm::loop"),
            ("vm::Parser<'_, _>::expr::Site", "vm::Parser::expr"),
            ("<vm::Stack<_> as ops::Drop>::drop::Site", "vm::Stack::drop"),
            ("vm::gc::<impl vm::Heap<u8>>::mark::Site", "vm::Heap::mark"),
            ("vm::<impl From<vm::A> for u8>::from::Site", "u8::from"),
            ("<_ as vm::Trace<u8>>::trace::Site", "vm::Trace::trace"),
            ("<vm::F<fn() -> u8> as vm::Go>::go::Site", "vm::F::go"),
            ("<vm::A<<u8 as X>::Y> as vm::Go>::go::Site", "vm::A::go"),
            ("vm::größe::Site", "vm::größe"),
        ] {
            assert_eq!(name(path(item).as_str()).as_str(), expected);
        }
    }
}
