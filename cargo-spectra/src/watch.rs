//! Does something again whenever a file is saved.

use crate::ending::{self, Ending};
use crate::progress::Terminal;
use anyhow::Result;
use std::path::Path;
use std::time::{Duration, Instant};
use value_spectra_runner::{Home, Progress, check_interrupt};

const PAUSE: Duration = Duration::from_millis(150);
/// In a large repository, looking takes no more than one part in so many of the time.
const SHARE: u32 = 10;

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
        // An editor may save in several steps, so the tree has to stand still for a moment.
        let (mut last, mut pause) = (seen, PAUSE);
        loop {
            std::thread::sleep(pause);
            let start = Instant::now();
            let now = home.stamp(output)?;
            if std::mem::replace(&mut last, now) == now && now != seen {
                break;
            }
            pause = PAUSE.max(start.elapsed() * SHARE);
        }
        terminal.restart();
    }
}
