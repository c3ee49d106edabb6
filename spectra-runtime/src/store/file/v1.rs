//! Format 1, which is released and only read. Its payloads are bincode, which goes by position:
//! no field or variant here may be added, moved or removed.

use super::packing::unpack;
use crate::store::error::Malformed;
use crate::store::journal::{streams, windows};
use crate::store::{case, catalog};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const VERSION: u32 = 1;

#[derive(Deserialize)]
struct CaseId {
    package: String,
    target: String,
    kind: String,
    name: String,
}

#[derive(Deserialize)]
struct Case {
    id: CaseId,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    outcome: Outcome,
    seed: Option<u64>,
    millis: u64,
    stdout: String,
    stderr: String,
    outputs: BTreeMap<String, String>,
    windows: Option<Vec<Window>>,
    note: Option<String>,
    after: Vec<String>,
    capture: Capture,
    is_cut_short: bool,
    digest: u64,
    called: Vec<String>,
    streams: ByteBuf,
}

#[derive(Deserialize)]
struct Capture {
    calls: u64,
    values: u64,
    opaque: u64,
    skipped: u64,
}

#[derive(Deserialize)]
struct Window {
    spans: Vec<Span>,
    is_answered: bool,
}

#[derive(Deserialize)]
struct Span {
    process: u32,
    thread: u32,
    start: u32,
    end: u32,
}

#[derive(Deserialize)]
struct Stream {
    process: u32,
    names: ByteBuf,
    events: ByteBuf,
}

#[derive(Deserialize)]
struct Catalog {
    label: String,
    functions: Vec<Function>,
    constants: Vec<Constant>,
    enums: BTreeMap<String, Vec<String>>,
    arrays: BTreeSet<String>,
    dependencies: Vec<(String, String)>,
    limits: Vec<String>,
}

#[derive(Deserialize)]
struct Function {
    key: String,
    path: String,
    file: String,
    line: u32,
    last_line: u32,
    fingerprint: u64,
    parent: Option<String>,
    is_test: bool,
    is_recorded: bool,
    limit: Option<String>,
    constants: Vec<String>,
    source: String,
}

#[derive(Deserialize)]
struct Constant {
    name: String,
    file: String,
    line: u32,
    fingerprint: u64,
    constants: Vec<String>,
}

#[derive(Deserialize)]
enum Outcome {
    Passed,
    Failed,
    Crashed,
    Timeout,
    Ignored,
    Skipped,
    Absent,
}

pub(super) fn case_id(payload: &[u8]) -> Result<case::CaseId, Malformed> {
    Ok(decode::<Case>(payload)?.id.into())
}

pub(super) fn case(payload: &[u8]) -> Result<case::Case, Malformed> {
    let Case { id, runs } = decode(payload)?;
    Ok(case::Case {
        id: id.into(),
        runs: runs.into_iter().map(Run::try_into).collect::<Result<_, _>>()?,
    })
}

pub(super) fn catalog(payload: &[u8]) -> Result<catalog::Catalog, Malformed> {
    decode::<Catalog>(payload).map(Into::into)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    // bincode allocates what a length claims, and takes its limit as a constant. A number of one
    // byte counts as eight against that limit.
    fn limited<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Option<(T, usize)> {
        let settings = bincode::config::standard().with_limit::<LIMIT>();
        bincode::serde::decode_from_slice(bytes, settings).ok()
    }
    let decoded = match bytes.len() {
        0..=0xf_ffff => limited::<T, { 1 << 24 }>(bytes),
        0x10_0000..=0xff_ffff => limited::<T, { 1 << 28 }>(bytes),
        _ => limited::<T, { u32::MAX as usize }>(bytes),
    };
    match decoded {
        Some((value, read)) if read == bytes.len() => Ok(value),
        _ => Err(Malformed::UNDECODABLE),
    }
}

fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

impl TryFrom<Run> for case::Run {
    type Error = Malformed;

    fn try_from(from: Run) -> Result<Self, Malformed> {
        let stream = |Stream { process, names, events }| streams::Stream {
            process,
            names: names.into_vec(),
            events: events.into_vec(),
        };
        let streams: Vec<Stream> = decode(&unpack(&from.streams)?)?;
        Ok(Self {
            outcome: from.outcome.into(),
            seed: from.seed,
            millis: from.millis,
            stdout: from.stdout,
            stderr: from.stderr,
            outputs: from.outputs,
            windows: from.windows.map(each),
            note: from.note,
            after: from.after,
            capture: from.capture.into(),
            is_cut_short: from.is_cut_short,
            digest: from.digest,
            called: from.called,
            streams: Vec::from_iter(streams.into_iter().map(stream)).into(),
            printed: Default::default(),
        })
    }
}

impl From<Outcome> for case::Outcome {
    fn from(from: Outcome) -> Self {
        match from {
            Outcome::Passed => Self::Passed,
            Outcome::Failed => Self::Failed,
            Outcome::Crashed => Self::Crashed,
            Outcome::Timeout => Self::Timeout,
            Outcome::Ignored => Self::Ignored,
            Outcome::Skipped => Self::Skipped,
            Outcome::Absent => Self::Absent,
        }
    }
}

impl From<CaseId> for case::CaseId {
    fn from(from: CaseId) -> Self {
        Self { package: from.package, target: from.target, kind: from.kind, name: from.name }
    }
}

impl From<Capture> for streams::Capture {
    fn from(from: Capture) -> Self {
        Self { calls: from.calls, values: from.values, opaque: from.opaque, skipped: from.skipped }
    }
}

impl From<Window> for windows::Window {
    fn from(from: Window) -> Self {
        Self { spans: each(from.spans), is_answered: from.is_answered }
    }
}

impl From<Span> for windows::Span {
    fn from(from: Span) -> Self {
        Self { process: from.process, thread: from.thread, start: from.start, end: from.end }
    }
}

impl From<Catalog> for catalog::Catalog {
    fn from(from: Catalog) -> Self {
        Self {
            label: from.label,
            functions: each(from.functions),
            constants: each(from.constants),
            enums: from.enums,
            arrays: from.arrays,
            dependencies: from.dependencies,
            limits: from.limits,
            ..Self::default()
        }
    }
}

impl From<Function> for catalog::Function {
    fn from(from: Function) -> Self {
        Self {
            key: from.key,
            path: from.path,
            file: from.file,
            line: from.line,
            last_line: from.last_line,
            fingerprint: from.fingerprint,
            parent: from.parent,
            is_test: from.is_test,
            is_recorded: from.is_recorded,
            limit: from.limit,
            constants: from.constants,
            source: from.source,
        }
    }
}

impl From<Constant> for catalog::Constant {
    fn from(from: Constant) -> Self {
        Self {
            name: from.name,
            file: from.file,
            line: from.line,
            fingerprint: from.fingerprint,
            is_product: false,
            constants: from.constants,
        }
    }
}
