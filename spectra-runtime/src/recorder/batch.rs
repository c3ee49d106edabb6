//! What the command and a test that explores tell each other: a batch of inputs, and a report on each.

/// The files in the folder that the command names.
pub const INPUTS: &str = "inputs";
/// See [`INPUTS`].
pub const REPORTS: &str = "reports";
/// See [`INPUTS`]. It has a [`Start`] for each program that a test started.
pub const STARTS: &str = "starts";
/// The place of an observation that no script has: the two sides of an `assert_eq!` that failed in a helper.
pub const FAILED_ASSERTION: u32 = 0;
/// How a process exits when one input has taken too long.
pub const OUT_OF_TIME: i32 = 86;

/// A value for a literal of a test. A `bool`, a `char` and a choice are numbers, and text is bytes.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Literal {
    Number(i128),
    Float(f64),
    Bytes(Vec<u8>),
    List(Vec<Literal>),
}

/// The literals that differ from a test's own, by their numbers.
pub type Varied = std::collections::BTreeMap<u32, Literal>;

/// Inputs for one process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// A run is ended after so many probes, or so many milliseconds.
    pub limits: [u64; 2],
    /// Reports are to have texts and literals.
    pub is_verbose: bool,
    /// In the order in which they run.
    pub inputs: Vec<Varied>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// It came to its end.
    #[default]
    Finished,
    /// It panicked, or returned an error.
    Failed,
    /// It reached a limit.
    Unfinished,
    /// Its process died.
    Crashed,
}

/// What one input did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// How it ended.
    pub ending: Ending,
    /// How many probes it passed.
    pub steps: u64,
    /// How long it took by the clock, in microseconds.
    pub micros: u64,
    /// A sum over the values that the locals of edited functions took.
    pub locals: u64,
    /// For each value that the test looked at, the number of that place and a hash.
    pub seen: Vec<(u32, u64)>,
    /// Each is a probe's number times 256, plus how often it was passed or how near a comparison came.
    pub features: Vec<u32>,
    /// The numbers of the literals and choices that it read.
    pub read: Vec<u32>,
    /// The sides of the comparisons that came nearer than before in this process.
    pub operands: Vec<Literal>,
    /// The first texts that edited functions were given, or made.
    pub texts_at_edits: Vec<String>,
    /// If verbose, the file and line of the assertion that failed, as in `src/lib.rs:3`.
    pub failed_at: String,
    /// If verbose, the text of each value that was seen.
    pub texts: Vec<String>,
    /// If verbose, each varied literal as its type took it.
    pub taken: Varied,
}

/// How a program was started. Its paths are relative to the folder in which it runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Start {
    /// The name of its file, without an ending.
    pub program: String,
    /// Without its own name.
    pub arguments: Vec<String>,
    /// Its environment.
    pub variables: Vec<(String, String)>,
    /// Its standard input.
    pub input: Vec<u8>,
    /// The files in its folder, and those that its arguments name.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Has a form as bytes.
pub trait Wire: Sized {
    /// Adds it to `bytes`.
    fn put(&self, bytes: &mut Vec<u8>);
    /// Takes one from the start of `bytes`, if a whole one is there.
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($kind:ty),*) => {$(
        impl Wire for $kind {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (own, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*own))
            }
        }
    )*};
}
numbers!(u8, u32, u64, i128, f64);

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u32::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
        self.1.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((Wire::take(bytes)?, Wire::take(bytes)?))
    }
}

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.as_bytes().to_vec().put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Wire::take(bytes)?).ok()
    }
}

impl Wire for Varied {
    fn put(&self, bytes: &mut Vec<u8>) {
        Vec::from_iter(self.clone()).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Vec::take(bytes).map(Varied::from_iter)
    }
}

impl Wire for Literal {
    fn put(&self, bytes: &mut Vec<u8>) {
        fn tagged(tag: u8, value: &impl Wire, bytes: &mut Vec<u8>) {
            bytes.push(tag);
            value.put(bytes);
        }
        match self {
            Literal::Number(number) => tagged(0, number, bytes),
            Literal::Float(number) => tagged(1, number, bytes),
            Literal::Bytes(text) => tagged(2, text, bytes),
            Literal::List(items) => tagged(3, items, bytes),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        match u8::take(bytes)? {
            0 => Wire::take(bytes).map(Literal::Number),
            1 => Wire::take(bytes).map(Literal::Float),
            2 => Wire::take(bytes).map(Literal::Bytes),
            _ => Wire::take(bytes).map(Literal::List),
        }
    }
}

impl Wire for Batch {
    fn put(&self, bytes: &mut Vec<u8>) {
        [self.limits[0], self.limits[1], self.is_verbose.into()]
            .iter()
            .for_each(|word| word.put(bytes));
        self.inputs.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let limits = [u64::take(bytes)?, u64::take(bytes)?];
        Some(Batch { limits, is_verbose: u64::take(bytes)? > 0, inputs: Wire::take(bytes)? })
    }
}

impl Wire for Report {
    fn put(&self, bytes: &mut Vec<u8>) {
        [self.ending as u64, self.steps, self.micros, self.locals]
            .iter()
            .for_each(|word| word.put(bytes));
        self.seen.put(bytes);
        self.features.put(bytes);
        self.read.put(bytes);
        self.operands.put(bytes);
        self.texts_at_edits.put(bytes);
        self.failed_at.put(bytes);
        self.texts.put(bytes);
        self.taken.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let endings = [Ending::Finished, Ending::Failed, Ending::Unfinished, Ending::Crashed];
        Some(Report {
            ending: *endings.get(u64::take(bytes)? as usize)?,
            steps: Wire::take(bytes)?,
            micros: Wire::take(bytes)?,
            locals: Wire::take(bytes)?,
            seen: Wire::take(bytes)?,
            features: Wire::take(bytes)?,
            read: Wire::take(bytes)?,
            operands: Wire::take(bytes)?,
            texts_at_edits: Wire::take(bytes)?,
            failed_at: Wire::take(bytes)?,
            texts: Wire::take(bytes)?,
            taken: Wire::take(bytes)?,
        })
    }
}

impl Wire for Start {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.program.put(bytes);
        self.arguments.put(bytes);
        self.variables.put(bytes);
        self.input.put(bytes);
        self.files.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Start {
            program: Wire::take(bytes)?,
            arguments: Wire::take(bytes)?,
            variables: Wire::take(bytes)?,
            input: Wire::take(bytes)?,
            files: Wire::take(bytes)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_comes_back_whole_or_not_at_all() {
        let list = Literal::List(vec![
            Literal::Number(-1),
            Literal::Float(0.5),
            Literal::Bytes(vec![255]),
        ]);
        let (seen, texts, taken) = (vec![(1, 2)], vec!["é".to_owned()], [(7, list)].into());
        let (report, mut bytes) =
            (Report { ending: Ending::Failed, seen, texts, taken, ..Report::default() }, vec![]);
        report.put(&mut bytes);
        assert!((0..bytes.len()).all(|length| Report::take(&mut &bytes[..length]).is_none()));
        assert_eq!(Report::take(&mut &bytes[..]), Some(report));
    }
}
