//! Compiles graph files. A file with `extends` is applied as a patch to its base, as are a repository's settings.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::compiler::compile_graph_source;
use super::patch::{self, PatchSource};
use super::{BundledGraph, Graph, GraphConfigError, GraphSource};
use crate::base::diagnostic::{ReadError, SourceText};
use crate::base::util::text::{format_suggestion, join_with_commas, truncate_for_message};
use crate::base::yaml::{self, YamlError};

const MAX_EXTENDS_DEPTH: usize = 16;

/// Reads a file that a graph extends. The gate reads it from the base commit.
pub(crate) type FileReader<'a> = &'a dyn Fn(&Path) -> Result<SourceText, ReadError>;

/// Compiles a graph that extends no other file.
pub fn compile(source: SourceText) -> Result<Graph, GraphConfigError> {
    compile_file(Path::new(""), source, &|_| Err(ReadError::NotFound))
}

/// Compiles the graph in `source`, which is the text of the file at `path`.
pub(crate) fn compile_file(
    path: &Path,
    source: SourceText,
    read_file: FileReader<'_>,
) -> Result<Graph, GraphConfigError> {
    let name = Path::new(&source.path().to_string()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    compile_graph_source(resolve_extends(&[normalize_path(path)], source, read_file)?, &name)
}

/// Parses `source` and applies it to the graph that it extends. `chain` lists the paths of the files that extend
/// `source`, followed by its own path.
fn resolve_extends(
    chain: &[PathBuf],
    source: SourceText,
    read_file: FileReader<'_>,
) -> Result<GraphSource, GraphConfigError> {
    let graph_source = GraphSource::parse(source)?;
    let Some(extends_node) = graph_source.root.get("extends") else { return Ok(graph_source) };
    let base = match load_base_graph(chain, extends_node, read_file) {
        Ok(BaseGraph::Bundled(bundle)) => bundle.parse_source()?,
        Ok(BaseGraph::File(path, source)) => resolve_extends(&[chain, &[path]].concat(), source, read_file)?,
        Err(error) => return Err(graph_source.create_config_error(vec![error])),
    };
    patch::extend_graph(base, &graph_source)
}

enum BaseGraph {
    Bundled(&'static BundledGraph),
    File(PathBuf, SourceText),
}

fn load_base_graph(
    chain: &[PathBuf],
    extends_node: &yaml::Node,
    read_file: FileReader<'_>,
) -> Result<BaseGraph, YamlError> {
    let name = extends_node
        .text()
        .ok_or_else(|| extends_node.create_error("extends: expected one bundled graph's name, or one file"))?;
    if let Some(bundle) = BundledGraph::from_name(name) {
        return Ok(BaseGraph::Bundled(bundle));
    }
    let directory = chain.last().and_then(|current_path| current_path.parent()).unwrap_or(Path::new(""));
    let path = normalize_path(&directory.join(name));
    if chain.contains(&path) {
        let cycle =
            join_with_commas(chain.iter().chain([&path]).flat_map(|file| file.file_name()).map(|name| name.display()));
        return Err(extends_node.create_error(format!("extends: these files extend each other in a cycle: {cycle}")));
    }
    if chain.len() >= MAX_EXTENDS_DEPTH {
        return Err(extends_node.create_error(format!(
            "extends: more than {MAX_EXTENDS_DEPTH} files extend each other; is there a cycle?"
        )));
    }
    match read_file(&path) {
        Ok(source) => Ok(BaseGraph::File(path, source)),
        Err(ReadError::NotFound) if !name.contains(['.', '/']) => {
            let help = format_suggestion(name, BundledGraph::all().map(|bundle| bundle.name));
            Err(extends_node
                .create_error(format!("extends: there is no graph \"{}\" — {help}", truncate_for_message(name))))
        }
        Err(error) => {
            Err(extends_node
                .create_error(format!("extends: {} could not be read: {error}", truncate_for_message(name))))
        }
    }
}

/// Resolves `.` and `..` in `path` lexically, because the changeset under evaluation controls any symbolic links in it.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            other => normalized.push(other),
        }
    }
    normalized
}

impl GraphSource {
    /// Compiles the graph with the `graphs` entries of `settings` applied: those for its layout, for the graph that it
    /// extends, and for `name`.
    pub fn compile_with_settings(mut self, name: &str, settings: &Arc<SourceText>) -> Result<Graph, GraphConfigError> {
        if settings.text().is_empty() {
            return compile_graph_source(self, name);
        }
        let root =
            self.source_map.add_file(Arc::clone(settings)).map_err(|error| self.create_config_error(vec![error]))?;
        let bundle = self.bundle_name.and_then(BundledGraph::from_name);
        let keys = [
            (bundle.and_then(|bundle| bundle.parent_layout), PatchSource::SiblingGraphSettings),
            (
                self.bundle_name.filter(|bundle| *bundle != name),
                if self.is_from_schema { PatchSource::SiblingGraphSettings } else { PatchSource::Settings },
            ),
            (Some(name), PatchSource::Settings),
        ];
        for (key, patch_source) in keys {
            if let Some(graph_patch) = key.and_then(|key| root.get("graphs")?.get(key)) {
                patch::apply_patch(&mut self, graph_patch, patch_source);
            }
        }
        compile_graph_source(self, name)
    }
}
