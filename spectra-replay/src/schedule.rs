//! Which version gets each request.

use serde::Serialize;

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Version {
    Base,
    New,
}

/// A request, and where it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its index in the file.
    pub request: usize,
    /// The version that gets it.
    pub version: Version,
}

/// Requests in the order of their file.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Its name.
    pub id: String,
    /// At least one goes to the new version.
    pub steps: Vec<Step>,
}

impl Schedule {
    /// The schedules of a rollout, for so many `requests`. No two are the same.
    pub fn all(requests: usize, random: u8, seed: u64) -> Vec<Schedule> {
        let mut schedules = Vec::<Schedule>::new();
        let mut add = |id: &str, is_new: &mut dyn FnMut(usize) -> bool| {
            let step = |request| Step {
                request,
                version: if is_new(request) { Version::New } else { Version::Base },
            };
            let steps: Vec<_> = (0..requests).map(step).collect();
            if has(&steps, Version::New) && schedules.iter().all(|other| other.steps != steps) {
                schedules.push(Schedule { id: id.to_owned(), steps });
            }
        };
        add("new", &mut |_| true);
        add("alternate-base-first", &mut |request| request % 2 == 1);
        add("alternate-new-first", &mut |request| request % 2 == 0);
        add("switch", &mut |request| request >= requests / 2);
        add("rollback", &mut |request| request < requests / 2);
        let mut coin = fastrand::Rng::with_seed(seed);
        (1..=random).for_each(|number| add(&format!("random-{number}"), &mut |_| coin.bool()));
        schedules
    }

    /// Whether the base version gets a request too.
    pub fn is_mixed(&self) -> bool {
        has(&self.steps, Version::Base)
    }
}

pub(crate) fn has(steps: &[Step], version: Version) -> bool {
    steps.iter().any(|step| step.version == version)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(requests: usize, random: u8, seed: u64) -> Vec<String> {
        let letter = |step: &Step| if step.version == Version::New { 'n' } else { 'b' };
        Schedule::all(requests, random, seed)
            .iter()
            .map(|each| each.steps.iter().map(letter).collect())
            .collect()
    }

    #[test]
    fn a_rollout_has_each_schedule_once() {
        assert_eq!(spelt(4, 0, 0), ["nnnn", "bnbn", "nbnb", "bbnn", "nnbb"]);
        assert_eq!(spelt(2, 9, 0), ["nn", "bn", "nb"]);
        assert_eq!(spelt(1, 9, 0), ["n"]);
        assert_eq!(spelt(30, 2, 1), spelt(30, 2, 1));
        assert_ne!(spelt(30, 2, 1)[5..], spelt(30, 2, 2)[5..]);
    }
}
