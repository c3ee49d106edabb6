//! What a subcommand other than `diff` found goes in, and text for a terminal or JSON comes out.

pub mod bisect;
pub mod flaky;
pub mod minimize;
pub mod order;
pub mod replay;
pub mod trace;
