//! The test options that `check`, `gate` and `trace` share.

use clap::Args;

use crate::commands::TestRequest;

#[derive(Args)]
pub struct TestOptions {
    /// JUnit XML from a run of the tests: a path, or a glob in quotes; repeat for more
    #[arg(long, value_name = "GLOB")]
    test_results: Vec<String>,

    /// A finished requirement needs a test that cites it; with results, one that passed
    #[arg(long)]
    require_tests: bool,
}

impl From<TestOptions> for TestRequest {
    fn from(options: TestOptions) -> Self {
        Self { result_patterns: options.test_results, require_tests: options.require_tests }
    }
}
