//! The deserialized form of a graph file. These types also generate its JSON Schema.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::{Actor, EdgeCondition, NodeId, WaiverCondition};
use crate::base::diagnostic::Severity;
use crate::base::util::glob::Glob;
use crate::base::util::path::ConfigPath;
use crate::base::yaml::NonEmpty;
use crate::model::item::{ArtifactName, ConfigKeyRef};
use crate::model::layout::ItemsPattern;

/// A process that the-loop evaluates work items against.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "the-loop graph", extend("anyOf" = [{"required": ["start", "nodes"]}, {"required": ["extends"]}]))]
#[expect(dead_code, reason = "some keys are only checked, or are read in a later stage")]
pub(crate) struct RawGraph {
    /// The version of this format.
    #[schemars(with = "Option<u64>", range(min = 1, max = 1))]
    version: Option<FormatVersion>,
    /// The base graph to patch: the name of a bundled graph, or a path relative to this file.
    extends: Option<String>,
    /// Shown in reports. By default, the file's name.
    pub name: Option<String>,
    description: Option<String>,
    /// One or more globs that match work item directories. By default `docs/specs/*`.
    pub items: Option<NonEmpty<ItemsPattern>>,
    /// A path that must exist in a repository for this layout to be detected automatically.
    pub beside: Option<ConfigPath>,
    /// Marker file names. If given, a directory that contains none of them is not an item.
    pub signs: Option<NonEmpty<String>>,
    /// The directory that finished items are moved to. The directory itself is not an item.
    pub archive: Option<ConfigPath>,
    /// The directory of the repository's own templates. By default `.the-loop/templates`.
    pub templates: Option<ConfigPath>,
    /// Globs for the paths at which a change counts as planning and not as code.
    pub companions: Option<Vec<Glob>>,
    /// The items are reference documents that describe the current system. Editing one is not work on an item.
    #[serde(default)]
    pub reference: bool,
    /// A project file, and the key in it that contains the path of the current work item.
    pub current_in: Option<ConfigKeyRef>,
    /// The default for each node's `skippable`.
    #[serde(default)]
    pub skippable: bool,
    #[serde(default)]
    skip_sets: IgnoredRunnerKey,
    /// The first node.
    pub start: Option<NodeId>,
    #[serde(default)]
    nodes: Deferred<Vec<RawNode>>,
    #[serde(default)]
    edges: Deferred<Vec<RawEdge>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "node")]
#[expect(dead_code, reason = "runner keys are accepted and ignored")]
pub(crate) struct RawNode {
    pub id: NodeId,
    pub description: Option<String>,
    /// Ties the node to templates and manifest entries.
    pub phase: Option<String>,
    #[serde(default)]
    pub actor: Actor,
    /// The artifacts that this node writes.
    #[serde(default)]
    #[schemars(with = "OneOrMany<ArtifactName>")]
    pub produces: Vec<ArtifactName>,
    /// The hooks that must pass. All of them always run.
    #[serde(default)]
    exit: Deferred<Vec<RawHook>>,
    /// Skipped while its artifacts are absent.
    #[serde(default)]
    pub optional: bool,
    /// Makes the node optional for an item that sets the given key in its own settings file.
    pub optional_if: Option<WaiverCondition>,
    /// The node can never be skipped.
    #[serde(default)]
    pub required: bool,
    /// A runner's state file can declare the node skipped.
    pub skippable: Option<bool>,
    /// Skipped unless the state file lists the node under `optIns`.
    #[serde(default)]
    pub opt_in: bool,
    /// Skipped unless the state file has a `handoff`.
    #[serde(default)]
    pub requires_handoff: bool,
    /// A human node is skipped while this artifact is absent.
    pub when_present: Option<ArtifactName>,
    /// Ends the process.
    #[serde(default)]
    pub terminal: bool,
    /// In a patch: insert the new node after the node with this id.
    pub after: Option<NodeId>,
    /// In a patch: insert the new node before the node with this id.
    pub before: Option<NodeId>,
    /// With `extends`: remove the node, and connect its predecessors to its successors.
    #[serde(default)]
    pub remove: bool,
    /// With `extends`: replace the node's definition, and keep only its edges.
    #[serde(default)]
    pub replace: bool,
    #[serde(default)]
    entry: IgnoredRunnerKey,
    #[serde(default)]
    command: IgnoredRunnerKey,
    #[serde(default)]
    stage: IgnoredRunnerKey,
    #[serde(default)]
    session: IgnoredRunnerKey,
    #[serde(default)]
    max_attempts: IgnoredRunnerKey,
}

/// The long form of an `exit` entry. `schema.rs` describes both forms, hook by hook.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "`with` is read by the hook that `hook` names")]
pub(crate) struct RawHook {
    pub hook: String,
    #[serde(default)]
    with: Deferred<()>,
    pub severity: Option<Severity>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "edge")]
pub(crate) struct RawEdge {
    pub from: NodeId,
    pub to: NodeId,
    #[serde(default)]
    pub on: EdgeCondition,
    /// With `extends`: remove the edge.
    #[serde(default)]
    pub remove: bool,
}

/// What a repository's settings add to one graph.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
#[expect(dead_code, reason = "the patch is applied to the graph's YAML, and read with that")]
pub(crate) struct RawGraphPatch {
    /// The graph for an item if neither its state file nor its artifacts indicate one.
    pub default: Option<String>,
    /// Additional globs that match work item directories.
    #[serde(default)]
    items: Deferred<NonEmpty<ItemsPattern>>,
    /// New nodes, and additional hooks for existing nodes.
    #[serde(default)]
    nodes: Deferred<Vec<RawNode>>,
    #[serde(default)]
    edges: Deferred<Vec<RawEdge>>,
}

#[derive(Deserialize)]
#[serde(try_from = "u64")]
struct FormatVersion;

impl TryFrom<u64> for FormatVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("this release reads version 1, not {version}")) }
    }
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum OneOrMany<T> {
    Many(Vec<T>),
    One(T),
}

type IgnoredRunnerKey = Deferred<serde_json::Value>;

/// A value that is skipped during deserialization. The compiler reads its entries individually, so that an error in one
/// does not hide the others.
struct Deferred<T>(PhantomData<T>);

impl<T> std::fmt::Debug for Deferred<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Deferred")
    }
}

impl<T> Default for Deferred<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<'de, T> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self::default())
    }
}

impl<T: JsonSchema> JsonSchema for Deferred<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
