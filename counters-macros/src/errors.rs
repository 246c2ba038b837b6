//! Collects mistakes, so that expansion goes on and the user's item is still emitted.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// Keeps the error, if there is one.
    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// Returns an error that underlines `$tokens`.
macro_rules! bail {
    ($tokens:expr, $($message:tt)*) => {
        return Err(syn::Error::new_spanned($tokens, format!($($message)*)))
    };
}
pub(crate) use bail;
