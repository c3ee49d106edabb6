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

const VERSION_1: &[u8] = include_bytes!("../../fixtures/version-1.spectra");

fn load(bytes: &[u8]) -> Result<Recording, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Recording::load(&file)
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
    for length in 0..VERSION_1.len() {
        assert!(matches!(load(&VERSION_1[..length]), Err(Error::Truncated { .. })), "{length}");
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
    let version = 2u32.to_le_bytes();
    let newer =
        [&VERSION_1[..8], &version, &crc32fast::hash(&version).to_le_bytes(), b"anything"].concat();
    assert!(load(&newer).unwrap_err().to_string().contains("format version 2, which is newer"));
    assert!(load(b"{}").unwrap_err().to_string().ends_with("is not a spectra recording"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    /// Whatever stands behind valid checksums either opens and can be used, or is refused.
    #[test]
    fn a_forged_block_never_panics(changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut bytes = VERSION_1.to_vec();
        let length = u64::from_le_bytes(bytes[17..25].try_into().unwrap()) as usize;
        changes.iter().for_each(|(at, byte)| bytes[33 + at.index(length)] = *byte);
        let payload = crc32fast::hash(&bytes[33..33 + length]);
        bytes[25..29].copy_from_slice(&payload.to_le_bytes());
        let header = crc32fast::hash(&bytes[16..29]);
        bytes[29..33].copy_from_slice(&header.to_le_bytes());
        match load(&bytes) {
            Ok(forged) => {
                prop_assert!(forged.trace().len() >= 4);
                value_spectra_compare::compare(&load(VERSION_1).unwrap(), &forged);
            }
            Err(error) => prop_assert!(matches!(error, Error::Damaged { .. }), "{}", error),
        }
    }
}
