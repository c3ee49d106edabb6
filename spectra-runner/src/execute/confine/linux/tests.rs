//! Each test runs in every mode that this system has. All that a confined process aims at was made
//! by the test.

use super::{Mode, spawn_in, works};
use rustix::fs::{IFlags, StatVfsMountFlags, XattrFlags};
use rustix::process::{Pid, PidfdFlags, Resource, Signal, geteuid};
use rustix::thread::CapabilitySet;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, UNIX_EPOCH};

const LIMIT: u64 = 64 << 20;
const NOBODY: u32 = 65534;

fn modes() -> Vec<Mode> {
    assert!(super::can_confine());
    Mode::all().filter(|&mode| works(mode)).collect()
}

/// Runs one of the ignored tests below, which play the confined program.
fn this_program(test: &str) -> Command {
    // This name works even for a user who may not enter the target folder.
    let mut command = Command::new("/proc/self/exe");
    command.args(["--ignored", "--nocapture", test]).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn status(mode: Mode, command: &mut Command, limit: u64) -> ExitStatus {
    let own = tempfile::tempdir().unwrap();
    let process = spawn_in(mode, command.current_dir(&own), &[own.path()], limit).unwrap();
    process.status().unwrap()
}

#[test]
fn a_confined_process_changes_only_what_is_its_own() {
    let users = if geteuid().is_root() { vec![0, NOBODY] } else { vec![geteuid().as_raw()] };
    for (mode, &user) in modes().into_iter().flat_map(|mode| users.iter().map(move |u| (mode, u))) {
        let [own, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::write(other.path().join("file"), "kept").unwrap();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let _stream = UnixListener::bind(other.path().join("stream")).unwrap();
        let _datagram = UnixDatagram::bind(other.path().join("datagram")).unwrap();
        let inside = ["", "file", "stream", "datagram"].map(|name| other.path().join(name));
        for path in inside.iter().chain([&own.path().to_owned()]) {
            std::os::unix::fs::chown(path, Some(user), None).unwrap();
        }
        let mut bystander = Command::new("cat").uid(user).stdin(Stdio::piped()).spawn().unwrap();

        let mut command = this_program("tries_everything");
        command.current_dir(&own).uid(user).env("OTHER", other.path());
        command.env("FACTS", {
            let (port, process) = (server.local_addr().unwrap().port(), bystander.id());
            let flags = [mode.has_namespaces, mode.holds_signals(), mode.holds_unix_sockets()];
            serde_json::to_string(&(port, process, user, flags)).unwrap()
        });
        // SAFETY: this is one system call. It undoes a side effect of changing the user.
        unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_SET_DUMPABLE, 1_u64))) };
        let status = spawn_in(mode, &mut command, &[own.path()], LIMIT).unwrap().status().unwrap();
        assert!(bystander.wait().unwrap().success());
        assert!(status.success() && own.path().join("done").exists(), "{mode:?}, as user {user}");
    }
}

/// Which changes to the file succeed.
fn changes(path: &Path) -> [bool; 6] {
    let (file, mode) = (File::open(path).unwrap(), Permissions::from_mode(0o700));
    _ = file.set_permissions(mode.clone());
    [
        file.metadata().unwrap().permissions().mode() & 0o777 == 0o700,
        fs::set_permissions(path, mode).is_ok(),
        std::os::unix::fs::chown(path, Some(geteuid().as_raw()), None).is_ok(),
        file.set_modified(UNIX_EPOCH).is_ok(),
        fs::write(path, "changed").is_ok(),
        fs::remove_file(path).is_ok(),
    ]
}

#[test]
#[ignore = "another test runs it, confined"]
fn tries_everything() {
    use rustix::{fs as files, process};
    let Ok(facts) = std::env::var("FACTS") else { return };
    let (port, bystander, user, [has_namespaces, holds_signals, holds_unix_sockets]) =
        serde_json::from_str::<(u16, i32, u32, [bool; 3])>(&facts).unwrap();
    let other = |name| Path::new(&std::env::var_os("OTHER").unwrap()).join(name);
    assert_eq!(geteuid().as_raw(), user);
    assert!(
        CapabilitySet::DAC_OVERRIDE.contains(rustix::thread::capabilities(None).unwrap().permitted)
    );

    fs::copy(other("file"), "copy").unwrap();
    let [.., is_written, is_removed] = changes(Path::new("copy"));
    assert!(is_written && is_removed);
    assert_eq!(changes(&other("file")), [false; 6]);
    assert!(fs::hard_link(other("file"), "link").is_err());
    assert!(files::setxattr(other("file"), "user.a", b"b", XattrFlags::empty()).is_err());
    assert!(files::ioctl_setflags(File::open(other("file")).unwrap(), IFlags::NODUMP).is_err());

    let large = File::create("large").unwrap();
    assert!(large.set_len(LIMIT).is_ok() && large.set_len(LIMIT + 1).is_err());
    assert!(files::fallocate(&large, files::FallocateFlags::KEEP_SIZE, LIMIT, 1).is_err());
    let reserves = |share: u64| Vec::<u8>::new().try_reserve((LIMIT * share) as usize).is_ok();
    assert!(reserves(4) && !reserves(super::RESERVED_SHARE));

    let id = Pid::from_raw(bystander).unwrap();
    assert!(process::kill_process(id, Signal::TERM).is_err());
    let handle = process::pidfd_open(id, PidfdFlags::empty());
    assert!(handle.and_then(|handle| process::pidfd_send_signal(handle, Signal::TERM)).is_err());
    assert!(process::setpriority_process(Some(id), 19).is_err());
    assert!(
        process::prlimit(Some(id), Resource::Core, process::getrlimit(Resource::Core)).is_err()
    );
    assert!(File::open(format!("/proc/{bystander}/mem")).is_err());
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    assert_eq!(child.kill().is_ok(), holds_signals);
    child.wait().unwrap();
    // SAFETY: neither call takes a pointer. The first names who is sent the file's signals.
    let [owner, flags] = unsafe {
        let file = large.as_raw_fd();
        [libc::fcntl(file, libc::F_SETOWN, std::process::id()), libc::fcntl(file, libc::F_GETFL)]
    };
    assert_eq!((owner == 0, flags >= 0), (holds_signals, true));

    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
    assert!(UnixStream::connect(other("stream")).is_err());
    assert!(UnixDatagram::pair().and_then(|pair| pair.0.send_to(b"", other("datagram"))).is_err());
    assert!(UnixStream::pair().is_ok());
    let server = TcpListener::bind("127.0.0.1:0");
    let client = server.and_then(|server| TcpStream::connect(server.local_addr()?));
    assert_eq!(client.is_ok(), has_namespaces);
    let client = UnixListener::bind("socket").and_then(|_server| UnixStream::connect("socket"));
    assert_eq!(client.is_ok(), holds_unix_sockets);

    if has_namespaces {
        assert_eq!(changes(Path::new("large")), [true; 6]);
        assert!(!Path::new(&format!("/proc/{bystander}")).exists());
        let null = files::fstatvfs(std::io::stdin()).unwrap();
        assert!(null.f_flag.contains(StatVfsMountFlags::RDONLY));
        assert_eq!(fs::read_dir("/dev/shm").unwrap().count(), 0);
        tempfile::tempfile_in("/dev/shm").unwrap();
    }
    fs::write("done", "").unwrap();
}

#[test]
#[ignore = "another test runs it, confined"]
fn dies() {
    fn overflow(depth: u64) -> u64 {
        if depth == u64::MAX { 0 } else { std::hint::black_box(overflow(depth + 1)) }
    }
    match std::env::var("DEATH").as_deref() {
        Ok("abort") => std::process::abort(),
        Ok("hunger") => (0..200).for_each(|_| {
            std::hint::black_box(vec![1u8; 4 << 20].leak());
            std::thread::sleep(Duration::from_millis(10));
        }),
        Ok(_) => _ = std::thread::spawn(|| overflow(0)).join(),
        Err(_) => {}
    }
}

#[test]
fn exit_codes_and_signals_reach_the_parent() {
    for mode in modes() {
        assert_eq!(status(mode, &mut shell("exit 7"), LIMIT).code(), Some(7));
        assert_eq!(status(mode, &mut shell("kill $$"), LIMIT).signal(), Some(libc::SIGTERM));
        for death in ["abort", "overflow"] {
            let mut command = this_program("tests::dies");
            let status = status(mode, command.env("DEATH", death).stderr(Stdio::null()), LIMIT);
            assert_eq!((status.signal(), status.core_dumped()), (Some(libc::SIGABRT), false));
        }
        assert!(spawn_in(mode, &mut Command::new("/no/such/program"), &[], LIMIT).is_err());
    }
}

#[test]
fn a_process_keeps_its_id_and_leaves_no_other_behind() {
    for mode in modes() {
        let mut command =
            shell("setsid sh -c 'echo $0; sleep 20; echo late' $$ || echo $$; sleep 20");
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let process = spawn_in(mode, &mut command, &[], LIMIT).unwrap();
        let (mut output, id) = (process.stdout().unwrap(), format!("{}\n", process.id()));
        let mut line = vec![0; id.len()];
        output.read_exact(&mut line).unwrap();
        assert_eq!((line, process.status_within(Duration::ZERO).unwrap()), (id.into(), None));
        drop(process);
        assert_eq!(std::io::read_to_string(output).unwrap(), "", "{mode:?}");
    }
}

#[test]
fn a_process_that_uses_too_much_memory_is_ended() {
    for mode in modes() {
        let status = status(mode, this_program("tests::dies").env("DEATH", "hunger"), LIMIT);
        assert_eq!(status.signal(), Some(libc::SIGKILL));
    }
}

#[test]
fn a_process_that_writes_many_files_is_ended() {
    let script = "for n in $(seq 100); do head -c 2000000 /dev/zero > $n; sleep 0.01; done";
    for mode in modes() {
        assert_eq!(status(mode, &mut shell(script), 4 << 20).signal(), Some(libc::SIGKILL));
    }
}
