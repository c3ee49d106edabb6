//! Compares the versions again with some dependencies recorded, and takes the roots from there.

use super::changes::Changes;
use super::culprit::{Culprit, Trials};
use crate::diff::{Diff, Pass, Selection};
use crate::explore::try_repairs;
use crate::memory::LastWriter;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::{Criteria, Seen, Test, Upgrade};
use value_spectra_compare::{Comparison, Reach, Root};
use value_spectra_runner::{Dependency, Error, Result};

/// So many upgrades are looked for, each on so many tests.
const MAX_CULPRITS: usize = 4;
const MAX_TESTS: usize = 40;

/// The tests with a finding that no edit of the workspace was shown to cause, the gravest first.
fn unexplained(comparison: &Comparison) -> Vec<&Test> {
    let roots = |test: &Test| {
        Vec::from_iter(
            comparison
                .roots
                .iter()
                .filter(|root| root.reach > Reach::Structural && root.tests.contains(&test.label)),
        )
    };
    let is_open = |test: &&Test| {
        test.base.ran()
            && if roots(test).is_empty() {
                test.is_finding() && test.deviated
            } else {
                roots(test).iter().any(|root| root.edits.is_empty())
            }
    };
    let mut open = Vec::from_iter(comparison.tests.iter().filter(is_open));
    open.sort_by_key(|test| (!test.is_finding(), test.id.kind == "doc"));
    open
}

/// The files of the test and of its roots, which name the dependencies that they use.
fn code_of(pass: &Pass, test: &Test) -> String {
    let called = pass.called.get(&test.id).map_or(&[][..], Vec::as_slice);
    let roots = Vec::from_iter(
        pass.comparison
            .roots
            .iter()
            .filter(|root| root.reach > Reach::Structural && root.tests.contains(&test.label)),
    );
    let functions = pass
        .new
        .catalog
        .functions
        .iter()
        .filter(|function| roots.is_empty() && called.contains(&function.key));
    let files = BTreeSet::from_iter(
        roots.iter().map(|root| &root.file).chain(functions.map(|function| &function.file)),
    );
    files
        .into_iter()
        .filter_map(|file| pass.versions[1].text(&pass.new.sources.get(file)?.path))
        .collect()
}

/// `diff` has the criteria for the workspace, and `criteria` are those for the inside of a dependency.
/// The dependencies in `include` are recorded in any case.
pub(crate) fn follow(
    diff: &Diff<'_>,
    criteria: &Criteria,
    changes: &Changes,
    include: &[String],
    pass: &mut Pass,
    last: &mut LastWriter,
) -> Result<()> {
    let (mut culprits, mut open) = (Vec::new(), unexplained(&pass.comparison));
    for _ in (0..MAX_CULPRITS).filter(|_| diff.proves && !changes.upgrades.is_empty()) {
        let Some(&first) = open.first() else { break };
        let mut trials = Trials { diff, pass, changes, last, tests: &open, tried: BTreeMap::new() };
        let Some(culprit) = trials.culprit(changes.near(&code_of(pass, first)))? else { break };
        open.retain(|test| !culprit.cured.contains(&test.id));
        culprits.push(culprit);
    }
    let mut chosen: [BTreeMap<String, &Dependency>; 2] = Default::default();
    for (side, name) in include.iter().flat_map(|name| [(0, name), (1, name)]) {
        chosen[side].extend(
            changes.dependencies[side]
                .named(name)
                .or_else(|error| if side == 0 { Ok(vec![]) } else { Err(error) })?,
        );
    }
    for &upgrade in culprits.iter().flat_map(|culprit| &culprit.upgrades) {
        let [old, new] = changes.versions(upgrade);
        // Code may have moved to a package of its own.
        let is_added = |each: &&Dependency| {
            changes.dependencies[0].all.iter().all(|known| known.name() != each.name())
        };
        let added =
            new.uses.iter().map(|&used| &changes.dependencies[1].all[used]).filter(is_added);
        for (side, each) in [(0, old), (1, new)].into_iter().chain(added.map(|each| (1, each))) {
            chosen[side].retain(|_, known| !known.is_same_as(each));
            chosen[side].insert(format!("{}-{upgrade}", each.name()), each);
        }
    }
    let cured = culprits
        .iter()
        .flat_map(|culprit| culprit.cured.iter().take(MAX_TESTS))
        .cloned()
        .collect::<BTreeSet<CaseId>>();
    let mut inner = Vec::new();
    if chosen[1].values().any(|each| each.library().is_some()) {
        let [base, new] = [0, 1].map(|side| {
            changes.dependencies[side].including(&pass.versions[side], chosen[side].clone())
        });
        let selection = if include.is_empty() { Selection::Only(&cured) } else { Selection::All };
        diff.project.progress.status(
            "Recording",
            &Vec::from_iter(chosen[1].values().map(|each| each.spec())).join(", "),
        );
        let mut closer = last.another()?;
        let (base, new) = (base?, new?);
        let inside = Diff { criteria, ..diff.follow_up([&base, &new], selection) };
        match inside.compare(&mut closer) {
            Err(Error::Build { .. } | Error::Instrumented { .. }) if include.is_empty() => {
                pass.comparison.notes.push("the upgraded dependency does not build with the recorder in it, so no function in it is named".to_owned())
            }
            other => {
                let mut second = other?;
                try_repairs(&inside, &mut second)?;
                last.give_way_to(closer, [&pass.base, &pass.new.catalog])?;
                pass.learn_functions_of(&mut second);
                second.comparison.rank_roots();
                second.comparison.name_packages();
                inner = second.comparison.roots;
            }
        }
    }
    inner.retain(|root| root.package.is_some());
    let comparison = &mut pass.comparison;
    culprits.iter().for_each(|culprit| replace(comparison, changes, culprit, &inner));
    // A difference wholly inside a dependency is only listed.
    for mut root in inner.into_iter().filter(|_| !include.is_empty()) {
        let is_seen = unexplained(comparison).iter().any(|test| root.tests.contains(&test.label))
            && !comparison.roots.iter().any(|known| known.package.is_some());
        if !comparison.roots.iter().any(|known| known.is_same_place(&root)) {
            root.reach = if is_seen { root.reach } else { Reach::Structural };
            comparison.roots.insert(if is_seen { 0 } else { comparison.roots.len() }, root);
        }
    }
    Ok(())
}

/// Puts the roots inside the culprit in the place of those in the workspace that it explains.
fn replace(comparison: &mut Comparison, changes: &Changes, culprit: &Culprit, inner: &[Root]) {
    let tests =
        Vec::from_iter(comparison.tests.iter().filter(|test| culprit.cured.contains(&test.id)));
    let labels = Vec::from_iter(tests.iter().map(|test| test.label.clone()));
    let is_explained = |root: &Root| {
        root.reach > Reach::Structural
            && root.edits.is_empty()
            && root.package.is_none()
            && root.tests.iter().any(|test| labels.contains(test))
    };
    let outer = Vec::from_iter(comparison.roots.iter().filter(|root| is_explained(root)).cloned());
    let reach = outer
        .iter()
        .map(|root| root.reach)
        .chain(tests.iter().filter(|test| test.is_finding()).map(|_| Reach::Observable))
        .max()
        .unwrap_or(Reach::Masked);
    let place = comparison.roots.iter().position(is_explained).unwrap_or(0);
    for root in comparison.roots.iter_mut().filter(|root| is_explained(root)) {
        root.tests.retain(|test| !labels.contains(test));
    }
    let versions =
        Vec::from_iter(culprit.upgrades.iter().map(|&upgrade| changes.versions(upgrade)));
    let generator = |each: &Dependency| std::fs::read(each.folder().join(each.generator()?)).ok();
    let is_regenerated = versions.iter().any(|[old, new]| generator(old) != generator(new));
    // What a build script writes changes what unedited functions give.
    let is_own = |root: &&Root| {
        root.tests.iter().any(|test| labels.contains(test))
            && !(is_regenerated && root.edits.is_empty() && root.source[0] == root.source[1])
    };
    let mut found =
        Vec::from_iter(inner.iter().filter(is_own).filter(|root| root.reach >= reach).cloned());
    if found.is_empty() {
        found.extend(
            inner.iter().filter(is_own).find(|root| root.reach > Reach::Structural).cloned(),
        );
    }
    if found.is_empty() {
        let file = versions[0][1]
            .generator()
            .filter(|_| is_regenerated || versions[0][1].library().is_none());
        let mut whole = Root::in_package(
            versions[0][1].name(),
            versions[0][1].spec(),
            file.map_or("Cargo.toml".into(), |file| file.to_string_lossy()).into(),
        );
        whole.seen_in = outer.iter().find(|root| !root.differences.is_empty()).map(Seen::from);
        found.push(whole);
    }
    let is_alone = found.len() == 1;
    for root in &mut found {
        let [old, new] = versions
            .iter()
            .find(|each| root.package == Some(each[1].spec()))
            .unwrap_or(&versions[0]);
        root.upgrade = Some(Upgrade {
            name: new.name().to_owned(),
            from: old.release(),
            to: new.release(),
            undo: culprit.undo.clone(),
        });
        root.tests.retain(|test| labels.contains(test));
        root.tests.extend(Vec::from_iter(
            labels.iter().filter(|label| is_alone && !root.tests.contains(label)).cloned(),
        ));
        root.owes.retain(|cause| !cause.contains(", which went from "));
        root.reach = reach;
        root.accepts = outer
            .iter()
            .flat_map(|each| each.accepts.clone())
            .chain(root.accepts.drain(..))
            .collect();
    }
    comparison.roots.splice(place..place, found);
    comparison.roots.retain(|root| !root.tests.is_empty());
}
