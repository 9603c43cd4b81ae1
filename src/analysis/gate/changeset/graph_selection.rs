//! Selects the graph for each changed work item. An item keeps the graph that it had at the base.

use std::sync::Arc;

use super::changed_items::ChangedItem;
use super::{ItemStatus, LayoutContext};
use crate::analysis::discovery::{GraphSelection, GraphSelectionError, find_unevaluated_spec};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::graph::Graph;
use crate::model::item::Item;

impl LayoutContext<'_> {
    pub(crate) fn select_graph(&self, changed_item: &ChangedItem) -> Result<Arc<Graph>, GraphSelectionError> {
        let (base_tree, head_tree) = (&self.changeset.base_tree, &self.changeset.head_tree);
        let base_directory_and_selection = changed_item.base_directory().and_then(|item_directory| {
            Some((item_directory, self.select_graph_in_tree(base_tree, item_directory).ok()?))
        });
        if changed_item.status == ItemStatus::Deleted {
            return Ok(base_directory_and_selection
                .map_or_else(|| Arc::clone(&self.item_root.graph), |(_, base_selection)| base_selection.graph));
        }
        let head_graph = self.select_graph_in_tree(head_tree, &changed_item.directory)?.graph;
        let Some((item_directory, base_selection)) =
            base_directory_and_selection.filter(|(_, base_selection)| base_selection.graph.name != head_graph.name)
        else {
            return Ok(head_graph);
        };
        // If the item gains a spec that its base graph does not read, use the head's graph.
        if find_unevaluated_spec(
            &Item::new(head_tree, changed_item.directory.clone()),
            &self.item_root.graph,
            &base_selection.graph,
        )
        .is_some()
        {
            return Ok(head_graph);
        }
        // If the base's selection was provisional, the item may switch to any graph that accepts all its base
        // artifacts.
        let read_base_artifacts = || base_selection.graph.read_artifacts(&Item::new(base_tree, item_directory.clone()));
        Ok(
            if !base_selection.is_final
                && read_base_artifacts().iter().all(|artifact| head_graph.accepts_file(&artifact.relative_path))
            {
                head_graph
            } else {
                base_selection.graph
            },
        )
    }

    fn select_graph_in_tree(
        &self,
        tree: &FileTree,
        item_directory: &RepoPath,
    ) -> Result<GraphSelection, GraphSelectionError> {
        // A project that adopts a tool in this changeset has no configuration for it at the base.
        let tool_directory = self.head_layout.parent().parent().unwrap_or_default();
        let config_tree = if self.changeset.base_tree.get_entry_kind(&tool_directory).is_ok() {
            &self.changeset.base_tree
        } else {
            &self.changeset.head_tree
        };
        self.item_root.select_graph(&Item::new(tree, item_directory.clone()), self.settings, config_tree)
    }
}
