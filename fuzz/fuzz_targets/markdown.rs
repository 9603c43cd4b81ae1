//! Evaluates arbitrary bytes as each artifact of an item, under every bundled graph.

#![no_main]

use std::sync::LazyLock;

use the_loop::testing::{Evaluator, FileTree, Graph, Item, LAYOUT_BUNDLES, RepoPath, evaluate_with_live_board};

const FILE_NAMES: [&str; 6] =
    ["requirements.md", "spec.md", "design.md", "tasks.md", "specs/a/spec.md", "tasks/WP01.md"];

static GRAPHS: LazyLock<Vec<Graph>> =
    LazyLock::new(|| LAYOUT_BUNDLES.iter().map(|bundle| bundle.compile_graph().unwrap()).collect());
static ROOT: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(root.path().join("item/specs/a")).unwrap();
    std::fs::create_dir_all(root.path().join("item/tasks")).unwrap();
    std::fs::write(root.path().join("text"), "").unwrap();
    FILE_NAMES
        .iter()
        .for_each(|file| std::fs::hard_link(root.path().join("text"), root.path().join("item").join(file)).unwrap());
    root
});
static EVALUATORS: LazyLock<Vec<Evaluator<'static>>> = LazyLock::new(|| {
    GRAPHS.iter().map(|graph| Evaluator::load(graph, &FileTree::from_disk(ROOT.path())).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(ROOT.path().join("text"), bytes).unwrap();
    let tree = FileTree::from_disk(ROOT.path());
    let item = Item::new(&tree, RepoPath::root().join("item"));
    for evaluator in EVALUATORS.iter() {
        let verdict = evaluate_with_live_board(evaluator, &item);
        evaluator.trace_item(&item, verdict.board.as_ref());
    }
});
