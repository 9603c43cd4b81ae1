//! An uncompiled graph: its YAML, from one file or from several that patch each other.

use std::sync::Arc;

use crate::base::diagnostic::{Error, Finding, SourceText};
use crate::base::util::text::join_with_commas;
use crate::base::yaml::{self, SourceMap, YamlError};

#[derive(Debug, Clone)]
pub struct GraphSource {
    pub root: yaml::Node,
    pub source_map: SourceMap,
    /// The name of the bundled graph that this graph is or extends.
    pub bundle_name: Option<&'static str>,
    /// Whether settings or an extending graph have modified the original YAML.
    pub is_patched: bool,
    /// Whether the nodes come from another tool's schema instead of the bundled graph.
    pub is_from_schema: bool,
    /// The ids of the nodes that settings add.
    pub added_node_ids: Vec<String>,
    /// Errors found while patching, which are reported together with the compiler's.
    pub patch_errors: Vec<YamlError>,
}

#[derive(Debug, thiserror::Error)]
#[error("GraphConfigError: {} has {} error(s)", format_file_list(findings), findings.len())]
pub struct GraphConfigError {
    pub findings: Vec<Finding>,
}

impl GraphSource {
    pub fn parse(source: SourceText) -> Result<Self, GraphConfigError> {
        let source_map = SourceMap::new(Arc::new(source));
        match yaml::parse(source_map.first_file().text()) {
            Ok(root) => Ok(Self {
                root,
                source_map,
                bundle_name: None,
                is_patched: false,
                is_from_schema: false,
                added_node_ids: Vec::new(),
                patch_errors: Vec::new(),
            }),
            Err(error) => Err(GraphConfigError { findings: source_map.convert_errors(vec![error]) }),
        }
    }

    pub fn create_config_error(&self, errors: Vec<YamlError>) -> GraphConfigError {
        GraphConfigError { findings: self.source_map.convert_errors(errors) }
    }
}

fn format_file_list(findings: &[Finding]) -> String {
    join_with_commas(findings.chunk_by(|a, b| a.path == b.path).flat_map(<[_]>::first).map(|finding| &finding.path))
}

impl From<GraphConfigError> for Error {
    fn from(error: GraphConfigError) -> Self {
        Self::new(error.to_string(), "`the-loop graph hooks` lists the hooks, and `the-loop graph schema` every key")
            .with_findings(error.findings)
    }
}
