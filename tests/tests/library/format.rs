use proptest::prelude::*;
use std::fs;
use value_spectra::{Error, Recording, record, spectra};

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const VERSION_1: &[u8] = include_bytes!("../../fixtures/format-1/shipping.spectra");

fn load(bytes: &[u8]) -> Result<Recording, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Recording::load(&file)
}

/// The same recording, in the format that is written now.
fn current() -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    load(VERSION_1).unwrap().save(&file).unwrap();
    fs::read(&file).unwrap()
}

/// The length of the preamble, and where the first block's payload starts.
const PREAMBLE: usize = 16;
const PAYLOAD: usize = 33;

fn block(kind: u8, payload: &[u8]) -> Vec<u8> {
    let (length, checksum) = (payload.len() as u64, crc32fast::hash(payload));
    let header = [&[kind][..], &length.to_le_bytes(), &checksum.to_le_bytes()].concat();
    [&header[..], &crc32fast::hash(&header).to_le_bytes(), payload].concat()
}

/// `file`, with its first payload changed, and checksums that fit.
fn forged(file: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let end = PAYLOAD + u64::from_le_bytes(file[17..25].try_into().unwrap()) as usize;
    let mut payload = file[PAYLOAD..end].to_vec();
    change(&mut payload);
    [&file[..PREAMBLE], &block(file[PREAMBLE], &payload), &file[end..]].concat()
}

#[test]
fn format_2_keeps_all_of_format_1_and_skips_a_block_or_field_that_it_does_not_know() {
    let (stored, current) = (load(VERSION_1).unwrap(), current());
    assert_eq!((current[8], &load(&current).unwrap()), (2, &stored));
    let with_block =
        |file: &[u8]| [&file[..PREAMBLE], &block(77, b"later"), &file[PREAMBLE..]].concat();
    assert_eq!(load(&with_block(&current)).unwrap(), stored);
    assert!(matches!(load(&with_block(VERSION_1)), Err(Error::Damaged { .. })));
    let with_field = forged(&current, |map| {
        map[0] += 1;
        map.extend(b"\x65later\x82\x01\x02");
    });
    assert_eq!(load(&with_field).unwrap(), stored);
}

#[test]
fn a_saved_recording_loads_equal_and_leaves_no_other_file() {
    #[spectra]
    fn greet(name: &str) -> String {
        format!("hello, {name}")
    }
    let (folder, recording) = (tempfile::tempdir().unwrap(), record(|| greet("you")).1);
    let path = folder.path().join("run.spectra");
    fs::write(&path, "older").unwrap();
    recording.save(&path).unwrap();
    assert_eq!(Recording::load(&path).unwrap(), recording);
    assert!(matches!(
        recording.save(folder.path().join("missing/run.spectra")),
        Err(Error::Io { .. })
    ));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

/// `cargo spectra record` wrote the file, on `examples/shipping/base`.
#[test]
fn a_version_1_file_opens_whole() {
    let trace: Vec<_> = load(VERSION_1).unwrap().trace().iter().map(ToString::to_string).collect();
    let expected = [
        "price_cents(entry(Parcel { grams: 9000, km: 50 }), exit(Parcel { grams: 9000, km: 50 }, 1080))",
        "billed_kilos(entry(9000), exit(9000, 9))",
        "price_cents(entry(Parcel { grams: 2300, km: 50 }), exit(Parcel { grams: 2300, km: 50 }, 500))",
        "billed_kilos(entry(2300), exit(2300, 3))",
        "arrival_day(entry(Parcel { grams: 500, km: 900 }, 2), exit(Parcel { grams: 500, km: 900 }, 2, 7))",
        "next_weekday(entry(5), exit(5, 7))",
    ];
    assert_eq!(trace, expected);
}

#[test]
fn every_prefix_is_truncated() {
    for file in [VERSION_1, &current()] {
        for length in 0..file.len() {
            assert!(matches!(load(&file[..length]), Err(Error::Truncated { .. })), "{length}");
        }
    }
}

#[test]
fn every_changed_byte_is_noticed() {
    for at in 0..VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= 0x10;
        let error = load(&bytes).unwrap_err();
        assert!(
            if at < 8 {
                matches!(error, Error::Foreign { .. })
            } else {
                matches!(error, Error::Damaged { .. })
            },
            "{at}: {error}"
        );
    }
    assert!(matches!(load(&[VERSION_1, b"\n"].concat()), Err(Error::Damaged { .. })));
}

#[test]
fn a_newer_or_foreign_file_says_so() {
    let version = 3u32.to_le_bytes();
    let newer =
        [&VERSION_1[..8], &version, &crc32fast::hash(&version).to_le_bytes(), b"anything"].concat();
    assert!(load(&newer).unwrap_err().to_string().contains("format version 3, which is newer"));
    assert!(load(b"{}").unwrap_err().to_string().ends_with("is not a spectra recording"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    /// Whatever stands behind valid checksums either opens and can be used, or is refused.
    #[test]
    fn a_forged_block_never_panics(is_current: bool, changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let file = if is_current { current() } else { VERSION_1.to_vec() };
        let bytes = forged(&file, |payload| for (at, byte) in &changes {
            *at.get_mut(payload) = *byte;
        });
        match load(&bytes) {
            Ok(forged) => {
                prop_assert!(forged.trace().len() >= 4);
                value_spectra_compare::compare(&load(VERSION_1).unwrap(), &forged);
            }
            Err(error) => prop_assert!(matches!(error, Error::Damaged { .. }), "{}", error),
        }
    }
}
