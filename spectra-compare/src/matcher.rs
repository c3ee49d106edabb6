//! A user's pattern, without the crates that compile one. Users of the library would have to build those.

use std::sync::Arc;

/// Says which paths or names a pattern means.
#[derive(Clone)]
pub struct Matcher(Arc<dyn Fn(&str) -> bool + Send + Sync>);

impl Matcher {
    /// One that asks `is_match`.
    pub fn new(is_match: impl Fn(&str) -> bool + Send + Sync + 'static) -> Matcher {
        Matcher(Arc::new(is_match))
    }

    /// Whether the pattern means `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.0(text)
    }
}

impl std::fmt::Debug for Matcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Matcher")
    }
}
