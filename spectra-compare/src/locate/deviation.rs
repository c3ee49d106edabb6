//! A pair of calls that differs, and the places that could explain it.

use crate::pairing::{Aligned, Paired};
use crate::side::{BASE, NEW, Pair, Side};
use crate::values::Change;
use serde::{Deserialize, Serialize};
use value_spectra::internal::{CallId, digest, mix};

/// How far a deviation got. Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reach {
    /// Only the calls made differ, as after a refactoring.
    Structural,
    /// A function gave another result for the same input, and its callers absorbed it.
    Masked,
    /// An outcome, an output, or a value handed back to test code differs.
    Observable,
}

/// What showed the deviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The function has the same entry state and a different exit state, and no callee explains it.
    Container,
    /// The function made a call that the other version did not make with those values.
    Follower,
}

/// How a test ended on the two versions, apart from its calls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ends {
    pub outcome_differs: bool,
    /// Its outcome differs, or what it prints, or a program's outputs.
    pub output_differs: bool,
    /// Where a program's outputs differ, a hash of how.
    pub outputs: Option<u64>,
    /// Where those are values that test code received, the calls that received the first.
    pub observed_in: Option<Pair>,
    /// The test's own code was edited.
    pub is_edited: bool,
}

pub(crate) struct Deviation<'t> {
    /// Likeliest first.
    pub candidates: Vec<Candidate<'t>>,
    pub reach: Reach,
    /// It only counts if it reaches test code.
    pub is_tentative: bool,
    /// The callers whose exits it changed.
    pub spread: Vec<CallId>,
    /// Later calls in which the likeliest candidate's function deviates just as far.
    pub repeats: Vec<Candidate<'t>>,
}

impl<'t> Deviation<'t> {
    pub fn new(candidate: Candidate<'t>, reach: Reach) -> Deviation<'t> {
        Deviation {
            candidates: vec![candidate],
            reach,
            is_tentative: false,
            spread: vec![],
            repeats: vec![],
        }
    }
}

#[derive(Clone)]
pub(crate) struct Candidate<'t> {
    /// The calls that show the sign.
    pub frame: Pair,
    pub sign: Sign<'t>,
    /// The call of the new version to name: that of `frame`, or one below it that the base lacks.
    pub call: CallId,
    /// Where that is known, the first call that began after the wrong value was made.
    pub first_after: Option<CallId>,
    /// A hash of all that the function does differently in this test.
    pub behaviour: u32,
}

#[derive(Clone)]
pub(crate) enum Sign<'t> {
    /// The frame's exit differs.
    Exit(Vec<Change<'t>>),
    /// The frame made this call differently, or on one side only.
    Call { call: Aligned, after: Option<CallId>, changes: Vec<Change<'t>> },
    /// No recorded value differs, but the program's outputs do.
    Outputs,
}

impl<'t> Sign<'t> {
    pub fn changes(&self) -> &[Change<'t>] {
        match self {
            Sign::Exit(changes) | Sign::Call { changes, .. } => changes,
            Sign::Outputs => &[],
        }
    }

    pub fn changes_mut(&mut self) -> Option<&mut Vec<Change<'t>>> {
        match self {
            Sign::Exit(changes) | Sign::Call { changes, .. } => Some(changes),
            Sign::Outputs => None,
        }
    }
}

impl<'t> Candidate<'t> {
    pub fn new(frame: Pair, sign: Sign<'t>) -> Candidate<'t> {
        Candidate { frame, sign, call: frame[NEW], first_after: None, behaviour: 0 }
    }

    /// The calls of the new version from this one on come too late to cause it.
    pub fn too_late(&self) -> Option<CallId> {
        self.first_after.or(if let Sign::Call { call, .. } = self.sign { call[NEW] } else { None })
    }

    pub fn kind(&self) -> Kind {
        if matches!(self.sign, Sign::Call { .. }) { Kind::Follower } else { Kind::Container }
    }

    /// The path of the function that a follower calls differently.
    pub fn callee(&self, paired: &Paired<'_>) -> Option<String> {
        self.called().and_then(|(side, id)| paired.path(side, id))
    }

    fn called(&self) -> Option<(Side, CallId)> {
        let Sign::Call { call, .. } = self.sign else { return None };
        [NEW, BASE].into_iter().find_map(|side| Some((side, call[side]?)))
    }

    /// Sets its behaviour. `others` stands for the function's other deviations. Users store the
    /// result when they accept a change, so every release must compute the same.
    pub(super) fn seal(&mut self, paired: &Paired<'_>, others: u64, ends: Ends) {
        let callee = self.called().and_then(|(side, id)| paired.written_path(side, id));
        let callee = digest(callee.unwrap_or_default().as_bytes());
        let own = match &self.sign {
            Sign::Outputs => ends.outputs.unwrap_or_default(),
            sign => Change::digest(sign.changes()),
        };
        self.behaviour = (mix(mix(others, callee), own) >> 32) as u32;
    }
}
