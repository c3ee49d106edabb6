//! What a build with experiments in it calls.

use super::current;
use super::dispatch::Slots;
use super::system;
use super::wire::variable;
use std::sync::OnceLock;

fn chosen(function: u32) -> u32 {
    static CHOSEN: OnceLock<&str> = OnceLock::new();
    let all = CHOSEN.get_or_init(|| {
        system::variable(variable::VARIANTS)
            .and_then(|text| std::str::from_utf8(text).ok())
            .unwrap_or_default()
    });
    let mut pairs = all.split(',').filter_map(|pair| pair.split_once(':'));
    pairs
        .find(|pair| pair.0.parse() == Ok(function))
        .and_then(|pair| pair.1.parse().ok())
        .unwrap_or(0)
}

/// Which of its bodies the function with this number is to run. Its own has the number 0, and is
/// the one that runs at compile time.
#[cfg(spectra_nightly)]
pub const fn variant(function: u32) -> u32 {
    const fn compiling(_: u32) -> u32 {
        0
    }
    std::intrinsics::const_eval_select((function,), compiling, chosen)
}

/// Which of its bodies the function with this number is to run. Its own has the number 0.
#[cfg(not(spectra_nightly))]
pub fn variant(function: u32) -> u32 {
    chosen(function)
}

/// It uses no `Frame`, which would take an open `const fn` for one that has panicked.
fn record_step(site: &'static str, locals: &Slots<'_>) {
    current::with(|thread| {
        let mut call = None;
        thread.enter(site, locals, &mut call);
        if let Some(call) = &mut call {
            thread.exit(call, &(), &[]);
        }
    });
}

when_running! {
    /// Records that a statement was reached, as a call that ends at once.
    pub fn step(site: &'static str, locals: &Slots<'_>) = record_step;
}
