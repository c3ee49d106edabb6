//! How users name functions, tests and values.

use globset::Glob;
use value_spectra_compare::internal::Matcher;

/// A path in which `*` stands for anything. It also matches the end of a longer path.
#[derive(Clone)]
pub struct Pattern {
    pub glob: Glob,
    text: String,
}

impl Pattern {
    pub fn matcher(&self) -> Matcher {
        let compiled = self.glob.compile_matcher();
        Matcher::new(move |text| compiled.is_match(text))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Pattern, String> {
        if text.trim().is_empty() {
            return Err("expected a name or a path".to_owned());
        }
        // Brackets and commas occur in the names of types, so they are no syntax here.
        let plain = value_spectra::internal::without_metavariables(text);
        let parts: Vec<_> =
            plain.trim().split('*').map(|part| globset::escape(part).replace(',', "[,]")).collect();
        let mut pattern = parts.join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        Glob::new(&format!("{{{pattern},*[:.]{pattern}}}"))
            .map(|glob| Pattern { glob, text: text.to_owned() })
            .map_err(|error| error.kind().to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_pattern_matches_whole_segments_at_the_end() {
        let matches = |pattern: &str, path: &str| {
            pattern.parse::<Pattern>().unwrap().matcher().is_match(path)
        };
        assert!(
            matches("parse", "app::text::parse")
                && matches("app::*", "app::text::parse")
                && matches("app::**", "app::a")
        );
        assert!(matches("<[u8] as Map<K, V>>::get", "app::<[u8] as Map<K, V>>::get"));
        assert!(
            matches("password", "app::login.password")
                && matches("Account.pin", "app::Account.pin")
        );
        assert!(!matches("parse", "app::reparse") && !matches("text", "app::text::parse"));
    }
}
