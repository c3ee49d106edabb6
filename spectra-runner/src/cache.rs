//! Where scratch trees and builds are kept: outside the repository, and bounded.

use crate::error::Result;
use crate::progress::Progress;
use crate::support::files::Resolve;
use crate::support::files::{list, remove};
use crate::support::process;
use fs_err::{self as fs, File};
use std::fs::TryLockError;
use std::hash::{Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MAX_REPOSITORIES: usize = 16;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(crate) fn hash(value: &impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The hash of a large file, which is never in memory whole.
pub(crate) fn hash_file(path: &Path) -> std::io::Result<u64> {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    std::io::copy(&mut BufReader::with_capacity(128 << 10, File::open(path)?), &mut hasher)?;
    Ok(hasher.finish())
}

/// One repository's folder, which one run has to itself.
pub(crate) struct Store {
    pub folder: PathBuf,
    _lock: File,
}

/// The folder of all repositories. Its last part is ours, whatever the user set.
fn home() -> PathBuf {
    let chosen = std::env::var_os("SPECTRA_CACHE_DIR")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    chosen.or_else(dirs::cache_dir).unwrap_or_else(std::env::temp_dir).join("cargo-spectra")
}

/// Holds the builds of the recorder, which all repositories share.
pub(crate) fn recorders() -> PathBuf {
    let folder = home().join("recorders");
    std::path::absolute(&folder).unwrap_or(folder)
}

fn folder_of(repository: &Path) -> PathBuf {
    home().join(format!("{:012x}", hash(&repository) >> 16))
}

/// A folder of a repository's store that is used without its lock.
pub(crate) fn unlocked(repository: &Path, name: &str) -> Result<PathBuf> {
    let (folder, lock) =
        (folder_of(repository).join(name), folder_of(repository).with_extension("lock"));
    fs::create_dir_all(&folder)?;
    // Pruning goes by the lock files.
    File::options().append(true).create(true).open(&lock)?;
    Ok(folder)
}

impl Store {
    pub fn open(repository: &Path, progress: &dyn Progress) -> Result<Store> {
        let store = Store::lock(&folder_of(repository), progress)?;
        // A repository that was cleaned has only its lock file left, and takes no one's place.
        let is_lock = |path: &Path| path.extension().is_some_and(|ending| ending == "lock");
        let surplus = stale(&home(), MAX_REPOSITORIES, |path| {
            is_lock(path) && path.with_extension("").is_dir()
        });
        for stale in surplus.into_iter().chain(stale(&home(), usize::MAX, is_lock)) {
            if File::open(&stale).is_ok_and(|lock| {
                lock.try_lock().is_ok() && remove(&stale.with_extension("")).is_ok()
            }) {
                remove(&stale)?;
            }
        }
        stale(&recorders(), MAX_REPOSITORIES, |_| true).iter().try_for_each(|old| remove(old))?;
        // What a killed run left behind.
        remove(&store.folder.join("runs"))?;
        Ok(store)
    }

    fn lock(folder: &Path, progress: &dyn Progress) -> Result<Store> {
        fs::create_dir_all(home())?;
        let path = folder.with_extension("lock");
        let lock = File::create(&path)?;
        for attempt in 0.. {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if attempt == 0 => {
                    progress.status("Waiting", "for another cargo spectra in this repository")
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(100)),
                Err(TryLockError::Error(cause)) => return Err(cause.into()),
            }
            process::check_interrupt()?;
        }
        lock.set_modified(SystemTime::now())?;
        fs::create_dir_all(folder)?;
        Ok(Store { folder: folder.resolved()?, _lock: lock })
    }

    pub fn subfolder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }
}

/// The compiler keeps a crate's last two incremental states in a folder of `profile`, and reads only the newer.
pub(crate) fn drop_superseded_states(profile: &Path) -> Result<()> {
    let crates = list(&profile.join("incremental"));
    crates.flat_map(|each| stale(&each.path(), 1, Path::is_dir)).try_for_each(|old| remove(&old))
}

/// The entries of `folder` that are too old, or not among the `keep` newest.
fn stale(folder: &Path, keep: usize, counts: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let age = |path: PathBuf| {
        Some((path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), path))
    };
    let paths = list(folder).map(|entry| entry.path());
    let mut entries: Vec<_> = paths.filter(|path| counts(path)).filter_map(age).collect();
    entries.sort();
    entries
        .into_iter()
        .enumerate()
        .filter(|(rank, (age, _))| *rank >= keep || *age > MAX_AGE)
        .map(|(_, entry)| entry.1)
        .collect()
}

/// Removes what is stored for one repository, and returns how many bytes that was.
pub(crate) fn clean(repository: &Path, progress: &dyn Progress) -> Result<u64> {
    remove_store(&folder_of(repository), progress)
}

/// Removes what is stored for every repository, and returns how many bytes that was.
pub fn clean_all(progress: &dyn Progress) -> Result<u64> {
    repositories().map(|folder| remove_store(&folder, progress)).sum()
}

fn repositories() -> impl Iterator<Item = PathBuf> {
    let paths = list(&home()).map(|entry| entry.path());
    paths.filter(|path| path.is_dir() && !path.ends_with("recorders"))
}

fn remove_store(folder: &Path, progress: &dyn Progress) -> Result<u64> {
    let store = Store::lock(folder, progress)?;
    let files = walkdir::WalkDir::new(&store.folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let bytes = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    remove(&store.folder)?;
    if repositories().next().is_none() {
        remove(&recorders())?;
    }
    Ok(bytes)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_crate_keeps_its_newest_incremental_state() {
        let profile = tempfile::tempdir().unwrap();
        let states = [("a/s-1", 20), ("a/s-2", 10), ("b/s-1", 30)].map(|(name, age)| {
            let folder = profile.path().join("incremental").join(name);
            fs::create_dir_all(&folder).unwrap();
            let time = SystemTime::now() - Duration::from_secs(age);
            File::open(&folder).unwrap().set_modified(time).unwrap();
            folder
        });
        drop_superseded_states(profile.path()).unwrap();
        assert_eq!(states.map(|folder| folder.exists()), [false, true, true]);
    }
}
