//! Runs the paper's example.

#[test]
fn prints_the_three_spectra() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_paper")).output().unwrap();
    let expected = "\
hit
  main(entry(0, 1), exit(0, 1, 0))
  max(entry(0, 1), exit(0, 1, 1))
count
  1 x main(entry(0, 1), exit(0, 1, 0))
  2 x max(entry(0, 1), exit(0, 1, 1))
trace
  main(entry(0, 1), exit(0, 1, 0))
  max(entry(0, 1), exit(0, 1, 1))
  max(entry(0, 1), exit(0, 1, 1))
";
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}
