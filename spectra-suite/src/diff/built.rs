//! Builds both versions: with all of the product recorded, or with only the edit.

use super::new_tests::{Given, NewTestCode, may_have_new_tests};
use super::request::{Diff, NewTests};
use std::sync::Arc;
use value_spectra_compare::internal::Comparer;
use value_spectra_runner::{
    Build, Edit, Error, LightBuild, Options, Result, Slot, Snapshot, can_confine,
};

/// Both versions, ready to run.
pub(super) struct Built {
    /// As they were built.
    pub versions: [Snapshot; 2],
    pub builds: [Build; 2],
    pub depth: Depth,
    /// Both builds are one, with a switch in each edited function.
    pub is_one_build: bool,
    pub given: Given,
    /// Why the base was not given the new tests, where a reader should know.
    pub note: Option<String>,
}

/// How much of the product two builds record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Every function.
    WholeTrees,
    /// The edit and what it calls.
    Edit,
}

/// The base with the new tests that it was given.
type WithNewTests = (Snapshot, Given);

/// The versions before they are built.
struct Unbuilt<'a> {
    diff: &'a Diff<'a>,
    base: Snapshot,
    new: Snapshot,
    /// The base is to get the new version's tests one by one.
    takes_tests: bool,
    note: Option<String>,
}

impl<'a> Unbuilt<'a> {
    fn new(diff: &'a Diff<'a>) -> Unbuilt<'a> {
        let mut base = diff.versions[0].clone();
        if diff.new_tests == NewTests::WholeFolders {
            base.take_tests_from(diff.versions[1]);
        }
        let new = diff.versions[1].following(&base);
        let has_new_tests = diff.new_tests == NewTests::WhereTheyCompile
            && diff.plan.options.binary.is_none()
            && base.differing_paths(&new).any(|path| may_have_new_tests([&base, &new], path));
        let takes_tests = has_new_tests && (diff.is_unconfined || can_confine());
        let note = (has_new_tests && !takes_tests).then(|| "added and edited tests did not run on the base, since this system cannot confine them; `--unconfined` runs them anyway".to_owned());
        Unbuilt { diff, base, new, takes_tests, note }
    }

    /// Builds the base in `slot`, after the `new` version.
    fn build_base(self, new: Build, slot: Slot, options: &Options, depth: Depth) -> Result<Built> {
        let code = self.takes_tests.then(|| NewTestCode::find(self.diff, &new));
        let taken = code.map(|code| code.give_what_compiles(slot, options)).transpose()?.flatten();
        let base = self.diff.project.build(
            taken.as_ref().map_or(&self.base, |taken| &taken.0),
            slot,
            options,
        )?;
        Ok(self.finish([base, new], taken, depth))
    }

    /// The base as a part of the `light` build, if the switches make all the difference between them.
    fn base_within(&self, light: &LightBuild) -> Result<Option<(Build, Option<WithNewTests>)>> {
        let code = self.takes_tests.then(|| NewTestCode::find(self.diff, &light.build));
        let taken = code.as_ref().map(NewTestCode::give_all).transpose()?.flatten();
        let snapshot = taken.as_ref().map_or(&self.base, |taken| &taken.0);
        let Some(base) = self.diff.project.base_within(light, snapshot)? else { return Ok(None) };
        let comparer = Comparer::new(&base.catalog, &light.build.catalog, self.diff.criteria);
        let is_tested = |name: &str| code.as_ref().is_some_and(|code| code.names(name));
        let is_enough = switches_suffice(&comparer, is_tested);
        Ok(is_enough.then_some((base, taken)))
    }

    /// `taken` is the base with new tests, if it was given any.
    fn finish(self, builds: [Build; 2], taken: Option<WithNewTests>, depth: Depth) -> Built {
        let has_other_folders = self.diff.versions[0].differing_paths(&self.base).next().is_some();
        let given = match has_other_folders || self.diff.new_tests == NewTests::OnBoth {
            true => Given::everywhere(&builds[1]),
            false => Given::default(),
        };
        let (base, given) = taken.unwrap_or((self.base, given));
        let versions = [base, self.new];
        Built { versions, builds, depth, is_one_build: false, given, note: self.note }
    }
}

/// Whether all that differs is behind a switch. `is_tested` says if a new test names a function.
fn switches_suffice(comparer: &Comparer<'_>, is_tested: impl Fn(&str) -> bool) -> bool {
    comparer.untraced_change().is_none()
        && comparer.changed_functions().all(|(versions, _)| match versions {
            // A closure comes and goes with its function.
            [Some(part), _] | [_, Some(part)] if part.parent.is_some() => true,
            [Some(old), Some(new)] => old.key == new.key && new.is_recorded && !new.is_test,
            // A test of a new function would not compile on the base.
            [None, Some(new)] => !new.is_test && !is_tested(new.name()),
            [_, None] => false,
        })
}

impl Built {
    /// With every function recorded.
    pub fn whole(diff: &Diff<'_>) -> Result<Built> {
        let (unbuilt, project, options) = (Unbuilt::new(diff), diff.project, &diff.plan.options);
        let Unbuilt { base, new, .. } = &unbuilt;
        let builds = if base.is_same_as(new) {
            let mut builds =
                project.build(new, Slot::New, options).map(|own| [own.clone(), own])?;
            builds[0].catalog.label = base.label.clone();
            builds
        } else if unbuilt.takes_tests {
            let new = project.build(new, Slot::New, options)?;
            return unbuilt.build_base(new, Slot::Base, options, Depth::WholeTrees);
        } else {
            project.build_both([base, new], options)?
        };
        Ok(unbuilt.finish(builds, None, Depth::WholeTrees))
    }

    /// The versions of a `light` build that holds both, in one again, with every function recorded.
    pub fn whole_as_one(diff: &Diff<'_>, light: &Built) -> Result<Option<Built>> {
        let Built { versions, given, note, .. } = light;
        let builds = diff.project.build_as_one(versions.each_ref(), &diff.plan.options)?;
        let comparer = Comparer::new(&builds[0].catalog, &builds[1].catalog, diff.criteria);
        // The light build has shown that no new test names a new function.
        Ok(switches_suffice(&comparer, |_| false).then(|| Built {
            versions: versions.clone(),
            builds,
            depth: Depth::WholeTrees,
            is_one_build: true,
            given: given.clone(),
            note: note.clone(),
        }))
    }

    /// With only the edit recorded, if there is one, and that works.
    pub fn light(diff: &Diff<'_>) -> Result<Option<(Built, LightBuild)>> {
        let unbuilt = Unbuilt::new(diff);
        let Unbuilt { base, new, .. } = &unbuilt;
        let Some(edit) = Edit::between(base, new).filter(|_| !base.is_same_as(new)) else {
            return Ok(None);
        };
        let options = &Options { edit: Some(Arc::new(edit)), ..diff.plan.options.clone() };
        let Some(light) = diff.project.build_lightly(new, options)? else { return Ok(None) };
        let built = match unbuilt.base_within(&light)? {
            Some((base, taken)) => {
                let built = unbuilt.finish([base, light.build.clone()], taken, Depth::Edit);
                Ok(Built { is_one_build: true, ..built })
            }
            None => unbuilt.build_base(light.build.clone(), Slot::LightBase, options, Depth::Edit),
        };
        match built {
            Err(Error::Instrumented { .. }) => Ok(None),
            built => Ok(Some((built?, light))),
        }
    }
}
