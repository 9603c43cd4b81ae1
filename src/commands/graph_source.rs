//! Resolves the value of `--graph`, and loads the graph from disk or, for the gate, from the base commit.

use std::path::{Path, PathBuf};

use crate::analysis::gate::Changeset;
use crate::base::diagnostic::{Error, ReadError, Result, SourceText, Warnings};
use crate::base::util::text::{find_closest_match, join_with_commas};
use crate::model::graph::{self, BundledGraph, Graph};

pub(crate) enum GraphArg {
    Bundled(&'static BundledGraph),
    File {
        input_path: PathBuf,
        /// Absolute paths at which the file may exist, in order of precedence.
        candidate_paths: Vec<PathBuf>,
    },
}

impl GraphArg {
    /// Returns the first of `candidate_paths` that exists, or else the first candidate. Returns `None` for a bundled
    /// graph.
    pub(crate) fn resolve_path(&self) -> Option<PathBuf> {
        match self {
            Self::Bundled(_) => None,
            Self::File { candidate_paths, .. } => {
                candidate_paths.iter().find(|candidate| candidate.exists()).or(candidate_paths.first()).cloned()
            }
        }
    }

    pub(crate) fn load_graph(&self) -> Result<Graph> {
        let input_path = match self {
            Self::Bundled(bundle) => return Ok(bundle.compile_graph()?),
            Self::File { input_path, .. } => input_path,
        };
        let path = self.resolve_path().unwrap_or_default();
        let source = SourceText::open_as(&path, input_path, graph::MAX_GRAPH_BYTES)
            .map_err(|error| build_read_error(input_path, "", &error))?;
        let directory = path.parent().unwrap_or(&path);
        let to_display_path = |file: &Path| {
            file.strip_prefix(directory)
                .map_or(file.to_owned(), |relative_path| input_path.with_file_name(relative_path))
        };
        Ok(graph::compile_file(&path, source, &|file| {
            SourceText::open_as(file, &to_display_path(file), graph::MAX_GRAPH_BYTES)
        })?)
    }

    /// Loads the graph, reading files inside the repository from the base commit so that `changeset` cannot relax them.
    pub(crate) fn load_graph_at_base(&self, changeset: &Changeset, warnings: &Warnings) -> Result<Graph> {
        let Self::File { input_path, candidate_paths } = self else { return self.load_graph() };
        let read_source = |file: &Path, may_read_from_head: bool| -> Result<SourceText, ReadError> {
            let base_source = changeset
                .read_base_source(file, graph::MAX_GRAPH_BYTES)
                .map_err(|error| ReadError::Other(error.message))?;
            // `None` means that the file is outside the repository; `Absent` that it is inside but missing at the base.
            match base_source {
                Some(Err(ReadError::NotFound)) if !may_read_from_head => {
                    Err(ReadError::Other("the base has no such file".into()))
                }
                Some(Err(ReadError::NotFound)) | None => SourceText::open(file, graph::MAX_GRAPH_BYTES),
                Some(result) => result.inspect(|source| warn_if_changed(source, file, warnings)),
            }
        };
        // Try every candidate at the base first. Otherwise a new file in the working directory would shadow the file at
        // the root.
        let mut base_path = None;
        for candidate in candidate_paths {
            if changeset
                .read_base_source(candidate, graph::MAX_GRAPH_BYTES)?
                .is_some_and(|result| !matches!(result, Err(ReadError::NotFound)))
            {
                base_path = base_path.or(Some(candidate.clone()));
            }
        }
        changeset.ensure_base_was_read()?;
        let path = base_path.clone().or_else(|| self.resolve_path()).unwrap_or_default();
        // A file that is missing at the base can only have been specified by an edit to the CI workflow.
        let may_read_from_head =
            base_path.is_none() && changeset.read_base_source(&path, graph::MAX_GRAPH_BYTES)?.is_some();
        let location_suffix = if base_path.is_some() { " at the base" } else { "" };
        let source = read_source(&path, may_read_from_head)
            .map_err(|error| build_read_error(input_path, location_suffix, &error))?;
        if may_read_from_head {
            warnings.add(format!(
                "the base has no {}, so it is read from this change; review it as a rule",
                input_path.display()
            ));
        }
        Ok(graph::compile_file(&path, source, &|file| read_source(file, may_read_from_head))?)
    }
}

fn warn_if_changed(base_source: &SourceText, file: &Path, warnings: &Warnings) {
    // Opening anything other than a regular file could block indefinitely.
    if !file.is_file()
        || !SourceText::open(file, graph::MAX_GRAPH_BYTES)
            .is_ok_and(|current_source| current_source.text() == base_source.text())
    {
        warnings
            .add(format!("{} is read from the base; this change to it takes effect once merged", base_source.path()));
    }
}

fn build_read_error(input_path: &Path, location_suffix: &str, error: &ReadError) -> Error {
    let names = BundledGraph::all().map(|bundle| bundle.name);
    let help = match find_closest_match(&input_path.to_string_lossy(), names.clone())
        .filter(|_| input_path.extension().is_none())
    {
        Some(name) => format!("did you mean {name}?"),
        None => format!("name a graph file of at most 1 MiB, or a bundled graph: {}", join_with_commas(names)),
    };
    Error::new(format!("GraphConfigError: {} could not be read{location_suffix}: {error}", input_path.display()), help)
}
