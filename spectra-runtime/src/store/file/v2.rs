//! Format 2, which is written. Its payloads are CBOR, which goes by name. A reader skips the fields
//! that it does not know, so one can be added here with `#[serde(default)]`. None may be renamed.

use super::packing::{pack, unpack};
use crate::store::error::Malformed;
use crate::store::journal::{streams, windows};
use crate::store::{case, catalog};
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const VERSION: u32 = 2;

/// Declares records whose fields are those of a type of the program, and converts both ways. A
/// field that is added to either side does not compile until the other has it too.
macro_rules! records {
    ($($name:ident as $live:path {
        $($(#[$option:meta])* $field:ident: $type:ty $(= $convert:ident)?,)*
    })*) => {$(
        #[derive(Serialize, Deserialize)]
        struct $name { $($(#[$option])* $field: $type,)* }

        impl From<$name> for $live {
            fn from(from: $name) -> Self { Self { $($field: $($convert)?(from.$field),)* } }
        }

        impl From<$live> for $name {
            fn from(from: $live) -> Self { Self { $($field: $($convert)?(from.$field),)* } }
        }
    )*};
}

records! {
    CaseId as case::CaseId {
        package: String,
        target: String,
        kind: String,
        name: String,
    }
    Capture as streams::Capture {
        calls: u64,
        values: u64,
        opaque: u64,
        skipped: u64,
    }
    Window as windows::Window {
        spans: Vec<Span> = each,
        is_answered: bool,
    }
    Span as windows::Span {
        process: u32,
        thread: u32,
        start: u32,
        end: u32,
    }
    Catalog as catalog::Catalog {
        label: String,
        functions: Vec<Function> = each,
        constants: Vec<Constant> = each,
        #[serde(default)]
        items: Vec<Item> = each,
        #[serde(default)]
        names: BTreeSet<u32>,
        enums: BTreeMap<String, Vec<String>>,
        arrays: BTreeSet<String>,
        #[serde(default)]
        private_fields: BTreeMap<String, BTreeSet<String>>,
        dependencies: Vec<(String, String)>,
        #[serde(default)]
        included: Vec<(String, String)>,
        limits: Vec<String>,
        #[serde(default)]
        share: Option<[u64; 2]>,
        #[serde(default)]
        knows_tasks: bool,
        #[serde(default)]
        origin: Option<Origin> = maybe,
    }
    Origin as catalog::Origin {
        commit: Option<String>,
        files: u64,
        flags: u64,
    }
    Item as catalog::Item {
        file: String,
        description: String,
        function: Option<String>,
        is_test: bool,
        fingerprint: u64,
    }
    Function as catalog::Function {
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
    Constant as catalog::Constant {
        name: String,
        file: String,
        line: u32,
        fingerprint: u64,
        constants: Vec<String>,
        #[serde(default)]
        is_product: bool,
    }
}

#[derive(Serialize, Deserialize)]
struct Case {
    id: CaseId,
    runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    printed: Option<ByteBuf>,
}

#[derive(Serialize, Deserialize)]
struct Stream<'b> {
    process: u32,
    #[serde(borrow)]
    names: &'b Bytes,
    #[serde(borrow)]
    events: &'b Bytes,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
    #[derive(Deserialize)]
    struct Named {
        id: CaseId,
    }
    Ok(decode::<Named>(payload)?.id.into())
}

pub(super) fn case(payload: &[u8]) -> Result<case::Case, Malformed> {
    let Case { id, runs } = decode(payload)?;
    let runs = runs.into_iter().map(Run::try_into).collect::<Result<_, _>>()?;
    Ok(case::Case { id: id.into(), runs })
}

pub(super) fn catalog(payload: &[u8]) -> Result<catalog::Catalog, Malformed> {
    decode::<Catalog>(payload).map(Into::into)
}

pub(super) fn encode_case(case: &case::Case) -> Vec<u8> {
    encode(&Case { id: case.id.clone().into(), runs: each(case.runs.clone()) })
}

pub(super) fn encode_catalog(catalog: &catalog::Catalog) -> Vec<u8> {
    encode(&Catalog::from(catalog.clone()))
}

fn decode<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> Result<T, Malformed> {
    minicbor_serde::from_slice(bytes).map_err(|_| Malformed::UNDECODABLE)
}

fn encode(record: &impl Serialize) -> Vec<u8> {
    minicbor_serde::to_vec(record).expect("plain data can be written to memory")
}

fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

fn maybe<A: Into<B>, B>(item: Option<A>) -> Option<B> {
    item.map(Into::into)
}

fn unpack_streams(packed: &[u8]) -> Result<Vec<streams::Stream>, Malformed> {
    let stream = |Stream { process, names, events }| streams::Stream {
        process,
        names: names.to_vec(),
        events: events.to_vec(),
    };
    Ok(decode::<Vec<Stream<'_>>>(&unpack(packed)?)?.into_iter().map(stream).collect())
}

fn pack_streams(all: &[streams::Stream]) -> ByteBuf {
    let streams = all.iter().map(|stream| Stream {
        process: stream.process,
        names: Bytes::new(&stream.names),
        events: Bytes::new(&stream.events),
    });
    pack(&encode(&Vec::from_iter(streams))).into()
}

impl TryFrom<Run> for case::Run {
    type Error = Malformed;

    fn try_from(from: Run) -> Result<Self, Malformed> {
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
            streams: unpack_streams(&from.streams)?.into(),
            printed: from.printed.map_or(Ok(vec![]), |packed| unpack_streams(&packed))?.into(),
        })
    }
}

impl From<case::Run> for Run {
    fn from(from: case::Run) -> Self {
        Self {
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
            streams: pack_streams(&from.streams),
            printed: (!from.printed.is_empty()).then(|| pack_streams(&from.printed)),
        }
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

impl From<case::Outcome> for Outcome {
    fn from(from: case::Outcome) -> Self {
        match from {
            case::Outcome::Passed => Self::Passed,
            case::Outcome::Failed => Self::Failed,
            case::Outcome::Crashed => Self::Crashed,
            case::Outcome::Timeout => Self::Timeout,
            case::Outcome::Ignored => Self::Ignored,
            case::Outcome::Skipped => Self::Skipped,
            case::Outcome::Absent => Self::Absent,
        }
    }
}
