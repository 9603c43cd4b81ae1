//! Computes which tasks cite each requirement, and whether those tasks are done.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use serde::Serialize;

use super::outline::OutlineEntry;
use super::package_lookup::PackageLookup;
use super::{Citation, RequirementId, Spec, Task, TaskState, Tasks, normalize_name};
use crate::base::diagnostic::Span;
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::model::board::Board;
use std::sync::Arc;

/// Limits the tasks that a row lists through a range citation. Without it, the table size could be the task count times
/// the requirement count.
const MAX_LISTED_TASK_COUNT: usize = 50;

/// One row of a trace: a requirement, and the tasks that cite it.
#[derive(Debug, Clone)]
pub struct RequirementRow {
    pub id: String,
    pub key: RequirementKey,
    /// The id of the parent requirement, if this row is a criterion.
    pub parent: Option<String>,
    pub title: String,
    pub path: RepoPath,
    pub span: Span,
    /// The number of directly following rows that are criteria of this row.
    pub criterion_count: usize,
    /// Whether a task must cite the requirement.
    pub requires_task: bool,
    /// Whether a test is required once the requirement is done.
    pub requires_test: bool,
    /// Whether all citing tasks are done or, if there are none, all tasks of the item are done.
    pub is_done: bool,
    /// The tasks that cite the requirement, one of its criteria, or its parent.
    pub tasks: Vec<Arc<CitingTask>>,
    /// The number of citing tasks that are omitted from `tasks`.
    pub unlisted_task_count: usize,
    pub coverage: TaskCoverage,
}

/// The key by which a test cites a requirement.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RequirementKey {
    Id(RequirementId),
    /// An OpenSpec requirement or scenario. The names are normalized with [`normalize_name`].
    Name {
        capability: String,
        requirement: String,
        scenario: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskCoverage {
    /// Every citing task is done.
    Done,
    Open,
    /// No citing task is open, and at least one is waived.
    Waived,
    Uncovered,
}

#[derive(Debug, Serialize)]
pub struct CitingTask {
    pub text: String,
    pub done: bool,
    /// The waiver reason, if the task is waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    pub path: RepoPath,
    pub line: usize,
}

impl RequirementRow {
    /// Builds the rows for OpenSpec requirements and scenarios, which tasks do not cite.
    pub fn from_named_entries(entries: &[OutlineEntry], get_capability: impl Fn(&OutlineEntry) -> String) -> Vec<Self> {
        let mut rows = Vec::new();
        for group in entries.chunk_by(|_, next| next.parent_id.is_some()) {
            rows.extend(group.iter().map(|entry| {
                let (name, is_requirement) = (entry.name.as_deref().unwrap_or_default(), entry.parent_id.is_none());
                let requirement = normalize_name(entry.parent_id.as_deref().unwrap_or(name));
                Self {
                    id: entry.id.clone().unwrap_or_default(),
                    key: RequirementKey::Name {
                        capability: get_capability(entry),
                        requirement,
                        scenario: (!is_requirement).then(|| normalize_name(name)),
                    },
                    parent: entry.parent_id.clone(),
                    title: truncate_for_message(if is_requirement { &entry.text } else { name }),
                    path: entry.artifact.path.clone(),
                    span: entry.artifact.document.source.resolve_span(entry.span.clone()),
                    criterion_count: if is_requirement { group.len() - 1 } else { 0 },
                    requires_task: false,
                    requires_test: is_requirement,
                    is_done: false,
                    tasks: Vec::new(),
                    unlisted_task_count: 0,
                    coverage: TaskCoverage::Uncovered,
                }
            }));
        }
        rows
    }

    /// Sets `is_done` and the final `coverage`. `is_item_done` is whether all tasks of the item are done.
    pub fn finalize(&mut self, is_item_done: bool) {
        self.is_done =
            self.coverage == TaskCoverage::Done || (self.coverage == TaskCoverage::Uncovered && is_item_done);
        if self.coverage == TaskCoverage::Uncovered && !self.requires_task {
            self.coverage = if is_item_done { TaskCoverage::Done } else { TaskCoverage::Open };
        }
    }

    /// Whether test findings are reported on this row: on criteria instead of their requirement, but in OpenSpec on the
    /// requirement instead of its scenarios.
    pub fn is_test_finding_target(&self) -> bool {
        match self.key {
            RequirementKey::Id(_) => self.criterion_count == 0,
            RequirementKey::Name { .. } => self.parent.is_none(),
        }
    }
}

impl CitingTask {
    pub fn state(&self) -> TaskState {
        match self.waived {
            Some(_) => TaskState::Waived,
            None if self.done => TaskState::Done,
            None => TaskState::Open,
        }
    }
}

/// A task with the index ranges of the requirements that it cites.
struct TaskRanges {
    task: Arc<CitingTask>,
    ranges: Vec<Range<usize>>,
}

/// The indexes of the tasks with a cited range that starts or ends at one row of the sweep.
#[derive(Clone, Default)]
struct SweepEvent {
    starting_tasks: Vec<usize>,
    ending_tasks: Vec<usize>,
}

impl Spec {
    /// Returns one row for each requirement, in id order.
    pub(crate) fn compute_coverage(&self, board: Option<&Board>) -> Vec<RequirementRow> {
        let requirements = self.requirements.all();
        let count_criteria = |index: usize| {
            requirements[index + 1..]
                .iter()
                .take_while(|requirement| requirement.id.is_within(&requirements[index].id))
                .count()
        };
        let rows = requirements.iter().enumerate().map(|(index, requirement)| RequirementRow {
            id: requirement.label.clone(),
            key: RequirementKey::Id(requirement.id.clone()),
            criterion_count: count_criteria(index),
            requires_task: !requirement.is_optional,
            requires_test: requirement.requires_test && count_criteria(index) == 0,
            is_done: false,
            parent: requirement.parent_index.map(|parent_index| requirements[parent_index].label.clone()),
            title: truncate_for_message(&requirement.text),
            path: requirement.artifact.path.clone(),
            span: requirement.artifact.document.source.resolve_span(requirement.span.clone()),
            tasks: Vec::new(),
            unlisted_task_count: 0,
            coverage: TaskCoverage::Uncovered,
        });
        let mut rows: Vec<_> = rows.collect();
        assign_tasks_to_rows(&mut rows, &self.group_ranges_by_task(&PackageLookup::from_board(board)));
        rows
    }

    /// Returns the requirement index range of each citation by a task or a whole file.
    pub(crate) fn collect_cited_ranges(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        self.for_each_counted_citation(|_, _, cited_range| ranges.push(cited_range));
        ranges
    }

    fn group_ranges_by_task(&self, package_lookup: &PackageLookup<'_>) -> Vec<TaskRanges> {
        let mut task_ranges: Vec<TaskRanges> = Vec::new();
        let mut index_by_task = HashMap::new();
        self.for_each_counted_citation(|citation, task, cited_range| {
            let key = (&citation.artifact.path, task.map(Task::span));
            let index = *index_by_task.entry(key).or_insert(task_ranges.len());
            if index == task_ranges.len() {
                task_ranges.push(TaskRanges {
                    task: Arc::new(build_citing_task(citation, task, package_lookup)),
                    ranges: Vec::new(),
                });
            }
            let top_level_index = self.requirements.all()[cited_range.start].parent_index.unwrap_or(cited_range.start);
            task_ranges[index].ranges.extend([top_level_index..top_level_index + 1, cited_range]);
        });
        task_ranges
    }

    /// Calls `visit` with each resolved citation, its task (`None` for a file-level citation) and its requirement index
    /// range. Citations in prose with no nearby task are skipped.
    fn for_each_counted_citation<'a>(&'a self, mut visit: impl FnMut(&'a Citation, Option<Task<'_>>, Range<usize>)) {
        for file_citations in self.citations.chunk_by(|a, b| Rc::ptr_eq(&a.artifact, &b.artifact)) {
            let tasks = Tasks::from_document(&file_citations[0].artifact.document);
            for citation in file_citations {
                let Some(cited_range) = citation.requirement_range.clone() else { continue };
                if citation.is_file_level {
                    visit(citation, None, cited_range);
                } else if let Some(task) = tasks.find_nearest(citation.span.start) {
                    visit(citation, Some(task), cited_range);
                }
            }
        }
    }
}

/// Sets the tasks and coverage of `rows` in one sweep, so that the cost of a range does not depend on its length.
fn assign_tasks_to_rows(rows: &mut [RequirementRow], task_ranges: &[TaskRanges]) {
    let mut sweep_events = vec![SweepEvent::default(); rows.len() + 1];
    for (task_index, TaskRanges { ranges, .. }) in task_ranges.iter().enumerate() {
        for range in merge_ranges(ranges.clone()) {
            sweep_events[range.start].starting_tasks.push(task_index);
            sweep_events[range.end].ending_tasks.push(task_index);
        }
    }
    let count_in_state = |task_indexes: &[usize], state| {
        task_indexes.iter().filter(|&&task_index| task_ranges[task_index].task.state() == state).count()
    };
    let (mut active_tasks, mut open_count, mut waived_count) = (BTreeSet::<usize>::new(), 0, 0);
    for (row, SweepEvent { starting_tasks, ending_tasks }) in rows.iter_mut().zip(sweep_events) {
        for task_index in &ending_tasks {
            active_tasks.remove(task_index);
        }
        active_tasks.extend(&starting_tasks);
        open_count = open_count + count_in_state(&starting_tasks, TaskState::Open)
            - count_in_state(&ending_tasks, TaskState::Open);
        waived_count = waived_count + count_in_state(&starting_tasks, TaskState::Waived)
            - count_in_state(&ending_tasks, TaskState::Waived);
        let listed_tasks = active_tasks.iter().take(MAX_LISTED_TASK_COUNT + starting_tasks.len());
        row.tasks = listed_tasks.map(|&task_index| Arc::clone(&task_ranges[task_index].task)).collect();
        row.unlisted_task_count = active_tasks.len() - row.tasks.len();
        if !active_tasks.is_empty() {
            row.coverage = match (open_count, waived_count) {
                (0, 0) => TaskCoverage::Done,
                (0, _) => TaskCoverage::Waived,
                _ => TaskCoverage::Open,
            };
        }
    }
}

/// Sorts `ranges` and merges the overlapping ones.
fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged_ranges: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged_ranges.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => merged_ranges.push(range),
        }
    }
    merged_ranges
}

/// Builds the `CitingTask` for `citation`. `task` is `None` for a file-level citation.
fn build_citing_task(citation: &Citation, task: Option<Task<'_>>, package_lookup: &PackageLookup<'_>) -> CitingTask {
    let (artifact, document) = (&citation.artifact, &citation.artifact.document);
    let (text, done) = match (task, package_lookup.by_file.get(&artifact.path)) {
        (Some(task), _) => (task.raw_text(), package_lookup.is_task_done(document, task)),
        (None, Some(package)) => (package.id.as_str().into(), package.lane().is_accepted()),
        (None, None) => (
            artifact.relative_path.as_str().into(),
            Tasks::from_document(document).iter_with_checkbox().all(Task::is_done),
        ),
    };
    let offset = task.map_or(citation.span.start, |task| task.span().start);
    let waived = task.and_then(Task::waiver_reason).map(truncate_for_message);
    CitingTask {
        text: truncate_for_message(&text),
        done: done && waived.is_none(),
        waived,
        path: artifact.path.clone(),
        line: document.source.get_line_number(offset),
    }
}
