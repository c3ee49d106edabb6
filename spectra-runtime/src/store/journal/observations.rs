//! Takes the values that test code received out of the calls, as which a journal has them.

use super::call::{Call, CallId, Site, State};
use crate::recorder::site::OBSERVATION;

/// One value that test code received.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// An index into the sites of its tree. That names the expression that gave the value.
    pub site: u32,
    /// The call in which it was received.
    pub parent: Option<CallId>,
    /// How many calls of the tree come before it.
    pub position: CallId,
    /// The value.
    pub state: State,
}

/// Leaves the true calls in `calls`, whose `end` must not be set yet.
pub(super) fn take_from(calls: &mut Vec<Call>, sites: &[Site]) -> Vec<Observation> {
    let is_observation = Vec::from_iter(sites.iter().map(|site| site.key == OBSERVATION));
    if !is_observation.contains(&true) {
        return vec![];
    }
    let (mut taken, mut moved_to) = (Vec::new(), Vec::with_capacity(calls.len()));
    // The parent of an observation that came after a gap, which its next call must inherit.
    let mut gap_in = None;
    calls.retain_mut(|call| {
        let position = (moved_to.len() - taken.len()) as CallId;
        call.parent = call.parent.map(|parent| moved_to[parent as usize]);
        call.follows_gap |= gap_in.take() == Some(call.parent);
        moved_to.push(position);
        let Call { site, parent, entry: state, .. } = *call;
        if is_observation[site as usize] {
            gap_in = call.follows_gap.then_some(parent);
            taken.push(Observation { site, parent, position, state });
        }
        !is_observation[site as usize]
    });
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calls_that_remain_keep_their_parents_and_their_gaps() {
        let sites = ["p1a", "tseen@1a.0 =f()"].map(Site::new);
        let made = [(0, None, false), (1, Some(0), true), (0, Some(0), false), (0, Some(2), false)];
        let mut calls = Vec::from(
            made.map(|(site, parent, gap)| Call::new(site, parent, State::default(), gap)),
        );
        let [taken] = take_from(&mut calls, &sites)[..] else { panic!("one was made") };
        assert_eq!((taken.parent, taken.position), (Some(0), 1));
        let left = Vec::from_iter(calls.iter().map(|call| (call.parent, call.follows_gap)));
        assert_eq!(left, [(None, false), (Some(0), true), (Some(1), false)]);
    }
}
