use std::sync::LazyLock;

use proptest::prelude::*;
use the_loop::testing::{
    AllowedSigners, CommandOutput, Evaluator, FileTree, Graph, Item, ParityOutput, RepoPath, Report, ReportFormat,
    Rule, SourceText, evaluate_with_live_board,
};

use crate::{create_seeded_config, token_sequence_strategy};

#[rustfmt::skip]
const MARKDOWN_TOKENS: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "\t", "---\n", "...\n", "status: approved\n", "a: [", "&x ", "*x", "# ", "## Why", "===", "(", ")", "{#a}", ":a:", "1. ",
    "- ", "- [ ] ", "- [x] ", "[-]", "[", "]", "](a.md)", "](#why)", "![", "[^a]", "[a]: ", "> ", "```", "~~~", "```mermaid\n", "graph TD\n", "A-->B", "`", "**", "_",
    "\\", "|", "|-|-|\n", "<!--", "-->", "<div>", "</div>", "<", ">", "&amp;", "<<<<<<< a\n", ">>>>>>> b\n", "trust", "boundaries", "TODO", "é", "İ", "語", "🔒",
    "R1", "R", "2.", "9", "-", "–", ", ", "Cites:", "~~", "Create ", "a/b.rs", "4294967296",
];

const ALL_HOOKS_GRAPH: &str = "
start: first
nodes:
  - {id: first, produces: [a.md], exit: [{hook: validate-artifacts, with: {locked: true, sections: [Why], checkmarks: complete}}]}
  - id: second
    produces: [b.md]
    exit:
      - {hook: lint, with: {maxLineLength: 9, forbid: ['é.', '^tr'], links: true}}
      - {hook: enforces-boundaries-from, with: {upstream: a.md, markers: [trust boundary, İ, 語]}}
      - {hook: traces, with: {upstream: a.md, headings: 'R(?<id>.+)', lines: '^(?<kind>R)?(?<id>[0-9.]+)', criteria: true, cites: 'Cites:'}}
      - {hook: each-section, with: {heading: '.', child: Why, text: é, parent: Why, requiredIn: b.md}}
      - ticked-paths-exist
  - {id: end, terminal: true}
edges: [{from: first, to: second}, {from: second, to: end}]
";

static GRAPH: LazyLock<Graph> = LazyLock::new(compile_all_hooks_graph);

fn compile_all_hooks_graph() -> Graph {
    the_loop::testing::compile(SourceText::from_named_text("g.yaml", ALL_HOOKS_GRAPH)).unwrap()
}

/// Evaluates `files` as `a.md` and `b.md`. Returns the debug output of the verdict and the artifact digests.
fn evaluate_files(files: [&[u8]; 2]) -> String {
    let root = tempfile::tempdir().unwrap();
    let item_directory = RepoPath::parse("docs/specs/a").unwrap();
    std::fs::create_dir_all(item_directory.to_absolute(root.path())).unwrap();
    for (name, bytes) in ["a.md", "b.md"].into_iter().zip(files) {
        std::fs::write(item_directory.join(name).to_absolute(root.path()), bytes).unwrap();
    }
    let tree = FileTree::from_disk(root.path());
    let item = Item::new(&tree, item_directory);
    let evaluator = Evaluator::load(&GRAPH, &tree).unwrap();
    let verdict = evaluate_with_live_board(&evaluator, &item);
    let trace = evaluator.trace_item(&item, None);
    assert!(
        trace
            .requirements
            .iter()
            .enumerate()
            .all(|(index, requirement)| index + requirement.criterion_count < trace.requirements.len())
    );
    let findings: Vec<_> = verdict.nodes.iter().flat_map(|node| node.findings.clone()).collect();
    // A caught panic would otherwise be indistinguishable from a normal finding.
    assert!(!findings.iter().any(|finding| finding.message.contains("parser failed")));
    Report::new(CommandOutput::Parity(&ParityOutput(vec![(compile_all_hooks_graph().into(), findings)])))
        .render(ReportFormat::Table, true)
        .unwrap();
    let artifacts = GRAPH.artifact_names().into_iter().flat_map(|name| item.resolve_artifact(name).artifacts);
    format!("{verdict:?} {:?}", artifacts.map(|artifact| artifact.digest().clone()).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(create_seeded_config(250))]

    #[test]
    fn markdown_parser_does_not_panic_on_arbitrary_bytes(a in any::<Vec<u8>>(), b in any::<String>()) {
        evaluate_files([&a, b.as_bytes()]);
    }

    #[test]
    fn line_endings_and_a_bom_never_change_a_verdict(a in token_sequence_strategy(MARKDOWN_TOKENS, 50), b in token_sequence_strategy(MARKDOWN_TOKENS, 50)) {
        let utf_16: Vec<u8> = format!("\u{feff}{}", b.replace('\n', "\r")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        let crlf_text = format!("\u{feff}{}", a.replace('\n', "\r\n"));
        prop_assert_eq!(evaluate_files([a.as_bytes(), b.as_bytes()]), evaluate_files([crlf_text.as_bytes(), &utf_16]));
    }

    #[test]
    fn fenced_text_is_not_parsed_as_section_or_task(text in token_sequence_strategy(MARKDOWN_TOKENS, 30)) {
        let fence = "`".repeat(100);
        let verdict_text = evaluate_files([format!("{fence}\n## Why\n- [x] a\n{text}\n{fence}\n").as_bytes(), b""]);
        for rule in [Rule::SectionMissing, Rule::TasksNone] {
            prop_assert!(verdict_text.contains(&format!("{rule:?}")), "no {:?}", rule);
        }
    }

    #[test]
    fn malformed_signer_line_is_rejected(line in token_sequence_strategy(&["a@b ", "ssh-ed25519 ", "AAAA", "\"", ",", "valid-after=", "2027", "namespaces="], 12)) {
        let is_parsed = AllowedSigners::parse(&SourceText::from_named_text("signers", &format!("x{line}"))).is_ok();
        prop_assert!(!is_parsed);
    }
}
