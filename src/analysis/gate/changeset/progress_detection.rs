//! Detects whether a changeset makes progress on an item, rather than only correcting its text.

use std::collections::HashSet;

use super::item_snapshot::ItemSnapshot;
use crate::model::graph::Graph;
use crate::model::spec::Tasks;

/// Limits the comparison of reworded tasks, which is quadratic.
const MAX_COMPARED_TASK_COUNT: usize = 100;
const MAX_COMPARED_TASK_BYTES: usize = 200;

/// Whether `head` adds an artifact, checks a checkbox or moves a work package, compared with `base`.
pub(crate) fn has_progress(graph: &Graph, base: Option<&ItemSnapshot<'_>>, head: &ItemSnapshot<'_>) -> bool {
    has_added_artifact(graph, base, head)
        || head.log.transition_count > base.map_or(0, |snapshot| snapshot.log.transition_count)
        || base.is_some_and(|base| {
            has_newly_completed_task(&TaskTexts::from_snapshot(graph, base), &TaskTexts::from_snapshot(graph, head))
        })
}

fn has_added_artifact(graph: &Graph, base: Option<&ItemSnapshot<'_>>, head: &ItemSnapshot<'_>) -> bool {
    graph.artifact_names().into_iter().any(|name| {
        let (base_resolved, head_resolved) = (
            base.map(|snapshot| snapshot.item.resolve_artifact(name)).unwrap_or_default(),
            head.item.resolve_artifact(name),
        );
        let base_files: HashSet<_> = base_resolved.artifacts.iter().map(|artifact| &artifact.relative_path).collect();
        let has_new_file = head_resolved.artifacts.iter().any(|artifact| !base_files.contains(&artifact.relative_path));
        // If the base had errors, its files may not have loaded, so no file counts as new.
        (head_resolved.is_present && !base_resolved.is_present) || (base_resolved.errors.is_empty() && has_new_file)
    })
}

/// The texts of an item's tasks.
#[derive(Default)]
struct TaskTexts {
    done: Vec<String>,
    open: Vec<String>,
}

impl TaskTexts {
    fn from_snapshot(graph: &Graph, snapshot: &ItemSnapshot<'_>) -> Self {
        let mut tasks = Self::default();
        for artifact in graph.read_artifacts(&snapshot.item) {
            for task in Tasks::from_document(&artifact.document).iter_with_checkbox() {
                let list = if task.is_done() { &mut tasks.done } else { &mut tasks.open };
                list.push(task.text().to_owned());
            }
        }
        tasks
    }
}

/// Whether `head_tasks` has more completed tasks, or has a new completed text that is more similar to a removed open
/// task than to a removed completed one. Rewording a completed task therefore does not count.
fn has_newly_completed_task(base_tasks: &TaskTexts, head_tasks: &TaskTexts) -> bool {
    let (removed_open, removed_done) =
        (list_difference(&base_tasks.open, &head_tasks.open), list_difference(&base_tasks.done, &head_tasks.done));
    let max_similarity = |task: &str, old_tasks: &[&str]| {
        old_tasks.iter().map(|old_task| strsim::sorensen_dice(task, old_task)).fold(0.0, f64::max)
    };
    head_tasks.done.len() > base_tasks.done.len()
        || list_difference(&head_tasks.done, &base_tasks.done)
            .into_iter()
            .any(|task| max_similarity(task, &removed_open) > max_similarity(task, &removed_done))
}

/// Returns the first `MAX_COMPARED_TASK_COUNT` of `tasks` that are not in `excluded`, each truncated to
/// `MAX_COMPARED_TASK_BYTES`.
fn list_difference<'a>(tasks: &'a [String], excluded: &[String]) -> Vec<&'a str> {
    let excluded: HashSet<_> = excluded.iter().collect();
    tasks
        .iter()
        .filter(|task| !excluded.contains(task))
        .take(MAX_COMPARED_TASK_COUNT)
        .map(|task| task.get(..task.floor_char_boundary(MAX_COMPARED_TASK_BYTES)).unwrap_or_default())
        .collect()
}
