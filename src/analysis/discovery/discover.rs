//! Discovers which layouts a project uses.

use std::sync::Arc;

use super::variants::GraphVariants;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::base::vfs::FileTree;
use crate::model::graph::{BundledGraph, Graph, LAYOUT_BUNDLES};
use crate::model::item::Item;
use crate::model::layout::{Layout, resolve_spec_directory};
use crate::model::settings::Settings;

/// A graph, and one directory of a tree that contains its work items.
#[derive(Clone)]
pub(crate) struct ItemRoot {
    pub graph: Arc<Graph>,
    /// The repository root, or a member of a monorepo.
    pub project: RepoPath,
    /// The layout as the graph declares it, prefixed with `project`.
    pub declared_layout: Layout,
    /// The layout after resolving `specDir` and symbolic links in the tree.
    pub layout: Layout,
    /// The directories that match the pattern of `layout`: items, groups of items, and others.
    pub candidates: Vec<RepoPath>,
    /// The rules that may select another graph for an item.
    pub variants: Option<Arc<GraphVariants>>,
}

impl ItemRoot {
    /// Returns an item root for each location of `graph` in `project`.
    pub(crate) fn list_for_graph(
        graph: &Arc<Graph>,
        tree: &FileTree,
        settings: &Settings,
        project: &RepoPath,
    ) -> Result<Vec<Self>> {
        // A graph override that is not bundled evaluates every item, so it has no variants.
        let is_bundled = settings.patched_graph_override().is_none() || settings.find_override_layout().is_some();
        let variants = GraphVariants::from_bundle(BundledGraph::from_graph(graph))
            .filter(|_| is_bundled)
            .transpose()?
            .map(Arc::new);
        let mut item_roots: Vec<Self> = Vec::new();
        for mut declared_layout in graph.layouts().map(|layout| layout.with_prefix(project)) {
            declared_layout.marker_names.extend(variants.iter().flat_map(|variants| variants.list_marker_file_names()));
            let layout = declared_layout.resolve(tree)?;
            let mut candidates = layout.list_candidate_directories(tree)?;
            candidates.retain(|directory| {
                !item_roots.iter().any(|earlier_root| earlier_root.layout.matches_directory(directory))
            });
            let (graph, project, variants) = (Arc::clone(graph), project.clone(), variants.clone());
            item_roots.push(Self { graph, project, declared_layout, layout, candidates, variants });
        }
        Ok(item_roots)
    }

    /// Yields the directories of the items, including those in groups.
    pub(crate) fn iter_item_directories(&self, tree: &FileTree) -> impl Iterator<Item = RepoPath> {
        self.candidates.iter().flat_map(|directory| self.layout.list_items_under(tree, directory))
    }

    /// Returns whether the item in `directory` is displayed by its path, because its name may not be unique.
    pub(crate) fn is_shown_by_path(&self, directory: &RepoPath) -> bool {
        let is_grouped =
            self.layout.find_matching_directory(directory).is_some_and(|top_directory| top_directory != *directory);
        !self.project.is_root() || self.graph.is_reference || is_grouped
    }

    fn has_items(&self, tree: &FileTree) -> bool {
        self.layout.has_archive(tree) || self.iter_item_directories(tree).next().is_some()
    }

    /// Returns whether some item has the graph's first artifact, or several files of any of the root's graphs.
    fn has_started_item(&self, tree: &FileTree) -> bool {
        let first_artifact =
            self.graph.nodes.iter().filter(|node| !node.optional).flat_map(|node| &node.produces).next();
        let is_started = |item: Item<'_>| {
            self.layout.count_markers(tree, &item.directory) > 1
                || first_artifact.is_some_and(|name| item.resolve_artifact(name).is_present)
                || self
                    .variants
                    .iter()
                    .flat_map(|variants| variants.list_marker_file_names())
                    .any(|marker_file| item.contains_path(&marker_file))
        };
        self.iter_item_directories(tree).any(|directory| is_started(Item::new(tree, directory)))
    }

    /// Returns whether some item has, or may have, one of the graph's artifacts.
    fn has_artifacts(&self, tree: &FileTree) -> bool {
        let artifact_names = self.graph.artifact_names();
        let has_artifact = |item: Item<'_>| {
            self.layout.marker_names.iter().any(|marker_file| item.contains_path(marker_file))
                || item.check_readable().is_some()
                || artifact_names.iter().any(|name| item.resolve_artifact(name).is_present)
        };
        self.layout.has_archive(tree)
            || self.iter_item_directories(tree).any(|directory| has_artifact(Item::new(tree, directory)))
    }
}

/// Returns the item roots of `project`: those of the graph override, or else of each bundled graph that has items
/// there.
pub(crate) fn discover_item_roots(tree: &FileTree, settings: &Settings, project: &RepoPath) -> Result<Vec<ItemRoot>> {
    discover_additional_roots(tree, settings, project, &[])
}

/// As [`discover_item_roots`], excluding the graphs of `known_roots`.
pub(crate) fn discover_additional_roots(
    tree: &FileTree,
    settings: &Settings,
    project: &RepoPath,
    known_roots: &[ItemRoot],
) -> Result<Vec<ItemRoot>> {
    // A `specDir` that names another tool's directory takes precedence over that tool.
    let mut claimed_directories = Vec::new();
    for item_root in known_roots {
        claimed_directories.push(item_root.declared_layout.resolve(tree)?.parent().clone());
    }
    let mut discovered_roots = Vec::new();
    for graph in list_candidate_graphs(tree, settings, project, known_roots)? {
        let mut item_roots = ItemRoot::list_for_graph(&graph, tree, settings, project)?;
        if !(project.is_root()
            && settings.patched_graph_override().is_some_and(|graph_override| graph_override.name == graph.name))
        {
            item_roots.retain(|item_root| {
                !claimed_directories.contains(item_root.layout.parent()) && item_root.has_items(tree)
            });
        }
        claimed_directories.extend(item_roots.iter().map(|item_root| item_root.layout.parent().clone()));
        discovered_roots.append(&mut item_roots);
    }
    // In a member, or next to a layout that is in use, a `docs/specs` that contains no artifact is not an item root.
    let has_other_layouts = settings.patched_graph_override().is_none()
        && (!known_roots.is_empty()
            || (discovered_roots.len() > 1 && discovered_roots.iter().any(|item_root| item_root.has_artifacts(tree))));
    if has_other_layouts || !project.is_root() {
        discovered_roots.retain(|item_root| item_root.has_artifacts(tree));
    }
    // A single page such as `website/docs/specs/protocol/design.md` does not make its project a member.
    discovered_roots.retain(|item_root| {
        project.is_root() || item_root.graph.name != BundledGraph::DEFAULT.name || item_root.has_started_item(tree)
    });
    Ok(discovered_roots)
}

/// Returns the graphs that `project` may use. A graph is compiled only if its directories exist.
pub(super) fn list_candidate_graphs(
    tree: &FileTree,
    settings: &Settings,
    project: &RepoPath,
    known_roots: &[ItemRoot],
) -> Result<Vec<Arc<Graph>>> {
    let is_known = |name: &str| known_roots.iter().any(|item_root| item_root.graph.name == name);
    let mut graphs = Vec::new();
    if let Some(graph_override) =
        settings.patched_graph_override().filter(|graph_override| !is_known(&graph_override.name))
    {
        let base_bundle = graph_override.source.bundle_name.and_then(BundledGraph::from_name);
        if project.is_root() || base_bundle.map_or(Ok(false), |bundle| bundle.may_be_used_in(tree, project))? {
            graphs.push(Arc::clone(graph_override));
        }
    }
    let selected_layout = settings.find_override_layout().map(|bundle| bundle.name);
    let is_requested = |bundle: &&BundledGraph| {
        settings.patched_graph_override().is_none()
            || (selected_layout.is_some() && bundle.parent_layout == selected_layout)
    };
    for bundle in LAYOUT_BUNDLES.iter().filter(is_requested).filter(|bundle| !is_known(bundle.name)) {
        if (project.is_root() && settings.adds_item_patterns_to(bundle)) || bundle.may_be_used_in(tree, project)? {
            graphs.push(settings.load_bundled_graph(bundle)?);
        }
    }
    Ok(graphs)
}

/// Formats the locations that [`discover_item_roots`] searches, for an error message.
pub(crate) fn format_searched_locations(tree: &FileTree) -> String {
    let declared_layouts = LAYOUT_BUNDLES
        .iter()
        .filter(|bundle| bundle.parent_layout.is_none())
        .flat_map(BundledGraph::compile_graph)
        .map(|graph| graph.layout);
    join_with_commas(declared_layouts.map(|layout| layout.resolve(tree).unwrap_or(layout).format_description()))
}

/// A fast check of `path` that runs before any directory is listed or any graph is compiled. With `has_graph_override`,
/// items may be anywhere.
pub(crate) fn may_be_spec_file(tree: &FileTree, path: &RepoPath, has_graph_override: bool) -> bool {
    const SPEC_EXTENSIONS: [&str; 4] = ["md", "markdown", "yaml", "yml"];
    let extension = path.name().rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    // Most repositories have a `docs` directory, so that name alone does not indicate a spec.
    let is_top_directory_name =
        |name: &str| name != BundledGraph::DEFAULT.top_directory && super::members::is_top_directory_name(name);
    let is_in_configured_directory = |bundle: &BundledGraph| {
        let directory = resolve_spec_directory(tree, &bundle.marker_directory());
        directory.is_ok_and(|directory| {
            tree.resolve_symlinks(&directory, &RepoPath::root()).is_ok_and(|real_path| path.is_within(&real_path))
        })
    };
    let has_extra_locations = || {
        Settings::load(tree, None)
            .is_ok_and(|settings| LAYOUT_BUNDLES.iter().any(|bundle| settings.adds_item_patterns_to(bundle)))
    };
    SPEC_EXTENSIONS.contains(&extension.as_str())
        && (has_graph_override
            || path.segments().any(is_top_directory_name)
            || LAYOUT_BUNDLES.iter().any(is_in_configured_directory)
            || has_extra_locations())
}
