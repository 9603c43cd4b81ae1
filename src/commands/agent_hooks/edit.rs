//! `edit-hook`: reports the new findings in the spec files that an agent has just edited.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use super::session::AgentSession;
use super::session_state::SessionStateFile;
use super::{HookFailure, HookRequest, deduplicate_findings, run_gate_for_agent};
use crate::analysis::discovery;
use crate::analysis::evaluate::Evaluator;
use crate::base::diagnostic::{Error, Finding, Result, Rule, Severity};
use crate::base::git::Checkout;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::commands::Invocation;
use crate::workflow::board::evaluate_with_live_board;

/// Rules that indicate only that the work is still in progress.
const IN_PROGRESS_RULES: [Rule; 4] =
    [Rule::NotLocked, Rule::TasksOpen, Rule::TraceUncovered, Rule::RequirementUntested];

/// Returns the new findings or the evaluation error, or `None` if there is nothing to report.
pub(crate) fn run_edit_hook(invocation: &Invocation, request: &HookRequest) -> Option<HookFailure> {
    match collect_new_findings(&request.build_agent_invocation(invocation), request) {
        Ok(findings) => (!findings.is_empty()).then_some(HookFailure::Findings(findings)),
        Err(error) => Some(HookFailure::EvaluationError(error)),
    }
}

fn collect_new_findings(invocation: &Invocation, request: &HookRequest) -> Result<Vec<Finding>> {
    let project_root = invocation.resolve_root(None)?;
    // Any edit may be the session's first hook call, even one to a file that is not a spec.
    AgentSession::open(request, &project_root, &invocation.warnings);
    let edited_files = request.payload.extract_edited_paths().ok_or_else(|| {
        Error::new("the hook was not told which file was edited", "if it was a spec, run `the-loop check` on its item")
    })?;
    let working_directory = request.payload.resolve_working_directory();
    let working_directory = working_directory.as_ref().unwrap_or(&invocation.item_selection_context.working_directory);
    // An edited file may be in a different checkout than the agent's working directory, such as a work package's
    // worktree.
    let mut paths_by_root: BTreeMap<PathBuf, Vec<RepoPath>> = BTreeMap::new();
    for file in edited_files.iter().filter_map(|path| dunce::canonicalize(working_directory.join(path)).ok()) {
        let root = Checkout::discover(&file)
            .filter(|checkout| !project_root.starts_with(&checkout.work_tree_root))
            .map_or(project_root.clone(), |checkout| checkout.work_tree_root);
        let is_spec_candidate = |path: &RepoPath| {
            discovery::may_be_spec_file(&FileTree::from_disk(&root), path, invocation.graph.is_some())
        };
        if let Some(path) = RepoPath::from_absolute(&root, &file).filter(is_spec_candidate) {
            paths_by_root.entry(root).or_default().push(path);
        }
    }
    let mut findings = Vec::new();
    for (root, paths) in paths_by_root {
        let state_file = SessionStateFile::new(request, &root, "edit");
        let session = AgentSession::open(request, &root, &invocation.warnings);
        let root_findings =
            collect_findings_for_paths(&Invocation { repo: Some(root), ..invocation.clone() }, &session, &paths)?;
        findings.extend(if request.payload.session_id().is_some() {
            filter_unreported_findings(root_findings, &paths, &state_file)
        } else {
            root_findings
        });
    }
    Ok(findings)
}

fn collect_findings_for_paths(
    invocation: &Invocation,
    session: &AgentSession,
    paths: &[RepoPath],
) -> Result<Vec<Finding>> {
    let is_reportable = |finding: &&Finding| {
        finding.path.as_repo_path().is_some_and(|path| paths.contains(path))
            && finding.suppression.is_none()
            && finding.severity() > Severity::Note
            && !IN_PROGRESS_RULES.contains(&finding.rule)
    };
    Ok(deduplicate_findings(
        collect_gate_findings_with_fallback(invocation, session, paths)?.iter().filter(is_reportable),
    ))
}

/// Returns the findings of the same gate run that the stop hook uses. If there is no base to compare with, as outside
/// git, every finding of the items that contain `paths` counts as new.
fn collect_gate_findings_with_fallback(
    invocation: &Invocation,
    session: &AgentSession,
    paths: &[RepoPath],
) -> Result<Vec<Finding>> {
    if let Ok(gate_output) = run_gate_for_agent(invocation, session) {
        return Ok(gate_output
            .result
            .items
            .iter()
            .flat_map(|item_result| item_result.verdict.all_findings())
            .cloned()
            .collect());
    }
    let (repository, mut findings) = (invocation.open_repository()?, Vec::new());
    for path in paths {
        let Some(item) = repository.find_item_at_path(path)? else { continue };
        let evaluator = Evaluator::load_for_project(&item.graph, &repository.tree, &item.project)?;
        findings.extend(evaluate_with_live_board(&evaluator, &repository.open_item(&item)).all_findings().cloned());
    }
    Ok(findings)
}

/// Returns the `findings` that the previous call for `paths` did not report, and updates `state_file`. A finding that
/// is fixed and then recurs is reported again.
fn filter_unreported_findings(
    mut findings: Vec<Finding>,
    paths: &[RepoPath],
    state_file: &SessionStateFile,
) -> Vec<Finding> {
    let hash_finding =
        |finding: &Finding| xxh3_64(format!("{}{}{}", finding.path, finding.message, finding.subject).as_bytes());
    let mut reported_hashes: BTreeMap<String, BTreeSet<u64>> = state_file.read_state().unwrap_or_default();
    let previous_hashes: BTreeSet<_> =
        paths.iter().filter_map(|path| reported_hashes.remove(path.as_str())).flatten().collect();
    for finding in &findings {
        reported_hashes.entry(finding.path.to_string()).or_default().insert(hash_finding(finding));
    }
    if reported_hashes.is_empty() || state_file.write_state(&reported_hashes).is_err() {
        state_file.remove_state();
    }
    findings.retain(|finding| !previous_hashes.contains(&hash_finding(finding)));
    findings
}
