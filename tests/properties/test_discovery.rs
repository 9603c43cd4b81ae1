use std::sync::LazyLock;

use proptest::prelude::*;
use the_loop::testing::{
    CitationPrefixes, CommentScope, LAYOUT_BUNDLES, RepoPath, ResultIndex, SourceFile, TestResults, detect_language,
    load_languages,
};

use crate::{create_seeded_config, token_sequence_strategy};

const FILES: [&str; 6] = ["test_a.py", "a.test.ts", "tests/a.rs", "a_test.go", "ATest.java", "ATests.cs"];

#[rustfmt::skip]
const CODE_TOKENS: &[&str] = &[
    "\n", "\n", "\n    ", " ", "\t", "#", "//", "//!", "/*", "*/", "/", "\"", "'", "`", "\"\"\"", "r#\"", "\"#", "@\"", "\\", "${", "{", "}", "(", ")", "[", "]", ":", ",",
    "def test_a", "class A", "it(", "it.each(", "describe(", "t.Run(", "func TestA", "#[test]", "fn a", "mod a", "@Test", "[Fact]", "void a", "package a", "%s", "$a",
    "FR-001", "..", "Requirement: ", "1.2", "R", "Scenario: ", "specs/", "é", "語",
];

#[rustfmt::skip]
const XML_TOKENS: &[&str] = &[
    "<testsuite>", "</testsuite>", "<testcase classname=\"test_a\" name=\"test_a", "<testcase name=\"", "\"/>", "\">", "</testcase>", "<failure>", "</failure>",
    "<skipped/>", "<![CDATA[", "]]>", "&amp;", "&a;", "[", "::", "/", ".", " > ", "a", "語",
];

static CITATION_PREFIXES: LazyLock<CitationPrefixes> = LazyLock::new(build_citation_prefixes);

fn build_citation_prefixes() -> CitationPrefixes {
    let graphs: Vec<_> = LAYOUT_BUNDLES.iter().map(|bundle| bundle.compile_graph().unwrap()).collect();
    CitationPrefixes::from_spec_formats(graphs.iter().flat_map(|graph| graph.spec_formats()))
}

fn parse_source_file(name: &str, text: &str) -> SourceFile {
    SourceFile::parse(RepoPath::parse(name).unwrap(), text, detect_language(name).unwrap(), true)
}

#[test]
fn bundled_language_table_loads() {
    assert!(load_languages(include_str!("../../graph/code.yaml")).unwrap().len() >= FILES.len());
}

proptest! {
    #![proptest_config(create_seeded_config(400))]

    #[test]
    fn source_units_are_ordered_and_spans_are_in_bounds(text in token_sequence_strategy(CODE_TOKENS, 60)) {
        for file in FILES.map(|name| parse_source_file(name, &text)) {
            for (index, unit) in file.test_nodes.iter().enumerate() {
                prop_assert!(text.get(unit.preamble_start..unit.span.end).is_some() && text.get(unit.name_span.clone()).is_some());
                prop_assert!(unit.parent_index.is_none_or(|parent| parent < index));
            }
            for comment in &file.comments {
                let comment_text = text.get(comment.span.clone()).unwrap();
                prop_assert!(CITATION_PREFIXES.find_citations(comment_text).iter().all(|citation| comment_text.get(citation.span.clone()).is_some()));
                prop_assert!(!matches!(comment.scope, CommentScope::TestNode(unit) if unit >= file.test_nodes.len()));
            }
        }
    }

    #[test]
    fn string_literal_content_does_not_affect_test_discovery(content in token_sequence_strategy(CODE_TOKENS, 20)) {
        let string_literal = format!("{content:?}");
        for (name, text) in [
            (FILES[0], format!("def test_a():\n    x = {string_literal}\n\ndef test_b(): ...\n")),
            (FILES[1], format!("it('test_a', () => {{ x({string_literal}); }});\nit('test_b', () => {{}});\n")),
            (FILES[2], format!("#[test]\nfn test_a() {{\n    x({string_literal});\n}}\n#[test]\nfn test_b() {{}}\n")),
        ] {
            let units: Vec<_> = parse_source_file(name, &text).test_nodes.into_iter().map(|unit| (unit.name, unit.parent_index)).collect();
            prop_assert_eq!(units, [("test_a".to_owned(), None), ("test_b".to_owned(), None)]);
        }
    }

    #[test]
    fn results_parser_does_not_panic_and_rejects_truncated_xml(content in token_sequence_strategy(XML_TOKENS, 12), truncated_byte_count in 1..12usize) {
        let directory = tempfile::tempdir().unwrap();
        let load_results = |text: &str| {
            std::fs::write(directory.path().join("a.xml"), text).unwrap();
            TestResults::load(&["a.xml".to_owned()], &[directory.path()])
        };
        let xml = format!("<testsuites><testcase name=\"b\"/>{content}</testsuites>");
        if let Ok(Some(results)) = load_results(&xml) {
            let file = parse_source_file(FILES[0], "def test_a(): ...\n");
            let worst_result = ResultIndex::new(&results, &[&file]).get_worst_result((0, 0));
            prop_assert!(worst_result.is_none_or(|case| case.name.contains("test_a")));
        }
        prop_assert!(load_results(xml.get(..xml.len() - truncated_byte_count).unwrap()).is_err());
    }
}
