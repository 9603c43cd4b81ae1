//! The pre-merge gate: evaluates the work items that a changeset modifies, using the rules at its base.
//!
//! The gate has three stages: `changeset` builds an immutable context, `rules` computes findings from that context, and
//! `baseline` suppresses the inherited findings and resolves severities.

mod baseline;
mod changeset;
mod item_evaluation;
mod nested_configuration;
mod policy;
mod required_nodes;
mod result;
mod rules;
mod warnings;

use std::sync::Arc;

pub use changeset::CiVariables;
pub(crate) use changeset::{
    AffectedRequirement, BaseSelector, Changeset, EvaluationScope, ItemStatus, SessionStart, TestRequiredReason,
};
pub(crate) use policy::{GateMode, GatePolicy};
pub(crate) use result::{GateResult, ItemResult};

use self::changeset::{ActiveItemRoots, GateContext};
use self::rules::test_coverage::{TestPolicy, check_test_coverage};
use self::rules::{dropped_items, indirect_findings, require_item, unevaluated};
use crate::analysis::discovery;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::model::approvals::AllowedSigners;
use crate::model::graph::Graph;
use crate::model::settings::{self, Settings};
use crate::model::templates::Template;
use crate::parse::test_results::TestResults;

/// The graph given with `--graph`, as loaded from the base and from the head of a changeset.
#[derive(Default)]
pub(crate) struct GraphOverride {
    pub base_graph: Option<Arc<Graph>>,
    /// `None` unless the head has a valid graph. The head's settings may name nodes that only this graph has.
    pub head_graph: Option<Arc<Graph>>,
}

/// Evaluates `changeset` with both the base's and the head's settings, so a stricter setting applies immediately and a
/// relaxed one only after the merge.
///
/// If `graph_override` is empty, the layouts are the union of those at the base and at the head.
pub(crate) fn evaluate_changeset(
    changeset: &Changeset,
    graph_override: GraphOverride,
    policy: &GatePolicy,
    test_results: Option<&TestResults>,
) -> Result<GateResult> {
    discovery::ensure_root_configuration_is_read(&changeset.head_tree)?;
    let head_source = settings::read_source(&changeset.head_tree)?;
    if changeset.wrap_base_error(settings::read_source(&changeset.base_tree))?.text() == head_source.text() {
        let settings = Settings::load(&changeset.head_tree, graph_override.base_graph)?;
        let result = evaluate_with_settings(changeset, &settings, policy)?;
        let test_policy = TestPolicy::new([&settings, &settings], policy, test_results);
        let test_coverage = check_test_coverage(changeset, settings, &test_policy, &result.items)?;
        return Ok(result.with_test_coverage(test_coverage));
    }
    let head_settings =
        Settings::load(&changeset.head_tree, graph_override.head_graph.or(graph_override.base_graph.clone()))?;
    let base_settings =
        changeset.wrap_base_error(Settings::load_at_base(&changeset.base_tree, graph_override.base_graph))?;
    let mut result = evaluate_with_settings(changeset, &head_settings, policy)?;
    result.merge(evaluate_with_settings(changeset, &base_settings, policy)?);
    result.findings.extend(head_settings.find_relaxations(&base_settings));
    result.warnings.extend(warnings::collect_unused_ignore_warnings(changeset, &head_settings)?);
    let test_policy = TestPolicy::new([&head_settings, &base_settings], policy, test_results);
    let test_coverage = check_test_coverage(changeset, head_settings, &test_policy, &result.items)?;
    Ok(result.with_test_coverage(test_coverage))
}

/// Runs every rule except those for test coverage, which scan the source files once for both sets of settings.
fn evaluate_with_settings(changeset: &Changeset, settings: &Settings, policy: &GatePolicy) -> Result<GateResult> {
    let policy = &policy.with_settings(settings.gate_options());
    let item_roots = ActiveItemRoots::discover(changeset, settings)?;
    Graph::ensure_node_exists(
        item_roots.iter().map(|item_root| item_root.graph.as_ref()),
        policy.last_node_id.as_deref(),
    )?;
    validate_head_configuration(changeset, &item_roots)?;
    let context = GateContext::new(changeset, settings, policy, &item_roots)?;
    let results_by_layout = item_evaluation::evaluate_changed_items(&context)?;

    let (mut findings, mut has_item_progress) = (Vec::new(), false);
    for ((layout, changed_items), item_results) in context.iter_layouts().zip(&results_by_layout) {
        has_item_progress |= item_roots.is_base_layout(layout.item_root)
            && item_results.iter().any(|item_result| item_result.has_progress);
        findings.extend(dropped_items::check_dropped_items(layout, changed_items)?);
        findings.extend(indirect_findings::find_indirect_findings(layout, changed_items)?);
    }
    if !has_item_progress {
        findings.extend(require_item::check_guarded_paths(changeset, &policy.require_item_patterns));
    }
    let mut warnings = warnings::collect_layout_warnings(&context);
    warnings.extend(require_item::collect_unused_pattern_warnings(changeset, &policy.require_item_patterns)?);
    let items: Vec<_> = results_by_layout.into_iter().flatten().collect();
    nested_configuration::ensure_no_nested_configuration(changeset, settings, &items)?;
    findings.extend(unevaluated::find_unevaluated_specs(&context, &items)?);
    changeset.ensure_base_was_read()?;
    Ok(GateResult {
        base: changeset.base.name.clone(),
        merge_base: changeset.base.merge_base.clone(),
        first_code_file: context.first_code_file.clone(),
        items,
        findings: baseline::resolve_changeset_findings(&context, findings),
        warnings,
    })
}

/// Validates the head's signers file and templates: once merged, an invalid one would fail every later gate.
fn validate_head_configuration(changeset: &Changeset, item_roots: &ActiveItemRoots) -> Result<()> {
    AllowedSigners::load(&changeset.head_tree)?;
    for template_directory in
        item_roots.iter().map(|item_root| item_root.project.join(item_root.graph.templates_directory.as_str()))
    {
        if changeset.has_changes_under(&template_directory) {
            Template::load_from_tree(&changeset.head_tree, &template_directory)?;
        }
    }
    Ok(())
}

/// Returns the changed files that count as code under `settings`, the head's settings.
pub(crate) fn list_changed_code_files(changeset: &Changeset, settings: &Settings) -> Result<Vec<RepoPath>> {
    let (item_roots, policy) = (ActiveItemRoots::discover(changeset, settings)?, GatePolicy::default());
    Ok(GateContext::new(changeset, settings, &policy, &item_roots)?.code_files().to_vec())
}
