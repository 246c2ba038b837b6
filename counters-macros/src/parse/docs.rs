//! Doc comments to help text.

use quote::quote;
use syn::{Attribute, Meta};

use super::options::Text;

/// The whole comment: wrapped lines are joined, and each paragraph is a line.
pub fn whole(attrs: &[Attribute]) -> Text {
    let pieces: Vec<Text> = attrs
        .iter()
        .filter_map(|attr| match &attr.meta {
            Meta::NameValue(doc) if doc.path.is_ident("doc") => Text::from_expr(&doc.value),
            _ => None,
        })
        .collect();
    match pieces.iter().map(Text::known).collect::<Option<Vec<_>>>() {
        Some(lines) => Text::Known(reflow(&lines.join("\n"))),
        None => Text::Deferred(quote!(::core::concat!(#(#pieces),*).trim_ascii())),
    }
}

/// The first paragraph. The rest of a function's comment is for its callers.
pub fn summary(attrs: &[Attribute]) -> Text {
    let whole = whole(attrs);
    let first = whole.known().and_then(|text| text.lines().next());
    Text::Known(first.unwrap_or_default().to_owned())
}

fn reflow(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    paragraphs
        .map(|lines| lines.join(" "))
        .collect::<Vec<_>>()
        .join("\n")
}
