use value_spectra::spectra;

#[spectra]
pub struct Point;

#[spectra]
pub const LIMIT: u8 = 1;

#[spectra(name = "all")]
impl Point {}

pub trait Shape {
    #[spectra]
    fn area(&self) -> u8;
}

fn main() {}
