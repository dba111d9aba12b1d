//! Mistakes that fail the build. rustc rewords its own output, so the snapshots hold for one version.

#[test]
#[ignore = "the snapshots are those of Rust 1.95"]
fn mistakes_are_errors_at_their_place() {
    trybuild::TestCases::new().compile_fail("tests/ui/cases/*.rs");
}
