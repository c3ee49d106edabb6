use time::{Date, Month, OffsetDateTime};

fn noon(year: i32, day: u8) -> OffsetDateTime {
    let date = Date::from_calendar_date(year, Month::March, day).unwrap();
    date.with_hms(12, 0, 0).unwrap().assume_utc()
}

#[test]
fn moments_are_ordered() {
    let pairs = [
        ((1999, 4), (2004, 4)),
        ((2010, 20), (2010, 2)),
        ((1815, 1), (1815, 1)),
        ((-44, 15), (14, 15)),
        ((-300, 9), (-200, 9)),
    ];
    for (a, b) in pairs {
        let order = noon(a.0, a.1).cmp(&noon(b.0, b.1));
        println!("OUT {:?} {:?} => {:?}", a, b, order);
    }
}
