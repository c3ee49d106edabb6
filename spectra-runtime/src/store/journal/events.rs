//! Reads a thread's events, and hashes the values in them.

use super::call::{Ending, Site, State};
use super::node::{Node, Shape};
use super::tokens::{Cursor, Nesting, Token};
use crate::recorder::hash::{digest, mix};
use crate::recorder::wire::event;
use crate::store::error::Malformed;

#[derive(Clone, Copy)]
pub(super) enum Event {
    Enter { site: u32, state: State },
    Exit { ending: Ending, state: State },
    Gap,
    Resume { task: usize, poll: usize },
    Suspend,
    Cancel,
    Made { task: usize },
}

/// A slot's value, without its contents.
#[derive(Clone, Copy, Default)]
struct Summary {
    hash: u64,
    is_partial: bool,
    has_skipped: bool,
}

pub(super) struct Reader<'t> {
    stream: u32,
    cursor: Cursor<'t>,
    names: &'t [Shape],
    nesting: Nesting,
    /// The values that later ones may repeat, by offset.
    repeatable: Vec<(usize, Summary)>,
}

impl<'t> Reader<'t> {
    pub fn new(stream: u32, events: &'t [u8], names: &'t [Shape]) -> Reader<'t> {
        Reader {
            stream,
            cursor: Cursor::new(events, 0),
            names,
            nesting: Nesting::default(),
            repeatable: vec![],
        }
    }

    /// The next event. `site_of` gives the site with a name's number, and `open` that of the
    /// innermost call.
    #[inline(always)]
    pub fn next<'s>(
        &mut self,
        site_of: impl FnOnce(usize) -> Option<(u32, &'s Site)>,
        open: Option<&Site>,
    ) -> Result<Event, Malformed> {
        let name = match self.cursor.byte()? {
            event::RETURN => {
                let site = open.ok_or(Malformed("a call ends that never began"))?;

                return Ok(Event::Exit {
                    ending: Ending::Returned,
                    state: self.state(site.counts[1], site.slots_hash)?,
                });
            }
            event::PANIC => {
                return Ok(Event::Exit {
                    ending: Ending::Panicked,
                    state: State { hash: 1, ..State::default() },
                });
            }
            event::LEAVE => {
                return Ok(Event::Exit { ending: Ending::Left, state: State::unseen() });
            }
            event::GAP => return Ok(Event::Gap),
            event::RESUME => {
                return Ok(Event::Resume {
                    task: self.cursor.number()?,
                    poll: self.cursor.number()?,
                });
            }
            event::SUSPEND => return Ok(Event::Suspend),
            event::CANCEL => return Ok(Event::Cancel),
            event::MADE => return Ok(Event::Made { task: self.cursor.number()? }),
            event::ENTER => self.cursor.number()?,
            short => short
                .checked_sub(event::ENTER_SHORT)
                .ok_or(Malformed("an event has an unknown tag"))?
                .into(),
        };
        let (index, site) = site_of(name).ok_or(Malformed("a site is not defined"))?;
        let mut state = self.state(site.counts[0], site.slots_hash)?;
        // What a block captures is its input, and is not recorded.
        state.is_partial |= site.is_async_block;
        Ok(Event::Enter { site: index, state })
    }

    #[inline(always)]
    fn state(&mut self, slots: usize, seed: u64) -> Result<State, Malformed> {
        let offset =
            u32::try_from(self.cursor.at).map_err(|_| Malformed("a journal is too long"))?;
        let mut state = State { stream: self.stream, offset, hash: seed, ..State::default() };
        for _ in 0..slots {
            if let Some(number) = self.cursor.small_number() {
                state.hash = mix(state.hash, mix(0, u64::from(number) << 16));
                continue;
            }
            let value = self.value()?;
            state.hash = mix(state.hash, value.hash);
            state.is_partial |= value.is_partial;
            state.has_skipped |= value.has_skipped;
        }
        Ok(state)
    }

    #[inline(never)]
    fn value(&mut self) -> Result<Summary, Malformed> {
        let (first, mut summary) = (self.cursor.at, Summary::default());
        loop {
            let start = self.cursor.at;
            let word = match self.cursor.token(self.names)? {
                Token::Unchanged if start == first => return Ok(summary),
                Token::Repeat(offset) if start == first => {
                    let found = self.repeatable.binary_search_by_key(&offset, |earlier| earlier.0);
                    return found
                        .map(|index| self.repeatable[index].1)
                        .map_err(|_| Malformed("a repeat refers to no value"));
                }
                Token::Unchanged | Token::Repeat(_) => {
                    return Err(Malformed("a reference stands inside a value"));
                }
                Token::End { is_cut } => {
                    self.nesting.end()?;
                    summary.has_skipped |= is_cut;
                    u64::from(is_cut) + 1000
                }
                Token::Node(node) => {
                    self.nesting.node(&node);
                    summary.has_skipped |= matches!(node, Node::Skipped);
                    summary.is_partial |= matches!(node, Node::Opaque(_) | Node::Absent);
                    match node {
                        // The numbers of names differ between threads and versions.
                        Node::Record(shape) => shape.hash,
                        Node::Opaque(shape) => !shape.hash,
                        Node::Unsigned(number) if number < 1 << 32 => (number as u64) << 16,
                        _ => digest(self.cursor.since(start)),
                    }
                }
            };
            summary.hash = mix(summary.hash, word);
            if self.nesting.is_done() {
                summary.is_partial |= summary.has_skipped;
                if self.cursor.at - first >= crate::recorder::wire::WORTH_SHARING {
                    self.repeatable.push((first, summary));
                }
                return Ok(summary);
            }
        }
    }
}
