//! Parsers for Markdown, source files and test results.

pub(crate) mod markdown;
pub(crate) mod test_discovery;
pub(crate) mod test_results;
