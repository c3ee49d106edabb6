//! What the compiler says of a wrong attribute. It stands here because trybuild compiles all
//! dependencies of its package anew, and this one has few.

#[test]
fn misuse_gets_one_clear_error() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
