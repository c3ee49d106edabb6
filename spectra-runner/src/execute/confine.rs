//! Mixed versions are programs that nobody wrote. They may write only to their own folders, open no
//! socket, and use a bounded amount of memory.

use crate::error::Result;
use crate::support::process::Process;
use std::path::Path;
use std::process::Command;

/// Whether this system can hold a process to that.
pub fn can_confine() -> bool {
    std::thread::spawn(|| system::restrict_thread(&[]).is_ok()).join().unwrap_or(false)
}

/// Starts `command` so that it writes only within `folders`, and has so many bytes of `memory`.
pub(super) fn spawn(command: &mut Command, folders: &[&Path], memory: u64) -> Result<Process> {
    // The limits hold for one thread and all that it starts, and end with that thread.
    let start = || {
        system::restrict_thread(folders).map_err(crate::error::Error::Unconfined)?;
        Process::spawn(command).inspect(|process| system::limit_memory(process.id(), memory))
    };
    std::thread::scope(|scope| scope.spawn(start).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(target_os = "linux")]
mod system {
    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
        path_beneath_rules,
    };
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    use std::path::Path;

    pub fn restrict_thread(folders: &[&Path]) -> Result<(), String> {
        let restrict = || -> Result<(), Box<dyn std::error::Error>> {
            // From its third version, Landlock also covers truncating a file.
            let writing = AccessFs::from_write(ABI::V3);
            let rules = Ruleset::default()
                .set_compatibility(CompatLevel::HardRequirement)
                .handle_access(writing)?;
            let rules =
                rules.set_compatibility(CompatLevel::BestEffort).scope(Scope::Signal)?.create()?;
            rules
                .add_rules(path_beneath_rules(
                    folders.iter().chain([&Path::new("/dev/null")]),
                    writing,
                ))?
                .restrict_self()?;
            let refused = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, vec![]));
            let filter = SeccompFilter::new(
                refused.into(),
                SeccompAction::Allow,
                SeccompAction::Errno(libc::EACCES as u32),
                std::env::consts::ARCH.try_into()?,
            )?;
            Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
        };
        restrict().map_err(|error| error.to_string())
    }

    pub fn limit_memory(process: u32, bytes: u64) {
        // It fails where the process has already ended, or has a lower limit.
        _ = prlimit(
            Pid::from_raw(process as i32),
            Resource::Data,
            Rlimit { current: Some(bytes), maximum: Some(bytes) },
        );
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn restrict_thread(_: &[&std::path::Path]) -> Result<(), String> {
        Err("only Linux can".to_owned())
    }

    pub fn limit_memory(_: u32, _: u64) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_confined_process_writes_only_to_its_own_folder_and_opens_no_socket() {
        let [own, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let connect =
            format!("exec 3<>/dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        let succeeds = |script: &str| {
            let mut command = std::process::Command::new("bash");
            command
                .current_dir(&other)
                .env("OWN", own.path())
                .args(["-c", script])
                .stderr(std::process::Stdio::null());
            super::spawn(&mut command, &[own.path()], 1 << 30).unwrap().status().unwrap().success()
        };
        std::fs::write(other.path().join("kept"), "").unwrap();
        assert_eq!(
            ["cat kept > $OWN/copy", "rm kept", "echo > kept", &connect].map(succeeds),
            [true, false, false, false]
        );
        assert!(std::fs::write(other.path().join("free"), "").is_ok());
    }
}
