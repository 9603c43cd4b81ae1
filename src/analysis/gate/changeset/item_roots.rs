//! Finds the item roots, in every project, that a changeset is evaluated against.

use super::Changeset;
use crate::analysis::discovery::{self, ItemRoot, members};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::model::graph::BundledGraph;
use crate::model::settings::Settings;
use std::collections::BTreeSet;

pub(crate) struct ActiveItemRoots {
    /// The item root of the graph override, or else the item roots that have items at the base.
    base_roots: Vec<ItemRoot>,
    /// The item roots that get their first item from the changeset.
    added_roots: Vec<ItemRoot>,
    /// The layouts at the base, in the repository root or in a monorepo member that the changeset modifies.
    base_layout_names: Vec<String>,
    /// Whether neither the base nor the head has an item, so the default graph is used.
    pub is_fallback: bool,
}

impl ActiveItemRoots {
    /// Returns the item roots of the repository root and of each monorepo member that contains a path in
    /// `changeset.paths`.
    pub(crate) fn discover(changeset: &Changeset, settings: &Settings) -> Result<Self> {
        let (mut base_roots, mut added_roots) = (Vec::new(), Vec::new());
        let is_in_member = |link: &&RepoPath| !members::infer_members_from_paths([*link].into_iter()).is_empty();
        let edited_links =
            changeset.symlinks.iter().filter(is_in_member).filter(|link| changeset.edits_link_target(link));
        let members = members::infer_members_from_paths(changeset.paths.keys().chain(edited_links));
        for project in std::iter::once(RepoPath::root()).chain(members) {
            let existing_roots =
                changeset.wrap_base_error(discovery::discover_item_roots(&changeset.base_tree, settings, &project))?;
            let new_roots =
                discovery::discover_additional_roots(&changeset.head_tree, settings, &project, &existing_roots)?;
            base_roots.extend(expand_to_all_layouts(existing_roots, changeset, settings)?);
            added_roots.extend(expand_to_all_layouts(new_roots, changeset, settings)?);
        }
        let is_fallback = base_roots.is_empty() && added_roots.is_empty();
        if is_fallback {
            added_roots = ItemRoot::list_for_graph(
                &settings.load_bundled_graph(BundledGraph::DEFAULT)?,
                &changeset.head_tree,
                settings,
                &RepoPath::root(),
            )?;
        }
        let mut base_layout_names: Vec<_> = base_roots.iter().map(get_layout_name).collect();
        if base_layout_names.is_empty() && !is_fallback {
            for member in changeset.paths.keys().flat_map(members::list_enclosing_members).collect::<BTreeSet<_>>() {
                base_layout_names.extend(
                    changeset
                        .wrap_base_error(discovery::discover_item_roots(&changeset.base_tree, settings, &member))?
                        .iter()
                        .map(get_layout_name),
                );
            }
        }
        Ok(Self { base_roots, added_roots, base_layout_names, is_fallback })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ItemRoot> {
        self.base_roots.iter().chain(&self.added_roots)
    }

    /// Whether progress on the items of `item_root` satisfies `--require-item`. A changeset must not satisfy it by
    /// adding a less strict layout.
    pub(crate) fn is_base_layout(&self, item_root: &ItemRoot) -> bool {
        self.base_layout_names.is_empty() || self.base_layout_names.contains(&get_layout_name(item_root))
    }
}

/// Returns the layout name of `item_root`. Main specs take the name of the layout that they belong to.
fn get_layout_name(item_root: &ItemRoot) -> String {
    BundledGraph::from_graph(&item_root.graph)
        .parent_layout
        .filter(|_| item_root.graph.is_reference)
        .unwrap_or(&item_root.graph.name)
        .to_owned()
}

/// Returns an item root for every layout of each graph in `item_roots`, including the layouts that have no item yet.
fn expand_to_all_layouts(
    mut item_roots: Vec<ItemRoot>,
    changeset: &Changeset,
    settings: &Settings,
) -> Result<Vec<ItemRoot>> {
    item_roots.dedup_by(|a, b| a.graph.name == b.graph.name);
    let mut expanded_roots = Vec::new();
    for item_root in item_roots {
        if item_root.graph.additional_layouts.is_empty() {
            expanded_roots.push(item_root);
        } else {
            expanded_roots.extend(ItemRoot::list_for_graph(
                &item_root.graph,
                &changeset.head_tree,
                settings,
                &item_root.project,
            )?);
        }
    }
    Ok(expanded_roots)
}
