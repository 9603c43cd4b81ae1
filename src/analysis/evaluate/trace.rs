//! An item's requirements, each with the tasks that cite it.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::Evaluator;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::model::board::Board;
use crate::model::hooks::{HookInput, trace_spec};
use crate::model::item::{Artifact, Item};
use crate::model::spec::openspec::DeltaFile;
use crate::model::spec::outline::{self, OutlineEntry, SpecFormat};
use crate::model::spec::{RequirementId, RequirementKey, RequirementRow, resolve_id_range};
use crate::parse::test_discovery::{detect_language, find_file_paths};

#[derive(Default)]
pub struct ItemTrace {
    pub requirements: Vec<RequirementRow>,
    pub findings: Vec<Finding>,
    pub has_tasks: bool,
    pub are_tasks_done: bool,
    /// The `requirement-id-missing` findings, if the caller asked for them.
    pub missing_ids: Vec<Finding>,
    /// The source files that the item's tasks and packages mention, keyed by the path as written, each with the
    /// packages that mention it.
    pub referenced_files: BTreeMap<String, Vec<RepoPath>>,
    /// Each id with its index in `requirements`, sorted by id.
    indexes_by_id: Vec<(RequirementId, usize)>,
    /// The prefixes that a test may write before a number to cite an id of the default kind.
    default_id_prefixes: Vec<String>,
}

impl Evaluator<'_> {
    /// Collects the requirements and task state of `item` from every hook that reads them.
    pub fn trace_item(&self, item: &Item<'_>, board: Option<&Board>) -> ItemTrace {
        let (mut trace, mut task_counts) = (ItemTrace::default(), None);
        for (node, exit_hook) in self
            .graph
            .hooks()
            .filter(|(_, exit_hook)| exit_hook.description.spec_format.is_some() || exit_hook.counts_tasks())
        {
            let resolved = item.resolve_artifacts(&node.select_hook_artifacts(exit_hook));
            let artifacts = resolved.artifacts.as_slice();
            let input = HookInput { artifacts, item, boilerplate: &self.boilerplate, project: &self.project, board };
            match &exit_hook.description.spec_format {
                None => {
                    let hook_counts =
                        exit_hook.description.task_counter.as_ref().map(|counter| counter.count_tasks(&input));
                    task_counts = task_counts.or(hook_counts.filter(|tasks| tasks.total > 0));
                    artifacts.iter().for_each(|artifact| trace.add_referenced_files(artifact, false));
                    continue;
                }
                Some(SpecFormat::Prose(None)) => continue,
                Some(SpecFormat::Prose(Some(trace_config))) => {
                    let (spec, findings) = trace_spec(&input, trace_config);
                    trace.requirements.extend(spec.compute_coverage(board));
                    for finding in findings {
                        trace.findings.extend(self.severity_config.resolve_severity(finding, exit_hook.severity));
                    }
                    trace.default_id_prefixes.extend(trace_config.list_default_kind_spellings());
                }
                Some(SpecFormat::Deltas(_)) => {
                    let entries: Vec<_> = artifacts
                        .iter()
                        .flat_map(|artifact| outline::parse_delta_entries(&DeltaFile::load(item, artifact)))
                        .collect();
                    trace.requirements.extend(RequirementRow::from_named_entries(&entries, |entry| {
                        entry.capability.clone().unwrap_or_default()
                    }));
                }
                Some(SpecFormat::MainSpec) => {
                    let entries: Vec<_> = artifacts.iter().flat_map(outline::parse_main_spec_entries).collect();
                    trace.requirements.extend(RequirementRow::from_named_entries(&entries, |entry| {
                        format_capability_path(item, entry)
                    }));
                }
            }
            trace.findings.extend(resolved.errors);
        }
        let package_paths =
            board.into_iter().flat_map(|board| &board.packages).filter_map(|package| package.file.path.as_ref());
        package_paths
            .filter_map(|path| item.read_artifact(path).ok())
            .for_each(|package| trace.add_referenced_files(&package, true));
        let is_done = task_counts.is_some_and(|tasks| tasks.open_count() == 0 && tasks.done > 0);
        for (row_index, requirement) in trace.requirements.iter_mut().enumerate() {
            requirement.finalize(is_done);
            trace.indexes_by_id.extend(if let RequirementKey::Id(id) = &requirement.key {
                Some((id.clone(), row_index))
            } else {
                None
            });
        }
        trace.indexes_by_id.sort();
        ItemTrace {
            findings: Finding::deduplicate(trace.findings),
            has_tasks: task_counts.is_some(),
            are_tasks_done: is_done,
            ..trace
        }
    }
}

/// Returns the capability of `entry` as a delta names it: its path relative to the directory of the main specs.
fn format_capability_path(item: &Item<'_>, entry: &OutlineEntry) -> String {
    let subdirectory = entry.artifact.relative_path.rsplit_once('/').map(|(directories, _)| format!("/{directories}"));
    format!("{}{}", item.id(), subdirectory.unwrap_or_default())
}

impl ItemTrace {
    /// Returns the indexes of the requirements from `first` to `last`, as a test cites them, or `None` if either is not
    /// defined.
    pub fn find_cited_rows(&self, first: &RequirementId, last: &RequirementId) -> Option<Range<usize>> {
        let find_rows = |id: &RequirementId| {
            let matching_ids =
                &self.indexes_by_id[resolve_id_range(&self.indexes_by_id, |(id, _)| id, &self.normalize_id(id)?)?];
            Some(matching_ids.first()?.1..matching_ids.last()?.1 + 1)
        };
        let (first_rows, last_rows) = (find_rows(first)?, find_rows(last)?);
        Some(first_rows.start.min(last_rows.start)..first_rows.end.max(last_rows.end))
            .filter(|row_range| !row_range.is_empty())
    }

    /// Whether one of `package_paths` lists the requirement at `row_index`, or none of them lists any requirement.
    pub fn may_be_implemented_by(&self, row_index: usize, package_paths: &[&RepoPath]) -> bool {
        let is_listed =
            |requirement: &RequirementRow| requirement.tasks.iter().any(|task| package_paths.contains(&&task.path));
        is_listed(&self.requirements[row_index]) || !self.requirements.iter().any(is_listed)
    }

    pub fn has_id_prefix(&self, id: &RequirementId) -> bool {
        self.normalize_id(id).is_some()
    }

    pub fn has_named_requirements(&self) -> bool {
        self.requirements.iter().any(|requirement| matches!(requirement.key, RequirementKey::Name { .. }))
    }

    /// Returns the findings that explain why some requirements could not be read.
    pub fn iter_read_errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.unread_paths.is_empty() || finding.rule == Rule::ProcessUnknown)
    }

    /// Returns `id` with the prefix that this item defines it with, or `None` if the item has no id with that prefix.
    fn normalize_id(&self, id: &RequirementId) -> Option<RequirementId> {
        let has_prefix = |prefix: &str| {
            self.indexes_by_id.binary_search_by(|(defined_id, _)| defined_id.kind.as_str().cmp(prefix)).is_ok()
        };
        if !id.kind.is_empty() && has_prefix(&id.kind) {
            return Some(id.clone());
        }
        (self.default_id_prefixes.contains(&id.kind) && has_prefix(""))
            .then(|| RequirementId { kind: String::new(), ..id.clone() })
    }

    fn add_referenced_files(&mut self, artifact: &Artifact, is_package: bool) {
        let paths = find_file_paths(artifact.document.source.text()).map(|(_, path)| path.trim_start_matches("./"));
        for path in paths.filter(|path| detect_language(path).is_some()).collect::<HashSet<_>>() {
            self.referenced_files.entry(path.to_owned()).or_default().extend(is_package.then(|| artifact.path.clone()));
        }
    }
}
