use rstar::{Envelope, AABB};

#[test]
fn bounds_are_collected() {
    let plots = [
        ([-2.0, -3.0], [4.0, 2.0]),
        ([0.0, 0.0], [1.0, 1.0]),
        ([5.0, 6.0], [8.0, 9.0]),
        ([-7.0, 0.5], [3.0, 0.75]),
    ];
    for &(from, to) in plots.iter() {
        let mut bounds: AABB<[f64; 2]> = AABB::new_empty();
        bounds.merge(&AABB::from_corners(from, to));
        println!("OUT {:?} {:?} => {:?} {:?}", from, to, bounds.lower(), bounds.upper());
    }
}
