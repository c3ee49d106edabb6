//! Gives both versions of a test the same random numbers.
//!
//! std and getrandom 0.3 call `getrandom`, and getrandom 0.2 calls `syscall`.

use crate::recorder::hash::mix;
use crate::recorder::sink::process;
use crate::recorder::system;
use crate::recorder::wire::variable;
use std::arch::asm;
use std::ffi::{c_int, c_long, c_uint};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg(target_arch = "x86_64")]
const GETRANDOM: c_long = 318;
#[cfg(target_arch = "aarch64")]
const GETRANDOM: c_long = 278;

extern "C" {
    fn __errno_location() -> *mut c_int;
}

fn seed() -> Option<u64> {
    static SEED: OnceLock<Option<u64>> = OnceLock::new();
    *SEED.get_or_init(|| {
        let seed = std::str::from_utf8(system::variable(variable::SEED)?).ok()?.parse().ok()?;
        // The processes of one test must not all draw the same numbers.
        Some(mix(seed, process().map_or(0, |process| process.number.into())))
    })
}

/// # Safety
/// As the C function: `buffer` is valid for `length` bytes.
#[no_mangle]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    static DRAWN: AtomicU64 = AtomicU64::new(0);
    let Some(seed) = seed().filter(|_| !system::is_forked()) else {
        // SAFETY: the caller's arguments go to the kernel as they are.
        return unsafe {
            kernel(GETRANDOM, [buffer as c_long, length as c_long, flags.into(), 0, 0, 0])
        } as isize;
    };
    for at in (0..length).step_by(8) {
        let word = mix(mix(seed, DRAWN.fetch_add(1, Ordering::Relaxed)), seed).to_le_bytes();
        // SAFETY: the range is within the caller's buffer.
        unsafe {
            buffer.add(at).copy_from_nonoverlapping(word.as_ptr(), word.len().min(length - at))
        };
    }
    length as isize
}

/// # Safety
/// As the C function. On these targets, its variadic integers are passed as named ones are.
#[no_mangle]
pub unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the caller's arguments keep their meaning.
    unsafe {
        match number {
            GETRANDOM => getrandom(a as *mut u8, b as usize, c as c_uint) as c_long,
            _ => kernel(number, [a, b, c, d, e, f]),
        }
    }
}

unsafe fn kernel(number: c_long, [a, b, c, d, e, f]: [c_long; 6]) -> c_long {
    let result: c_long;
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the call.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c,
            in("x3") d, in("x4") e, in("x5") f, options(nostack));
    }
    if !(-4095..0).contains(&result) {
        return result;
    }
    // SAFETY: the C library gives each thread a valid `errno`.
    unsafe { *__errno_location() = -result as c_int };
    -1
}
