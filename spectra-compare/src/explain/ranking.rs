//! The order in which roots are reported. Experiments, searches and upgrades add roots and evidence,
//! and leave the order to this.

use super::comparison::Comparison;
use super::root::{Certainty, Clue, Root};
use crate::locate::Reach;
use std::cmp::Reverse;

impl Root {
    /// How much it matters, by all but the evidence of a repair. A lower rank comes first.
    #[doc(hidden)]
    pub fn rank(&self) -> impl Ord + use<> {
        let is_structural = self.reach == Reach::Structural;
        (
            is_structural,
            self.declaration.is_some(),
            Reverse(self.reach),
            self.is_contained(),
            self.is_incidental,
        )
    }
}

impl Comparison {
    /// Puts the roots in their order. Equals stay as their tests' votes had them.
    #[doc(hidden)]
    pub fn rank_roots(&mut self) {
        rank(&mut self.roots);
    }
}

fn rank(roots: &mut [Root]) {
    roots.sort_by_key(Root::rank);
    // Of the suspected roots that lead a report, one with a repair has the best evidence.
    let is_suspect = |root: &&Root| {
        root.certainty == Certainty::Suspected
            && root.reach == Reach::Observable
            && root.declaration.is_none()
    };
    let leading = roots.iter().take_while(is_suspect).count();
    roots[..leading].sort_by_key(|root| !matches!(root.clue, Some(Clue::Repair { .. })));
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::Function;

    fn root(name: &str, reach: Reach) -> Root {
        Root { reach, ..Root::at(&Function { path: name.to_owned(), ..Function::default() }) }
    }

    fn order<const N: usize>(mut roots: [Root; N]) -> [String; N] {
        rank(&mut roots);
        roots.map(|root| root.function)
    }

    #[test]
    fn reach_comes_first_and_then_what_makes_a_test_end_wrongly() {
        let incidental = Root { is_incidental: true, ..root("b", Reach::Observable) };
        let roots = [root("a", Reach::Masked), incidental, root("c", Reach::Observable)];
        assert_eq!(order(roots), ["c", "b", "a"]);
    }

    #[test]
    fn a_masked_root_that_fails_comes_before_one_that_does_not() {
        let lead = Some(crate::explain::Lead::Contained { inputs: 500 });
        let incidental = Root { is_incidental: true, ..root("b", Reach::Masked) };
        assert_eq!(order([Root { lead, ..root("a", Reach::Masked) }, incidental]), ["b", "a"]);
    }

    #[test]
    fn a_repair_puts_a_root_before_other_suspects_but_not_before_a_confirmed_one() {
        let after = |certainty| {
            let clue = Some(Clue::Repair {
                line: 1,
                from: "<".into(),
                to: "<=".into(),
                is_whole: true,
                inputs: None,
            });
            let first = Root { certainty, ..root("a", Reach::Observable) };
            order([first, Root { clue, ..root("b", Reach::Observable) }])
        };
        assert_eq!(
            [Certainty::Suspected, Certainty::Confirmed].map(after),
            [["b", "a"], ["a", "b"]]
        );
    }
}
