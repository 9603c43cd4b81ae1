//! Scans arbitrary text as a test file of each language, with the citation syntax of every layout.

#![no_main]

use std::sync::LazyLock;

use the_loop::testing::{
    CitationPrefixes, CitationScanner, Graph, ItemAliases, LAYOUT_BUNDLES, RepoPath, detect_language,
};

const FILE_NAMES: [&str; 6] = ["test_a.py", "a.test.ts", "tests/a.rs", "a_test.go", "ATest.java", "ATests.cs"];

static GRAPHS: LazyLock<Vec<Graph>> =
    LazyLock::new(|| LAYOUT_BUNDLES.iter().map(|bundle| bundle.compile_graph().unwrap()).collect());
static CITATION_PREFIXES: LazyLock<CitationPrefixes> =
    LazyLock::new(|| CitationPrefixes::from_spec_formats(GRAPHS.iter().flat_map(Graph::spec_formats)));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let scanner = CitationScanner {
        citation_prefixes: &CITATION_PREFIXES,
        item_aliases: &ItemAliases::from_items(&[]),
        test_file_patterns: &[],
        keeps_all_tests: true,
    };
    for name in FILE_NAMES {
        scanner.scan_file(RepoPath::parse(name).unwrap(), text, detect_language(name).unwrap());
    }
});
