//! The view model of one item on the HTML page: its filter attributes, findings, board, spec diff and requirement
//! table.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::changes::SpecDiffView;
use super::{format_node_key, percent_encode};
use crate::base::diagnostic::{Finding, Rule, Severity};
use crate::base::util::text::truncate_for_message;
use crate::cli::output::page::{CssClass, render_inline_code};
use crate::cli::output::{
    AnnotationLevel, CommandOutput, Report, ReportRow, ReportSection, StatusLabel, sanitize_line, trace,
};
use crate::model::board::Board;
use crate::model::event_log::Lane;
use crate::model::graph::Graph;

/// The other formats list all findings.
const MAX_FINDING_COUNT: usize = 200;

#[derive(Serialize)]
pub(crate) struct ItemView<'a> {
    name: String,
    /// The percent-encoded `name`, for links.
    key: String,
    headline: String,
    graph: &'a str,
    /// Every state that applies to the item, most severe first. An item can be blocked at one node and waiting at
    /// another.
    states: Vec<CssClass>,
    /// The keys of the nodes at which the item fails or waits.
    pub held_at: Vec<String>,
    /// The rules of the item's errors, warnings and pending approvals, including omitted findings.
    rules: BTreeSet<Rule>,
    /// One class per node of the item's graph.
    cells: Vec<CssClass>,
    findings: Vec<FindingView<'a>>,
    unshown: usize,
    columns: Vec<BoardColumn>,
    remarks: Vec<String>,
    diff: Option<SpecDiffView>,
    /// The requirement table, as HTML.
    proof: Option<String>,
}

/// A finding and all `nodes` that report it. `row` is the row of the first such node.
struct GroupedFinding<'row, 'a> {
    finding: &'a Finding,
    row: &'row ReportRow<'a>,
    nodes: Vec<&'a str>,
}

#[derive(Serialize)]
struct FindingView<'a> {
    /// The nodes that report this finding.
    nodes: Vec<&'a str>,
    tone: CssClass,
    rule: Rule,
    message: String,
    location: String,
    /// The source text before, within and after the highlighted span.
    excerpt: Option<[String; 3]>,
    /// The help text, as HTML.
    help: String,
}

#[derive(Serialize)]
struct BoardColumn {
    lane: Lane,
    /// Each package's id, title and assignee.
    cards: Vec<[String; 3]>,
}

pub(crate) fn build_item_views<'a>(
    report: &'a Report<'a>,
    graphs: &[Arc<Graph>],
) -> Result<Vec<ItemView<'a>>, minijinja::Error> {
    let build_view =
        |(index, section)| Ok(build_item_view(section, graphs, render_item_requirements(report.output, index)?));
    report.sections.iter().enumerate().map(build_view).collect()
}

/// Renders the requirement table of the item at `index`, or returns `None` if it has no rows. For `check`, the table
/// has every requirement if a test option was given. For `gate`, it has the requirements that the changeset completes
/// or rewords.
fn render_item_requirements(output: CommandOutput<'_>, index: usize) -> Result<Option<String>, minijinja::Error> {
    let rows: Vec<_> = match output {
        CommandOutput::Check(check_output) => {
            check_output.matrices.get(index).into_iter().flat_map(|matrix| matrix.rows()).collect()
        }
        CommandOutput::Gate(gate_output) => {
            let affected_requirements = gate_output
                .result
                .items
                .get(index)
                .into_iter()
                .flat_map(|item_result| &item_result.affected_requirements);
            affected_requirements.map(|affected| (&affected.requirement, &affected.tests)).collect()
        }
        CommandOutput::Diff(_) | CommandOutput::Parity(_) => Vec::new(),
    };
    (!rows.is_empty()).then(|| trace::render_requirement_table(rows.into_iter())).transpose()
}

fn build_item_view<'a>(
    section: &'a ReportSection<'a>,
    graphs: &[Arc<Graph>],
    requirement_table: Option<String>,
) -> ItemView<'a> {
    let verdict = section.verdict;
    let graph = verdict.map_or("", |verdict| verdict.graph.as_str());
    let nodes = graphs.iter().find(|candidate| candidate.name == graph).map_or(&[][..], |graph| &graph.nodes);
    // A node with no checks always passes, but is not displayed as passed until it is reached.
    let reached_nodes =
        verdict.iter().flat_map(|verdict| verdict.iter_nodes_with_reached_flag()).filter(|(_, is_reached)| *is_reached);
    let reached_nodes: HashSet<_> = reached_nodes.map(|(node, _)| node.id.as_str()).collect();
    let get_cell_class = |id: &str| {
        section
            .rows
            .iter()
            .find(|row| row.name == id && reached_nodes.contains(id))
            .map_or(CssClass::Later, |row| CssClass::from_status_label(row.status))
    };
    let blocking_rows = section.rows.iter().filter(|row| matches!(row.status, StatusLabel::Block | StatusLabel::Wait));
    let mut states: BTreeSet<_> = blocking_rows.clone().map(|row| CssClass::from_status_label(row.status)).collect();
    // In `gate`, an item that is only waiting passes. In `check` it is unmet, regardless of `--fail-on`.
    if section.is_passing() && (states.is_empty() || section.diff.is_some()) {
        states.insert(get_passing_item_class(section));
    }
    let headline = match verdict.and_then(|verdict| verdict.ignore_reason.as_deref()) {
        Some(reason) => format!("{}: {}", section.headline, truncate_for_message(reason)),
        None => section.headline.clone(),
    };
    let waiting_rules = section
        .iter_findings()
        .filter(|(row, _)| row.status == StatusLabel::Wait)
        .map(|(_, finding)| finding.rule)
        .filter(|rule| rule.severity() == Severity::Note);
    let (findings, omitted_count) = build_finding_views(section);
    let format_remark =
        |row: &ReportRow<'_>| Some(sanitize_line(&format!("{}: {}", row.name, row.standalone_remark()?)));
    ItemView {
        name: sanitize_line(section.name),
        key: percent_encode(section.name),
        headline: sanitize_line(&headline),
        states: states.into_iter().collect(),
        held_at: blocking_rows.map(|row| format_node_key(graph, row.name)).collect(),
        rules: section.iter_errors_and_warnings().map(|(rule, _)| rule).chain(waiting_rules).collect(),
        cells: nodes.iter().map(|node| get_cell_class(node.id.as_str())).collect(),
        columns: verdict.and_then(|verdict| verdict.board.as_ref()).map(build_board_columns).unwrap_or_default(),
        remarks: section.rows.iter().filter_map(format_remark).collect(),
        diff: section.diff.and_then(SpecDiffView::from_diff),
        graph,
        findings,
        unshown: omitted_count,
        proof: requirement_table,
    }
}

/// Returns the class of an item that is neither failing nor waiting.
fn get_passing_item_class(section: &ReportSection<'_>) -> CssClass {
    match (section.verdict, section.diff) {
        // `diff` evaluates nothing, so no item is displayed as passed.
        (None, Some(diff)) if diff.changes.iter().any(|change| change.kind.is_regression()) => CssClass::Warn,
        (None, Some(_)) => CssClass::Note,
        _ if section.is_ignored() => CssClass::Skip,
        _ => CssClass::Pass,
    }
}

/// Returns the findings of `section`, most severe first, and the number omitted. The first finding of each rule is
/// never omitted.
fn build_finding_views<'a>(section: &ReportSection<'a>) -> (Vec<FindingView<'a>>, usize) {
    let (mut groups, mut group_indexes) = (Vec::<GroupedFinding<'_, 'a>>::new(), HashMap::new());
    for (row, finding) in section.iter_findings() {
        let index = *group_indexes.entry(finding.deduplication_key_with_blocking()).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.nodes.push(row.name),
            None => groups.push(GroupedFinding { finding, row, nodes: vec![row.name] }),
        }
    }
    groups.sort_by_key(|group| CssClass::from_finding(group.row, group.finding));
    let (mut views, mut omitted_count, mut seen_rules) = (Vec::new(), 0, HashSet::new());
    for group in groups {
        let is_first_for_rule = seen_rules.insert(group.finding.rule);
        if is_first_for_rule || views.len() < MAX_FINDING_COUNT {
            views.push(build_finding_view(group));
        } else {
            omitted_count += 1;
        }
    }
    (views, omitted_count)
}

fn build_finding_view<'a>(GroupedFinding { finding, row, nodes }: GroupedFinding<'_, 'a>) -> FindingView<'a> {
    let excerpt = finding.span.as_ref().map(|span| {
        let (text, span) = (&span.excerpt, &span.highlight);
        [0..span.start, span.clone(), span.end..text.len()]
            .map(|range| sanitize_line(text.get(range).unwrap_or_default()))
    });
    FindingView {
        tone: CssClass::from_finding(row, finding),
        rule: finding.rule,
        message: sanitize_line(&row.format_message(finding)),
        location: sanitize_line(&finding.format_location()),
        nodes,
        help: render_inline_code(&finding.help),
        excerpt,
    }
}

/// Returns a column per lane. The claimed, blocked and canceled lanes are omitted if empty; the others are always
/// included, so that boards align.
fn build_board_columns(board: &Board) -> Vec<BoardColumn> {
    let build_column = |lane: Lane| {
        let cards = board.filter_by_lane(|package_lane| package_lane == lane).map(|package| {
            [package.id.as_str(), &package.file.title, package.state.get_assignee().unwrap_or_default()]
                .map(|text| sanitize_line(&truncate_for_message(text)))
        });
        BoardColumn { lane, cards: cards.collect() }
    };
    let is_shown = |column: &BoardColumn| {
        !column.cards.is_empty() || !matches!(column.lane, Lane::Claimed | Lane::Blocked | Lane::Canceled)
    };
    Lane::ALL.into_iter().map(build_column).filter(is_shown).collect()
}

impl CssClass {
    fn from_status_label(status: StatusLabel) -> Self {
        match status {
            StatusLabel::Block => Self::Block,
            StatusLabel::Wait => Self::Wait,
            StatusLabel::Warn => Self::Warn,
            StatusLabel::Note | StatusLabel::Unchecked => Self::Note,
            StatusLabel::Skip => Self::Skip,
            StatusLabel::Pass => Self::Pass,
            StatusLabel::Unreached => Self::Later,
        }
    }

    fn from_finding(row: &ReportRow<'_>, finding: &Finding) -> Self {
        match row.get_annotation_level(finding) {
            _ if row.status == StatusLabel::Wait => Self::Wait,
            AnnotationLevel::Error => Self::Block,
            AnnotationLevel::Warning => Self::Warn,
            AnnotationLevel::Note => Self::Note,
        }
    }
}
