//! `approve`, `approve --reject` and `skip`: record a human decision.

mod approved_files;
mod changes_since_decision;

use std::path::PathBuf;

pub(crate) use changes_since_decision::ChangesSinceDecision;
use same_file::Handle;

use self::approved_files::ApprovedCodeFiles;
use super::Invocation;
use crate::analysis::discovery::Repository;
use crate::analysis::evaluate::{Evaluator, NodeStatus, Verdict};
use crate::base::diagnostic::{Error, Finding, KIB, Result};
use crate::base::git::{Checkout, Git};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::model::approvals::{SigningKey, explain_disallowed_decision};
use crate::model::board::WORKTREES_DIRECTORY;
use crate::model::event_log::{
    Decision, DecisionKind, DecisionPayload, EventLog, EventLogWriter, ItemLock, MAX_EVENT_BYTES,
};
use crate::model::graph::{Actor, Graph, Node};
use crate::workflow::board::evaluate_with_live_board;

pub struct DecisionRequest {
    pub item_name: String,
    pub node_id: String,
    pub kind: DecisionKind,
    pub reason: Option<String>,
    pub key_path: Option<PathBuf>,
    /// True if a terminal is attached, so that the user can be prompted for the key's passphrase.
    pub may_prompt: bool,
    /// The revision against which the code that the final approval covers is compared.
    pub base: Option<String>,
    /// The files that this run writes to, which are excluded from the approved code.
    pub output_files: Vec<Handle>,
}

pub struct DecisionOutput {
    pub decision: Decision,
    pub changes_since_decision: Option<ChangesSinceDecision>,
    /// The event log file, which the user must commit.
    pub log_path: RepoPath,
}

pub fn record_decision(invocation: &Invocation, request: DecisionRequest) -> Result<DecisionOutput> {
    let repository = open_primary_repository(invocation, &request.item_name)?;
    let item_ref = repository.resolve_item(&request.item_name)?.ensure_evaluable()?;
    let (evaluator, item) = (
        Evaluator::load_for_project(&item_ref.graph, &repository.tree, &item_ref.project)?,
        repository.open_item(&item_ref),
    );
    let (node_index, node) = find_decidable_node(&item_ref.graph, &request)?;
    let verdict = evaluate_with_live_board(&evaluator, &item);
    ensure_ready_for_decision(&verdict, node, request.kind)?;
    ensure_artifacts_readable(evaluator.approvals.find_unreadable_files(&item, node_index), request.kind)?;
    let covers_code = request.kind == DecisionKind::Approved && item_ref.graph.approval_covers_code(node_index);
    let approved_files = if covers_code {
        ApprovedCodeFiles::collect(invocation, &repository, &item_ref, &request, verdict.board.is_some())?
    } else {
        None
    };
    let code_digests = approved_files
        .as_ref()
        .map(|approved_files| approved_files.changeset.compute_code_digests(&approved_files.files))
        .transpose()?;

    let (approvals, git) = (&evaluator.approvals, Git::new(&repository.root));
    let needs_signature = request.key_path.is_some() || approvals.requires_signatures();
    let key =
        if needs_signature { Some(SigningKey::resolve(request.key_path, &git, request.may_prompt)?) } else { None };
    let (actor, digests) = (git.get_user_identity(), approvals.compute_digests(&item, node_index));

    let _lock = ItemLock::acquire(&repository.root, item.id())?;
    let (writer, event_log) = EventLogWriter::open(&repository.root, &item.directory)?;
    let log_path = EventLog::get_path(&item.directory);
    let mut payload = DecisionPayload::new(item.id(), node.id.as_str(), request.kind, actor, request.reason, digests);
    if covers_code {
        payload = payload.with_code_digests(code_digests.unwrap_or_default());
    }
    ensure_within_event_size_limit(&payload)?;
    let latest_payload = approvals
        .find_node_decisions(&item, &event_log, node_index)
        .effective
        .map(|(entry, _)| &entry.decision.statement);
    let changes_since_decision = latest_payload
        .map(|last_payload| {
            ChangesSinceDecision::compute(&git, &evaluator, &item, node_index, last_payload, approved_files.as_ref())
        })
        .transpose()?;
    if let Some(latest_payload) = latest_payload
        && payload.ensure_sorts_after(latest_payload).is_err()
    {
        let message = format!("nothing was recorded: no time is later than {}", latest_payload.at);
        return Err(Error::new(message, format!("remove the event with that time from {log_path}")));
    }
    let signature = key.map(|key| key.sign(&payload)).transpose()?;
    let decision = Decision { statement: payload, signature };
    if let Err(reason) = approvals.verify_author(node, &decision) {
        let message = format!("nothing was recorded: the {} would not count, because {reason}", request.kind);
        return Err(Error::new(message, "sign with a listed key: --key FILE"));
    }
    writer.append(&[&decision])?;
    Ok(DecisionOutput { decision, changes_since_decision, log_path })
}

/// Opens the primary checkout if the current one is a lane worktree of `item_name`, and otherwise the current one. A
/// lane worktree has only a copy of the event log, in which a rejection would have no effect.
fn open_primary_repository(invocation: &Invocation, item_name: &str) -> Result<Repository> {
    let repository = invocation.open_repository()?;
    let lane_prefix = format!("{}-lane-", repository.resolve_item(item_name)?.directory.name());
    let is_lane_worktree = |checkout: &Checkout| {
        checkout.work_tree_root.parent().is_some_and(|directory| directory.ends_with(WORKTREES_DIRECTORY))
            && checkout.work_tree_root.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&lane_prefix))
    };
    match Checkout::discover(&repository.root)
        .filter(is_lane_worktree)
        .and_then(|checkout| checkout.get_primary_checkout_path())
    {
        Some(primary_root) => {
            invocation
                .warnings
                .add(format!("this is a lane, so the decision goes to the log in {}", primary_root.display()));
            invocation.open_repository_at(primary_root)
        }
        None => Ok(repository),
    }
}

/// Returns the index and the node that `request` names. Fails if `graph` does not allow this kind of decision at that
/// node.
fn find_decidable_node<'graph>(graph: &'graph Graph, request: &DecisionRequest) -> Result<(usize, &'graph Node)> {
    let is_skip = request.kind == DecisionKind::Skipped;
    if !is_skip && !graph.has_human_node() {
        let message = format!("graph {} has no human node, so there is nothing to approve", graph.name);
        return Err(Error::new(message, "`the-loop check` shows what the item needs"));
    }
    let (node_index, node) = graph.require_node(&request.node_id)?;
    match explain_disallowed_decision(node, request.kind) {
        None => Ok((node_index, node)),
        Some(reason) if is_skip => {
            Err(Error::policy_violation(reason, "do what the node asks; `the-loop check` shows what that is"))
        }
        Some(reason) => {
            let human_node_ids = graph.nodes.iter().filter(|node| node.actor == Actor::Human).map(|node| &node.id);
            Err(Error::new(reason, format!("the human nodes are: {}", join_with_commas(human_node_ids))))
        }
    }
}

/// Fails if the item cannot be evaluated or, for an approval, if an ancestor of `node` blocks.
fn ensure_ready_for_decision(verdict: &Verdict, node: &Node, kind: DecisionKind) -> Result<()> {
    if verdict.findings.iter().any(Finding::is_blocking) {
        let message = format!("nothing was recorded: {} cannot be evaluated", verdict.id());
        return Err(
            Error::new(message, "repair the work item, then run this again").with_findings(verdict.findings.clone())
        );
    }
    let ancestors = node.ancestors.iter().map(|&node_index| &verdict.nodes[node_index]);
    let blocking_nodes: Vec<_> = ancestors.filter(|ancestor| ancestor.status() == NodeStatus::Block).collect();
    if kind != DecisionKind::Approved || blocking_nodes.is_empty() {
        return Ok(());
    }
    let ids = join_with_commas(blocking_nodes.iter().map(|ancestor| &ancestor.id));
    let findings =
        blocking_nodes.iter().flat_map(|ancestor| &ancestor.findings).filter(|finding| finding.is_blocking());
    let message = format!("{} cannot be approved while an earlier node blocks: {ids}", node.id);
    Err(Error::policy_violation(message, "fix these first").with_findings(findings.cloned().collect()))
}

/// An approval or a skip is bound to the text of its artifacts, so it is refused if there are `unreadable_files`.
fn ensure_artifacts_readable(unreadable_files: Vec<Finding>, kind: DecisionKind) -> Result<()> {
    if unreadable_files.is_empty() || kind == DecisionKind::ChangesRequested {
        return Ok(());
    }
    let message = format!("nothing was recorded: the {kind} would cover an artifact that cannot be read");
    Err(Error::policy_violation(message, "fix these files, then run this again").with_findings(unreadable_files))
}

/// Fails if `payload` plus a signature could exceed the size limit of one event, which would make the whole log
/// unreadable.
fn ensure_within_event_size_limit(payload: &DecisionPayload) -> Result<()> {
    const RESERVED_SIGNATURE_BYTES: u64 = 64 * KIB;
    if payload.signed_bytes().is_ok_and(|bytes| bytes.len() as u64 + RESERVED_SIGNATURE_BYTES < MAX_EVENT_BYTES) {
        return Ok(());
    }
    let help = "name the branch that this merges into with --base, or have git ignore generated files";
    Err(Error::new("nothing was recorded: the decision would cover too many files for one event in the log", help))
}
