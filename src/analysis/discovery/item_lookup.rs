//! Resolves a work item from a command-line argument or from the working directory.

use std::path::Path;

use super::{ItemRef, ItemRoot, Repository, WORK_ITEM_ENV_VAR, discover_item_roots, members};
use crate::base::diagnostic::{Error, Result, Warnings};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{format_suggestion, join_truncated, truncate_for_message};

impl Repository {
    /// Returns the item that `query` identifies: a directory name, a path, whole `-`-separated parts of a name, or a
    /// ticket reference.
    pub(crate) fn resolve_item(&self, query: &str) -> Result<ItemRef> {
        self.find_item(query)?.ok_or_else(|| {
            let help = self.format_lookup_help(|names| format_suggestion(query, names.iter().copied()));
            Error::new(format!("no work item named {}", truncate_for_message(query)), help)
        })
    }

    /// Returns the item named by `query`, else by `THE_LOOP_WORK_ITEM`, else the item that contains the working
    /// directory, else the current item of the spec tool.
    pub(crate) fn resolve_item_or_current(&self, query: Option<&str>) -> Result<ItemRef> {
        if let Some(name) = query.or(self.item_selection_context.work_item.as_deref()) {
            return self.resolve_item(name);
        }
        let current_item = self
            .find_item_at_input_path(Path::new("."))?
            .map_or_else(|| self.find_tool_current_item(), |item| Ok(Some(item)))?;
        current_item.ok_or_else(|| {
            let help = self.format_lookup_help(|names| format!("the items are: {}", join_truncated(names, 60)));
            Error::new(format!("no work item given: name one, or set {WORK_ITEM_ENV_VAR}"), help)
        })
    }

    /// As [`Self::resolve_item_or_current`], but if neither `query` nor `THE_LOOP_WORK_ITEM` is set and there is
    /// exactly one item, returns that item.
    pub(crate) fn resolve_item_or_only(&self, query: Option<&str>) -> Result<ItemRef> {
        if query.is_none() && self.item_selection_context.work_item.is_none() {
            let mut items = self.iter_work_item_roots().flat_map(|item_root| {
                item_root.iter_item_directories(&self.tree).map(move |directory| (item_root, directory))
            });
            if let (Some((item_root, only_directory)), None) = (items.next(), items.next()) {
                return self.locate_for_evaluation(item_root, only_directory);
            }
        }
        self.resolve_item_or_current(query)
    }

    /// Returns the item at or above `path`, or `None` if there is none. Only the ancestors of `path` are inspected.
    pub(crate) fn find_item_at_path(&self, path: &RepoPath) -> Result<Option<ItemRef>> {
        let find_in_roots = |item_roots: &[ItemRoot]| {
            item_roots.iter().find_map(|item_root| {
                let directory = item_root
                    .layout
                    .find_item_directory(&self.tree, path)
                    .filter(|candidate| item_root.layout.is_item(&self.tree, candidate))?;
                Some(self.locate_for_evaluation(item_root, directory))
            })
        };
        let mut item = find_in_roots(&self.item_roots);
        for project in members::infer_members_from_paths([path].into_iter()).into_iter().chain([RepoPath::root()]) {
            if item.is_none() && !self.is_current_project(&project) {
                item = find_in_roots(&discover_item_roots(&self.tree, &self.settings, &project)?);
            }
        }
        item.transpose()
    }

    /// Returns `None` if no item matches `query`. The nearest items are searched first, to avoid walking the whole tree
    /// for one item.
    pub(super) fn find_item(&self, query: &str) -> Result<Option<ItemRef>> {
        let ticket_directory = parse_ticket_directory(query);
        let query = ticket_directory.as_deref().unwrap_or(query);
        let is_exact_match = |directory: &RepoPath| directory.name() == query;
        let is_abbreviated_match = |directory: &RepoPath| !query.is_empty() && is_abbreviation(query, directory.name());
        if let Some(item) = self.select_unique_match(query, self.find_ungrouped_items(is_exact_match))? {
            return Ok(Some(item));
        }
        for path in [Path::new(query), &self.root.join(query)].into_iter().filter(|_| !query.is_empty()) {
            if let Some(item) = self.find_item_at_input_path(path)? {
                return Ok(Some(item));
            }
        }
        let select_match = |items: Vec<(&ItemRoot, RepoPath)>| {
            let (exact_matches, others): (Vec<_>, Vec<_>) =
                items.into_iter().partition(|(_, directory)| is_exact_match(directory));
            self.select_unique_match(
                query,
                if exact_matches.is_empty() {
                    others.into_iter().filter(|(_, directory)| is_abbreviated_match(directory)).collect()
                } else {
                    exact_matches
                },
            )
        };
        // A number is an abbreviation. A word may be the full name of an item in a group.
        let mut item = self.select_unique_match(
            query,
            self.find_ungrouped_items(|directory| query.parse::<u64>().is_ok() && is_abbreviated_match(directory)),
        )?;
        if item.is_none() {
            item = select_match(self.list_item_directories(&self.item_roots))?;
        }
        for max_depth in 1..=members::MAX_MEMBER_DEPTH {
            if item.is_none() {
                item = select_match(
                    self.list_item_directories(&self.discover_other_roots(max_depth, &Warnings::default())?),
                )?;
            }
        }
        Ok(item)
    }

    /// Yields the item roots that contain work items, excluding reference roots such as those of main specs.
    pub(super) fn iter_work_item_roots(&self) -> impl Iterator<Item = &ItemRoot> {
        self.item_roots.iter().filter(|item_root| !item_root.graph.is_reference)
    }

    /// Returns the ungrouped work items of the current project that satisfy `predicate`. No other item directory is
    /// listed.
    pub(super) fn find_ungrouped_items(&self, predicate: impl Fn(&RepoPath) -> bool) -> Vec<(&ItemRoot, RepoPath)> {
        let candidates = self
            .iter_work_item_roots()
            .flat_map(|item_root| item_root.candidates.iter().map(move |directory| (item_root, directory)));
        candidates
            .filter(|(item_root, directory)| predicate(directory) && item_root.layout.is_item(&self.tree, directory))
            .map(|(item_root, directory)| (item_root, directory.clone()))
            .collect()
    }

    fn select_unique_match(&self, query: &str, mut matches: Vec<(&ItemRoot, RepoPath)>) -> Result<Option<ItemRef>> {
        if matches.len() > 1 {
            matches.sort_by(|(_, a), (_, b)| crate::model::layout::compare_paths_naturally(a, b));
            return Err(Error::new(
                format!("{} matches {} work items", truncate_for_message(query), matches.len()),
                format!("name one of: {}", join_truncated(matches.iter().map(|(_, directory)| directory), 20)),
            ));
        }
        matches.pop().map(|(item_root, directory)| self.locate_for_evaluation(item_root, directory)).transpose()
    }

    fn find_item_at_input_path(&self, path: &Path) -> Result<Option<ItemRef>> {
        let exists = self.item_selection_context.working_directory.join(path).symlink_metadata().is_ok();
        self.resolve_repo_path(path).filter(|_| exists).map_or(Ok(None), |path| self.find_item_at_path(&path))
    }

    /// Returns the item that a file such as `.specify/feature.json` refers to, or `None` if there is none.
    fn find_tool_current_item(&self) -> Result<Option<ItemRef>> {
        for item_root in &self.item_roots {
            let Some(key_ref) = &item_root.graph.current_item_key else { continue };
            let config_value = key_ref
                .read_value(&self.tree, &item_root.project)
                .map_err(|error| Error::new(error.to_string(), error.help))?;
            if let Some(config_value) = config_value {
                return self.find_item_at_input_path(
                    &item_root.project.to_absolute(&self.root).join(config_value.text.replace('\\', "/")),
                );
            }
        }
        Ok(None)
    }

    fn format_lookup_help(&self, format_help: impl FnOnce(&[&str]) -> String) -> String {
        let items = self.discover_items().map(|discovered| discovered.items).unwrap_or_default();
        let names: Vec<_> = items
            .iter()
            .map(|item| if item.is_shown_by_path { item.directory.as_str() } else { item.directory.name() })
            .collect();
        if names.is_empty() { self.format_no_items_help() } else { format_help(&names) }
    }
}

/// Returns the directory name that the Python the-loop uses for `ticket_reference`, or `None` unless it has the form
/// `github:owner/repo#12` or `jira:site/KEY-12`.
pub(super) fn parse_ticket_directory(ticket_reference: &str) -> Option<String> {
    match ticket_reference.split_once(':')? {
        ("github", ticket_path) => Some(format!("issue-{}", ticket_path.rsplit_once('#')?.1.parse::<u64>().ok()?)),
        ("jira", ticket_path) => Some(format!("jira-{}", ticket_path.rsplit_once('/')?.1.to_lowercase())),
        _ => None,
    }
}

/// Returns whether `abbreviation` is whole `-`-separated parts of `name`, or the first number in `name` without leading
/// zeros.
fn is_abbreviation(abbreviation: &str, name: &str) -> bool {
    let first_number = name.split(['-', '_']).find(|part| part.parse::<u64>().is_ok());
    let matches_number = first_number
        .is_some_and(|number| number.strip_suffix(abbreviation).is_some_and(|rest| rest.trim_matches('0').is_empty()));
    matches_number || format!("-{name}-").contains(&format!("-{abbreviation}-"))
}
