//! Compiles a seccomp filter. The kernel takes time for each instruction whenever a process starts,
//! and seccompiler, which cannot test for a range of calls, makes five times as many.

use super::errno::checked;
use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET};
use libc::{SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, c_long, sock_filter};
use std::io;

/// Stands for the program's process id, which is known only after the fork.
pub const OWN_ID: i32 = 0x7fff_fff0;

/// Offsets in the kernel's `seccomp_data`.
const CALL: u32 = 0;
const ARCHITECTURE: u32 = 4;
const ARGUMENTS: u32 = 16;

/// The `AUDIT_ARCH_*` constant: a machine's number, marked as 64-bit and little-endian.
const THIS_ARCHITECTURE: u32 = 0xc000_0000
    | cfg_select! {
        target_arch = "x86_64" => libc::EM_X86_64,
        target_arch = "aarch64" => libc::EM_AARCH64,
        target_arch = "riscv64" => libc::EM_RISCV,
    } as u32;

/// A test of the argument at some position. Each must be one of which the kernel reads only 32 bits.
#[derive(Clone, Copy)]
pub enum Argument {
    Is(u32, i32),
    IsNot(u32, i32),
    LowFourBitsAre(u32, i32),
}

/// The first rule that matches a call decides. If none does, the call fails with `ENOSYS`.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn allowing(mut calls: Vec<c_long>) -> Filter {
        // Another architecture gives the same numbers to other calls.
        let mut program = vec![
            load(ARCHITECTURE),
            jump(BPF_JEQ, THIS_ARCHITECTURE, 1, 0),
            answer(SECCOMP_RET_KILL_PROCESS),
            load(CALL),
        ];
        calls.sort_unstable();
        for range in calls.chunk_by(|call, next| call + 1 == *next) {
            program.extend([
                jump(BPF_JGE, range[0] as u32, 0, 2),
                jump(BPF_JGT, range[range.len() - 1] as u32, 1, 0),
                answer(SECCOMP_RET_ALLOW),
            ]);
        }
        program.push(answer(SECCOMP_RET_ERRNO | libc::ENOSYS as u32));
        Filter(program)
    }

    pub fn allow_if(&mut self, call: c_long, tests: &[Argument]) {
        self.add_rule(call, tests, SECCOMP_RET_ALLOW);
    }

    /// Has the call do nothing, and report success.
    pub fn skip(&mut self, call: c_long) {
        self.add_rule(call, &[], SECCOMP_RET_ERRNO);
    }

    fn add_rule(&mut self, call: c_long, tests: &[Argument], verdict: u32) {
        // It is built from its end, since a test that fails jumps over all that follows.
        let mut rule = vec![answer(verdict)];
        for &test in tests.iter().rev() {
            let (Argument::Is(at, value)
            | Argument::IsNot(at, value)
            | Argument::LowFourBitsAre(at, value)) = test;
            rule.push(match test {
                Argument::IsNot(..) => jump(BPF_JEQ, value as u32, rule.len(), 0),
                _ => jump(BPF_JEQ, value as u32, 0, rule.len()),
            });
            if let Argument::LowFourBitsAre(..) = test {
                rule.push(statement(BPF_ALU | BPF_AND, 0xf));
            }
            rule.push(load(ARGUMENTS + 8 * at));
        }
        rule.extend([jump(BPF_JEQ, call as u32, 0, rule.len()), load(CALL)]);
        let refusal = self.0.pop();
        self.0.extend(rule.into_iter().rev().chain(refusal));
    }

    pub fn apply(&mut self) -> io::Result<()> {
        for instruction in self.0.iter_mut().filter(|instruction| instruction.k == OWN_ID as u32) {
            instruction.k = std::process::id();
        }
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // SAFETY: the kernel only reads `program`, and as many instructions as that counts.
        checked(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &program)
        })
        .map(drop)
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_ABS, offset)
}

fn answer(verdict: u32) -> sock_filter {
    statement(BPF_RET, verdict)
}

/// Compares what was loaded with `value`, and skips so many instructions.
fn jump(comparison: u32, value: u32, if_true: usize, if_false: usize) -> sock_filter {
    sock_filter { jt: if_true as u8, jf: if_false as u8, ..statement(BPF_JMP | comparison, value) }
}
