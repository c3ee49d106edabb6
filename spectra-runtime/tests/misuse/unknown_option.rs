use value_spectra::spectra;

#[spectra(skipp(a))]
pub fn add(a: u8) -> u8 {
    a
}

fn main() {}
