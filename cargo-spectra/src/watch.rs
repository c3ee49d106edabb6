//! Does something again whenever a file is saved.

use crate::ending::{self, Ending};
use crate::progress::Terminal;
use anyhow::Result;
use notify::{Event, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use value_spectra_runner::{Home, Progress, check_interrupt};

/// An editor may save in several steps, so the tree has to stand still for so long.
const PAUSE: Duration = Duration::from_millis(150);

/// Ends only when the user interrupts. `output` is a file that `action` writes.
pub fn repeat(
    home: &Home,
    output: Option<&Path>,
    terminal: &Terminal,
    action: impl Fn() -> Result<Ending>,
) -> Result<Ending> {
    loop {
        let seen = home.stamp(output)?;
        let result = action();
        check_interrupt()?;
        // The next save may mend code that does not build.
        result.err().inspect(|error| ending::explain(error, terminal));
        terminal.status("Watching", "for a saved file or a commit; Ctrl-C ends this");
        wait_for_change(home, || Ok(home.stamp(output)? != seen))?;
        terminal.restart();
    }
}

/// Each folder is watched by itself, which keeps `target` and its like out.
fn wait_for_change(home: &Home, has_changed: impl Fn() -> Result<bool>) -> Result<()> {
    let (sender, events) = mpsc::channel::<notify::Result<Event>>();
    let mut watcher = notify::recommended_watcher(sender)?;
    let mut folders = Vec::from_iter(home.folders()?);
    loop {
        for folder in folders.drain(..).filter(|folder| folder.is_dir()) {
            watcher.watch(&folder, RecursiveMode::NonRecursive)?;
        }
        if has_changed()? {
            return Ok(());
        }
        // Among the paths that are written to may be a new folder.
        let written = |event: notify::Result<Event>| -> Vec<PathBuf> {
            event.ok().filter(|event| !event.kind.is_access()).map_or(vec![], |event| event.paths)
        };
        while folders.is_empty() {
            check_interrupt()?;
            folders
                .extend(std::iter::from_fn(|| events.recv_timeout(PAUSE).ok()).flat_map(written));
        }
    }
}
