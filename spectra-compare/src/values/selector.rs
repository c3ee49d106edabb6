//! The user's way to name parts of a state.

/// Picks out parts of a state: `return.items[].id`, `self.*`, `**.updated_at`.
#[derive(Clone, Debug)]
pub struct Selector(Vec<String>);

/// `a.b[2]` is `a`, `b` and `[2]`. A key in brackets may hold anything, in quotes.
fn segments(path: &str) -> Vec<&str> {
    let (mut segments, mut start, mut depth, mut in_text, mut escaped) =
        (Vec::new(), 0, 0usize, false, false);
    for (at, letter) in path.char_indices() {
        match letter {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => in_text = !in_text,
            _ if in_text => {}
            '.' | '[' if depth == 0 => {
                segments.push(&path[start..at]);
                (start, depth) = if letter == '.' { (at + 1, 0) } else { (at, 1) };
            }
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    segments.push(&path[start..]);
    segments
}

impl std::str::FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Selector, String> {
        let mut parts = segments(text.trim());
        // As in insta, a leading dot or bracket starts inside the value, whichever slot holds it.
        if parts.len() > 1 && parts[0].is_empty() {
            parts[0] = "*";
        }
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        match parts.iter().all(|part| {
            matches!(*part, "*" | "**")
                || is_name(part)
                || (part.starts_with('[') && part.ends_with(']'))
        }) {
            true => Ok(Selector(parts.into_iter().map(str::to_owned).collect())),
            false => Err(format!(
                "`{text}` is not a selector such as `return.items[].id` or `**.updated_at`"
            )),
        }
    }
}

impl Selector {
    /// Whether `path` is the selected part.
    pub(crate) fn is(&self, path: &str) -> bool {
        self.matched_lengths(path).last() == Some(&true)
    }

    /// Whether `path` is the selected part, or lies inside it.
    pub(crate) fn covers(&self, path: &str) -> bool {
        self.matched_lengths(path).contains(&true)
    }

    /// For each length of a prefix of `path`, whether the selector matches that prefix.
    fn matched_lengths(&self, path: &str) -> Vec<bool> {
        let path = segments(path);
        let start = (0..=path.len()).map(|length| length == 0).collect();
        self.0.iter().fold(start, |reached: Vec<bool>, part| {
            let fits = |segment: &str| {
                part == "*" || part == segment || (part == "[]" && segment.starts_with('['))
            };
            let first = reached.iter().position(|&is_reached| is_reached);
            let next = |length: usize| match part.as_str() {
                "**" => first.is_some_and(|first| length >= first),
                _ => length > 0 && reached[length - 1] && fits(path[length - 1]),
            };
            (0..=path.len()).map(next).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Selector;

    #[test]
    fn selects_a_part_and_what_is_inside_it() {
        let covers = |selector: &str, path| selector.parse::<Selector>().unwrap().covers(path);
        assert!(covers("return.items[].id", "return.items[3].id"));
        assert!(covers("return.items", "return.items[3].id"));
        assert!(covers("**.id", "self.by_name[\"a.b]\"].id.0"));
        assert!(covers(".items[]", "self.items[0]"));
        assert!(!covers("return.item", "return.items"));
        assert!(!covers("return.items[].id", "return.items"));
        assert!(!covers("*.id", "self.inner.id"));
    }

    #[test]
    fn refuses_what_is_no_selector() {
        for text in ["", "a..b", "a[", "a b"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
