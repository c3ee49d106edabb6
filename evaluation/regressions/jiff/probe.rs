use jiff::{tz::TimeZone, Timestamp};

#[test]
fn offsets_follow_a_posix_rule() {
    let zone = TimeZone::posix("AEST-10AEDT,M10.1.0,M4.1.0/3").unwrap();
    let moments = [
        "2024-01-15T00:00:00Z",
        "2024-07-15T00:00:00Z",
        "2024-10-05T20:00:00Z",
        "2029-03-31T02:00:00Z",
        "2030-12-24T08:00:00Z",
    ];
    for text in moments {
        let moment: Timestamp = text.parse().unwrap();
        println!("OUT {} => {}", text, zone.to_offset(moment));
    }
}
