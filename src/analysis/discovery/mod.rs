//! Discovers the layouts, monorepo members and work items of a repository, and selects the graph of each item.

mod configuration;
mod discover;
mod item_lookup;
pub(crate) mod members;
mod new_item;
mod spec_files;
mod variants;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use configuration::{NestedConfiguration, ensure_root_configuration_is_read};
pub(crate) use discover::{
    ItemRoot, discover_additional_roots, discover_item_roots, format_searched_locations, may_be_spec_file,
};
use rayon::prelude::*;
pub(crate) use spec_files::{SpecFile, SpecFileClassifier};
pub(crate) use variants::{GraphSelection, GraphSelectionError, SelectionContext, find_unevaluated_spec};

use crate::base::diagnostic::{Error, Result, Warnings};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::base::vfs::{EntryKind, FileTree};
use crate::model::graph::{BundledGraph, Graph, LAYOUT_BUNDLES};
use crate::model::item::Item;
use crate::model::layout::{compare_paths_naturally, strip_date_prefix};
use crate::model::settings::Settings;

pub(crate) const WORK_ITEM_ENV_VAR: &str = "THE_LOOP_WORK_ITEM";

/// The user's working directory and environment, which select the work item when no argument names one.
#[derive(Debug, Clone)]
pub struct ItemSelectionContext {
    /// Relative paths in arguments are resolved against this directory.
    pub working_directory: PathBuf,
    /// The value of [`WORK_ITEM_ENV_VAR`].
    pub work_item: Option<String>,
}

pub(crate) struct Repository {
    /// The canonical path of the repository root.
    pub root: PathBuf,
    pub tree: FileTree,
    /// The item roots of the member that contains the working directory, or else of the repository root. Never empty.
    item_roots: Vec<ItemRoot>,
    pub settings: Settings,
    item_selection_context: ItemSelectionContext,
}

/// The directory of a work item, and the graph that evaluates it.
#[derive(Debug, Clone)]
pub struct ItemRef {
    /// If `graph_error` is set, this is only the default graph of the item's layout.
    pub graph: Arc<Graph>,
    pub directory: RepoPath,
    /// The repository root, or the monorepo member that contains the item.
    pub project: RepoPath,
    pub is_shown_by_path: bool,
    pub graph_error: Option<GraphSelectionError>,
}

/// The discovered work items, with warnings about the directories that were not treated as items.
pub(crate) struct DiscoveredItems {
    pub items: Vec<ItemRef>,
    pub warnings: Vec<String>,
}

impl ItemRef {
    /// Returns an error if no graph could be selected for the item.
    pub fn ensure_evaluable(self) -> Result<Self> {
        match self.graph_error {
            Some(graph_error) => Err(Error::new(format!("{} cannot be evaluated", self.directory), &graph_error.help)
                .with_findings(vec![*graph_error])),
            None => Ok(self),
        }
    }
}

impl Repository {
    /// Without `graph_override`, uses every bundled layout that has items. If none has items, uses the layout that a
    /// first item would get.
    pub(crate) fn open(
        root: PathBuf,
        graph_override: Option<Graph>,
        item_selection_context: ItemSelectionContext,
    ) -> Result<Self> {
        let tree = FileTree::from_disk(&root);
        ensure_root_configuration_is_read(&tree)?;
        let settings = Settings::load(&tree, graph_override.map(Arc::new))?;
        Self::new(root, tree, settings, item_selection_context)
    }

    /// Opens the repository with `settings` that are already loaded, and with `root` as the working directory.
    pub(crate) fn from_settings(root: PathBuf, settings: Settings) -> Result<Self> {
        Self::new(
            root.clone(),
            FileTree::from_disk(&root),
            settings,
            ItemSelectionContext { working_directory: root, work_item: None },
        )
    }

    fn new(
        root: PathBuf,
        tree: FileTree,
        settings: Settings,
        item_selection_context: ItemSelectionContext,
    ) -> Result<Self> {
        let mut repository = Self { item_roots: Vec::new(), root, tree, settings, item_selection_context };
        let current_directory = repository.resolve_repo_path(Path::new(".")).unwrap_or_default();
        for project in members::list_enclosing_members(&current_directory).into_iter().chain([RepoPath::root()]) {
            if repository.item_roots.is_empty() {
                repository.item_roots = repository.discover_roots_or_default(&project)?;
            }
        }
        Ok(repository)
    }

    /// Returns the item roots of `project` or, if it has no item, those of the layout that it is initialized for. The
    /// result is empty only if `project` is not a member.
    fn discover_roots_or_default(&self, project: &RepoPath) -> Result<Vec<ItemRoot>> {
        let mut item_roots = discover_item_roots(&self.tree, &self.settings, project)?;
        if item_roots.iter().all(|item_root| item_root.graph.is_reference)
            && self.settings.patched_graph_override().is_none()
        {
            let is_initialized = |bundle: &&BundledGraph| {
                self.tree.get_entry_kind(&project.join(bundle.marker_directory().as_str())).is_ok()
            };
            let layout_bundle = LAYOUT_BUNDLES.iter().find(is_initialized).map(BundledGraph::layout_bundle);
            if let Some(bundle) = layout_bundle.or(project.is_root().then_some(BundledGraph::DEFAULT)) {
                item_roots.splice(
                    0..0,
                    ItemRoot::list_for_graph(
                        &self.settings.load_bundled_graph(bundle)?,
                        &self.tree,
                        &self.settings,
                        project,
                    )?,
                );
            }
        }
        Ok(item_roots)
    }

    /// Yields the default graph of each item root of the current project.
    pub(crate) fn iter_default_graphs(&self) -> impl Iterator<Item = &Graph> {
        self.item_roots.iter().map(|item_root| item_root.graph.as_ref())
    }

    pub(crate) fn open_item(&self, item: &ItemRef) -> Item<'_> {
        Item::new(&self.tree, item.directory.clone())
    }

    /// Returns the items of the current project. At the repository root, also returns the items of every member.
    pub(crate) fn discover_items(&self) -> Result<DiscoveredItems> {
        Ok(self.discover_items_with(|_| ())?.0)
    }

    /// As [`Self::discover_items`], but runs `concurrent_task` on the items of the current project during the search
    /// for members. Those items come first in the result, in the same order.
    pub(crate) fn discover_items_with<T: Send>(
        &self,
        concurrent_task: impl FnOnce(&[ItemRef]) -> T + Send,
    ) -> Result<(DiscoveredItems, T)> {
        let search_warnings = Warnings::default();
        let find_members = || {
            if self.is_at_root() {
                self.discover_other_roots(members::MAX_MEMBER_DEPTH, &search_warnings)
            } else {
                Ok(Vec::new())
            }
        };
        let (member_roots, (task_output, mut items)) = rayon::join(find_members, || {
            let local_items = self.locate_items(&self.item_roots);
            (concurrent_task(&local_items), local_items)
        });
        let member_roots = member_roots?;
        items.extend(self.locate_items(&member_roots));
        let item_roots: Vec<_> = self.item_roots.iter().chain(&member_roots).collect();
        let mut warnings = search_warnings.take();
        warnings.sort();
        if items.is_empty() {
            warnings.push(self.format_no_items_help());
            return Err(Error::new("no work items found", warnings.join("; ")));
        }
        for item in items.iter().filter(|item| self.settings.find_ignore_reason(&item.directory).is_none()) {
            self.ensure_no_nested_configuration(&item.directory)?;
        }
        warnings.extend(
            item_roots
                .iter()
                .filter_map(|item_root| item_root.layout.format_non_item_warning(&self.tree, &item_root.candidates)),
        );
        // If one layout or one member is selected, an unused `ignore` entry may apply to another.
        if self.is_at_root() && self.settings.find_override_layout().is_none() {
            warnings.extend(self.settings.find_unused_ignores(&self.tree, items.iter().map(|item| &item.directory)));
        }
        Ok((DiscoveredItems { items, warnings }, task_output))
    }

    /// Returns the items of the repository root and of every member, regardless of the working directory. The result
    /// may be empty.
    pub(crate) fn list_all_items(&self) -> Result<Vec<ItemRef>> {
        let other_roots = self.discover_other_roots(members::MAX_MEMBER_DEPTH, &Warnings::default())?;
        Ok(self.locate_items(self.item_roots.iter().chain(&other_roots)))
    }

    fn locate_items<'a>(&self, item_roots: impl IntoIterator<Item = &'a ItemRoot>) -> Vec<ItemRef> {
        self.list_item_directories(item_roots)
            .into_par_iter()
            .map(|(item_root, item_directory)| self.locate_item(item_root, item_directory))
            .collect()
    }

    /// Returns `item` with the graph that `settings` would select for it.
    pub(crate) fn locate_with_settings(&self, item: &ItemRef, settings: &Settings) -> Result<ItemRef> {
        let bundle = BundledGraph::from_graph(&item.graph);
        let layout_bundle = if item.graph.is_reference { bundle } else { bundle.layout_bundle() };
        let default_graph = settings
            .patched_graph_override()
            .cloned()
            .map_or_else(|| settings.load_bundled_graph(layout_bundle), Ok)?;
        let item_roots = ItemRoot::list_for_graph(&default_graph, &self.tree, settings, &item.project)?;
        Ok(item_roots.first().map_or_else(
            || item.clone(),
            |item_root| create_item_ref(item_root, &self.tree, settings, item.directory.clone()),
        ))
    }

    /// Returns whether an archive contains an item named `name`, ignoring the date prefix that archiving adds.
    pub(crate) fn has_archived_item(&self, name: &str) -> bool {
        let archives = self
            .item_roots
            .iter()
            .filter_map(|item_root| self.tree.list_directory(item_root.layout.archive_directory.as_ref()?).ok());
        archives
            .into_iter()
            .any(|entries| entries.iter().any(|entry| strip_date_prefix(&entry.name) == strip_date_prefix(name)))
    }

    pub(crate) fn is_at_root(&self) -> bool {
        self.is_current_project(&RepoPath::root())
    }

    fn is_current_project(&self, project: &RepoPath) -> bool {
        self.item_roots.iter().any(|item_root| item_root.project == *project)
    }

    /// Returns the item roots of every project except the current one, by walking the tree `max_depth` directories
    /// deep. Each directory that cannot be searched is added to `warnings`.
    fn discover_other_roots(&self, max_depth: usize, warnings: &Warnings) -> Result<Vec<ItemRoot>> {
        let members = members::find_members_on_disk(&self.root, max_depth, self.list_flat_item_directories(), warnings);
        let projects = std::iter::once(RepoPath::root()).chain(members);
        let mut item_roots = Vec::new();
        for project in projects.filter(|project| !self.is_current_project(project)) {
            item_roots.extend(discover_item_roots(&self.tree, &self.settings, &project)?);
        }
        // An item location that the settings add may be inside a member.
        for item_root in &mut item_roots {
            item_root.candidates.retain(|directory| {
                self.item_roots.iter().all(|current_root| !current_root.layout.matches_directory(directory))
            });
        }
        Ok(item_roots)
    }

    /// Returns the candidate item directories that have no subdirectory. They must be listed anyway, so the search for
    /// members can skip them.
    fn list_flat_item_directories(&self) -> HashSet<PathBuf> {
        let is_flat = |directory: &&RepoPath| {
            self.tree
                .list_directory(directory)
                .is_ok_and(|entries| entries.iter().all(|entry| entry.kind == EntryKind::File))
        };
        let directories = self.item_roots.iter().flat_map(|item_root| &item_root.candidates);
        directories.filter(is_flat).map(|directory| directory.to_absolute(&self.root)).collect()
    }

    /// Returns the item directories of each of `item_roots` in turn, each root's in natural order.
    fn list_item_directories<'a>(
        &self,
        item_roots: impl IntoIterator<Item = &'a ItemRoot>,
    ) -> Vec<(&'a ItemRoot, RepoPath)> {
        let mut items = Vec::new();
        for item_root in item_roots {
            let mut directories: Vec<_> = item_root
                .candidates
                .par_iter()
                .flat_map_iter(|directory| item_root.layout.list_items_under(&self.tree, directory))
                .collect();
            directories.sort_by(compare_paths_naturally);
            items.extend(directories.into_iter().map(|item_directory| (item_root, item_directory)));
        }
        items
    }

    fn locate_item(&self, item_root: &ItemRoot, item_directory: RepoPath) -> ItemRef {
        create_item_ref(item_root, &self.tree, &self.settings, item_directory)
    }

    /// As [`Self::locate_item`], but fails if a nested settings or signers file is above `directory`.
    fn locate_for_evaluation(&self, item_root: &ItemRoot, directory: RepoPath) -> Result<ItemRef> {
        self.ensure_no_nested_configuration(&directory)?;
        Ok(self.locate_item(item_root, directory))
    }

    fn ensure_no_nested_configuration(&self, item_directory: &RepoPath) -> Result<()> {
        let parent = item_directory.parent().unwrap_or_default();
        NestedConfiguration::find_above(&self.tree, &parent).map_or(Ok(()), |nested| Err(nested.to_error()))
    }

    /// Resolves `path` against the working directory. Returns `None` if it cannot be resolved or is outside the
    /// repository. The last component is not canonicalized, so an item that is a symbolic link is not confused with its
    /// target.
    pub(crate) fn resolve_repo_path(&self, path: &Path) -> Option<RepoPath> {
        let absolute_path = self.item_selection_context.working_directory.join(path);
        let real_path: PathBuf = match absolute_path.parent().zip(absolute_path.file_name()) {
            Some((parent, name)) => dunce::canonicalize(parent).ok()?.join(name),
            None => dunce::canonicalize(absolute_path).ok()?,
        };
        RepoPath::from_absolute(&self.root, &real_path)
    }

    fn format_layouts(&self) -> String {
        join_with_commas(
            self.item_roots.iter().filter(|item_root| !item_root.graph.is_reference).map(|item_root| &item_root.layout),
        )
    }

    fn format_no_items_help(&self) -> String {
        format!(
            "nothing matches {} in {}; start an item with `the-loop new NAME`, or name the repository with --repo",
            if self.settings.patched_graph_override().is_some() {
                self.format_layouts()
            } else {
                format_searched_locations(&self.tree)
            },
            self.root.display()
        )
    }
}

impl ItemRoot {
    /// Selects the graph of `item`. Schemas are read from `config_tree`.
    pub(crate) fn select_graph(
        &self,
        item: &Item<'_>,
        settings: &Settings,
        config_tree: &FileTree,
    ) -> Result<GraphSelection, GraphSelectionError> {
        match &self.variants {
            Some(variants) => variants.select_graph(
                item,
                &SelectionContext { settings, default_graph: &self.graph, project: &self.project, config_tree },
            ),
            None => Ok(GraphSelection { graph: Arc::clone(&self.graph), is_final: true }),
        }
    }
}

fn create_item_ref(item_root: &ItemRoot, tree: &FileTree, settings: &Settings, item_directory: RepoPath) -> ItemRef {
    let (graph, graph_error) = match item_root.select_graph(&Item::new(tree, item_directory.clone()), settings, tree) {
        Ok(selection) => (selection.graph, None),
        Err(graph_error) => (Arc::clone(&item_root.graph), Some(graph_error)),
    };
    ItemRef {
        graph,
        graph_error,
        project: item_root.project.clone(),
        is_shown_by_path: item_root.is_shown_by_path(&item_directory),
        directory: item_directory,
    }
}
