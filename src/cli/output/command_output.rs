//! Formats the output of the commands that modify state, as lines of text or as one JSON object.

use serde_json::{Value, json};

use super::command_json::{
    AssignmentJson, FinalizeJson, GuardJson, MarkStatusJson, MergeDryRunJson, MergeJson, MoveJson, ReviewPromptJson,
    TokenJson,
};
use super::next;
use crate::base::util::text::{join_truncated, join_with_commas};
use crate::commands::board::{MarkStatusOutput, MaterializeOutput, MissionResult, NextOutput};
use crate::commands::decision::DecisionOutput;
use crate::commands::new::NewOutput;
use crate::commands::setup::SetupOutput;
use crate::model::board::project::BRIEF_PATH;
use crate::model::graph::Graph;
use crate::workflow::board::{
    FinalizeOutput, GuardOutput, MoveOutput, PackageAssignment, ReviewPromptHeader, TokenContext,
};
use crate::workflow::merge::{DryRunOutput, MergeOutput, MergeStatus};
use crate::workflow::setup::FileEdit;
use crate::workflow::setup::intake::BriefProvenance;

/// The output of a board command.
pub(crate) trait BoardOutput {
    fn format_lines(&self, mission_slug: &str) -> Vec<String>;

    fn to_json(&self) -> Value;
}

/// Returns the JSON fields of `mission_result`, plus the mission slug and `warnings`.
pub(crate) fn build_board_json(mission_result: &MissionResult<impl BoardOutput>, warnings: &[String]) -> Value {
    let mut fields = mission_result.result.to_json();
    fields["mission_slug"] = json!(mission_result.mission_slug);
    fields["diagnostics"] = json!(warnings);
    fields
}

impl BoardOutput for NextOutput {
    fn format_lines(&self, _: &str) -> Vec<String> {
        next::format_next_step(&self.next_step, &self.board)
    }

    fn to_json(&self) -> Value {
        next::build_next_step_json(&self.next_step, &self.board, self.is_query)
    }
}

impl BoardOutput for PackageAssignment {
    fn format_lines(&self, _: &str) -> Vec<String> {
        let prompt_file_lines = [String::new(), format!("This prompt is {}", self.prompt_file.display())];
        self.prompt.lines().map(str::to_owned).chain(prompt_file_lines).collect()
    }

    fn to_json(&self) -> Value {
        json!(AssignmentJson::from(self))
    }
}

impl BoardOutput for ReviewPromptHeader {
    fn format_lines(&self, mission_slug: &str) -> Vec<String> {
        vec![format!("the prompt is for the open review of {} of {mission_slug}", self.wp_id)]
    }

    fn to_json(&self) -> Value {
        json!(ReviewPromptJson::from(self))
    }
}

impl BoardOutput for FinalizeOutput {
    fn format_lines(&self, mission_slug: &str) -> Vec<String> {
        let (package_count, target_branch) = (self.seeded.len(), &self.target_branch);
        let verb = if self.is_dry_run { "would be" } else { "were" };
        let mut lines = vec![format!(
            "{mission_slug}: {package_count} package(s) {verb} added to the board, to merge into the branch {target_branch}"
        )];
        lines.extend(self.lanes.iter().map(|lane| format!("  {}: {}", lane.lane_id, join_with_commas(&lane.wp_ids))));
        lines
    }

    fn to_json(&self) -> Value {
        json!(FinalizeJson::from(self))
    }
}

impl BoardOutput for MoveOutput {
    fn format_lines(&self, _: &str) -> Vec<String> {
        let remark = if self.self_reviewed { " (self-reviewed)" } else { "" };
        let mut lines = vec![format!("{}: {} -> {}{remark}", self.wp_id, self.from_lane, self.to_lane)];
        lines.extend(self.review_file.iter().map(|file| format!("wrote {file}")));
        lines
    }

    fn to_json(&self) -> Value {
        json!(MoveJson::from(self))
    }
}

impl BoardOutput for MarkStatusOutput {
    fn format_lines(&self, _: &str) -> Vec<String> {
        vec![format!("{}: {} marked {}", join_with_commas(&self.wp_ids), join_with_commas(&self.subtasks), self.status)]
    }

    fn to_json(&self) -> Value {
        json!(MarkStatusJson::from(self))
    }
}

impl BoardOutput for GuardOutput {
    fn format_lines(&self, _: &str) -> Vec<String> {
        self.wp_id.iter().map(|id| format!("guard: {id} owns all {} staged file(s)", self.staged)).collect()
    }

    fn to_json(&self) -> Value {
        json!(GuardJson::from(self))
    }
}

impl BoardOutput for MergeOutput {
    fn format_lines(&self, mission_slug: &str) -> Vec<String> {
        let (branch, pushed) = (&self.target_branch, if self.pushed { ", and pushed" } else { "" });
        let status_message = match self.result {
            MergeStatus::Merged => format!("merged into {branch}{pushed}; done: {}", join_with_commas(&self.done)),
            MergeStatus::AlreadyMerged => format!("already merged into {branch}{pushed}"),
            MergeStatus::Aborted => format!("the merge was aborted; {branch} is untouched"),
            MergeStatus::NothingToAbort => "no merge is in progress".to_owned(),
        };
        vec![format!("{mission_slug}: {status_message}")]
    }

    fn to_json(&self) -> Value {
        json!(MergeJson::from(self))
    }
}

impl BoardOutput for DryRunOutput {
    fn format_lines(&self, mission_slug: &str) -> Vec<String> {
        let verb = if self.is_merged { "is already merged" } else { "would merge" };
        let mut lines = vec![format!("{mission_slug} {verb} into {}", self.target_branch)];
        lines.extend(self.branches.iter().map(|branch_conflicts| match branch_conflicts.conflicts.as_slice() {
            [] => format!("  {}: merges cleanly", branch_conflicts.branch),
            files => format!("  {}: conflict in {}", branch_conflicts.branch, join_with_commas(files)),
        }));
        lines
    }

    fn to_json(&self) -> Value {
        json!(MergeDryRunJson::from(self))
    }
}

impl BoardOutput for TokenContext {
    fn format_lines(&self, _: &str) -> Vec<String> {
        let fields = self.to_json();
        let entries = fields.as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some(format!("{key}: {}", value.as_str()?))).collect()
    }

    fn to_json(&self) -> Value {
        json!(TokenJson::from(self))
    }
}

pub(crate) fn format_materialize_output(output: &MaterializeOutput) -> Vec<String> {
    output.written.iter().map(|directory| format!("wrote {directory}")).collect()
}

pub(crate) fn format_decision_output(DecisionOutput { decision, log_path, .. }: &DecisionOutput) -> Vec<String> {
    let payload = &decision.statement;
    let signed = if decision.signature.is_some() { "signed " } else { "" };
    let files = join_truncated(payload.digests.keys(), 10);
    let files_suffix = if files.is_empty() { files } else { format!(", bound to {files}") };
    let code = payload.code_digests().map(|code| match code.len() {
        0 => "the approval covers no code, since the change has none".to_owned(),
        _ => format!("the approval covers this code too: {}", join_truncated(code.keys(), 10)),
    });
    let summary = format!("{}: {signed}{} of {} recorded{files_suffix}", payload.item, payload.outcome, payload.node);
    [Some(summary), code, Some(format!("commit {log_path}"))].into_iter().flatten().collect()
}

pub(crate) fn format_new_output(NewOutput { item_id: item, written_path }: &NewOutput) -> Vec<String> {
    vec![match written_path {
        Some(path) => format!("wrote {path}"),
        None => format!("{item} lacks no artifact that it must have now; nothing was written"),
    }]
}

pub(crate) fn format_setup_output(SetupOutput { edits, is_dry_run }: &SetupOutput) -> Vec<String> {
    if edits.changes.is_empty() {
        return vec!["everything is up to date; nothing was written".to_owned()];
    }
    let format_edit = |edit: &FileEdit| {
        let verb = match (edit.is_removal(), is_dry_run) {
            (false, false) => "wrote",
            (false, true) => "would write",
            (true, false) => "removed",
            (true, true) => "would remove",
        };
        format!("{verb} {}: {}", edit.path, edit.description)
    };
    edits.changes.iter().map(format_edit).chain(edits.suggestion.map(str::to_owned)).collect()
}

pub(crate) fn format_intake_output(provenance: &BriefProvenance) -> Vec<String> {
    vec![
        format!("wrote {BRIEF_PATH} from {}", provenance.source_file),
        "start its work item with `the-loop new NAME`".into(),
    ]
}

pub(crate) fn format_graph_summary(graph: &Graph) -> Vec<String> {
    let node_count = graph.nodes.len() + graph.side_exits.len();
    vec![format!("{}: valid, with {node_count} nodes and {} edges", graph.name, graph.edges.len())]
}
