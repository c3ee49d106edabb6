//! One recorded call, and the function that it is of.

use crate::recorder::hash::{digest, mix};
use crate::recorder::site::{self, Mode, Role};

/// The index of a call in its tree.
pub type CallId = u32;

/// A function as a journal describes it.
#[derive(Debug)]
pub struct Site {
    /// The key of its function in the catalog.
    pub key: String,
    /// The name that a macro gave this copy of the function.
    pub instance: Option<String>,
    /// Whether it is test code.
    pub is_test: bool,
    /// Whether it is an async block in that function.
    pub is_async_block: bool,
    /// Its arguments, globals and written text.
    pub slots: Vec<(Mode, String)>,
    /// How many values its entry and its exit have.
    pub(super) counts: [usize; 2],
    pub(super) slots_hash: u64,
    pub(super) hash: u64,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With a result.
    Returned,
    /// By unwinding.
    Panicked,
    /// Without its result being seen.
    Left,
    /// Its future was dropped before its end.
    Cancelled,
    /// Never: the process or the recording ended first.
    Unfinished,
}

/// The values at a call's entry or exit.
#[derive(Clone, Copy, Debug, Default)]
// So that a call fits in a cache line.
#[repr(C, packed(2))]
pub struct State {
    /// Equal where all that was captured is equal.
    pub hash: u64,
    /// Some of it is opaque or left out.
    pub is_partial: bool,
    /// A budget left some of it out.
    pub has_skipped: bool,
    pub(super) stream: u32,
    pub(super) offset: u32,
}

impl State {
    /// The exit of a call whose result was not seen.
    pub(super) fn unseen() -> State {
        State { hash: 2, is_partial: true, ..State::default() }
    }
}

/// One execution.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// An index into the sites of its tree.
    pub site: u32,
    /// The index after its last descendant.
    pub end: CallId,
    /// The call that made it. A call that starts a thread has none.
    pub parent: Option<CallId>,
    /// An executor ran it, so it has no order among the other calls of its parent.
    pub is_task: bool,
    /// Its entry state.
    pub entry: State,
    /// Its exit state.
    pub exit: State,
    /// How it ended.
    pub ending: Ending,
    /// A budget left out calls that its parent made just before it. They may include its true caller.
    pub follows_gap: bool,
    /// A budget left out calls that it made.
    pub has_gap: bool,
    /// Equal where this call and all below it are equal.
    pub hash: u64,
}

impl Call {
    #[inline]
    pub(super) fn new(site: u32, parent: Option<CallId>, entry: State, follows_gap: bool) -> Call {
        let exit = State { hash: 3, is_partial: true, ..State::default() };
        Call {
            site,
            end: 0,
            parent,
            is_task: false,
            entry,
            exit,
            ending: Ending::Unfinished,
            follows_gap,
            has_gap: false,
            hash: 0,
        }
    }
}

impl Site {
    pub(super) fn new(text: &str) -> Site {
        let (role, head) = site::head(text);
        let (key, instance) =
            head.split_once('@').map_or((head, None), |(key, name)| (key, Some(name.to_owned())));
        let all_but = |other: Mode| site::slots(text).filter(|slot| slot.0 != other).count();
        Site {
            counts: [all_but(Mode::Written), all_but(Mode::Input) + 1],
            key: key.to_owned(),
            instance,
            is_test: role == Role::Test,
            is_async_block: site::is_async_block(text),
            slots: site::slots(text).map(|(mode, name)| (mode, name.to_owned())).collect(),
            slots_hash: site::slots(text)
                .fold(0, |hash, slot| mix(hash, digest(slot.1.as_bytes()))),
            hash: digest(head.as_bytes()),
        }
    }
}
