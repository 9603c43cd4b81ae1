//! Changed spec files that no rule was applied to.

use std::collections::{BTreeMap, HashMap};

use crate::analysis::discovery::{SpecFile, SpecFileClassifier, members};
use crate::analysis::gate::changeset::{Changeset, FileStatus, GateContext, ItemStatus};
use crate::analysis::gate::result::ItemResult;
use crate::base::diagnostic::{Finding, ReadError, Result, Rule};
use crate::base::util::path::{RepoPath, is_first_party_directory, is_markdown};
use crate::base::util::text::{join_truncated, quote_shell_argument};
use crate::model::graph::Graph;

const MAX_LISTED_FILES: usize = 5;

/// Returns one finding for each directory with changed spec files that none of `item_results` evaluated.
pub(crate) fn find_unevaluated_specs(context: &GateContext<'_>, item_results: &[ItemResult]) -> Result<Vec<Finding>> {
    let (changeset, settings) = (context.changeset, context.settings);
    let graphs_by_item = index_graphs_by_item(item_results);
    let mut base_classifier = SpecFileClassifier::new(&changeset.base_tree, settings);
    let mut head_classifier = SpecFileClassifier::new(&changeset.head_tree, settings);
    let mut files_by_directory: BTreeMap<RepoPath, (SpecFile, Vec<&RepoPath>)> = BTreeMap::new();
    for (path, status) in &changeset.paths {
        if !is_markdown(path.name()) || is_evaluated(path, &graphs_by_item) {
            continue;
        }
        let classifier = if *status == FileStatus::Deleted { &mut base_classifier } else { &mut head_classifier };
        if let Some(spec) = classifier.classify(path)?
            && settings.find_ignore_reason(&spec.item_directory).is_none()
        {
            files_by_directory.entry(spec.item_directory.clone()).or_insert((spec, Vec::new())).1.push(path);
        }
    }
    Ok(files_by_directory.into_values().map(|(spec, paths)| create_finding(changeset, &spec, &paths)).collect())
}

/// Maps each item directory to its graph, or to `None` if the item is reported as a whole: deleted, ignored, or with an
/// unknown graph.
fn index_graphs_by_item(item_results: &[ItemResult]) -> HashMap<&RepoPath, Option<&Graph>> {
    let mut graphs = HashMap::new();
    for item_result in item_results {
        graphs.insert(&item_result.verdict.directory, item_result.item.as_ref().map(|item| item.graph.as_ref()));
        if let ItemStatus::Renamed { from } = &item_result.status {
            graphs.entry(from).or_insert(None);
        }
    }
    graphs
}

/// A file directly in an evaluated item counts as evaluated, because the item's graph decides which files it needs.
fn is_evaluated(path: &RepoPath, graphs_by_item: &HashMap<&RepoPath, Option<&Graph>>) -> bool {
    std::iter::successors(path.parent(), RepoPath::parent).any(|directory| {
        let file = path.strip_prefix(&directory).unwrap_or_default();
        graphs_by_item
            .get(&directory)
            .is_some_and(|graph| !file.contains('/') || graph.is_none_or(|graph| graph.accepts_file(file)))
    })
}

/// Creates the `spec-unevaluated` finding for `paths`, which must not be empty.
fn create_finding(changeset: &Changeset, spec: &SpecFile, paths: &[&RepoPath]) -> Finding {
    let first_path = paths.first().copied().unwrap_or(&spec.item_directory);
    let (cause, help) = explain_location(changeset, spec, first_path);
    let files =
        join_truncated(paths.iter().filter_map(|path| path.strip_prefix(&spec.item_directory)), MAX_LISTED_FILES);
    let message = format!("the change to {files} in {} was not evaluated: {cause}", spec.item_directory);
    Finding::new(Rule::SpecUnevaluated, first_path, message)
        .help(format!("{help}; if it is not a work item, add its path to `ignore` in the settings"))
        .with_subject(spec.item_directory.as_str())
}

/// Returns the reason that `path` was not evaluated, and the fix.
fn explain_location(changeset: &Changeset, spec: &SpecFile, path: &RepoPath) -> (String, String) {
    let move_project_help =
        format!("move the project, or run the gate on it with --repo {}", quote_shell_argument(spec.project.as_str()));
    if let Some(file) = &spec.unread_configuration {
        return (format!("{file} sets the location of items, but is read only at the root"), move_project_help);
    }
    if let Some(name) = spec.project.segments().find(|name| !is_first_party_directory(name)) {
        return (format!("directories named {name} are not searched"), move_project_help);
    }
    if spec.project.segments().count() > members::MAX_MEMBER_DEPTH {
        return (
            format!("{} is more than {} directories deep", spec.project, members::MAX_MEMBER_DEPTH),
            move_project_help,
        );
    }
    let is_added_or_modified = changeset.paths.get(path) == Some(&FileStatus::AddedOrModified);
    match changeset.head_tree.get_entry_kind(path) {
        Err(ReadError::NotFound) if is_added_or_modified => (
            "the file is not in the working tree".into(),
            "check it out, and give it a path that is valid UTF-8".into(),
        ),
        Err(error) if is_added_or_modified => {
            (format!("the file cannot be read: {error}"), "make its directory readable".into())
        }
        _ => (
            "that directory is not recognized as a work item".into(),
            "move the item directly into its layout's directory, under a name that does not begin with . or _".into(),
        ),
    }
}
