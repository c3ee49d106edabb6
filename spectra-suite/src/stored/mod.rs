//! A comparison in two steps: a snapshot goes in and a file comes out, and later two such files go
//! in and a comparison comes out.

mod compare;
mod record;
mod results;
mod shares;

pub use compare::compare_stored;
pub use record::{Recorded, record};
pub use results::ShareResult;
pub use shares::missing_share;
