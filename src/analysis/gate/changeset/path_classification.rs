//! Classifies the changed paths as code or not.

use super::changed_items::ChangedItem;
use super::{ItemStatus, LayoutContext};
use crate::base::util::path::RepoPath;
use crate::model::approvals::STATE_FILES;
use crate::model::board::{LANES_FILE, META_FILE, project};
use crate::parse::test_discovery::is_source_file;
use crate::{model::agent, model::event_log};

impl LayoutContext<'_> {
    /// Whether `path` is neither part of one of this layout's items nor a companion file such as a README.
    pub(super) fn is_code(&self, path: &RepoPath, changed_items: &[ChangedItem]) -> bool {
        let graph = self.evaluator.graph;
        if [project::BRIEF_PATH, project::BRIEF_SOURCE_PATH, ".gitignore", ".gitattributes"].contains(&path.as_str())
            || agent::is_agent_integration_file(path)
        {
            return false;
        }
        let layout = &self.base_layout;
        let is_in_item = |tree| {
            layout.find_item_directory(tree, path).is_some_and(|item_directory| layout.is_item(tree, &item_directory))
        };
        if is_in_item(&self.changeset.base_tree) || is_in_item(&self.changeset.head_tree) {
            return false;
        }
        // The changeset chooses these directories, so only known files in them are exempt. Otherwise they could hide
        // code.
        let belongs_to_item = |item: &ChangedItem| {
            path.strip_prefix(&item.directory).is_some_and(|file| {
                let is_moved_with_item =
                    matches!(&item.status, ItemStatus::Renamed { from } if self.changeset.base_tree.get_entry_kind(&from.join(file)).is_ok());
                let is_board_file =
                    [event_log::FILE_NAME, META_FILE, LANES_FILE].contains(&file) || STATE_FILES.contains(&file);
                is_moved_with_item || is_board_file || graph.accepts_file(file)
            })
        };
        // A glob that ends in a wildcard, such as `docs/**`, does not cover source files. `docs/**/*.py` does.
        let is_source = is_source_file(path.strip_prefix(&self.item_root.project).unwrap_or(path.as_str()));
        let is_companion = |file| {
            graph.companion_globs.iter().any(|glob| glob.matches(file) && !(is_source && glob.as_str().ends_with('*')))
        };
        !is_companion(path.as_str())
            && !path.strip_prefix(&self.item_root.project).is_some_and(is_companion)
            && !changed_items.iter().any(belongs_to_item)
    }
}
