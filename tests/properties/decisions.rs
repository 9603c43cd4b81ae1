use proptest::prelude::*;
use the_loop::testing::{
    CiVariables, DecisionKind, DecisionRequest, Evaluator, FileTree, Invocation, Item, ItemSelectionContext,
    NodeStatus, RepoPath, SourceText, Warnings, compile, evaluate_with_live_board, record_decision,
};

use crate::create_seeded_config;

const GRAPH: &str = "
start: spec
nodes: [{id: spec, produces: [spec.md], exit: [lint]}, {id: review, actor: human, terminal: true}]
edges: [{from: spec, to: review}]
";

#[derive(Debug, Clone)]
enum Operation {
    Decide(DecisionKind),
    Write {
        version: u8,
        checked: bool,
    },
    /// Reorders and duplicates events, as a merge may.
    Shuffle,
}

fn operation_strategy() -> impl Strategy<Value = Operation> {
    prop_oneof![
        proptest::sample::select(&[DecisionKind::Approved, DecisionKind::ChangesRequested, DecisionKind::Skipped])
            .prop_map(Operation::Decide),
        (0..2_u8, any::<bool>()).prop_map(|(version, checked)| Operation::Write { version, checked }),
        Just(Operation::Shuffle),
    ]
}

proptest! {
    #![proptest_config(create_seeded_config(25))]

    #[test]
    fn latest_decision_applies_only_while_artifact_text_matches(operations in proptest::collection::vec(operation_strategy(), 1..14)) {
        let (root, graph) = (tempfile::tempdir().unwrap(), compile(SourceText::from_named_text("g.yaml", GRAPH)).unwrap());
        let item_directory = RepoPath::parse("docs/specs/a").unwrap();
        let item_path = item_directory.to_absolute(root.path());
        std::fs::create_dir_all(&item_path).unwrap();
        std::fs::write(root.path().join("g.yaml"), GRAPH).unwrap();
        let invocation = Invocation {
            repo: Some(root.path().into()),
            graph: Some(root.path().join("g.yaml").into()),
            item_selection_context: ItemSelectionContext { working_directory: root.path().into(), work_item: None },
            ci_variables: CiVariables::default(),
            warnings: Warnings::default(),
        };
        let (mut current_version, mut latest_decision) = (0, None);
        for operation in [Operation::Write { version: 0, checked: false }].into_iter().chain(operations) {
            let tree = FileTree::from_disk(root.path());
            let evaluator = Evaluator::load(&graph, &tree).unwrap();
            match operation {
                Operation::Decide(kind) => {
                    let (item, node, reason) = ("a".to_owned(), "review".to_owned(), Some("why".to_owned()));
                    record_decision(&invocation, DecisionRequest { item_name: item, node_id: node, kind, reason, key_path: None, may_prompt: false, base: None, output_files: Vec::new() }).unwrap();
                    latest_decision = Some((kind, current_version));
                }
                Operation::Write { version, checked } => {
                    std::fs::write(item_path.join("spec.md"), format!("- [{}] Version {version}\n", if checked { 'x' } else { ' ' })).unwrap();
                    current_version = version;
                }
                Operation::Shuffle => {
                    let log_path = item_path.join("status.events.jsonl");
                    let events = std::fs::read_to_string(&log_path).unwrap_or_default();
                    std::fs::write(log_path, events.split_inclusive('\n').rev().chain(events.split_inclusive('\n').take(1)).collect::<String>()).unwrap();
                }
            }
            let expected = match latest_decision.filter(|&(_, version)| version == current_version) {
                Some((DecisionKind::Approved, _)) => NodeStatus::Pass,
                Some((DecisionKind::ChangesRequested, _)) => NodeStatus::Block,
                Some((DecisionKind::Skipped, _)) => NodeStatus::Skip,
                None => NodeStatus::Wait,
            };
            let verdict = evaluate_with_live_board(&evaluator, &Item::new(&FileTree::from_disk(root.path()), item_directory.clone()));
            prop_assert_eq!(verdict.nodes[1].status(), expected);
        }
    }
}
