//! What a build with experiments in it calls.

use super::current;
use super::dispatch::Slots;
use super::system;
use super::wire::variable;
use std::sync::OnceLock;

fn choices(all: &str) -> impl Iterator<Item = (u32, u32)> + '_ {
    let pairs = all.split(',').filter_map(|pair| pair.split_once(':'));
    pairs.filter_map(|(switch, way)| switch.parse().ok().zip(way.parse().ok()))
}

fn chosen(switch: u32) -> u32 {
    /// With a bit for each switch that may be set. Most are not, and a loop may pass many.
    static CHOSEN: OnceLock<(&str, u128)> = OnceLock::new();
    let bit = |switch: u32| 1u128 << (switch % u128::BITS);
    let &(all, bits) = CHOSEN.get_or_init(|| {
        let all =
            system::variable(variable::VARIANTS).and_then(|text| std::str::from_utf8(text).ok());
        let all = all.unwrap_or_default();
        (all, choices(all).fold(0, |bits, choice| bits | bit(choice.0)))
    });
    if bits & bit(switch) == 0 {
        return 0;
    }
    choices(all).find(|choice| choice.0 == switch).map_or(0, |choice| choice.1)
}

/// Which way the switch with this number takes. The code's own has the number 0, and is
/// the one that runs at compile time.
#[cfg(spectra_nightly)]
pub const fn variant(switch: u32) -> u32 {
    const fn compiling(_: u32) -> u32 {
        0
    }
    std::intrinsics::const_eval_select((switch,), compiling, chosen)
}

/// Which way the switch with this number takes. The code's own has the number 0.
#[cfg(not(spectra_nightly))]
pub fn variant(switch: u32) -> u32 {
    chosen(switch)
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
