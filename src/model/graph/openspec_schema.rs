//! Converts an OpenSpec schema to a graph, with one node per artifact, in dependency order.

use std::sync::Arc;

use serde::Deserialize;

use super::{GraphConfigError, GraphSource, NodeId};
use crate::base::diagnostic::SourceText;
use crate::base::util::path::RepoPath;
use crate::base::yaml::{self, Node, NonEmpty, Value, YamlError};
use crate::model::item::ArtifactName;
use crate::model::spec::openspec::parse_capability;

/// An OpenSpec schema file. Its other keys are for the agent that writes the artifacts.
#[derive(Deserialize)]
struct OpenSpecSchema {
    artifacts: NonEmpty<SchemaArtifact>,
}

#[derive(Deserialize)]
struct SchemaArtifact {
    id: NodeId,
    generates: ArtifactName,
    #[serde(default)]
    requires: Vec<NodeId>,
}

/// Builds a graph source from `schema`. `default_source` is the graph of the built-in schema; an artifact that both
/// contain keeps its hooks from `default_source`.
pub(crate) fn convert_openspec_schema(
    mut default_source: GraphSource,
    schema: SourceText,
    templates_directory: &RepoPath,
) -> Result<GraphSource, GraphConfigError> {
    let root = default_source
        .source_map
        .add_file(Arc::new(schema))
        .map_err(|error| default_source.create_config_error(vec![error]))?;
    let mut errors: Vec<_> = validate_apply(&root).into_iter().collect();
    let Some(OpenSpecSchema { artifacts }) = yaml::deserialize(&root, &mut errors).filter(|_| errors.is_empty()) else {
        return Err(default_source.create_config_error(errors));
    };
    let mut builder = SchemaGraphBuilder {
        default_nodes: default_source.root.take_list("nodes"),
        nodes: Vec::new(),
        edges: Vec::new(),
        schema_root: &root,
    };
    let start_id = artifacts.iter().find(|artifact| artifact.requires.is_empty()).or(artifacts.first());
    let start_id = start_id.map_or("", |artifact| artifact.id.as_str());
    for (artifact, artifact_yaml) in artifacts.iter().zip(root.get_list("artifacts")) {
        builder.add_artifact(artifact, artifact_yaml, start_id);
    }
    let is_required = |id: &NodeId| artifacts.iter().any(|artifact| artifact.requires.contains(id));
    let mut leaf_ids: Vec<_> =
        artifacts.iter().map(|artifact| &artifact.id).filter(|id| !is_required(id)).map(NodeId::to_string).collect();
    // OpenSpec requires a delta or `skip_specs` in every change, regardless of its schema.
    if !artifacts.iter().any(is_delta_artifact) {
        let deltas_node_id = builder.add_default_node("specs", None, &[start_id.to_owned()]);
        leaf_ids.push(deltas_node_id);
    }
    if let Some(tracked_file) =
        root.get("apply").and_then(|apply| apply.get("tracks")).filter(|file| file.text().is_some())
    {
        leaf_ids = vec![builder.add_default_node("implementation", Some(tracked_file), &leaf_ids)];
    }
    builder.add_default_node("complete", None, &leaf_ids);

    default_source.root.set_list("nodes", builder.nodes);
    default_source.root.set_list("edges", builder.edges);
    default_source.root.set(root.create_scalar("start"), root.create_scalar(start_id));
    default_source.root.set(root.create_scalar("templates"), root.create_scalar(templates_directory.as_str()));
    default_source.root.remove("name");
    Ok(GraphSource { is_from_schema: true, ..default_source })
}

/// Returns an error if `apply` or `apply.tracks` has the wrong type, which would leave the tasks unchecked.
fn validate_apply(schema: &Node) -> Option<YamlError> {
    let apply = schema.get("apply")?;
    if !matches!(apply.value, Value::Map(_) | Value::Null) {
        return Some(apply.create_error("apply: expected a mapping"));
    }
    let tracks = apply.get("tracks")?;
    matches!(tracks.value, Value::List(_) | Value::Map(_))
        .then(|| tracks.create_error("tracks: expected one file name"))
}

fn is_delta_artifact(artifact: &SchemaArtifact) -> bool {
    artifact.generates.matches_path("specs/capability/spec.md")
        || parse_capability(&artifact.generates.to_string()).is_some()
}

struct SchemaGraphBuilder<'a> {
    default_nodes: Vec<Node>,
    nodes: Vec<Node>,
    edges: Vec<Node>,
    /// The root of the schema, which provides the span of generated nodes.
    schema_root: &'a Node,
}

impl SchemaGraphBuilder<'_> {
    fn add_artifact(&mut self, artifact: &SchemaArtifact, artifact_yaml: &Node, start_id: &str) {
        let file =
            if is_delta_artifact(artifact) { "specs/**/*.md".to_owned() } else { artifact.generates.to_string() };
        let produces_file = |node: &&Node| node.get_list("produces").iter().any(|name| name.text() == Some(&file));
        let mut node = self.default_nodes.iter().find(produces_file).cloned().unwrap_or_else(|| {
            let mut validation_hook = artifact_yaml.create_mapping(&[("hook", "validate-artifacts")]);
            validation_hook
                .set(artifact_yaml.create_scalar("with"), artifact_yaml.create_mapping(&[("written", "true")]));
            let mut node = artifact_yaml.create_mapping(&[("produces", &file)]);
            node.set_list(
                "exit",
                vec![validation_hook, artifact_yaml.create_mapping(&[("hook", "lint"), ("severity", "warning")])],
            );
            node
        });
        node.set(artifact_yaml.create_scalar("id"), artifact_yaml.get_or_self("id").clone());
        self.nodes.push(node);
        let id = artifact.id.as_str();
        self.edges.extend(
            artifact_yaml
                .get_list("requires")
                .iter()
                .map(|from| from.create_mapping(&[("from", &from.to_inline_string()), ("to", id)])),
        );
        // A graph has one start, so any other artifact that requires nothing follows the first.
        if artifact.requires.is_empty() && id != start_id {
            self.edges.push(artifact_yaml.create_mapping(&[("from", start_id), ("to", id)]));
        }
    }

    /// Copies the built-in node `default_id` after `parent_ids`. Returns its id, prefixed with `apply.` if the schema
    /// uses that id.
    fn add_default_node(&mut self, default_id: &str, produces: Option<&Node>, parent_ids: &[String]) -> String {
        let is_taken = self.nodes.iter().any(|node| node.get_text("id") == Some(default_id));
        let id = if is_taken { format!("apply.{default_id}") } else { default_id.to_owned() };
        for mut node in self.default_nodes.iter().filter(|node| node.get_text("id") == Some(default_id)).cloned() {
            node.set(self.schema_root.create_scalar("id"), self.schema_root.create_scalar(&id));
            if let Some(file) = produces {
                node.set(file.create_scalar("produces"), file.clone());
            }
            self.nodes.push(node);
        }
        self.edges
            .extend(parent_ids.iter().map(|parent| self.schema_root.create_mapping(&[("from", parent), ("to", &id)])));
        id
    }
}
