//! The real `cargo-spectra`, on whole temporary projects.

mod affected;
mod baselines;
mod bisect;
mod border;
mod capture;
mod confinement;
mod declarations;
mod endings;
mod exploring;
mod first_look;
mod flaky;
mod formats;
mod github;
mod harm;
mod hazards;
mod intent;
mod leads;
mod lending;
mod load;
mod locating;
mod minimize;
mod noise;
mod order;
mod page;
mod programs;
mod promise;
mod proving;
mod published;
mod refusals;
mod released;
mod replay;
mod review;
mod rewritten;
mod rules;
mod setups;
mod tasks;
mod tracing;
mod upgrades;
mod verdicts;
mod workflow;
mod workspaces;

/// Two functions and a test, which passes whatever `rate` gives.
const PRICES: &str = "
pub fn price(n: u32) -> u32 { n * rate(n) }
fn rate(n: u32) -> u32 { if n > 9 { 2 } else { 3 } }
#[test] fn is_positive() { assert!(price(4) > 0); }
";
const RATE: &str = "observable container app::rate";

/// `PRICES`, with an uncommitted change to `rate`.
fn changed_prices() -> spectra_tests::Repo {
    let repo = spectra_tests::Repo::library(PRICES);
    repo.edit("{ 3 }", "{ 4 }");
    repo
}
