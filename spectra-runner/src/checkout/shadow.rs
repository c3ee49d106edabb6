//! A second tree, which only the compiler reads. It has the instrumented sources, and links to all else.
//! Tests, build scripts and macros then find the real sources where they look for them.

use crate::error::Result;
use crate::support::files::{self, link};
use fs_err as fs;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Makes `shadow` stand for `tree`, with `texts` in the place of its files at those paths. What is
/// as it should be keeps its time, so that cargo's own caching works.
pub(super) fn lay(tree: &Path, shadow: &Path, texts: &BTreeMap<&Path, &str>) -> Result<()> {
    let folders = BTreeSet::from_iter(texts.keys().flat_map(|path| path.ancestors().skip(1)));
    for folder in &folders {
        let (own, real) = (shadow.join(folder), tree.join(folder));
        if !own.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            files::remove(&own)?;
            fs::create_dir_all(&own)?;
        }
        let names = BTreeSet::from_iter(files::list(&real).map(|entry| entry.file_name()));
        let mut gone = files::list(&own).filter(|entry| !names.contains(&entry.file_name()));
        gone.try_for_each(|entry| files::remove(&entry.path()))?;
        for name in names {
            let (path, place) = (folder.join(&name), own.join(&name));
            match texts.get(&*path) {
                None if folders.contains(&*path) => {}
                None => link(&real.join(&name), &place)?,
                Some(text)
                    if !place.is_symlink()
                        && fs::read(&place).is_ok_and(|now| now == text.as_bytes()) => {}
                Some(text) => files::remove(&place).and_then(|()| Ok(fs::write(&place, text)?))?,
            }
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_tree_and_never_writes_through_a_link() {
        let (tree, holder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (paths, shadow) =
            (["a/one.rs", "a/two.rs", "b/three.rs"], holder.path().join("shadow"));
        for path in paths.map(|path| tree.path().join(path)) {
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(path, "real"))
                .unwrap();
        }
        let read = |root: &Path| paths.map(|path| fs::read_to_string(root.join(path)).unwrap());
        for (at, path) in paths.into_iter().enumerate().cycle().take(4) {
            lay(tree.path(), &shadow, &[(Path::new(path), "other")].into()).unwrap();
            assert_eq!(
                read(&shadow),
                [0, 1, 2].map(|each| if each == at { "other" } else { "real" })
            );
            assert_eq!(read(tree.path()), ["real"; 3]);
        }
    }
}
