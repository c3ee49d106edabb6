extern crate uuid;

use uuid::Uuid;

#[test]
fn parses() {
    for text in [
        "67e55044-10b1-426f-9247-bb680e5fe0c8",
        "A1A2A3A4B1B211C2D1D2D3D4D5D6D7D8",
        "urn:uuid:00000000-0000-3000-e000-00000000000f",
        "67e55044-10b1-426f-9247-bb680e5fe0c",
        "67e55044+10b1-426f-9247-bb680e5fe0c8",
        "g7e5504410b1426f9247bb680e5fe0c8",
    ] {
        let id = Uuid::parse_str(text).ok();
        println!("{:?}", id.map(|id| format!("{} {:X} {} {:?}", id, id, id.get_version_num(), id.as_fields())));
    }
}

#[test]
fn converts() {
    let id = Uuid::from_u128(0x0123_4567_89ab_cdef_fedc_ba98_7654_3210);
    println!("{} {:x} {:x} {:?}", id.is_nil(), id.as_u128(), id.to_u128_le(), id.to_fields_le());
    println!("{:?} {}", Uuid::from_slice(&[7; 16]).ok(), Uuid::from_slice(&[7; 15]).is_err());
}
