//! How the user hears of a long job.

/// Hears what is going on.
pub trait Progress: Sync {
    /// A step begins, such as `Building` `HEAD`.
    fn status(&self, verb: &str, subject: &str);
    /// Something small goes on within the step.
    fn detail(&self, text: &str);
    /// So many tests of so many are done.
    fn advance(&self, done: usize, total: usize);
    /// The runs of a test begin, or have ended.
    fn running(&self, test: &str, is_running: bool);
}
