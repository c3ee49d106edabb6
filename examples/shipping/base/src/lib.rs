//! Prices a parcel, and says when it will arrive.

pub struct Parcel {
    pub grams: u32,
    pub km: u32,
}

pub fn price_cents(parcel: &Parcel) -> u32 {
    (billed_kilos(parcel.grams) * 120).max(500)
}

fn billed_kilos(grams: u32) -> u32 {
    grams.div_ceil(1000)
}

pub fn arrival_day(parcel: &Parcel, today: u32) -> u32 {
    next_weekday(today + parcel.km / 400 + 1)
}

/// Day 0 is a Monday.
fn next_weekday(day: u32) -> u32 {
    if day % 7 < 5 { day } else { day + 7 - day % 7 }
}
