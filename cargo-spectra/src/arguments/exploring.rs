//! The flags of `diff --explore`.

use super::shared::duration;
use clap::Args;
use std::time::Duration;

#[derive(Args, Default)]
#[command(next_help_heading = "Exploring")]
pub struct Exploring {
    /// Also vary the tests' inputs and call the public API, for this much processor time on each version [default: 60s]
    #[arg(
        long, value_name = "TIME", value_parser = duration, num_args = 0..=1, require_equals = true,
        default_missing_value = "60", conflicts_with_all = ["inputs", "annotated"]
    )]
    pub explore: Option<Duration>,
    /// Search afresh from this number, and so in the same way each time
    #[arg(long, value_name = "N", requires = "explore")]
    pub seed: Option<u64>,
    /// Write the tests that were found to a new file under tests/
    #[arg(long, requires = "explore")]
    pub save_tests: bool,
}
