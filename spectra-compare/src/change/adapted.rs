//! Tells a test that was only adapted to a new name or a new `Result` from one that does other things.

use value_spectra::internal::Catalog;

/// Names, numbers, strings and single marks, without comments and the ways to unwrap a result.
fn words(source: &str) -> Vec<&str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut words, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let skipped = ([".unwrap()", "?"].iter().find_map(|way| rest.strip_prefix(way)))
            .or_else(|| Some(rest.strip_prefix(".expect(\"")?.split_once("\")")?.1))
            .or_else(|| Some(rest.strip_prefix("//")?.split_once('\n')?.1));
        let end = match first {
            '"' => rest[1..].find('"').map_or(rest.len(), |inner| inner + 2),
            _ => rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()),
        };
        let (word, after) = rest.split_at(end.max(first.len_utf8()));
        words.extend((skipped.is_none() && !first.is_whitespace()).then_some(word));
        rest = skipped.unwrap_or(after);
    }
    words
}

/// Whether a function's `sources` differ only by unwrapping, and by names that one version alone has.
pub(super) fn is_only_adapted(sources: [&str; 2], catalogs: [&Catalog; 2]) -> bool {
    // The signature may have gained a result.
    let bodies = sources.map(|source| source.split_once('{').map_or("", |split| split.1));
    let [mut base, mut new] = bodies.map(words);
    for words in [&mut base, &mut new] {
        if words.ends_with(&["Ok", "(", "(", ")", ")", "}"]) {
            words.drain(words.len() - 6..words.len() - 1);
        }
    }
    let is_renamed = |old: &str, now: &str| {
        catalogs[0].may_name(old)
            && catalogs[1].may_name(now)
            && !catalogs[1].may_name(old)
            && !catalogs[0].may_name(now)
    };
    !base.is_empty()
        && base.len() == new.len()
        && base.iter().zip(&new).all(|(old, now)| old == now || is_renamed(old, now))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_adapted(new: &str) -> bool {
        let catalogs = [["rate", "min", "max"], ["price", "min", "max"]].map(|names| Catalog {
            names: names.map(Catalog::name_hash).into(),
            ..Catalog::default()
        });
        is_only_adapted(["fn t() { check(rate(2).min(1), \"a b\"); }", new], catalogs.each_ref())
    }

    #[test]
    fn a_new_name_or_an_unwrap_is_an_adaptation_and_other_input_is_not() {
        assert!(is_adapted("fn t() { check(price(2).unwrap().min(1), \"a b\"); }"));
        assert!(is_adapted("fn t() -> R { check(rate(2)?.min(1), \"a b\"); Ok(()) }"));
        assert!(!is_adapted("fn t() { check(rate(3).min(1), \"a b\"); }"));
        assert!(!is_adapted("fn t() { check(rate(2).max(1), \"a b\"); }"));
        assert!(!is_adapted("fn t() { check(rate(2).min(1), \"a  b?\"); }"));
        assert!(!is_adapted(""));
    }
}
