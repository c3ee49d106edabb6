extern crate httpdate;

use std::time::{Duration, UNIX_EPOCH};

#[test]
fn parses() {
    for text in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
        "Tue Feb 29 23:59:59 2000",
        "Wednesday, 01-Mar-00 00:00:00 GMT",
        " Thu, 01 Jan 1970 00:00:00 GMT ",
        "Sun, 06 Nov 1994 25:49:37 GMT",
        "Sun, 06 Nov 1994 08:49:37 UTC",
        "Sun, 0x Nov 1994 08:49:37 GMT",
        "",
    ] {
        let time = httpdate::parse_http_date(text).ok();
        println!("{:?}", time.map(|time| time.duration_since(UNIX_EPOCH).unwrap().as_secs()));
    }
}

#[test]
fn formats() {
    for seconds in [0, 86_399, 784_111_777, 951_868_799, 951_868_800, 1_475_419_451, 4_107_542_400] {
        println!("{}", httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds)));
    }
}
