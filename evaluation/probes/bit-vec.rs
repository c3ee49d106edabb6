extern crate bit_vec;

use bit_vec::BitVec;

#[test]
fn grows_and_shrinks() {
    let mut bits = BitVec::from_bytes(&[0b1010_0001, 0x7f, 0, 0xc3, 0x18]);
    bits.push(true);
    bits.grow(30, true);
    bits.set(3, true);
    println!("{:?} {:?} {}", bits.to_bytes(), bits.get(70), bits.len());
    bits.truncate(35);
    println!("{:?} {:?} {:?}", bits.pop(), bits.to_bytes(), bits.iter().rev().take(5).collect::<Vec<_>>());
}

#[test]
fn combines() {
    let (mut one, other) = (BitVec::from_fn(37, |at| at % 3 == 0), BitVec::from_fn(37, |at| at > 20));
    println!("{} {:?}", one.union(&other), one.to_bytes());
    println!("{} {:?}", one.difference(&other), one.to_bytes());
    one.negate();
    println!("{:?} {} {} {:?}", one.to_bytes(), one.all(), one.none(), one.cmp(&other));
    one.set_all();
    println!("{} {}", one.all(), one == BitVec::from_elem(37, true));
}
