//! Refuses a merge that `gate` would fail or a human has rejected, unless it is forced with a recorded reason.

use super::MergeOperation;
use crate::analysis::gate::{self, Changeset, GateMode, GatePolicy, GraphOverride};
use crate::base::diagnostic::{Error, Finding, Result, Rule};
use crate::base::git::ObjectId;
use crate::base::util::text::join_truncated;
use crate::base::vfs::FileTree;

impl MergeOperation<'_> {
    pub(super) fn ensure_gate_passes(&self, base: &ObjectId, result: &ObjectId) -> Result<()> {
        let root = &self.mission.root;
        let changeset = Changeset::from_commits(root, base, result)?;
        // A rejection counts even if the gate would suppress it as inherited, as it does when the code is already on
        // the target.
        let mut failures = self.mission.find_active_item_rejections(self.graphs.graph, &FileTree::from_disk(root))?;
        failures.extend(self.mission.find_active_item_rejections(self.graphs.graph, &changeset.head_tree)?);
        let graph_override = GraphOverride { base_graph: self.graphs.graph_override.cloned(), head_graph: None };
        let mode = GateMode::Merge { mission_directory: self.mission.directory.clone() };
        let policy = GatePolicy { mode, ..GatePolicy::default() };
        let gate_result = gate::evaluate_changeset(&changeset, graph_override, &policy, None)?;
        failures.extend(gate_result.failures().cloned());
        let findings = gate_result.items.iter().flat_map(|item| item.verdict.all_findings());
        for stale_approval in findings.filter(|finding| finding.rule == Rule::ApprovalStale && !finding.is_blocking()) {
            self.add_warning(stale_approval.to_string());
        }
        let failures = Finding::deduplicate(failures);
        if failures.is_empty() {
            return Ok(());
        }
        if self.options.force_reason.is_some() {
            self.add_warning(format!("the merge is forced over: {}", join_truncated(&failures, 10)));
            return Ok(());
        }
        let message = format!("{} cannot be merged: the gate would fail on the result", self.mission.slug());
        let help = "fix these findings and commit, then merge again; or merge anyway with --force --note WHY, which is recorded";
        Err(Error::policy_violation(message, help).with_findings(failures))
    }
}
