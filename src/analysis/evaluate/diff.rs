//! Compares an item's requirements and tasks between two revisions.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Evaluator;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::board::Board;
use crate::model::hooks::TaskCounter;
use crate::model::item::{Artifact, ArtifactName, Item};
use crate::model::spec::diff::{self, SpecChange};
use crate::model::spec::openspec::{DeltaFile, SPEC_FILE, parse_capability};
use crate::model::spec::outline::{self, Outline, OutlineEntry, SpecFormat};

/// A revision with more requirements or tasks than this is not compared.
const MAX_ENTRY_COUNT: usize = 100_000;

/// One revision of a work item, with its board.
#[derive(Clone, Copy)]
pub struct ItemRevision<'a> {
    pub item: &'a Item<'a>,
    pub board: Option<&'a Board>,
}

#[derive(Debug, Clone, Default)]
pub struct SpecDiff {
    pub changes: Vec<SpecChange>,
    /// The findings for the files that could not be compared. `changes` excludes those files.
    pub uncompared_findings: Vec<Finding>,
    /// Whether the files that contain requirements differ, even if only in numbering.
    pub has_requirement_file_changes: bool,
}

impl SpecDiff {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.uncompared_findings.is_empty()
    }
}

/// The artifacts of one revision that contain requirements or tasks.
struct RevisionFiles<'a> {
    /// `None` if the item does not exist in this revision, in which case `artifacts` is empty.
    revision: Option<ItemRevision<'a>>,
    artifacts: Vec<Rc<Artifact>>,
}

impl RevisionFiles<'_> {
    fn has_same_text(&self, other: &Self) -> bool {
        self.iter_texts().eq(other.iter_texts())
    }

    fn iter_texts(&self) -> impl Iterator<Item = &str> {
        self.artifacts.iter().map(|artifact| artifact.document.source.text())
    }

    /// Returns the delta in `artifact`, or `None` if the item does not exist in this revision.
    fn load_delta(&self, artifact: &Rc<Artifact>) -> Option<Rc<DeltaFile>> {
        Some(DeltaFile::load(self.revision?.item, artifact))
    }
}

impl Evaluator<'_> {
    /// Compares `old_revision` with `new_revision`, each `None` if the item does not exist there. `base_tree` is the
    /// tree of `old_revision`.
    pub fn diff_spec(
        &self,
        base_tree: &FileTree,
        old_revision: Option<ItemRevision<'_>>,
        new_revision: Option<ItemRevision<'_>>,
    ) -> SpecDiff {
        let (mut old_outline, mut new_outline, mut uncompared_findings) =
            (Outline::default(), Outline::default(), Vec::new());
        let (spec_format, artifact_names) = self.find_requirement_artifacts();
        let [old_files, new_files] =
            load_comparable_artifacts([old_revision, new_revision], &artifact_names, &mut uncompared_findings);
        let has_requirement_file_changes = !old_files.has_same_text(&new_files);
        if has_requirement_file_changes {
            old_outline.requirements = self.parse_requirements(&old_files, spec_format);
            new_outline.requirements = self.parse_requirements(&new_files, spec_format);
            if let SpecFormat::Deltas(main_specs) = spec_format {
                old_outline.requirements.extend(self.collect_replaced_requirements(
                    base_tree,
                    main_specs,
                    [&old_files, &new_files],
                    &mut uncompared_findings,
                ));
            }
        }
        let has_board = [old_revision, new_revision].iter().flatten().any(|revision| revision.board.is_some());
        let task_artifacts = self.list_task_artifacts();
        for &(name, task_counter) in &task_artifacts {
            let [old_files, new_files] =
                load_comparable_artifacts([old_revision, new_revision], &[name], &mut uncompared_findings);
            if has_board || !old_files.has_same_text(&new_files) {
                old_outline.tasks.extend(self.parse_tasks(&old_files, task_counter));
                new_outline.tasks.extend(self.parse_tasks(&new_files, task_counter));
            }
        }
        for (outline, revision) in [(&mut old_outline, old_revision), (&mut new_outline, new_revision)] {
            if let Some(ItemRevision { item, board: Some(board) }) = revision.filter(|_| !task_artifacts.is_empty()) {
                outline.tasks.extend(outline::build_package_entries(item, board));
            }
        }
        let mut entry_lists =
            [&old_outline.requirements, &old_outline.tasks, &new_outline.requirements, &new_outline.tasks].into_iter();
        if let Some(first_excess_entry) = entry_lists.find_map(|entries| entries.get(MAX_ENTRY_COUNT)) {
            return SpecDiff {
                uncompared_findings: vec![create_entry_limit_finding(first_excess_entry)],
                ..SpecDiff::default()
            };
        }
        SpecDiff {
            changes: diff::diff_outlines(&old_outline, &new_outline),
            uncompared_findings: Finding::deduplicate(uncompared_findings),
            has_requirement_file_changes,
        }
    }

    /// Returns the format and the names of the artifacts that contain requirements. If no hook reads requirements,
    /// returns the first required artifact.
    pub(super) fn find_requirement_artifacts(&self) -> (&SpecFormat, Vec<&ArtifactName>) {
        let configured = self.graph.hooks().find_map(|(node, exit_hook)| {
            let files = exit_hook
                .description
                .upstream_artifact
                .as_ref()
                .map_or_else(|| node.select_hook_artifacts(exit_hook), |upstream| vec![upstream]);
            Some((exit_hook.description.spec_format.as_ref()?, files))
        });
        configured.unwrap_or_else(|| {
            let required_artifacts =
                self.graph.nodes.iter().filter(|node| !node.optional).flat_map(|node| &node.produces);
            (&SpecFormat::Prose(None), required_artifacts.take(1).collect())
        })
    }

    /// Returns each artifact that contains tasks once, with the counter of the first hook that counts its checkboxes.
    fn list_task_artifacts(&self) -> Vec<(&ArtifactName, &TaskCounter)> {
        let mut files: Vec<(&ArtifactName, &TaskCounter)> = Vec::new();
        for (node, exit_hook) in self.graph.hooks().filter(|(_, exit_hook)| exit_hook.counts_tasks()) {
            let Some(task_counter) = &exit_hook.description.task_counter else { continue };
            for name in node.select_hook_artifacts(exit_hook) {
                if files.iter().all(|(listed_name, _)| *listed_name != name) {
                    files.push((name, task_counter));
                }
            }
        }
        files
    }

    fn parse_requirements(&self, files: &RevisionFiles<'_>, spec_format: &SpecFormat) -> Vec<OutlineEntry> {
        let Some(ItemRevision { item, .. }) = files.revision else { return Vec::new() };
        let artifacts = &files.artifacts;
        match spec_format {
            SpecFormat::Prose(trace_config) => {
                outline::parse_prose_entries(item, artifacts, trace_config.as_deref(), &self.boilerplate)
            }
            SpecFormat::Deltas(_) => {
                artifacts.iter().flat_map(|file| outline::parse_delta_entries(&DeltaFile::load(item, file))).collect()
            }
            SpecFormat::MainSpec => artifacts.iter().flat_map(outline::parse_main_spec_entries).collect(),
        }
    }

    fn parse_tasks(&self, files: &RevisionFiles<'_>, task_counter: &TaskCounter) -> Vec<OutlineEntry> {
        let board = files.revision.and_then(|revision| revision.board);
        let parse_file =
            |file| outline::parse_task_entries(file, board, &self.boilerplate, |task| task_counter.is_optional(task));
        files.artifacts.iter().flat_map(parse_file).collect()
    }

    /// Returns the main spec's text of each requirement that a delta newly modifies or removes, for comparison with the
    /// delta.
    fn collect_replaced_requirements(
        &self,
        base_tree: &FileTree,
        main_specs: &RepoPath,
        [old_files, new_files]: [&RevisionFiles<'_>; 2],
        uncompared_findings: &mut Vec<Finding>,
    ) -> Vec<OutlineEntry> {
        let main_specs = Item::new(base_tree, self.project.directory.join(main_specs.as_str()));
        let old_artifacts: HashMap<_, _> =
            old_files.artifacts.iter().map(|artifact| (&artifact.relative_path, artifact)).collect();
        let mut replaced = Vec::new();
        for delta in &new_files.artifacts {
            let file = parse_capability(&delta.relative_path).map(|capability| format!("{capability}/{SPEC_FILE}"));
            let Some(file) = file.filter(|file| main_specs.contains_path(file)) else { continue };
            match main_specs.read_artifact(&main_specs.directory.join(&file)) {
                Ok(main_spec) => {
                    let Some(new_delta) = new_files.load_delta(delta) else { continue };
                    let old_delta =
                        old_artifacts.get(&delta.relative_path).and_then(|artifact| old_files.load_delta(artifact));
                    replaced.extend(outline::find_replaced_entries(&new_delta, old_delta.as_deref(), &main_spec));
                }
                Err(error) => uncompared_findings
                    .push(create_uncompared_finding(error.unread_paths(vec![delta.path.clone()]), "at the base")),
            }
        }
        replaced
    }
}

/// Returns the artifacts of both `revisions`, excluding those that are unreadable in either, since all their entries
/// would appear added or removed.
fn load_comparable_artifacts<'a>(
    revisions: [Option<ItemRevision<'a>>; 2],
    artifact_names: &[&ArtifactName],
    uncompared_findings: &mut Vec<Finding>,
) -> [RevisionFiles<'a>; 2] {
    let mut excluded_files = HashSet::new();
    let mut read_revision = |revision: Option<ItemRevision<'a>>, revision_label: &str| {
        let Some(ItemRevision { item, .. }) = revision else {
            return RevisionFiles { revision, artifacts: Vec::new() };
        };
        let resolved = item.resolve_artifacts(artifact_names);
        let item_error = item.check_readable().map(|error| error.unread_paths(vec![item.directory.clone()]));
        for error in resolved.errors.into_iter().chain(item_error).filter(|error| !error.unread_paths.is_empty()) {
            excluded_files.extend(
                error.unread_paths.iter().filter_map(|path| path.strip_prefix(&item.directory)).map(str::to_lowercase),
            );
            uncompared_findings.push(create_uncompared_finding(error, revision_label));
        }
        RevisionFiles { revision, artifacts: resolved.artifacts }
    };
    let mut files = [read_revision(revisions[0], "at the base"), read_revision(revisions[1], "in this change")];
    for RevisionFiles { artifacts, .. } in &mut files {
        artifacts.retain(|artifact| {
            !excluded_files.contains("") && !excluded_files.contains(&artifact.relative_path.to_lowercase())
        });
    }
    files
}

fn create_uncompared_finding(error: Finding, revision_label: &str) -> Finding {
    let message = format!("the spec could not be compared: {revision_label}, {}", error.message);
    let help = "make the file readable in a change that has no code; until then removed text cannot be detected";
    Finding::new(Rule::SpecUncompared, error.path, message).help(help).unread_paths(error.unread_paths)
}

fn create_entry_limit_finding(first_excess_entry: &OutlineEntry) -> Finding {
    let path = &first_excess_entry.artifact.path;
    let message = format!("the spec could not be compared: it has over {MAX_ENTRY_COUNT} requirements or tasks");
    Finding::new(Rule::SpecUncompared, path, message).help("split the work item").unread_paths(vec![path.clone()])
}
