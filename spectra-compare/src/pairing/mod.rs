//! The change and one test's two cases go in. A [`Paired`] test comes out, which knows which
//! thread and call is which: across the versions, and across the runs of each.

mod align;
mod calls;
mod key;
mod sieve;
mod steps;
mod version;

pub(crate) use calls::Calls;
pub(crate) use key::Key;
pub(crate) use sieve::common_keys;
pub(crate) use steps::{Aligned, aligned};
pub(crate) use version::{Twin, Version};

use crate::change::{CodeChange, FunctionId};
use crate::side::{BASE, NEW, Pair, Side};
use crate::threads::on_both_sides;
use value_spectra::internal::{Call, CallId, Case, Malformed, without_metavariables};

/// Both versions of one test.
pub(crate) struct Paired<'c> {
    pub code: &'c CodeChange<'c>,
    pub versions: [Version; 2],
}

pub(crate) fn pair<'c>(
    cases: [&Case; 2],
    code: &'c CodeChange<'c>,
) -> Result<Paired<'c>, Malformed> {
    let read = |side: Side| Version::new(cases[side], side, code);
    let [base, new] = on_both_sides(cases[BASE].first().capture.calls, read);
    Ok(Paired { code, versions: [base?, new?] })
}

impl Paired<'_> {
    #[inline]
    pub fn trees(&self) -> [&Calls; 2] {
        [&self.versions[BASE].calls, &self.versions[NEW].calls]
    }

    #[inline]
    pub fn calls(&self, pair: Pair) -> [&Call; 2] {
        [self.versions[BASE].calls.call(pair[BASE]), self.versions[NEW].calls.call(pair[NEW])]
    }

    /// A call's function; or, for a closure, the function that defines it.
    pub fn owner(&self, side: Side, id: CallId) -> Option<FunctionId> {
        Some(self.code.owner(self.trees()[side].function(id)?))
    }

    /// The path of that function.
    pub fn path(&self, side: Side, id: CallId) -> Option<String> {
        self.written_path(side, id).map(|path| without_metavariables(&path))
    }

    /// The same, with a macro's metavariables as they are written.
    pub fn written_path(&self, side: Side, id: CallId) -> Option<String> {
        let instance = self.trees()[side].tree.site(id).instance.as_deref();
        Some(self.code.function(self.owner(side, id)?).written_path(instance))
    }

    /// Whether this call of the new version, or one below it, is of code that may have changed.
    pub fn runs_changed_code(&self, id: CallId) -> bool {
        self.code.untraced.is_some() || self.trees()[NEW].runs_edited_code(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Scene, call};

    #[test]
    fn a_function_that_only_one_version_has_gives_way_to_its_calls() {
        let work = |n: u32| call("work").with("n", n);
        let base = call("run").making([work(1), work(2), work(3)]);
        let new = call("run").making([call("extracted").making([work(2), work(3)])]);
        Scene::new([base], [new]).paired(|paired| {
            let steps = aligned(paired.trees(), Some([1, 1]), true);
            assert_eq!(steps, [[Some(2), None], [Some(3), Some(3)], [Some(4), Some(4)]]);
        });
    }

    #[test]
    fn tasks_are_aligned_in_any_order_and_keep_their_place_among_other_calls() {
        let job = |n: u32| call("job").with("n", n).spawned();
        let run = |[a, b]: [u32; 2]| [job(a), call("log"), job(b)];
        Scene::new(run([1, 2]), run([2, 1])).paired(|paired| {
            let steps = aligned(paired.trees(), Some([0, 0]), true);
            assert_eq!(steps, [[Some(3), Some(1)], [Some(2), Some(2)], [Some(1), Some(3)]]);
        });
    }

    #[test]
    fn a_call_has_a_twin_in_each_rerun_that_makes_it() {
        let run = |works: u32| [call("run").making((0..works).map(|n| call("work").with("n", n)))];
        Scene::new(run(2), run(2)).rerun(BASE, run(1)).paired(|paired| {
            let is_missing =
                |id| paired.versions[BASE].twins(id).all(|twin| twin.1 == Twin::Missing);
            assert_eq!([2, 3].map(is_missing), [false, true]);
            assert_eq!(
                paired.versions.each_ref().map(|version| version.calls_vary(1)),
                [true, false]
            );
        });
    }
}
