//! The library, as a user calls it under plain `cargo test`.

mod attribute;
mod comparing;
mod concurrency;
mod format;
mod released;
mod views;

use value_spectra::record;

/// The executions that `action` makes, in order.
fn trace<T>(action: impl FnOnce() -> T) -> Vec<String> {
    record(action).1.trace().iter().map(ToString::to_string).collect()
}
