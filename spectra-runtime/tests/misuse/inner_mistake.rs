use value_spectra::spectra;

pub struct Point;

#[spectra]
impl Point {
    #[spectra(skip(y))]
    pub fn new(_x: u8) -> Point {
        Point
    }
}

fn main() {}
