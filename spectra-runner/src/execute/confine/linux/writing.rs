//! Landlock's rules on where a process may write. Unlike a read-only mount, they also cover devices
//! and named pipes.

use super::errno::checked;
use super::mode::Mode;
use landlock::{
    AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};
use rustix::fs::OFlags;
use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::Path;

pub struct Rules {
    ruleset: OwnedFd,
    in_own_folders: BitFlags<AccessFs>,
}

impl Rules {
    pub fn new(mode: Mode, folders: &[&Path]) -> Result<Rules, Box<dyn std::error::Error>> {
        let writing = AccessFs::from_write(mode.landlock);
        let in_own_folders = writing & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let mut rules = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(writing)?;
        if mode.landlock_holds_signals() {
            rules = rules.scope(Scope::Signal)?;
        }
        let null = PathBeneath::new(PathFd::new("/dev/null")?, AccessFs::WriteFile);
        let mut rules = rules.create()?.add_rule(null)?;
        for folder in folders {
            rules = rules.add_rule(PathBeneath::new(PathFd::new(folder)?, in_own_folders))?;
        }
        let ruleset = Option::from(rules).ok_or("Landlock is turned off")?;
        Ok(Rules { ruleset, in_own_folders })
    }

    /// Adds a folder that was mounted after the fork, where the crate's code may not run.
    pub fn allow(&self, folder: &CStr) -> io::Result<()> {
        const PATH_BENEATH: u32 = 1;
        /// The kernel's `landlock_path_beneath_attr`.
        #[repr(C, packed)]
        struct Rule(u64, RawFd);

        let folder = rustix::fs::open(folder, OFlags::PATH, rustix::fs::Mode::empty())?;
        let rule = Rule(self.in_own_folders.bits(), folder.as_raw_fd());
        let ruleset = self.ruleset.as_raw_fd();
        // SAFETY: the kernel only reads `rule`, which has the layout that it expects.
        checked(unsafe {
            libc::syscall(libc::SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0)
        })
        .map(drop)
    }

    pub fn apply(&self) -> io::Result<()> {
        let ruleset = self.ruleset.as_raw_fd();
        // SAFETY: the call takes no pointer.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
    }
}
