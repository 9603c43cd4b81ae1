//! `graph show` and `graph check`: resolves the graph to operate on.

use std::ffi::OsStr;
use std::sync::Arc;

use super::Invocation;
use crate::analysis::discovery;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::graph::{BundledGraph, Graph};
use crate::model::settings::Settings;

/// Returns the graph given by `graph_name` or `--graph`, else that of the repository's first layout, else the default
/// graph. The settings are applied to the result.
pub(crate) fn resolve_graph(invocation: &Invocation, graph_name: Option<&OsStr>) -> Result<Arc<Graph>> {
    let invocation =
        Invocation { graph: graph_name.map(OsStr::to_owned).or(invocation.graph.clone()), ..invocation.clone() };
    let graph_override = invocation.load_graph_override()?;
    let tree = FileTree::from_disk(&invocation.resolve_root(graph_override.as_ref())?);
    let settings = Settings::load(&tree, graph_override.map(Arc::new))?;
    if let Some(graph) = settings.patched_graph_override() {
        return Ok(Arc::clone(graph));
    }
    match discovery::discover_item_roots(&tree, &settings, &RepoPath::root())?.into_iter().next() {
        Some(item_root) => Ok(item_root.graph),
        None => settings.load_bundled_graph(BundledGraph::DEFAULT),
    }
}
