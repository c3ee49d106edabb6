use value_spectra::spectra;

#[spectra(skip(b))]
pub fn add(a: u8) -> u8 {
    a
}

fn main() {}
