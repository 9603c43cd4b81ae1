//! Converts each command's output into report sections and rows.

use std::collections::HashMap;
use std::path::Path;

use super::{Report, ReportRow, ReportSection, StatusLabel, TEST_STATUS_ROW_NAME, diff};
use crate::analysis::evaluate::{NodeStatus, NodeVerdict, Verdict};
use crate::analysis::gate::{AffectedRequirement, EvaluationScope, GateResult, ItemResult, ItemStatus};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::git::Checkout;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_truncated, join_with_commas, truncate_for_message};
use crate::commands::ExitStatus;
use crate::commands::check::{CheckOutput, CheckRequest};
use crate::commands::gate::GateOutput;
use crate::commands::parity::ParityOutput;
use crate::model::graph::Graph;

/// The output of `check`, `gate`, `diff` or `parity`.
#[derive(Clone, Copy)]
pub enum CommandOutput<'a> {
    Check(&'a CheckOutput),
    Gate(&'a GateOutput),
    /// A gate run of which only the spec changes are reported.
    Diff(&'a GateOutput),
    Parity(&'a ParityOutput),
}

impl CommandOutput<'_> {
    pub fn exit_status(&self) -> ExitStatus {
        match self {
            Self::Check(output) => output.exit_status(),
            Self::Gate(output) => output.exit_status(),
            Self::Diff(output) => output.diff_exit_status(),
            Self::Parity(output) => output.exit_status(),
        }
    }

    /// Returns the evaluated directory, or `None` for `parity`.
    pub(super) fn root(&self) -> Option<&Path> {
        match self {
            Self::Check(CheckOutput { root, .. })
            | Self::Gate(GateOutput { root, .. })
            | Self::Diff(GateOutput { root, .. }) => Some(root),
            Self::Parity(_) => None,
        }
    }

    pub(super) fn command_name(&self) -> &'static str {
        match self {
            Self::Check(_) => "check",
            Self::Gate(..) => "gate",
            Self::Diff(..) => "diff",
            Self::Parity(..) => "parity",
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(output: CommandOutput<'a>) -> Self {
        let (mut sections, summary) = match output {
            CommandOutput::Check(check_output) => {
                let sections: Vec<_> = check_output
                    .verdicts
                    .iter()
                    .map(|verdict| build_check_section(verdict, &check_output.request))
                    .collect();
                let summary =
                    (!check_output.is_single_item()).then(|| format_check_summary(&sections, &check_output.request));
                (sections, summary)
            }
            CommandOutput::Gate(GateOutput { result, .. }) => {
                let changeset_section = build_findings_row("change", &result.findings).map(|row| ReportSection {
                    name: "this change",
                    directory: None,
                    headline: format_pass_or_fail(!row.is_failing).to_owned(),
                    rows: vec![row],
                    verdict: None,
                    diff: None,
                });
                (
                    result
                        .items
                        .iter()
                        .map(|item_result| build_gate_section(item_result, result))
                        .chain(changeset_section)
                        .collect(),
                    Some(format_gate_summary(result)),
                )
            }
            CommandOutput::Diff(GateOutput { result, .. }) => {
                let sections: Vec<_> = result.items.iter().filter_map(build_diff_section).collect();
                let items_summary = match sections.len() {
                    0 => "no requirement or task changes".to_owned(),
                    count => format!("{count} spec(s) change"),
                };
                (
                    sections,
                    Some(format!(
                        "diff: {items_summary}, against {} at {}",
                        result.base,
                        result.merge_base.abbreviated()
                    )),
                )
            }
            CommandOutput::Parity(ParityOutput(graphs)) => {
                (graphs.iter().map(|(graph, gaps)| build_parity_section(graph, gaps)).collect(), None)
            }
        };
        disambiguate_section_names(&mut sections);
        Self { output, sections, summary, path_prefix: output.root().map(Checkout::find_prefix).unwrap_or_default() }
    }
}

/// Replaces each duplicate section name with the item's path. Items in different layouts can have the same name.
fn disambiguate_section_names(sections: &mut [ReportSection<'_>]) {
    let mut name_counts: HashMap<&str, usize> = HashMap::new();
    for section in sections.iter() {
        *name_counts.entry(section.name).or_default() += 1;
    }
    for section in sections.iter_mut().filter(|section| name_counts[section.name] > 1) {
        section.name = section.directory.map_or(section.name, RepoPath::as_str);
    }
}

fn build_parity_section<'a>(graph: &'a Graph, gaps: &'a [Finding]) -> ReportSection<'a> {
    let headline = match gaps.len() {
        0 => "graph, manifest and templates agree".to_owned(),
        count => format!("{count} gap(s) between graph, manifest and templates"),
    };
    ReportSection {
        name: &graph.name,
        directory: None,
        headline,
        rows: build_findings_row("parity", gaps).into_iter().collect(),
        verdict: None,
        diff: None,
    }
}

fn build_check_section<'a>(verdict: &'a Verdict, request: &CheckRequest) -> ReportSection<'a> {
    let headline = match (verdict.first_unmet_node(), &request.through) {
        _ if verdict.ignore_reason.is_some() => "IGNORED".to_owned(),
        (Some(node), _) => format!("UNMET (at {})", node.id),
        _ if !verdict.is_met() => "UNMET".to_owned(),
        _ if request.so_far && verdict.nodes.is_empty() => "MET so far (nothing is started)".to_owned(),
        _ if request.so_far => "MET so far".to_owned(),
        (_, Some(last_node_id)) if verdict.nodes.last().is_some_and(|node| node.id.as_str() == last_node_id) => {
            format!("MET through {last_node_id}")
        }
        _ => "MET".to_owned(),
    };
    let node_rows = verdict.iter_nodes_with_reached_flag().map(|(node, is_reached)| {
        let row = ReportRow { is_failing: request.fail_on.is_node_failure(node, is_reached), ..build_node_row(node) };
        match node.status() {
            NodeStatus::Block | NodeStatus::Wait | NodeStatus::Unchecked if !is_reached => {
                ReportRow { status: StatusLabel::Unreached, findings: &[], ..row }
            }
            _ => row,
        }
    });
    ReportSection {
        name: verdict.id(),
        directory: Some(&verdict.directory),
        verdict: Some(verdict),
        diff: None,
        headline,
        rows: build_item_level_rows(verdict).chain(node_rows).collect(),
    }
}

fn build_gate_section<'a>(item_result: &'a ItemResult, result: &GateResult) -> ReportSection<'a> {
    let verdict = &item_result.verdict;
    let scope = match (&item_result.status, item_result.scope, &result.first_code_file) {
        (ItemStatus::Deleted, ..) => "deleted".to_owned(),
        _ if verdict.ignore_reason.is_some() => "ignored, and the change does not work on it".to_owned(),
        (_, EvaluationScope::AllNodes, Some(code)) => {
            format!("evaluated in full: the change works on it and has code, such as {code}")
        }
        _ if verdict.nodes.is_empty() && verdict.findings.is_empty() => "nothing is started".to_owned(),
        _ => "evaluated so far".to_owned(),
    };
    let move_description = match &item_result.status {
        ItemStatus::Renamed { from } => format!("moved from {from} to {}; ", verdict.directory),
        _ => String::new(),
    };
    ReportSection {
        name: verdict.id(),
        directory: Some(&verdict.directory),
        verdict: Some(verdict),
        diff: Some(&item_result.diff),
        headline: format!("{} ({move_description}{scope})", format_pass_or_fail(item_result.is_passing())),
        rows: build_test_status_row(&item_result.affected_requirements)
            .into_iter()
            .chain(build_item_level_rows(verdict))
            .chain(verdict.nodes.iter().map(build_node_row))
            .collect(),
    }
}

/// Returns a row that lists `affected_requirements` grouped by test status, or `None` if there are none.
fn build_test_status_row<'a>(affected_requirements: &[AffectedRequirement]) -> Option<ReportRow<'a>> {
    let mut affected_requirements: Vec<_> = affected_requirements.iter().collect();
    affected_requirements.sort_by_key(|affected| affected.tests.status);
    let format_status_group = |group: &[&AffectedRequirement]| {
        format!(
            "{}: {}",
            group[0].tests.status.as_str(),
            join_truncated(group.iter().map(|affected| truncate_for_message(&affected.requirement.id)), 100)
        )
    };
    let status_groups: Vec<_> =
        affected_requirements.chunk_by(|a, b| a.tests.status == b.tests.status).map(format_status_group).collect();
    (!status_groups.is_empty()).then(|| ReportRow {
        name: TEST_STATUS_ROW_NAME,
        status: StatusLabel::Note,
        is_failing: false,
        findings: &[],
        remark: Some(status_groups.join("; ")),
    })
}

fn build_diff_section(ItemResult { verdict, diff, .. }: &ItemResult) -> Option<ReportSection<'_>> {
    let headline = if diff.changes.is_empty() {
        "could not be compared".to_owned()
    } else {
        diff::format_change_counts(&diff::group_changes(diff))
    };
    let rows = build_findings_row("work item", &diff.uncompared_findings).into_iter().collect();
    (!diff.is_empty()).then(|| ReportSection {
        name: verdict.id(),
        directory: Some(&verdict.directory),
        headline,
        rows,
        verdict: None,
        diff: Some(diff),
    })
}

fn format_check_summary(sections: &[ReportSection<'_>], request: &CheckRequest) -> String {
    let evaluated_sections: Vec<_> = sections.iter().filter(|section| !section.is_ignored()).collect();
    let satisfied_count = evaluated_sections.iter().filter(|section| section.is_passing()).count();
    let ignored_suffix = match sections.len() - evaluated_sections.len() {
        0 => String::new(),
        count => format!(", {count} ignored"),
    };
    let so_far = if request.so_far { " so far" } else { "" };
    let through = request.through.as_ref().map(|last_node_id| format!(" through {last_node_id}")).unwrap_or_default();
    format!("{satisfied_count}/{} work items satisfied{so_far}{through}{ignored_suffix}", evaluated_sections.len())
}

fn format_gate_summary(result: &GateResult) -> String {
    let failed_count = result.items.iter().filter(|item| !item.is_passing()).count();
    let mut items = match result.items.len() {
        0 => "no work item touched".to_owned(),
        item_count => format!("{item_count} work item(s) evaluated, {failed_count} failed"),
    };
    let error_count = result.findings.iter().filter(|finding| finding.is_blocking()).count();
    if error_count > 0 {
        items += &format!(", {error_count} error(s) in the change as a whole");
    }
    format!(
        "gate: {} — {items}, against {} at {}",
        format_pass_or_fail(result.passes()),
        result.base,
        result.merge_base.abbreviated()
    )
}

fn format_pass_or_fail(passes: bool) -> &'static str {
    if passes { "PASS" } else { "FAIL" }
}

fn build_node_row(node: &NodeVerdict) -> ReportRow<'_> {
    let status = match node.status() {
        NodeStatus::Wait => StatusLabel::Wait,
        NodeStatus::Skip => StatusLabel::Skip,
        NodeStatus::Unchecked if compute_status_label(&node.findings) == StatusLabel::Note => StatusLabel::Unchecked,
        NodeStatus::Pass | NodeStatus::Block | NodeStatus::Unchecked => compute_status_label(&node.findings),
    };
    let progress = node.task_counts.filter(|tasks| tasks.total > 0).map(|tasks| match tasks.waived {
        0 => format!("{}/{} tasks done", tasks.done, tasks.total),
        waived_count => format!("{}/{} tasks done, {waived_count} waived", tasks.done, tasks.total),
    });
    ReportRow {
        name: node.id.as_str(),
        status,
        is_failing: node.findings.iter().any(Finding::is_blocking),
        findings: &node.findings,
        remark: node.decision_summary.clone().or(progress),
    }
}

/// Returns the rows that apply to the whole item and not to one node.
fn build_item_level_rows(verdict: &Verdict) -> impl Iterator<Item = ReportRow<'_>> {
    let ignored_row = verdict.ignore_reason.as_ref().map(|reason| ReportRow {
        name: "work item",
        status: StatusLabel::Skip,
        is_failing: false,
        findings: &[],
        remark: Some(format!("ignored by the settings: {}", truncate_for_message(reason))),
    });
    let unsigned = join_with_commas(verdict.unsigned_approvals());
    let unsigned = (!unsigned.is_empty()).then(|| ReportRow {
        name: "approvals",
        status: StatusLabel::Note,
        is_failing: false,
        findings: &[],
        remark: Some(format!("unsigned: {unsigned}")),
    });
    ignored_row.into_iter().chain(unsigned).chain(build_findings_row("work item", &verdict.findings))
}

/// Returns a row for `findings` that belong to no node, or `None` if `findings` is empty.
fn build_findings_row<'a>(name: &'a str, findings: &'a [Finding]) -> Option<ReportRow<'a>> {
    (!findings.is_empty()).then(|| ReportRow {
        name,
        status: compute_status_label(findings),
        is_failing: findings.iter().any(Finding::is_blocking),
        findings,
        remark: None,
    })
}

fn compute_status_label(findings: &[Finding]) -> StatusLabel {
    match findings
        .iter()
        .map(|finding| if finding.suppression.is_some() { Severity::Note } else { finding.severity() })
        .max()
    {
        Some(Severity::Error) => StatusLabel::Block,
        Some(Severity::Warning) => StatusLabel::Warn,
        Some(Severity::Note) => StatusLabel::Note,
        None => StatusLabel::Pass,
    }
}
