//! What a budget left out of a test, and what the sums of its hashes show of that.

use crate::change::{CodeChange, FunctionId};
use crate::side::{BASE, NEW};
use crate::thresholds::{MAX_LIFTED_CALLS, MAX_LIFTED_FUNCTIONS};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Run, Sums};

/// What a budget left out of a test's two runs.
#[derive(Debug, PartialEq)]
pub(crate) enum Lack<'r> {
    Nothing,
    /// Later calls of the functions with these keys. All that was recorded is the same.
    LaterCallsOf(BTreeSet<&'r str>),
    /// Later calls. The runs differ, and a call beside a gap may have found no partner.
    LaterCalls,
    /// Even a part of a first call's value.
    Anything,
}

impl<'r> Lack<'r> {
    pub fn of([base, new]: [&'r Run; 2]) -> Lack<'r> {
        match new.skipped_functions() {
            _ if !base.is_incomplete() && !new.is_incomplete() => Lack::Nothing,
            // Such a base need not have its calls at hand.
            Some(keys) if base.is_same_as(new) => Lack::LaterCallsOf(keys),
            Some(_) if base.skipped_functions().is_some() => Lack::LaterCalls,
            _ => Lack::Anything,
        }
    }

    /// Whether it may hide a change in the function that has `key` in the new version.
    pub fn may_touch(&self, key: &str) -> bool {
        match self {
            Lack::Nothing => false,
            Lack::LaterCallsOf(keys) => keys.contains(key),
            Lack::LaterCalls | Lack::Anything => true,
        }
    }
}

/// What the sums of two versions say.
pub(crate) struct Unseen {
    /// The functions all of whose calls were hashed whole, and agree.
    pub equal: Vec<FunctionId>,
    /// The buckets whose calls are worth recording, as bits.
    pub lifted: BTreeMap<FunctionId, u64>,
}

pub(crate) fn compare_sums(code: &CodeChange<'_>, sums: [&Sums; 2]) -> Unseen {
    let (mut equal, mut differing) = (Vec::new(), Vec::new());
    for (key, new) in &sums[NEW].0 {
        let Some(id) = code.id(NEW, key) else { continue };
        let Some(base) = code.versions(id)[BASE].and_then(|base| sums[BASE].0.get(&base.key))
        else {
            continue;
        };
        equal.extend((base == new && new.iter().all(|bucket| bucket.cut == 0)).then_some(id));
        for (bucket, (base, new)) in
            base.iter().zip(new).enumerate().filter(|(_, (base, new))| base.exits != new.exits)
        {
            let (has_other_input, is_unedited) =
                (base.entries != new.entries, !code.may_have_changed(id));
            // Unedited code that gets other input can only pass a deviation on.
            if !(has_other_input && is_unedited) && base.calls.min(new.calls) > 0 {
                differing.push((
                    has_other_input,
                    is_unedited,
                    base.calls.max(new.calls),
                    id,
                    bucket,
                ));
            }
        }
    }
    differing.sort_unstable();
    let (mut lifted, mut all_calls) = (BTreeMap::new(), 0);
    for (.., calls, id, bucket) in differing {
        if all_calls < MAX_LIFTED_CALLS
            && (lifted.len() < MAX_LIFTED_FUNCTIONS || lifted.contains_key(&id))
        {
            *lifted.entry(id).or_default() |= 1 << bucket;
            all_calls += calls;
        }
    }
    Unseen { equal, lifted }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Scene, call};
    use value_spectra::internal::Bucket;

    /// Whether `f` is equal, and its lifted buckets, where the second of its buckets becomes `new`.
    fn judged(edited: &[&str], new: Bucket) -> (bool, Vec<u64>) {
        let sums = |second| Sums([("f".to_owned(), vec![USUAL, second])].into());
        Scene::new([call("f")], [call("f")]).edited(edited.iter().copied()).paired(|paired| {
            let Unseen { equal, lifted } = compare_sums(paired.code, [&sums(USUAL), &sums(new)]);
            (!equal.is_empty(), lifted.into_values().collect())
        })
    }

    const USUAL: Bucket = Bucket { calls: 9, entries: 1, exits: 2, cut: 0 };

    #[test]
    fn only_the_buckets_that_could_hold_a_container_are_lifted() {
        assert_eq!(judged(&[], USUAL), (true, vec![]));
        assert_eq!(judged(&[], Bucket { cut: 1, ..USUAL }), (false, vec![]));
        assert_eq!(judged(&[], Bucket { exits: 3, ..USUAL }), (false, vec![0b10]));
        assert_eq!(judged(&[], Bucket { entries: 4, exits: 3, ..USUAL }), (false, vec![]));
        assert_eq!(judged(&["f"], Bucket { entries: 4, exits: 3, ..USUAL }), (false, vec![0b10]));
    }
}
