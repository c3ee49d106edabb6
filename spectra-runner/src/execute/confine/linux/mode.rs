//! The means that a kernel may offer. Where one is missing, the seccomp filter refuses more.

use landlock::ABI;

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub has_namespaces: bool,
    pub landlock: ABI,
}

impl Mode {
    /// Those that let the most tests run come first. Before version 3, Landlock misses truncation.
    pub fn all() -> impl Iterator<Item = Mode> {
        [true, false].into_iter().flat_map(|has_namespaces| {
            [ABI::V9, ABI::V6, ABI::V3].map(|landlock| Mode { has_namespaces, landlock })
        })
    }

    pub fn landlock_holds_signals(self) -> bool {
        self.landlock >= ABI::V6
    }

    /// Whether a signal can only reach the program's own processes.
    pub fn holds_signals(self) -> bool {
        self.has_namespaces || self.landlock_holds_signals()
    }

    /// Whether a Unix socket can only reach the program's own. A network namespace hides those with
    /// abstract names, but only Landlock guards those with paths.
    pub fn holds_unix_sockets(self) -> bool {
        self.has_namespaces && self.landlock >= ABI::V9
    }
}
