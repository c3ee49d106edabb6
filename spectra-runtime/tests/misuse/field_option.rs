use value_spectra::Capture;

#[derive(Capture)]
pub struct Point {
    #[spectra(hide)]
    pub x: u8,
}

fn main() {}
