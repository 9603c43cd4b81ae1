//! The project that contains an item: its directory, and its other open OpenSpec changes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::openspec::{Delta, SpecLines, parse_capability};
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::RepoPath;
use crate::base::vfs::{FileTree, TreeId};
use crate::model::item::Item;
use crate::parse::markdown;

pub struct Project {
    /// The repository's root, or a member of a monorepo.
    pub directory: RepoPath,
    /// The directory that completed items are moved to.
    archive_directory: Option<RepoPath>,
    /// Cached per parent directory, because discovery per item would be quadratic. The key includes the tree, because
    /// the gate queries two trees.
    open_delta_cache: Mutex<HashMap<(TreeId, RepoPath), Arc<DeltasByCapability>>>,
}

type DeltasByCapability = HashMap<String, OpenDeltas>;

/// The deltas that open changes have for one capability.
#[derive(Default)]
struct OpenDeltas {
    /// Pairs of a change directory and its delta file.
    files: Vec<(RepoPath, RepoPath)>,
    /// Maps each requirement name to the directories of the changes that replace the requirement.
    changes_by_requirement: OnceLock<HashMap<String, Vec<RepoPath>>>,
}

impl Project {
    /// Creates a project. `archive_directory` is relative to `directory`.
    pub fn new(directory: RepoPath, archive_directory: Option<&RepoPath>) -> Self {
        Self {
            archive_directory: archive_directory.map(|archive_directory| directory.join(archive_directory.as_str())),
            directory,
            open_delta_cache: Mutex::default(),
        }
    }

    pub fn is_item_archived(&self, item: &Item<'_>) -> bool {
        self.archive_directory.as_ref().is_some_and(|archive_directory| item.directory.is_within(archive_directory))
    }

    /// Returns up to `max_count` open sibling changes of `item` that also replace `requirement_name` in `capability`.
    pub fn find_conflicting_changes(
        &self,
        item: &Item<'_>,
        capability: &str,
        requirement_name: &str,
        max_count: usize,
    ) -> Vec<RepoPath> {
        let (tree, parent_directory) = (item.tree, item.directory.parent().unwrap_or_default());
        let deltas_by_capability = {
            let mut cache = lock_ignoring_poison(&self.open_delta_cache);
            let key = (tree.id(), parent_directory.clone());
            Arc::clone(cache.entry(key).or_insert_with(|| Arc::new(self.discover_open_deltas(tree, &parent_directory))))
        };
        let Some(deltas) = deltas_by_capability.get(capability).filter(|deltas| deltas.files.len() > 1) else {
            return Vec::new();
        };
        let changes = deltas
            .changes_by_requirement
            .get_or_init(|| deltas.index_changes_by_requirement(tree))
            .get(requirement_name)
            .into_iter()
            .flatten();
        changes.filter(|change_directory| **change_directory != item.directory).take(max_count).cloned().collect()
    }

    /// Lists the delta files of the open changes in `parent_directory`. An unreadable change is skipped here, and fails
    /// when it is evaluated itself.
    fn discover_open_deltas(&self, tree: &FileTree, parent_directory: &RepoPath) -> DeltasByCapability {
        let mut deltas_by_capability = DeltasByCapability::new();
        let entries = tree.list_directory(parent_directory).unwrap_or_default();
        for change_directory in entries
            .iter()
            .map(|entry| parent_directory.join(&entry.name))
            .filter(|path| Some(path) != self.archive_directory.as_ref())
        {
            for file in tree.walk_files(&change_directory.join("specs")).unwrap_or_default() {
                if let Some(capability) = file.strip_prefix(&change_directory).and_then(parse_capability) {
                    deltas_by_capability
                        .entry(capability.to_owned())
                        .or_default()
                        .files
                        .push((change_directory.clone(), file));
                }
            }
        }
        deltas_by_capability
    }
}

impl OpenDeltas {
    fn index_changes_by_requirement(&self, tree: &FileTree) -> HashMap<String, Vec<RepoPath>> {
        let mut changes_by_requirement: HashMap<_, Vec<_>> = HashMap::new();
        for (change_directory, file) in &self.files {
            let Ok(source) = tree.read_source(file, change_directory, markdown::MAX_BYTES) else { continue };
            for name in Delta::parse(&SpecLines::from_source(&source)).replaced_names() {
                changes_by_requirement.entry(name.text.to_owned()).or_default().push(change_directory.clone());
            }
        }
        changes_by_requirement
    }
}
