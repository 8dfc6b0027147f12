//! The release that today's code is checked against. See `docs/compatibility.md`.

pub(super) const COMMIT: &str = "5f0649d7797b268e49c6e015bc5f904f02d10006";

/// The tests of [`COMMIT`] that expect a wrong result, and so must fail on today's libraries.
pub(super) const WRONG_TESTS: &[WrongTest] = &[];

/// The examples of [`COMMIT`] that need arguments.
pub(super) const EXAMPLE_ARGUMENTS: &[(&str, &[&str])] = &[("big_save", &["big.sav", "100", "2"])];

/// The features that only Savestone's own crates may use.
pub(super) const PRIVATE_FEATURES: &[&str] = &["tracer"];

pub(super) struct WrongTest {
    /// As the check prints it when the test fails, such as `savestone-tests/facade autosave::name`.
    pub(super) name: &'static str,
    /// Why no release promised the result that the test expects.
    pub(super) reason: &'static str,
}
