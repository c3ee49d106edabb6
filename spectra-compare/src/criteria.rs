//! What a comparison goes by.

use crate::filter::Filter;
use crate::locate::{Rules, Spectrum};
use crate::values::Tolerance;

/// What counts as a deviation, and which deviations are set aside.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Criteria {
    pub spectrum: Spectrum,
    pub rules: Rules,
    pub tolerance: Tolerance,
    pub filter: Filter,
}
