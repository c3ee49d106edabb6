use shipping::{Parcel, arrival_day, price_cents};

#[test]
fn light_parcels_cost_the_minimum() {
    assert_eq!(price_cents(&Parcel { grams: 2300, km: 50 }), 500);
}

#[test]
fn heavy_parcels_cost_more() {
    assert_eq!(price_cents(&Parcel { grams: 9000, km: 50 }), 1080);
}

#[test]
fn nothing_arrives_at_the_weekend() {
    assert!(arrival_day(&Parcel { grams: 500, km: 900 }, 2) % 7 < 5);
}
