//! The manifest: the list of a work item's files that a team maintains for its tools.

use std::ops::Range;

use serde::Deserialize;

use crate::base::diagnostic::{Error, Result, SourceText};
use crate::base::yaml;
use crate::model::layout::Layout;

const ARTIFACTS_KEY: &str = "workItemArtifacts";

#[derive(Debug)]
pub(crate) struct Manifest {
    pub source: SourceText,
    pub entries: Vec<ManifestEntry>,
}

#[derive(Debug)]
pub(crate) struct ManifestEntry {
    /// The path relative to the item's directory, with each `<placeholder>` replaced by `*`.
    pub name: String,
    pub phase: Option<String>,
    pub span: Range<usize>,
}

/// A manifest entry as written in YAML. Other keys are ignored.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawManifestEntry {
    #[serde(alias = "path")]
    path_pattern: String,
}

impl Manifest {
    pub(crate) fn parse(source: SourceText, layout: &Layout) -> Result<Self> {
        let mut yaml_errors = Vec::new();
        let root = yaml::parse(source.text());
        let entry_nodes = match &root {
            Ok(root) if root.get(ARTIFACTS_KEY).is_some() => root.get_or_self(ARTIFACTS_KEY).elements(),
            Ok(root) => {
                yaml_errors.push(root.create_error(format!("\"{ARTIFACTS_KEY}\" is missing")));
                &[]
            }
            Err(yaml_error) => {
                yaml_errors.push(yaml_error.clone());
                &[]
            }
        };
        let parse_entry = |node: &yaml::Node| {
            let raw_entry = yaml::deserialize::<RawManifestEntry>(node, &mut yaml_errors)?;
            let phase = node.get("phase").filter(|phase| !matches!(phase.value, yaml::Value::Null));
            let phase = phase.and_then(|phase| yaml::deserialize::<String>(phase, &mut yaml_errors));
            Some(ManifestEntry {
                name: to_item_relative_pattern(&raw_entry.path_pattern, layout),
                phase,
                span: node.get_or_self("pathPattern").span.clone(),
            })
        };
        let entries = entry_nodes.iter().filter_map(parse_entry).collect();
        if yaml_errors.is_empty() {
            return Ok(Self { source, entries });
        }
        let error = Error::new(
            format!("{} is not a valid manifest", source.path()),
            format!("the manifest needs `{ARTIFACTS_KEY}`, a list of {{pathPattern, role, phase}}"),
        );
        Err(error.with_findings(yaml_errors.into_iter().map(|yaml_error| yaml_error.into_finding(&source)).collect()))
    }
}

impl ManifestEntry {
    pub(crate) fn is_directory(&self) -> bool {
        self.name.is_empty() || self.name.ends_with('/')
    }
}

/// Returns the part of `pattern` after the item's segment, such as `<id>`, with each placeholder replaced by `*`.
fn to_item_relative_pattern(pattern: &str, layout: &Layout) -> String {
    let segments: Vec<&str> = pattern.trim().split('/').collect();
    let directories = segments.split_last().map_or(&[][..], |(_, directories)| directories);
    let is_placeholder = |segment: &&str| segment.contains(['<', '*', '{']);
    let item_segment_index = Some(layout.item_depth() - 1)
        .filter(|&index| directories.get(index).is_some_and(is_placeholder))
        .or_else(|| directories.iter().position(is_placeholder));
    let name = segments.get(item_segment_index.map_or(0, |index| index + 1)..).unwrap_or_default().join("/");
    let mut parts = name.split('<');
    let literal = parts.next().unwrap_or_default().to_owned();
    parts.fold(literal, |name, part| name + "*" + part.split_once('>').map_or(part, |(_, suffix)| suffix))
}
