//! The global options and environment of a command, and the repository and graph that they resolve to.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::graph_source::GraphArg;
use crate::analysis::discovery::{ItemSelectionContext, Repository};
use crate::analysis::gate::CiVariables;
use crate::base::diagnostic::{Error, Result, Warnings};
use crate::base::git::Checkout;
use crate::model::graph::{BundledGraph, Graph, LAYOUT_BUNDLES};
use crate::model::layout::CONFIG_FILE;
use crate::model::settings;

/// Graph files that are used only if `--graph` specifies them, because a repository must not be able to weaken its own
/// gate.
const IGNORED_GRAPH_FILES: [&str; 2] = [".the-loop/pdlc.yaml", ".the-loop/graph.yaml"];

#[derive(Clone)]
pub struct Invocation {
    /// The value of `--repo`.
    pub repo: Option<PathBuf>,
    /// The value of `--graph`.
    pub graph: Option<OsString>,
    pub item_selection_context: ItemSelectionContext,
    pub ci_variables: CiVariables,
    pub warnings: Warnings,
}

impl Invocation {
    pub(super) fn resolve_graph_arg(&self) -> Result<Option<GraphArg>> {
        self.graph.as_deref().map(|value| self.parse_graph_arg(value)).transpose()
    }

    /// Parses `value` as a bundled graph's name or a path. A relative path is resolved against the working directory,
    /// then against the repository root.
    pub(super) fn parse_graph_arg(&self, value: &OsStr) -> Result<GraphArg> {
        if let Some(bundle) = value.to_str().and_then(BundledGraph::from_name) {
            return Ok(GraphArg::Bundled(bundle));
        }
        let candidate_paths =
            vec![self.item_selection_context.working_directory.join(value), self.find_root(None)?.join(value)];
        Ok(GraphArg::File { input_path: value.into(), candidate_paths })
    }

    /// Loads the graph that `--graph` specifies, or returns `None` if the option is absent.
    pub(super) fn load_graph_override(&self) -> Result<Option<Graph>> {
        self.resolve_graph_arg()?.map(|graph_arg| graph_arg.load_graph()).transpose()
    }

    pub(super) fn open_repository(&self) -> Result<Repository> {
        let graph = self.load_graph_override()?;
        Repository::open(self.resolve_root(graph.as_ref())?, graph, self.item_selection_context.clone())
    }

    pub(super) fn open_repository_at(&self, root: PathBuf) -> Result<Repository> {
        Repository::open(root, self.load_graph_override()?, self.item_selection_context.clone())
    }

    /// Returns the repository root, and warns about ignored graph files. Outside git, `graph` determines which
    /// directory marks the root.
    pub(super) fn resolve_root(&self, graph: Option<&Graph>) -> Result<PathBuf> {
        let root = self.find_root(graph)?;
        for file in IGNORED_GRAPH_FILES
            .into_iter()
            .filter(|file| root.join(file).exists() && !self.is_graph_override(&root.join(file)))
        {
            let warning =
                format!("{file} is ignored: a repository cannot replace its own gate; to use it, pass --graph {file}");
            self.warnings.add(warning);
        }
        Ok(root)
    }

    fn find_root(&self, graph: Option<&Graph>) -> Result<PathBuf> {
        match &self.repo {
            Some(path) => resolve_readable_directory(path),
            None => Ok(find_enclosing_root(
                &resolve_readable_directory(&self.item_selection_context.working_directory)?,
                graph,
            )),
        }
    }

    /// True if `--graph` refers to the same file as `path`.
    fn is_graph_override(&self, path: &Path) -> bool {
        let Some(graph_path) = self.resolve_graph_arg().ok().flatten().and_then(|graph_arg| graph_arg.resolve_path())
        else {
            return false;
        };
        path.is_file() && same_file::is_same_file(graph_path, path).unwrap_or(false)
    }
}

fn resolve_readable_directory(path: &Path) -> Result<PathBuf> {
    let result = dunce::canonicalize(path).and_then(|canonical_path| canonical_path.read_dir().map(|_| canonical_path));
    result.map_err(|error| {
        let message = format!("{} is not a readable directory: {error}", path.display());
        Error::new(message, "name the repository's root with --repo")
    })
}

/// Returns the work tree root that contains `start_directory`. Outside git, returns the nearest ancestor that has a
/// configuration file or work items.
fn find_enclosing_root(start_directory: &Path, graph: Option<&Graph>) -> PathBuf {
    if let Some(checkout) = Checkout::discover(start_directory) {
        return checkout.work_tree_root;
    }
    let has_items = |directory: &Path| match graph {
        Some(graph) => graph.layout.parent().to_absolute(directory).is_dir(),
        None => LAYOUT_BUNDLES.iter().any(|bundle| bundle.marker_directory().to_absolute(directory).is_dir()),
    };
    start_directory
        .ancestors()
        .find(|directory| {
            [CONFIG_FILE, settings::SETTINGS_FILE].iter().any(|file| directory.join(file).exists())
                || has_items(directory)
        })
        .unwrap_or(start_directory)
        .to_path_buf()
}
