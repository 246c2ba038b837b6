//! Choosing rows by name.

use wildmatch::WildMatchPattern;

/// Only `*` is special. A `?` stands for itself, as it does in many languages' names.
pub(crate) type Pattern = WildMatchPattern<'*', '\0'>;

/// Accepts the names that match any of some patterns, or every name if there are none.
#[derive(Clone, Debug, Default)]
pub struct Filter(Vec<Pattern>);

impl Filter {
    /// A pattern with a `*` must match the whole name. Any other may match any part of it.
    pub fn new(patterns: &[String]) -> Self {
        let compile = |pattern: &String| match pattern.contains('*') {
            true => Pattern::new(pattern),
            false => Pattern::new(&format!("*{pattern}*")),
        };
        Self(patterns.iter().map(compile).collect())
    }

    /// Whether there are no patterns.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `name` is one of those chosen.
    pub fn accepts(&self, name: &str) -> bool {
        self.is_empty() || self.0.iter().any(|pattern| pattern.matches(name))
    }
}
