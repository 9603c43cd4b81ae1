//! Seeded property tests of the parsers and the decision log, through the library.

#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod board;
mod compiler;
mod decisions;
mod diff;
mod parsers;
mod test_discovery;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Returns a configuration with a fixed seed and `cases` cases. `PROPTEST_CASES` overrides the count.
fn create_seeded_config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|count| count.parse().ok()).unwrap_or(cases);
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Generates a concatenation of fewer than `max_token_count` elements, mostly from `tokens` and occasionally arbitrary
/// text.
fn token_sequence_strategy(tokens: &'static [&'static str], max_token_count: usize) -> impl Strategy<Value = String> {
    let token =
        prop_oneof![12 => proptest::sample::select(tokens).prop_map(str::to_owned), 1 => "[^\r\0\u{feff}]{0,3}"];
    proptest::collection::vec(token, 0..max_token_count).prop_map(|tokens| tokens.concat())
}
