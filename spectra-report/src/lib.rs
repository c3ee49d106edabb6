//! Internal to spectra, with no stable interface. Results in, text or a page out.
//!
//! `model` decides what a report of a comparison says, `formats` has a thin writer for each format,
//! and `commands` has the reports of the subcommands that find something else.

mod commands;
mod formats;
mod model;

pub use commands::{bisect, flaky, minimize, order, replay, trace};
pub use formats::annotations::annotations;
pub use formats::html::{Trees, html};
pub use formats::human::{human, recorded as human_recorded};
pub use formats::json::{brief as json_brief, json, recorded as json_recorded};
pub use formats::junit::junit;
pub use formats::markdown::{failure as markdown_failure, markdown};
pub use formats::packed::Packed;
pub use formats::sarif::sarif;
pub use formats::trees::{Detail, spectrum, trees};
pub use model::report::Report;
