//! The two versions, as indexes into pairs.

use value_spectra::internal::CallId;

pub(crate) type Side = usize;
pub(crate) const BASE: Side = 0;
pub(crate) const NEW: Side = 1;

/// A call in each version, base first.
pub(crate) type Pair = [CallId; 2];
