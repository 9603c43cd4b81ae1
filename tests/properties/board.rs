use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use the_loop::testing::{
    Board, BundledGraph, EventLog, FileTree, FinalizeOptions, Graph, Item, Lane, Mission, MoveRequest, NextRequest,
    NextStepKind, RepoPath, Warnings, merge_logs,
};

use crate::{create_seeded_config, token_sequence_strategy};

static GRAPH: LazyLock<Graph> =
    LazyLock::new(|| BundledGraph::from_name("spec-kitty").unwrap().compile_graph().unwrap());

#[rustfmt::skip]
const EVENT_TOKENS: &[&str] = &[
    "\n", "\n", "\r", "\0", "{", "}", ",", "\"event_id\":\"A\",", "\"at\":\"2026-01-01T00:00:00Z\",", "\"at\":7,", "\"wp_id\":\"WP01\",", "\"to_lane\":\"done\"",
    "\"kind\":\"annotation\",", "\"delta\":[]", "\"actor\":{},", "\"event_type\":\"GateDecision\"", "[", "é",
];

/// Generates the dependency indices of each package. A package depends only on packages of lower rank, and ranks are
/// shuffled so that ids do not imply an order.
fn acyclic_dependencies_strategy() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (1..6_usize).prop_flat_map(|count| (Just((0..count).collect::<Vec<_>>()).prop_shuffle(), any::<u64>())).prop_map(
        |(ranks, bits)| {
            let list_dependencies = |index: usize| {
                (0..ranks.len())
                    .filter(|&other_index| {
                        ranks[other_index] < ranks[index] && bits >> (index * 6 + other_index) & 1 == 1
                    })
                    .collect()
            };
            (0..ranks.len()).map(list_dependencies).collect()
        },
    )
}

fn create_finalized_mission(dependencies: &[Vec<usize>], topology: &str) -> (tempfile::TempDir, Mission) {
    let temp_directory = tempfile::tempdir().unwrap();
    let (root, item_directory) =
        (temp_directory.path().canonicalize().unwrap(), RepoPath::parse("kitty-specs/m").unwrap());
    let item_path = item_directory.to_absolute(&root);
    fs::create_dir_all(item_path.join("tasks")).unwrap();
    fs::write(item_path.join("tasks.md"), "Tasks.\n").unwrap();
    fs::write(item_path.join("meta.json"), format!("{{\"topology\": \"{topology}\"}}")).unwrap();
    for (index, package_dependencies) in dependencies.iter().enumerate() {
        let package_dependencies: Vec<_> =
            package_dependencies.iter().map(|other_index| format!("WP{other_index}")).collect();
        fs::write(
            item_path.join(format!("tasks/WP{index}.md")),
            format!("---\ndependencies: {package_dependencies:?}\n---\n"),
        )
        .unwrap();
    }
    let settings = [
        "user.name a",
        "user.email a@example.com",
        "commit.gpgsign false",
        "core.hooksPath none",
        "maintenance.auto false",
    ];
    let script = format!("git init -q{}", settings.map(|setting| format!(" && git config {setting}")).concat());
    assert!(std::process::Command::new("sh").args(["-c", &script]).current_dir(&root).status().unwrap().success());
    Mission::open(root.clone(), item_directory.clone(), Warnings::default())
        .unwrap()
        .finalize_tasks(&FinalizeOptions::default())
        .unwrap();
    (temp_directory, Mission::open(root, item_directory, Warnings::default()).unwrap())
}

/// Advances `mission` for `agent`. Asserts that the read-only query agrees, and that no package with unmet dependencies
/// is assigned.
fn advance_and_verify(mission: &Mission, agent: &str) -> the_loop::testing::NextStep {
    let resolver = NextRequest { mission, graph: &GRAPH, agent: Some(agent) };
    let ((queried, board_before), (advanced, _)) = (resolver.query_step().unwrap(), resolver.advance_step().unwrap());
    assert_eq!(
        (queried.kind, &queried.step, &queried.wp_id, queried.reason),
        (advanced.kind, &advanced.step, &advanced.wp_id, advanced.reason)
    );
    if let Some(package) = advanced
        .wp_id
        .as_ref()
        .and_then(|id| board_before.get_package(id))
        .filter(|package| package.lane() == Lane::Planned)
    {
        assert!(
            package
                .file
                .dependencies
                .iter()
                .all(|id| matches!(board_before.get_package(id).unwrap().lane(), Lane::Approved | Lane::Done))
        );
    }
    advanced
}

fn topology_strategy() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(&["single_branch", "lanes", "coord"][..])
}

proptest! {
    #![proptest_config(create_seeded_config(if std::env::var_os("THE_LOOP_EXHAUSTIVE").is_some() { 20 } else { 4 }))]

    #[test]
    fn single_agent_following_next_approves_every_package(dependencies in acyclic_dependencies_strategy(), topology in topology_strategy(), mut rejections in any::<u8>()) {
        let (_temp_directory, mission) = create_finalized_mission(&dependencies, topology);
        for iteration in 0.. {
            let next = advance_and_verify(&mission, "ana");
            prop_assert!(next.kind == NextStepKind::Step && iteration < 40);
            let to = match next.step.as_deref() {
                Some("implement") => Lane::ForReview,
                Some("review") => [Lane::Approved, Lane::Approved, Lane::Planned, Lane::InProgress][usize::from(rejections & 3)],
                _ => break,
            };
            rejections >>= if to == Lane::ForReview { 0 } else { 2 };
            mission.begin_transaction().unwrap().move_task(&next.wp_id.unwrap(), &MoveRequest { to, note: Some("seen".into()), ..MoveRequest::default() }).unwrap();
        }
        prop_assert!(mission.read_board().unwrap().packages.iter().all(|package| package.lane() == Lane::Approved));
    }

    #[test]
    fn query_and_advance_agree_on_any_board(dependencies in acyclic_dependencies_strategy(), topology in topology_strategy(), lanes in proptest::collection::vec(0..14_usize, 5)) {
        let (_temp_directory, mission) = create_finalized_mission(&dependencies, topology);
        for (index, to) in lanes.iter().take(dependencies.len()).enumerate().filter_map(|(index, lane)| Some((index, *Lane::ALL.get(*lane)?))) {
            let forced_move = MoveRequest { to, force: true, agent: Some(["ana", "bo"][index % 2].into()), note: Some("set up".into()), ..MoveRequest::default() };
            mission.begin_transaction().unwrap().move_task(&format!("WP{index}").parse().unwrap(), &forced_move).unwrap();
        }
        ["ana", "bo", "cy"].iter().for_each(|agent| _ = advance_and_verify(&mission, agent));
    }
}

fn compute_lanes(log: &str) -> Vec<Lane> {
    let tree = FileTree::from_disk(std::path::Path::new(env!("CARGO_MANIFEST_DIR")));
    let item = Item::new(&tree, RepoPath::parse("no/such").unwrap());
    Board::read(&item, &item, &EventLog::from_reader(RepoPath::root(), Ok(log.as_bytes())))
        .packages
        .iter()
        .map(|package| package.lane())
        .collect()
}

proptest! {
    #![proptest_config(create_seeded_config(250))]

    #[test]
    fn event_log_parser_does_not_panic(text in token_sequence_strategy(EVENT_TOKENS, 40)) {
        compute_lanes(&merge_logs(&text, &text));
    }

    #[test]
    fn lanes_are_independent_of_event_order_and_duplicates(moves in proptest::collection::vec((0..3_u8, 0..3_u8, 0..9_usize, 0..9_usize), 0..12), prefix_length in 0..12_usize) {
        let format_event = |(id, (wp, second, from, to)): (usize, &(u8, u8, usize, usize))| {
            let (from, to) = (Lane::ALL[*from], Lane::ALL[*to]);
            format!("{{\"event_id\":\"{id}\",\"at\":\"2026-01-01T00:00:0{second}Z\",\"wp_id\":\"WP{wp}\",\"from_lane\":\"{from}\",\"to_lane\":\"{to}\"}}\n")
        };
        let mut events: Vec<_> = moves.iter().enumerate().map(format_event).collect();
        let (ours, expected) = (events[..prefix_length.min(events.len())].concat(), compute_lanes(&events.concat()));
        events.reverse();
        prop_assert_eq!(&compute_lanes(&(events.concat() + &ours)), &expected);
        prop_assert_eq!(&compute_lanes(&merge_logs(&ours, &events.concat())), &expected);
    }
}
