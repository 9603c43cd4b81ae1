//! A test that a result may belong to.

/// The index of a source file, and the index of a test node in that file.
pub(crate) type TestId = (usize, usize);

pub(super) struct CandidateTest {
    pub test: TestId,
    /// How closely the location of the test matches the location in the result. Higher is closer.
    pub location_score: usize,
    pub precision: MatchPrecision,
}

/// How closely the name of a result matches the name of a test, from the closest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchPrecision {
    Exact,
    /// The result's name adds parameters or a subtest name in the runner's own syntax.
    Parameterized,
    /// The result may equally belong to a test that was not discovered, such as an inherited one.
    Approximate,
}

/// Returns the number of trailing elements that are equal in `left` and `right`.
pub(super) fn count_common_suffix(left: &[&str], right: &[&str]) -> usize {
    left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a == b).count()
}
