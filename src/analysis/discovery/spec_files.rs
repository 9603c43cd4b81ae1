//! Recognizes a spec file from its path, whether or not its location is searched for work items.

use std::collections::HashMap;
use std::sync::Arc;

use super::discover::list_candidate_graphs;
use super::members::{is_top_directory_name, list_enclosing_members};
use crate::base::diagnostic::{MIB, Result};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::graph::{Graph, LAYOUT_BUNDLES};
use crate::model::layout::{CLI_CONFIG_FILE, CONFIG_FILE, Layout};
use crate::model::settings::{self, Settings};

/// Each file that can set the location of items, and its key for that.
const LOCATION_KEYS: [(&str, &str); 3] =
    [(CONFIG_FILE, "specDir:"), (CLI_CONFIG_FILE, "specDir:"), (settings::SETTINGS_FILE, "items:")];

pub(crate) struct SpecFile {
    /// The directory that would be its project's root.
    pub project: RepoPath,
    /// The directory that would be its work item.
    pub item_directory: RepoPath,
    /// A file of the project that may put items in that location, and that is read only at the root.
    pub unread_configuration: Option<RepoPath>,
}

pub(crate) struct SpecFileClassifier<'a> {
    tree: &'a FileTree,
    settings: &'a Settings,
    layouts_by_project: HashMap<RepoPath, Vec<(Arc<Graph>, Layout)>>,
}

impl<'a> SpecFileClassifier<'a> {
    pub(crate) fn new(tree: &'a FileTree, settings: &'a Settings) -> Self {
        Self { tree, settings, layouts_by_project: HashMap::new() }
    }

    /// Returns `Some` if `path` has the name of an artifact, and is below the items directory of a layout in any of its
    /// ancestors. A file in a layout's archive is not classified.
    pub(crate) fn classify(&mut self, path: &RepoPath) -> Result<Option<SpecFile>> {
        let ancestors = std::iter::successors(path.parent(), RepoPath::parent);
        let projects = ancestors
            .filter(|ancestor| is_top_directory_name(ancestor.name()))
            .filter_map(|top_directory| top_directory.parent());
        for project in projects.chain([RepoPath::root()]) {
            if !self.layouts_by_project.contains_key(&project) {
                let layouts = self.find_layouts(&project)?;
                self.layouts_by_project.insert(project.clone(), layouts);
            }
            let layouts = self.layouts_by_project.get(&project).map_or(&[][..], Vec::as_slice);
            if layouts.iter().any(|(_, layout)| layout.find_archived_directory(path).is_some()) {
                return Ok(None);
            }
            let found_directory =
                layouts.iter().find_map(|(graph, layout)| find_item_directory(graph, layout.parent(), path));
            if let Some(item_directory) = found_directory {
                return Ok(Some(SpecFile { project, item_directory, unread_configuration: None }));
            }
        }
        self.classify_by_member_configuration(path)
    }

    /// Classifies a file that has the name of an artifact, in a member that configures its own item location.
    fn classify_by_member_configuration(&self, path: &RepoPath) -> Result<Option<SpecFile>> {
        for project in list_enclosing_members(&path.parent().unwrap_or_default()) {
            let Some(file) = self.find_location_setting(&project) else { continue };
            for bundle in LAYOUT_BUNDLES {
                let found_directory =
                    find_item_directory(self.settings.load_bundled_graph(bundle)?.as_ref(), &project, path);
                if let Some(item_directory) = found_directory {
                    return Ok(Some(SpecFile { project, item_directory, unread_configuration: Some(file) }));
                }
            }
        }
        Ok(None)
    }

    /// The file of `project` that has one of [`LOCATION_KEYS`] outside a comment.
    fn find_location_setting(&self, project: &RepoPath) -> Option<RepoPath> {
        LOCATION_KEYS.into_iter().find_map(|(file, key)| {
            let path = project.join(file);
            let source = self.tree.read_source_lossy(&path, &RepoPath::root(), MIB).ok()?;
            let has_key =
                source.lines().any(|(_, line)| line.split('#').next().is_some_and(|content| content.contains(key)));
            has_key.then_some(path)
        })
    }

    fn find_layouts(&self, project: &RepoPath) -> Result<Vec<(Arc<Graph>, Layout)>> {
        let graphs = match self.tree.list_directory(project) {
            Ok(_) => list_candidate_graphs(self.tree, self.settings, project, &[])?,
            // A directory that cannot be listed may have any layout.
            Err(_) => {
                LAYOUT_BUNDLES.iter().map(|bundle| self.settings.load_bundled_graph(bundle)).collect::<Result<_>>()?
            }
        };
        let mut layouts = Vec::new();
        for graph in graphs {
            for declared_layout in graph.layouts().map(|layout| layout.with_prefix(project)) {
                // A layout that cannot be resolved in an unsearched directory must not fail the gate.
                layouts.push((Arc::clone(&graph), declared_layout.resolve(self.tree).unwrap_or(declared_layout)));
            }
        }
        Ok(layouts)
    }
}

/// The nearest ancestor of `path` in `parent` from which `path` is one of the artifacts of `graph`.
fn find_item_directory(graph: &Graph, parent: &RepoPath, path: &RepoPath) -> Option<RepoPath> {
    let ancestors = std::iter::successors(path.parent(), RepoPath::parent);
    ancestors
        .take_while(|directory| directory.is_within(parent))
        .find(|directory| path.strip_prefix(directory).is_some_and(|file| graph.accepts_file(file)))
}
