//! Human decisions: the digests that each covers, its author, and which one is effective.

mod runner_state;
mod signers;
mod signing;

use std::cmp::Reverse;

pub(crate) use runner_state::{RunnerState, STATE_FILES};
pub use signers::AllowedSigners;
pub(crate) use signers::SIGNERS_FILE;
pub(crate) use signing::SigningKey;

use crate::base::diagnostic::{Finding, Result};
use crate::base::util::text::truncate_for_message;
use crate::base::vfs::FileTree;
use crate::model::event_log::{ArtifactDigests, Decision, DecisionEntry, DecisionKind, DecisionPayload, EventLog};
use crate::model::graph::{Actor, Graph, Node};
use crate::model::item::{Digest, Item};

/// Verifies the decisions on a graph's nodes against the allowed signers.
pub struct ApprovalVerifier<'graph> {
    graph: &'graph Graph,
    /// `None` if there is no signers file, in which case every decision counts, signed or not.
    signers: Option<AllowedSigners>,
}

/// The effective decision on a node, and any later one that is ignored.
pub struct NodeDecisions<'log> {
    /// The latest valid decision, with its author.
    pub effective: Option<(&'log DecisionEntry, String)>,
    /// A later decision that is not valid, with the reason.
    pub ignored: Option<(&'log DecisionEntry, String)>,
}

impl<'graph> ApprovalVerifier<'graph> {
    pub fn load(graph: &'graph Graph, tree: &FileTree) -> Result<Self> {
        Ok(Self { graph, signers: AllowedSigners::load(tree)? })
    }

    pub fn requires_signatures(&self) -> bool {
        self.signers.is_some()
    }

    /// Returns the digests that a new decision on the node at `node_index` would record.
    pub fn compute_digests(&self, item: &Item<'_>, node_index: usize) -> ArtifactDigests {
        let mut digests = ArtifactDigests::new();
        for resolved in
            self.graph.list_covered_artifacts(node_index).into_iter().map(|name| item.resolve_artifact(name))
        {
            let unreadable_files = resolved
                .errors
                .iter()
                .flat_map(|error| &error.unread_paths)
                .filter_map(|path| path.strip_prefix(&item.directory));
            digests.extend(unreadable_files.map(|file| (file.to_owned(), Digest::unreadable())));
            digests.extend(
                resolved.artifacts.iter().map(|artifact| (artifact.relative_path.clone(), artifact.digest().clone())),
            );
        }
        digests
    }

    /// Returns the findings for the unreadable files that a decision on the node at `node_index` would cover.
    pub fn find_unreadable_files(&self, item: &Item<'_>, node_index: usize) -> Vec<Finding> {
        let mut findings = item.resolve_artifacts(&self.graph.list_covered_artifacts(node_index)).errors;
        findings.retain(|finding| !finding.unread_paths.is_empty());
        Finding::deduplicate(findings)
    }

    /// Returns the files that were modified, added or deleted since `payload` was recorded on the node at `node_index`.
    ///
    /// An unreadable file may or may not have changed, so it invalidates an approval or a skip, but not a rejection.
    pub fn list_changed_files(&self, item: &Item<'_>, node_index: usize, payload: &DecisionPayload) -> Vec<String> {
        let (recorded_digests, current_digests) = (&payload.digests, self.compute_digests(item, node_index));
        let is_rejection = payload.outcome == DecisionKind::ChangesRequested;
        let is_unchanged = |file: &String, recorded_digest: &Digest| match current_digests.get(file) {
            Some(digest) if *digest == Digest::unreadable() => is_rejection,
            Some(digest) if digest == recorded_digest => true,
            Some(_) => item
                .read_artifact(&item.directory.join(file))
                .is_ok_and(|artifact| artifact.has_digest(recorded_digest)),
            None => false,
        };
        let modified_or_deleted =
            recorded_digests.iter().filter(|(file, digest)| !is_unchanged(file, digest)).map(|(file, _)| file);
        modified_or_deleted
            .chain(current_digests.keys().filter(|file| !recorded_digests.contains_key(*file)))
            .cloned()
            .collect()
    }

    /// Returns the effective decision on the node at `node_index` if it is an approval and its artifacts are unchanged.
    pub fn find_valid_approval<'log>(
        &self,
        item: &Item<'_>,
        log: &'log EventLog,
        node_index: usize,
    ) -> Option<&'log DecisionEntry> {
        let (entry, _) = self.find_node_decisions(item, log, node_index).effective.filter(|_| !log.is_corrupt())?;
        let payload = &entry.decision.statement;
        (payload.outcome == DecisionKind::Approved && self.list_changed_files(item, node_index, payload).is_empty())
            .then_some(entry)
    }

    /// Whether `decision` has a valid signature from a key that the repository lists.
    pub fn is_signed(&self, decision: &Decision) -> bool {
        self.signers.as_ref().is_some_and(|signers| signers.verify(decision).is_ok())
    }

    /// Returns the effective and the ignored decision on the node at `node_index`.
    pub fn find_node_decisions<'log>(
        &self,
        item: &Item<'_>,
        log: &'log EventLog,
        node_index: usize,
    ) -> NodeDecisions<'log> {
        let node = &self.graph.nodes[node_index];
        let mut entries: Vec<_> =
            log.decisions.iter().filter(|entry| entry.decision.statement.node == node.id.as_str()).collect();
        entries.sort_by_key(|entry| Reverse(entry.decision.statement.sort_key()));
        let mut ignored = None;
        for &entry in &entries {
            let recorded_item_id = &entry.decision.statement.item;
            let author_result = if recorded_item_id == item.id() {
                self.verify_author(node, &entry.decision)
            } else {
                Err(format!("the decision was made for {}", truncate_for_message(recorded_item_id)))
            };
            match author_result {
                Ok(author) => return NodeDecisions { effective: Some((entry, author)), ignored },
                Err(reason) => ignored = ignored.or(Some((entry, reason))),
            }
        }
        // Renaming the item directory invalidates approvals, but must not clear a rejection of the same text.
        let is_unchanged =
            |entry: &&DecisionEntry| self.list_changed_files(item, node_index, &entry.decision.statement).is_empty();
        let mut unchanged_entries = entries.into_iter().filter(is_unchanged);
        let latest_decision =
            unchanged_entries.find_map(|entry| Some((entry, self.verify_author(node, &entry.decision).ok()?)));
        match latest_decision.filter(|(entry, _)| entry.decision.statement.outcome == DecisionKind::ChangesRequested) {
            Some(rejection) => NodeDecisions { effective: Some(rejection), ignored: None },
            None => NodeDecisions { effective: None, ignored },
        }
    }

    /// Returns the author of `decision`, or an error with the reason that it is not valid.
    pub fn verify_author(&self, node: &Node, decision: &Decision) -> Result<String, String> {
        if let Some(reason) = explain_disallowed_decision(node, decision.statement.outcome) {
            return Err(reason);
        }
        match &self.signers {
            Some(signers) => signers.verify(decision).map(str::to_owned),
            None => Ok(decision.statement.actor.clone()),
        }
    }
}

/// Returns the reason that the graph does not allow `outcome` on `node`, or `None` if it is allowed.
pub(crate) fn explain_disallowed_decision(node: &Node, outcome: DecisionKind) -> Option<String> {
    match outcome {
        DecisionKind::Skipped if node.required => Some(format!("{} is required, and can never be skipped", node.id)),
        DecisionKind::Approved | DecisionKind::ChangesRequested if node.actor == Actor::Agent => {
            Some(format!("{} is evaluated by its hooks, not by a human", node.id))
        }
        _ => None,
    }
}
