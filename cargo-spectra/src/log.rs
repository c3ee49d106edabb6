//! The log for those who debug spectra itself. It goes to standard error.

use anyhow::{Context, Result};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Starts it if `SPECTRA_LOG` has a filter, such as `debug` or `value_spectra_runner=info`.
pub fn start() -> Result<()> {
    let Some(filter) = std::env::var("SPECTRA_LOG").ok().filter(|filter| !filter.is_empty()) else {
        return Ok(());
    };
    let filter: Targets = filter.parse().context("SPECTRA_LOG must be a level, such as `debug`")?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    Ok(tracing_subscriber::registry().with(lines).with(filter).try_init()?)
}
