extern crate bigdecimal;

use bigdecimal::BigDecimal;

#[test]
fn prices_are_shown() {
    for text in ["0.75", "0.12", "47.31002", "-0.58"].iter() {
        let price: BigDecimal = text.parse().unwrap();
        println!("OUT {} => {} or {:.2}", text, price, price);
    }
}
