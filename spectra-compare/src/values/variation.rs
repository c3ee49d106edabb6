//! What varies between the runs of one version, and what is left of a change without that.

use super::change::{Change, Reading};
use super::fields::Changes;
use crate::side::{BASE, NEW, Side};
use value_spectra::internal::Node;

/// Stands for a word that varies.
const VARIES: &str = "…";

/// A part of a state in which another run of one version differs from the first.
pub(super) struct Variation<'t> {
    pub side: Side,
    /// The empty path covers all.
    pub path: String,
    /// What the other run has there, if that is known.
    pub other: Option<Reading<'t>>,
}

impl<'t> Variation<'t> {
    /// The `changes` lead from the first run on this `side` to another.
    pub fn all(side: Side, changes: Changes<'t>) -> impl Iterator<Item = Variation<'t>> {
        let found = changes
            .found
            .into_iter()
            .map(|Change { path, sides: [_, other], .. }| (path, Some(other)));
        let parts = found.chain(changes.overflowed.into_iter().map(|path| (path, None)));
        parts.map(move |(path, other)| Variation { side, path, other })
    }
}

/// A string or a `Debug` text, as it is shown.
fn text(reading: &Reading<'_>) -> Option<String> {
    let is_text = matches!(reading.value()?.node(), Node::Text(_) | Node::Debug { .. });
    is_text.then(|| reading.to_string())
}

/// Words and what stands between them, in turn. A time, an address or a path is one word.
fn words(text: &str) -> Vec<&str> {
    let is_gap = |letter: char| letter.is_whitespace() || "\",;=()[]{}<>\\".contains(letter);
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|letter| is_gap(letter) != is_gap(first)).unwrap_or(rest.len());
        words.push(&rest[..end]);
        rest = &rest[end..];
    }
    words
}

/// A change of text, if it is still one without the words that vary and those that name a line of
/// source. Nothing is left of a text whose words do not keep their places.
pub(super) fn in_steady_words<'t>(
    change: &Change<'t>,
    variations: &[Variation<'t>],
) -> Option<Change<'t>> {
    let firsts = [text(&change.sides[BASE])?, text(&change.sides[NEW])?];
    let mut steady = firsts.each_ref().map(|first| words(first));
    for variation in variations.iter().filter(|variation| change.overlaps(&variation.path)) {
        let other = text(variation.other.as_ref().filter(|_| variation.path == change.path)?)?;
        let (own, other) = (&mut steady[variation.side], words(&other));
        if own.len() != other.len() {
            return None;
        }
        own.iter_mut()
            .zip(other)
            .filter(|(own, other)| *own != other)
            .for_each(|each| *each.0 = VARIES);
    }
    let [base, new] = &mut steady;
    base.iter_mut()
        .chain(&mut *new)
        .filter(|word| word.contains(".rs:"))
        .for_each(|word| *word = VARIES);
    // A word may have kept its value on one version by chance.
    if base.len() == new.len() {
        for (base, new) in
            base.iter_mut().zip(new).filter(|(base, new)| [**base, **new].contains(&VARIES))
        {
            (*base, *new) = (VARIES, VARIES);
        }
    }
    let sides = steady.map(|words| Reading::Steady(words.concat()));
    (sides[BASE] != sides[NEW]).then(|| Change::new(&change.path, sides))
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::Value;

    /// The base has a second run.
    fn steady([base, again, new]: [&'static str; 3]) -> Option<[String; 2]> {
        let reading = |text: &'static str| Reading::Value(Value::leaf(Node::Text(text.as_bytes())));
        let variation = Variation { side: BASE, path: "line".into(), other: Some(reading(again)) };
        let change = in_steady_words(&Change::new("line", [base, new].map(reading)), &[variation]);
        change.map(|change| change.sides.map(|side| side.to_string()))
    }

    #[test]
    fn a_time_does_not_hide_the_rest_of_its_line() {
        assert_eq!(
            steady(["12:00:01 took 3", "12:00:02 took 3", "12:01:07 took 4"]).unwrap(),
            ["\"… took 3\"", "\"… took 4\""]
        );
        assert_eq!(steady(["12:00:01 took 3", "12:00:02 took 3", "12:01:07 took 3"]), None);
    }

    #[test]
    fn a_moved_line_or_a_text_that_changes_its_form_is_no_change() {
        assert_eq!(steady(["1 at a.rs:3:1", "2 at a.rs:3:1", "3 at a.rs:9:1"]), None);
        assert_eq!(steady(["one a", "one two a", "one b"]), None);
    }
}
