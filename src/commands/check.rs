//! `check`: evaluates work items in their current state.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::test_evaluation::{ItemMatrices, evaluate_tests};
use super::{ExitStatus, Invocation, TestRequest};
use crate::analysis::discovery::{DiscoveredItems, ItemRef, Repository};
use crate::analysis::evaluate::severity::SeverityConfig;
use crate::analysis::evaluate::{Evaluator, FailOn, Verdict};
use crate::analysis::traceability::findings::{TestCheckOptions, is_before_implementation};
use crate::analysis::traceability::{ScanOptions, TraceabilityMatrix};
use crate::base::diagnostic::{Error, Result};
use crate::model::graph::Graph;
use crate::parse::test_results::TestResults;
use crate::workflow::board::evaluate_with_live_board;

pub struct CheckRequest {
    pub selection: ItemSelection,
    pub fail_on: FailOn,
    /// Evaluate only the nodes that have started.
    pub so_far: bool,
    /// The last node to evaluate, in the graphs that contain it.
    pub through: Option<String>,
    pub strict: bool,
    pub tests: TestRequest,
}

pub enum ItemSelection {
    All,
    /// The item that `THE_LOOP_WORK_ITEM` names, else the item that contains the working directory.
    Current,
    Named(Vec<String>),
}

pub struct CheckOutput {
    pub request: CheckRequest,
    pub root: PathBuf,
    /// The graphs that at least one item was evaluated against.
    pub graphs: Vec<Arc<Graph>>,
    pub verdicts: Vec<Verdict>,
    /// One matrix per verdict if a test option was given, otherwise empty.
    pub matrices: Vec<TraceabilityMatrix>,
}

impl CheckOutput {
    pub fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_success(!self.verdicts.iter().any(|verdict| verdict.is_failure(self.request.fail_on)))
    }

    /// True if exactly one item was requested. False for `--all`, even if it finds only one item.
    pub fn is_single_item(&self) -> bool {
        match &self.request.selection {
            ItemSelection::All => false,
            ItemSelection::Current => true,
            ItemSelection::Named(names) => names.len() == 1,
        }
    }
}

/// Evaluates the items that `request` selects. If there are several, calls `on_progress` after each with the number of
/// items discovered so far.
pub(crate) fn run_check(
    invocation: &Invocation,
    request: CheckRequest,
    on_progress: &(dyn Fn(usize) + Sync),
) -> Result<CheckOutput> {
    let repository = invocation.open_repository()?;
    let test_results = request.tests.load_results(invocation, &repository.root)?;
    let through = request.through.as_deref();
    let discovered_count = AtomicUsize::new(0);
    let evaluate_batch = |items: &[ItemRef]| {
        let total_count = discovered_count.fetch_add(items.len(), Ordering::Relaxed) + items.len();
        evaluate_items(&repository, items, &request, &|| on_progress(total_count))
    };
    let (items, mut verdicts) = match &request.selection {
        ItemSelection::All => {
            let (DiscoveredItems { items, warnings }, initial_verdicts) =
                repository.discover_items_with(evaluate_batch)?;
            warnings.into_iter().for_each(|warning| invocation.warnings.add(warning));
            (items, initial_verdicts?)
        }
        ItemSelection::Current => (vec![find_current_item(&repository)?], Vec::new()),
        ItemSelection::Named(names) => (find_named_items(&repository, names)?, Vec::new()),
    };
    Graph::ensure_node_exists(
        items.iter().map(|item| item.graph.as_ref()).chain(repository.iter_default_graphs()),
        through,
    )?;
    // With `--all`, the first items were already evaluated while the others were being discovered.
    verdicts.extend(evaluate_batch(&items[verdicts.len()..])?);
    let mut seen_graph_names = HashSet::new();
    let graphs = items
        .iter()
        .filter(|item| seen_graph_names.insert(&item.graph.name))
        .map(|item| Arc::clone(&item.graph))
        .collect();
    let has_test_options = test_results.is_some() || request.tests.require_tests;
    let matrices = if has_test_options {
        apply_test_evaluation(&repository, &items, &request, test_results.as_ref(), &mut verdicts)?
    } else {
        Vec::new()
    };
    Ok(CheckOutput { request, root: repository.root, graphs, verdicts, matrices })
}

/// Finds the tests of each of `items`, adds the resulting findings to `verdicts`, and returns the matrices.
fn apply_test_evaluation(
    repository: &Repository,
    items: &[ItemRef],
    request: &CheckRequest,
    test_results: Option<&TestResults>,
    verdicts: &mut [Verdict],
) -> Result<Vec<TraceabilityMatrix>> {
    let scan_options = ScanOptions {
        test_file_patterns: repository.settings.test_file_patterns(),
        results: test_results,
        includes_non_test_files: false,
    };
    let is_whole_repository = matches!(request.selection, ItemSelection::All) && repository.is_at_root();
    let ItemMatrices { matrices, mut shared_findings, .. } =
        evaluate_tests(repository, items, is_whole_repository, scan_options, &request.tests)?;
    for (matrix, verdict) in matrices.iter().zip(verdicts).filter(|(_, verdict)| verdict.ignore_reason.is_none()) {
        let test_check_options = TestCheckOptions {
            require_tests: request.tests.require_tests,
            results: test_results,
            is_test_required: &|requirement| requirement.is_done,
            last_node_index: matrix.item.graph.find_node_index(request.through.as_deref()),
            severity_config: &SeverityConfig {
                rule_levels: matrix.item.graph.rule_levels.clone(),
                strict: request.strict,
            },
        };
        matrix.check_verdict(verdict, &test_check_options).add_to_verdict(verdict);
        if !is_before_implementation(&matrix.item.graph, test_check_options.last_node_index) {
            let tests_not_run = matrix.check_tests_not_run(test_check_options.require_tests).into_iter();
            verdict.findings.extend(
                tests_not_run.filter_map(|finding| test_check_options.severity_config.resolve_severity(finding, None)),
            );
        }
        verdict.findings.extend(shared_findings.take_for_item(test_check_options.severity_config));
    }
    Ok(matrices)
}

fn evaluate_items(
    repository: &Repository,
    items: &[ItemRef],
    request: &CheckRequest,
    on_progress: &(dyn Fn() + Sync),
) -> Result<Vec<Verdict>> {
    let mut evaluators = HashMap::new();
    for ItemRef { graph, project, .. } in items {
        if let Entry::Vacant(entry) = evaluators.entry((&graph.name, project)) {
            entry.insert(Evaluator::load_for_project(graph, &repository.tree, project)?).severity_config.strict =
                request.strict;
        }
    }
    let evaluate_item = |item: &ItemRef| {
        let (graph, item_directory) = (&item.graph, item.directory.clone());
        let verdict = match (repository.settings.find_ignore_reason(&item_directory), &item.graph_error) {
            (Some(reason), _) => Verdict::new_ignored(graph, item_directory, reason),
            (None, Some(finding)) => {
                Verdict { findings: vec![*finding.clone()], ..Verdict::empty(graph, item_directory) }
            }
            (None, None) => {
                evaluate_with_live_board(&evaluators[&(&graph.name, &item.project)], &repository.open_item(item))
            }
        };
        let verdict = verdict.filter_nodes(graph.find_node_index(request.through.as_deref()), request.so_far);
        Verdict { is_shown_by_path: item.is_shown_by_path, ..verdict }
    };
    Ok(match items {
        // For a single item, starting the thread pool costs more than the evaluation.
        [] | [_] => items.iter().map(evaluate_item).collect(),
        _ => items.par_iter().with_max_len(1).map(evaluate_item).inspect(|_| on_progress()).collect(),
    })
}

fn find_current_item(repository: &Repository) -> Result<ItemRef> {
    let append_all_hint =
        |error: Error| Error { help: format!("{}; --all evaluates every work item", error.help), ..error };
    repository.resolve_item_or_current(None).map_err(append_all_hint)
}

fn find_named_items(repository: &Repository, names: &[String]) -> Result<Vec<ItemRef>> {
    let mut items = names.iter().map(|name| repository.resolve_item(name)).collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.directory.clone()));
    Ok(items)
}
