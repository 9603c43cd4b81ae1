//! The JSON output of the commands that modify state. The field names and their order are a public interface.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::git::{Branch, ObjectId};
use crate::base::util::path::RepoPath;
use crate::commands::board::{MarkStatusOutput, MaterializeOutput};
use crate::commands::setup::SetupOutput;
use crate::model::board::{BranchTopology, LaneId, PackageMode, WorkLane};
use crate::model::event_log::{Lane, PackageId};
use crate::workflow::board::{
    ContextToken, FinalizeOutput, GuardOutput, MoveOutput, PackageAssignment, ReviewPromptHeader, TokenContext,
};
use crate::workflow::merge::{DryRunOutput, MergeOutput, MergeStatus, MergeStrategy};
use crate::workflow::setup::intake::BriefProvenance;

#[derive(Serialize)]
pub(crate) struct AssignmentJson<'a> {
    wp_id: &'a PackageId,
    lane: Lane,
    agent: &'a str,
    resumed: bool,
    workspace_path: Cow<'a, str>,
    branch: Option<&'a Branch>,
    prompt_file: Cow<'a, str>,
    prompt: &'a str,
    #[serde(flatten)]
    review: Option<ReviewJson<'a>>,
}

#[derive(Serialize)]
struct ReviewJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    diff_command: Option<&'a str>,
    outside_owned_files: &'a [RepoPath],
    self_review: bool,
}

impl<'a> From<&'a PackageAssignment> for AssignmentJson<'a> {
    fn from(assignment: &'a PackageAssignment) -> Self {
        Self {
            wp_id: &assignment.wp_id,
            lane: assignment.lane,
            agent: &assignment.agent,
            resumed: assignment.resumed,
            workspace_path: assignment.workspace_path.to_string_lossy(),
            branch: assignment.branch.as_ref(),
            prompt_file: assignment.prompt_file.to_string_lossy(),
            prompt: &assignment.prompt,
            review: assignment.review.as_ref().map(|review| ReviewJson {
                diff_command: review.diff_command.as_deref(),
                outside_owned_files: &review.outside_owned_files,
                self_review: review.self_review,
            }),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct ReviewPromptJson<'a> {
    repo_root: Cow<'a, str>,
    mission_slug: &'a str,
    mission_id: Option<&'a str>,
    wp_id: &'a PackageId,
    invocation_id: &'a str,
    claim_event_id: &'a str,
    branch: Option<&'a Branch>,
    base_ref: Option<&'a ObjectId>,
    head_ref: Option<&'a ObjectId>,
}

impl<'a> From<&'a ReviewPromptHeader> for ReviewPromptJson<'a> {
    fn from(header: &'a ReviewPromptHeader) -> Self {
        Self {
            repo_root: header.repo_root.to_string_lossy(),
            mission_slug: &header.mission_slug,
            mission_id: header.mission_id.as_deref(),
            wp_id: &header.wp_id,
            invocation_id: &header.invocation_id,
            claim_event_id: &header.claim_event_id,
            branch: header.branch.as_ref(),
            base_ref: header.base_ref.as_ref(),
            head_ref: header.head_ref.as_ref(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct FinalizeJson<'a> {
    topology: BranchTopology,
    target_branch: &'a Branch,
    lanes: Vec<WorkLaneJson<'a>>,
    seeded: &'a [PackageId],
}

#[derive(Serialize)]
struct WorkLaneJson<'a> {
    lane_id: &'a LaneId,
    wp_ids: &'a [PackageId],
    write_scope: &'a [String],
    depends_on_lanes: &'a [LaneId],
    #[serde(flatten)]
    extra_fields: &'a Map<String, Value>,
}

impl<'a> From<&'a FinalizeOutput> for FinalizeJson<'a> {
    fn from(output: &'a FinalizeOutput) -> Self {
        let build_lane_json = |lane: &'a WorkLane| WorkLaneJson {
            lane_id: &lane.lane_id,
            wp_ids: &lane.wp_ids,
            write_scope: &lane.write_scope,
            depends_on_lanes: &lane.depends_on_lanes,
            extra_fields: &lane.extra_fields,
        };
        Self {
            topology: output.topology,
            target_branch: &output.target_branch,
            lanes: output.lanes.iter().map(build_lane_json).collect(),
            seeded: &output.seeded,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct MoveJson<'a> {
    wp_id: &'a PackageId,
    from_lane: Lane,
    to_lane: Lane,
    event_id: &'a str,
    review_file: Option<&'a RepoPath>,
    self_reviewed: bool,
}

impl<'a> From<&'a MoveOutput> for MoveJson<'a> {
    fn from(output: &'a MoveOutput) -> Self {
        Self {
            wp_id: &output.wp_id,
            from_lane: output.from_lane,
            to_lane: output.to_lane,
            event_id: &output.event_id,
            review_file: output.review_file.as_ref(),
            self_reviewed: output.self_reviewed,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct MarkStatusJson<'a> {
    wp_ids: &'a [PackageId],
    subtasks: &'a [String],
    status: String,
}

impl<'a> From<&'a MarkStatusOutput> for MarkStatusJson<'a> {
    fn from(output: &'a MarkStatusOutput) -> Self {
        Self { wp_ids: &output.wp_ids, subtasks: &output.subtasks, status: output.status.to_string() }
    }
}

#[derive(Serialize)]
pub(crate) struct GuardJson<'a> {
    wp_id: Option<&'a PackageId>,
    staged: usize,
}

impl<'a> From<&'a GuardOutput> for GuardJson<'a> {
    fn from(output: &'a GuardOutput) -> Self {
        Self { wp_id: output.wp_id.as_ref(), staged: output.staged }
    }
}

#[derive(Serialize)]
pub(crate) struct MergeJson<'a> {
    result: &'static str,
    target_branch: &'a Branch,
    commit: Option<&'a ObjectId>,
    strategy: MergeStrategy,
    done: &'a [PackageId],
    pushed: bool,
}

impl<'a> From<&'a MergeOutput> for MergeJson<'a> {
    fn from(output: &'a MergeOutput) -> Self {
        Self {
            result: match output.result {
                MergeStatus::Merged => "merged",
                MergeStatus::AlreadyMerged => "already_merged",
                MergeStatus::Aborted => "aborted",
                MergeStatus::NothingToAbort => "nothing_to_abort",
            },
            target_branch: &output.target_branch,
            commit: output.commit.as_ref(),
            strategy: output.strategy,
            done: &output.done,
            pushed: output.pushed,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct MergeDryRunJson<'a> {
    target_branch: &'a Branch,
    strategy: MergeStrategy,
    is_merged: bool,
    branches: Vec<BranchConflictsJson<'a>>,
}

#[derive(Serialize)]
struct BranchConflictsJson<'a> {
    branch: &'a Branch,
    conflicts: &'a [RepoPath],
}

impl<'a> From<&'a DryRunOutput> for MergeDryRunJson<'a> {
    fn from(output: &'a DryRunOutput) -> Self {
        let branches = output
            .branches
            .iter()
            .map(|source| BranchConflictsJson { branch: &source.branch, conflicts: &source.conflicts });
        Self {
            target_branch: &output.target_branch,
            strategy: output.strategy,
            is_merged: output.is_merged,
            branches: branches.collect(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct TokenJson<'a> {
    token: &'a ContextToken,
    repo_root: Cow<'a, str>,
    mission_slug: &'a str,
    mission_id: Option<&'a str>,
    #[serde(rename = "folder")]
    item_directory: &'a RepoPath,
    wp_id: Option<&'a PackageId>,
    wp_file: Option<&'a RepoPath>,
    execution_mode: Option<PackageMode>,
    branch: Option<&'a Branch>,
    target_branch: Option<&'a Branch>,
}

impl<'a> From<&'a TokenContext> for TokenJson<'a> {
    fn from(context: &'a TokenContext) -> Self {
        Self {
            token: &context.token,
            repo_root: context.repo_root.to_string_lossy(),
            mission_slug: &context.mission_slug,
            mission_id: context.mission_id.as_deref(),
            item_directory: &context.item_directory,
            wp_id: context.wp_id.as_ref(),
            wp_file: context.wp_file.as_ref(),
            execution_mode: context.execution_mode,
            branch: context.branch.as_ref(),
            target_branch: context.target_branch.as_ref(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct MaterializeJson<'a> {
    written: &'a [String],
}

impl<'a> From<&'a MaterializeOutput> for MaterializeJson<'a> {
    fn from(output: &'a MaterializeOutput) -> Self {
        Self { written: &output.written }
    }
}

#[derive(Serialize)]
pub(crate) struct SetupJson<'a> {
    changes: Vec<FileEditJson<'a>>,
    diagnostics: &'a [String],
}

#[derive(Serialize)]
struct FileEditJson<'a> {
    path: &'a str,
    #[serde(rename = "what")]
    description: &'a str,
}

impl<'a> From<&'a SetupOutput> for SetupJson<'a> {
    fn from(SetupOutput { edits, .. }: &'a SetupOutput) -> Self {
        let changes =
            edits.changes.iter().map(|edit| FileEditJson { path: &edit.path, description: &edit.description });
        Self { changes: changes.collect(), diagnostics: &edits.diagnostics }
    }
}

#[derive(Serialize)]
pub(crate) struct IntakeJson<'a> {
    source_file: &'a str,
    source_agent: Option<&'a str>,
    ingested_at: &'a str,
    brief_hash: &'a str,
}

impl<'a> From<&'a BriefProvenance> for IntakeJson<'a> {
    fn from(provenance: &'a BriefProvenance) -> Self {
        Self {
            source_file: &provenance.source_file,
            source_agent: provenance.source_agent.as_deref(),
            ingested_at: &provenance.ingested_at,
            brief_hash: &provenance.brief_hash,
        }
    }
}
