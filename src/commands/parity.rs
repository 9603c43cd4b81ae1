//! `parity`: compares graphs with their manifests and templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ExitStatus, Invocation};
use crate::analysis::parity::{self, Manifest};
use crate::base::diagnostic::{Error, Finding, MIB, Result, SourceText};
use crate::base::vfs::FileTree;
use crate::model::graph::{BundledGraph, Graph};
use crate::model::settings::Settings;
use crate::model::templates::Template;

/// The inputs to compare. A field that is `None` defaults to the bundled manifest or templates.
pub(crate) struct ParityRequest {
    pub manifest: Option<PathBuf>,
    pub templates: Option<PathBuf>,
}

/// Each compared graph, paired with its parity findings.
pub struct ParityOutput(pub Vec<(Arc<Graph>, Vec<Finding>)>);

impl ParityOutput {
    pub fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_success(self.0.iter().all(|(_, gaps)| gaps.is_empty()))
    }
}

/// Compares the selected graph, or every bundled graph if no graph, manifest or templates are specified.
pub(crate) fn run_parity(invocation: &Invocation, request: &ParityRequest) -> Result<ParityOutput> {
    let graph_override = invocation.load_graph_override()?;
    let tree = FileTree::from_disk(&invocation.resolve_root(graph_override.as_ref())?);
    let settings = Settings::load(&tree, graph_override.map(Arc::new))?;
    let has_custom_input = request.manifest.is_some() || request.templates.is_some();
    let graphs = match settings.patched_graph_override() {
        Some(graph) => vec![Arc::clone(graph)],
        None if has_custom_input => vec![settings.load_bundled_graph(BundledGraph::DEFAULT)?],
        None => BundledGraph::all().map(|bundle| settings.load_bundled_graph(bundle)).collect::<Result<_>>()?,
    };
    let mut graph_gaps = Vec::new();
    for graph in graphs {
        // `new` adds the sections that a patch requires to the bundled templates. Other tools use the repository's own
        // templates unmodified.
        if graph.source.is_patched && graph.source.bundle_name.is_some() && !has_custom_input {
            let gaps =
                parity::find_missing_sections(&graph, &Template::load_from_tree(&tree, &graph.templates_directory)?);
            graph_gaps.push((graph, gaps));
            continue;
        }
        let bundle = BundledGraph::from_graph(&graph);
        let manifest = request.manifest.as_deref().map_or_else(|| Ok(bundle.manifest_source()), read_manifest)?;
        let templates =
            request.templates.as_deref().map_or_else(|| bundle.load_templates(), Template::load_from_directory)?;
        let gaps = parity::check_parity(&graph, &Manifest::parse(manifest, &graph.layout)?, &templates);
        graph_gaps.push((graph, gaps));
    }
    Ok(ParityOutput(graph_gaps))
}

fn read_manifest(path: &Path) -> Result<SourceText> {
    SourceText::open(path, MIB)
        .map_err(|error| Error::new(format!("{} could not be read: {error}", path.display()), "name a YAML manifest"))
}
