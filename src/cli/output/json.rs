//! The JSON format. Scripts written for the Python gate read `workItem`, `currentNode`, `ok` and
//! `nodes[].{node,status,outcome,messages}`.

use serde::Serialize;

use super::diff::json::SpecDiffJson;
use super::{CommandOutput, is_unprintable};
use crate::analysis::evaluate::{NodeStatus, NodeVerdict, TaskCounts, Verdict};
use crate::analysis::gate::{AffectedRequirement, EvaluationScope, ItemResult, ItemStatus, TestRequiredReason};
use crate::analysis::traceability::{TestRef, TestStatus};
use crate::base::diagnostic::{Error, Finding, Rule, Severity, SourcePath, Suppression};
use crate::base::git::ObjectId;
use crate::base::util::path::RepoPath;
use crate::commands::ExitStatus;
use crate::commands::gate::GateOutput;
use crate::commands::parity::ParityOutput;
use crate::model::graph::NodeId;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ItemJson<'a> {
    work_item: &'a str,
    path: &'a RepoPath,
    graph: &'a str,
    current_node: Option<&'a NodeId>,
    /// `None` for an item that `check` ignores.
    ok: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<&'a str>,
    #[serde(flatten)]
    change: Option<ItemChangeJson<'a>>,
    findings: Vec<FindingJson<'a>>,
    nodes: Vec<NodeJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ItemChangeJson<'a> {
    change: &'static str,
    moved_from: Option<&'a RepoPath>,
    works_on: bool,
    scope: EvaluationScope,
    tasks: Option<TaskCounts>,
    diff: SpecDiffJson<'a>,
    proof: Vec<AffectedRequirementJson<'a>>,
}

#[derive(Serialize)]
struct AffectedRequirementJson<'a> {
    id: &'a str,
    change: TestRequiredReason,
    proof: TestStatus,
    tests: Vec<&'a TestRef>,
}

#[derive(Serialize)]
struct NodeJson<'a> {
    node: &'a NodeId,
    status: NodeStatus,
    outcome: NodeStatus,
    reached: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsigned: bool,
    messages: Vec<String>,
    findings: Vec<FindingJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tasks: Option<TaskCounts>,
}

#[derive(Serialize)]
pub(super) struct FindingJson<'a> {
    rule: Rule,
    severity: Severity,
    message: &'a str,
    path: &'a SourcePath,
    line: Option<usize>,
    column: Option<usize>,
    help: &'a str,
    #[serde(flatten)]
    gate_effect: Option<GateEffectJson>,
}

#[derive(Serialize)]
struct GateEffectJson {
    inherited: bool,
    fails: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct GateJson<'a> {
    ok: bool,
    base: &'a str,
    merge_base: &'a ObjectId,
    has_code: bool,
    findings: Vec<FindingJson<'a>>,
    items: Vec<ItemJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DiffOutputJson<'a> {
    ok: bool,
    base: &'a str,
    merge_base: &'a ObjectId,
    items: Vec<ItemDiffJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ItemDiffJson<'a> {
    work_item: &'a str,
    path: &'a RepoPath,
    #[serde(flatten)]
    diff: SpecDiffJson<'a>,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct ParityJson<'a> {
    graph: Option<&'a str>,
    graphs: Vec<&'a str>,
    ok: bool,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct ErrorJson<'a> {
    error: &'a str,
    #[serde(rename = "faults")]
    findings: Vec<String>,
    help: &'a str,
}

pub(crate) fn render_json(output: &CommandOutput<'_>) -> serde_json::Result<String> {
    match *output {
        CommandOutput::Check(check_output) => {
            let items: Vec<_> = check_output.verdicts.iter().map(|verdict| build_item_json(verdict, None)).collect();
            match items.as_slice() {
                [single_item] if check_output.is_single_item() => serialize_escaped(single_item),
                _ => serialize_escaped(&items),
            }
        }
        CommandOutput::Gate(GateOutput { result, .. }) => serialize_escaped(&GateJson {
            ok: result.passes(),
            base: &result.base,
            merge_base: &result.merge_base,
            has_code: result.first_code_file.is_some(),
            findings: build_findings_json(&result.findings, true),
            items: result
                .items
                .iter()
                .map(|item_result| build_item_json(&item_result.verdict, Some(item_result)))
                .collect(),
        }),
        CommandOutput::Diff(GateOutput { result, .. }) => {
            let changed_items = result.items.iter().filter(|item| !item.diff.is_empty());
            let items = changed_items.map(|ItemResult { verdict, diff, .. }| ItemDiffJson {
                work_item: verdict.id(),
                path: &verdict.directory,
                diff: SpecDiffJson::from_diff(diff),
                findings: build_findings_json(&diff.uncompared_findings, false),
            });
            let ok = output.exit_status() == ExitStatus::Success;
            serialize_escaped(&DiffOutputJson {
                ok,
                base: &result.base,
                merge_base: &result.merge_base,
                items: items.collect(),
            })
        }
        CommandOutput::Parity(ParityOutput(graph_gaps)) => {
            let graphs: Vec<_> = graph_gaps.iter().map(|(graph, _)| graph.name.as_str()).collect();
            let findings: Vec<_> = graph_gaps.iter().flat_map(|(_, gaps)| build_findings_json(gaps, false)).collect();
            serialize_escaped(&ParityJson { graph: graphs.first().copied(), graphs, ok: findings.is_empty(), findings })
        }
    }
}

/// Renders `error` as the JSON error object that all commands share.
pub(crate) fn render_error(error: &Error) -> crate::base::diagnostic::Result<String> {
    let findings = error.findings.iter().map(ToString::to_string).collect();
    render_json_document(&ErrorJson { error: &error.message, findings, help: &error.help })
}

/// Renders `value`, the output of any command, as a JSON document.
pub(crate) fn render_json_document(value: &impl Serialize) -> crate::base::diagnostic::Result<String> {
    serialize_escaped(value).map_err(|error| super::build_render_error(&error))
}

/// Serializes `value` as pretty-printed JSON, and also escapes the characters that a terminal or a CI log would
/// interpret. JSON permits these escapes but does not require them.
pub(crate) fn serialize_escaped(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string_pretty(value)?.replace("##[", "##\\u005b") + "\n";
    let needs_escape = |c: char| c != '\n' && is_unprintable(c);
    if !text.contains(needs_escape) {
        return Ok(text);
    }
    Ok(text.chars().map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }).collect())
}

fn build_item_json<'a>(verdict: &'a Verdict, item_result: Option<&'a ItemResult>) -> ItemJson<'a> {
    let is_gate_output = item_result.is_some();
    ItemJson {
        work_item: verdict.id(),
        path: &verdict.directory,
        graph: &verdict.graph,
        current_node: verdict.first_unmet_node().or(verdict.nodes.last()).map(|node| &node.id),
        ok: item_result.map(ItemResult::is_passing).or(verdict.ignore_reason.is_none().then(|| verdict.is_met())),
        ignored: verdict.ignore_reason.as_deref(),
        change: item_result.map(build_item_change_json),
        findings: build_findings_json(&verdict.findings, is_gate_output),
        nodes: verdict
            .iter_nodes_with_reached_flag()
            .map(|(verdict, is_reached)| build_node_json(verdict, is_reached, is_gate_output))
            .collect(),
    }
}

fn build_item_change_json(item_result: &ItemResult) -> ItemChangeJson<'_> {
    let (change, moved_from) = match &item_result.status {
        ItemStatus::Added => ("added", None),
        ItemStatus::Modified => ("edited", None),
        ItemStatus::Renamed { from } => ("moved", Some(from)),
        ItemStatus::Deleted => ("deleted", None),
    };
    ItemChangeJson {
        change,
        moved_from,
        works_on: item_result.has_progress,
        scope: item_result.scope,
        tasks: item_result.task_counts,
        diff: SpecDiffJson::from_diff(&item_result.diff),
        proof: item_result.affected_requirements.iter().map(build_affected_requirement_json).collect(),
    }
}

fn build_affected_requirement_json(
    AffectedRequirement { requirement, change, tests: requirement_tests }: &AffectedRequirement,
) -> AffectedRequirementJson<'_> {
    AffectedRequirementJson {
        id: &requirement.id,
        change: *change,
        proof: requirement_tests.status,
        tests: requirement_tests.tests.iter().map(AsRef::as_ref).collect(),
    }
}

fn build_node_json(verdict: &NodeVerdict, is_reached: bool, is_gate_output: bool) -> NodeJson<'_> {
    let absent_message = (verdict.status() == NodeStatus::Skip).then(|| "optional, and absent".to_owned());
    NodeJson {
        node: &verdict.id,
        status: verdict.status(),
        outcome: verdict.status(),
        reached: is_reached,
        unsigned: verdict.is_unsigned,
        messages: verdict
            .findings
            .iter()
            .map(Finding::to_string)
            .chain(verdict.decision_summary.clone().or(absent_message))
            .collect(),
        findings: build_findings_json(&verdict.findings, is_gate_output),
        tasks: verdict.task_counts,
    }
}

pub(super) fn build_findings_json(findings: &[Finding], is_gate_output: bool) -> Vec<FindingJson<'_>> {
    findings
        .iter()
        .map(|finding| FindingJson {
            rule: finding.rule,
            severity: finding.severity(),
            message: &finding.message,
            path: &finding.path,
            line: finding.line(),
            column: finding.span.as_ref().map(|span| span.start.column),
            help: &finding.help,
            gate_effect: is_gate_output.then(|| GateEffectJson {
                inherited: finding.suppression == Some(Suppression::Inherited),
                fails: finding.is_blocking(),
            }),
        })
        .collect()
}
