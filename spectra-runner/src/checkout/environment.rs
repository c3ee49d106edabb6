//! A variable that names the user's repository, such as `PWD`, must name the scratch tree instead.
//! Otherwise a test could write to the user's files, and the base would read the new version's.

use super::scratch::Scratch;
use crate::support::files::Resolve;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The starts of the names that say where the tools live and how they build, which must stay.
const TOOLS_OWN: [&str; 4] = ["CARGO", "RUST", "SPECTRA", "HOME"];

impl Scratch {
    /// The variables of this process that name a place in the repository, with their new values.
    pub fn relocated_variables(&self) -> Vec<(OsString, OsString)> {
        let relocated = |(name, value): (OsString, OsString)| {
            let is_tools = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
            let new = self.relocated(&value).filter(|_| !TOOLS_OWN.iter().any(is_tools))?;
            Some((name, new))
        };
        env::vars_os().filter_map(relocated).collect()
    }

    /// `value` may be a path, a list of paths, or text around one, as in `sqlite:/app/test.db`.
    fn relocated(&self, value: &OsString) -> Option<OsString> {
        let parts = Vec::from_iter(env::split_paths(value));
        let moved =
            Vec::from_iter(parts.iter().map(|part| self.moved(part).unwrap_or(part.clone())));
        env::join_paths(&moved).ok().filter(|_| moved != parts)
    }

    fn moved(&self, part: &Path) -> Option<PathBuf> {
        let (text, root) = (part.to_str()?, self.repository.to_str()?);
        let starts_path = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
        let (before, path) = match text.match_indices(root).map(|found| found.0).find(starts_path) {
            Some(at) => (&text[..at], PathBuf::from(&text[at..])),
            // A shell keeps the links by which the user came.
            None => ("", part.resolved().ok().filter(|_| part.is_absolute())?),
        };
        // What was not copied, such as a large ignored folder of tools, can only be found where it is.
        let copy = self.counterpart(&path).filter(|copy| copy.exists() || !path.exists())?;
        Some(format!("{before}{}", copy.display()).into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_into_the_repository_move_and_no_others_do() {
        let outer = tempfile::tempdir().unwrap();
        let outer = outer.path().resolved().unwrap();
        let scratch = Scratch::new(&outer.join("slot"), &outer.join("app"), false);
        for folder in [outer.join("app/tools"), scratch.tree.clone()] {
            std::fs::create_dir_all(folder).unwrap();
        }
        std::os::unix::fs::symlink(outer.join("app"), outer.join("link")).unwrap();
        let whole = |text: &str| {
            let text = text.replace("TREE", scratch.tree.to_str().unwrap());
            OsString::from(text.replace('~', outer.to_str().unwrap()))
        };
        for (value, expected) in [
            ("~/app", Some("TREE")),
            ("~/link", Some("TREE")),
            ("sqlite://~/app/new.db", Some("sqlite://TREE/new.db")),
            ("/bin:~/app/out:~/app/tools", Some("/bin:TREE/out:~/app/tools")),
            ("~/apple", None),
            ("/other~/app", None),
        ] {
            assert_eq!(scratch.relocated(&whole(value)), expected.map(whole), "{value}");
        }
    }
}
