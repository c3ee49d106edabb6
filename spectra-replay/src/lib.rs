//! Internal to spectra, with no stable interface. Two versions of a service on one database.
//!
//! Requests are sent by a [`Schedule`], to versions that share a private [`Branch`] of the
//! database. Their responses, rows and calls are compared with those of the base version alone.

mod database;
mod error;
mod examine;
mod faults;
mod har;
mod http;
mod play;
mod replay;
mod requests;
mod rows;
mod schedule;

pub use database::{Address, Branch, Changes, Source};
pub use error::{Error, Result};
pub use examine::{Examined, Keep, ResponseDifference};
pub use faults::{Fault, Symptom};
pub use replay::{Replay, Replayed};
pub use requests::Request;
pub use rows::{RowDifference, Written, differing_rows};
pub use schedule::{Schedule, Step, Version};
