//! Selects the graph that evaluates a work item: the one that its state file or schema names, else the one that its
//! files indicate, else the one in the settings. The rules are in `graph/*.variants.yaml`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;

use crate::base::diagnostic::{Error, Finding, ReadError, Result, Rule};
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::{ConfigPath, RepoPath, is_safe_name};
use crate::base::util::text::{join_with_commas, truncate_for_message};
use crate::base::vfs::FileTree;
use crate::base::yaml;
use crate::model::approvals::RunnerState;
use crate::model::graph::{self, BundledGraph, Graph};
use crate::model::item::{ArtifactName, ConfigKeyRef, ConfigValue, Item};
use crate::model::settings::Settings;

/// The reason why no graph can evaluate an item. Selection never falls back to a less strict graph.
pub(crate) type GraphSelectionError = Box<Finding>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct GraphVariants {
    /// Whether the `loop` key of the item's state file names the graph.
    #[serde(default)]
    named_by_runner: bool,
    /// A key in a file of the item that names the graph.
    named_in: Option<ConfigKeyRef>,
    /// Keys in files of the project that name the graph if the item names none.
    #[serde(default)]
    default_in: Vec<ConfigKeyRef>,
    /// The project's directory of schemas, which take precedence over `rules`.
    schemas: Option<ConfigPath>,
    /// The graph for `new --small`.
    #[serde(rename = "small")]
    pub small_graph: Option<String>,
    rules: Vec<VariantRule>,
    /// A cache, so that each schema is compiled once however many items name it.
    #[serde(skip)]
    compiled_graphs: Mutex<HashMap<String, Arc<Graph>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VariantRule {
    graph: String,
    named: Option<String>,
    #[serde(default)]
    has: Vec<ArtifactName>,
    #[serde(default)]
    lacks: Vec<ArtifactName>,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    tentative: bool,
}

pub(crate) struct GraphSelection {
    pub graph: Arc<Graph>,
    /// Whether the item itself determines the graph. If false, the item has only just started, and its graph may still
    /// change.
    pub is_final: bool,
}

/// The inputs of graph selection, other than the item.
pub(crate) struct SelectionContext<'a> {
    pub settings: &'a Settings,
    /// The default graph of the layout.
    pub default_graph: &'a Arc<Graph>,
    pub project: &'a RepoPath,
    /// The tree that schemas and the project's default are read from. For the gate, this is the base.
    pub config_tree: &'a FileTree,
}

impl GraphVariants {
    pub(crate) fn from_bundle(bundle: &BundledGraph) -> Option<Result<Self>> {
        let variants =
            yaml::parse(bundle.variant_rules?).ok().and_then(|root| yaml::deserialize(&root, &mut Vec::new()));
        Some(variants.ok_or_else(|| {
            Error::new(format!("the variants of {} could not be read", bundle.name), "reinstall the-loop")
        }))
    }

    /// Returns the file names that mark a directory as an item of one of these graphs.
    pub(crate) fn list_marker_file_names(&self) -> Vec<String> {
        let names =
            self.rules.iter().flat_map(|rule| &rule.has).flat_map(ArtifactName::patterns).map(|name| name.as_str());
        let files = names.chain(self.named_in.iter().map(|key_ref| key_ref.file.0.as_str()));
        files.filter(|file| !file.contains('/')).map(str::to_owned).collect()
    }

    pub(crate) fn select_graph(
        &self,
        item: &Item<'_>,
        context: &SelectionContext<'_>,
    ) -> Result<GraphSelection, GraphSelectionError> {
        let item_graph_name = self.read_item_graph_name(item)?;
        let is_named = item_graph_name.is_some();
        let name = if is_named { item_graph_name } else { self.read_project_default(context)? };
        if let Some(graph) = name.as_ref().map(|name| self.load_schema_graph(name, context)).transpose()?.flatten() {
            return Ok(GraphSelection { graph, is_final: is_named });
        }
        let graph_name = name.as_ref().map(|name| name.text.as_str());
        let rule = self.rules.iter().find(|rule| rule.named.as_deref() == graph_name && rule.matches_item(item));
        let bundle = match (rule, name) {
            (Some(rule), _) => BundledGraph::from_name(&rule.graph),
            (None, Some(name)) => return Err(self.create_unknown_graph_error(name, context)),
            (None, None) => context.settings.find_default_variant(&context.default_graph.name),
        };
        let graph = match bundle.filter(|bundle| bundle.name != context.default_graph.name) {
            Some(bundle) => context
                .settings
                .load_bundled_graph(bundle)
                .map_err(|error| create_invalid_graph_error(error.findings, item.directory.clone()))?,
            None => Arc::clone(context.default_graph),
        };
        if let Some(file) = find_unevaluated_spec(item, context.default_graph, &graph) {
            let message =
                format!("the item's process, {}, does not include {file}, which would not be evaluated", graph.name);
            let finding = Finding::new(Rule::ProcessUnknown, &item.directory, message);
            return Err(Box::new(
                finding.help("select the loop that includes these files, or move them to a separate item"),
            ));
        }
        Ok(GraphSelection {
            graph,
            is_final: is_named || rule.is_some_and(|rule| rule.named.is_none() && !rule.tentative),
        })
    }

    fn read_item_graph_name(&self, item: &Item<'_>) -> Result<Option<ConfigValue>, GraphSelectionError> {
        if let Some(key_ref) = &self.named_in {
            return key_ref.read_value(item.tree, &item.directory);
        }
        let Some(state) = RunnerState::read(item)?.filter(|_| self.named_by_runner) else { return Ok(None) };
        let create_config_value = |name: &str| ConfigValue {
            text: name.to_owned(),
            finding_template: state.create_finding_at_key(Rule::ProcessUnknown, name, String::new()),
        };
        Ok(state.loop_name().map(create_config_value))
    }

    fn read_project_default(&self, context: &SelectionContext<'_>) -> Result<Option<ConfigValue>, GraphSelectionError> {
        self.default_in
            .iter()
            .find_map(|key_ref| key_ref.read_value(context.config_tree, context.project).transpose())
            .transpose()
    }

    /// Returns `None` if the project has no schema named `name`.
    fn load_schema_graph(
        &self,
        name: &ConfigValue,
        context: &SelectionContext<'_>,
    ) -> Result<Option<Arc<Graph>>, GraphSelectionError> {
        let Some(schemas_directory) = self.schemas.as_ref().filter(|_| is_safe_name(&name.text)) else {
            return Ok(None);
        };
        let mut compiled_graphs = lock_ignoring_poison(&self.compiled_graphs);
        if let Some(graph) = compiled_graphs.get(&name.text) {
            return Ok(Some(Arc::clone(graph)));
        }
        let path = context.project.join(schemas_directory.0.as_str()).join(&name.text).join("schema.yaml");
        let source = match context.config_tree.read_source(&path, &RepoPath::root(), graph::MAX_GRAPH_BYTES) {
            Err(ReadError::NotFound) => return Ok(None),
            read_result => read_result.map_err(|error| {
                Finding::new(Rule::ProcessUnknown, &path, format!("the schema could not be read: {error}"))
                    .with_span(error.span())
                    .help("make it a plain YAML file")
            })?,
        };
        let bundle = BundledGraph::from_graph(context.default_graph);
        let graph_source = bundle.parse_source().and_then(|default_source| {
            graph::convert_openspec_schema(
                default_source,
                source,
                &schemas_directory.0.join(&name.text).join("templates"),
            )
        });
        let graph = graph_source.and_then(|graph_source| {
            context.settings.compile_graph(graph_source, &format!("{}:{}", bundle.name, name.text))
        });
        let graph = graph.map_err(|error| create_invalid_graph_error(error.findings, path))?;
        Ok(Some(Arc::clone(compiled_graphs.entry(name.text.clone()).or_insert(graph))))
    }

    fn create_unknown_graph_error(
        &self,
        ConfigValue { text, finding_template: mut finding }: ConfigValue,
        context: &SelectionContext<'_>,
    ) -> GraphSelectionError {
        let mut known_names: Vec<_> = self.rules.iter().filter_map(|rule| rule.named.as_deref()).collect();
        known_names.dedup();
        finding.message = format!(
            "the item's process, \"{}\", is not known, so the item was not evaluated",
            truncate_for_message(&text)
        );
        let alternative_help = match &self.schemas {
            Some(schemas_directory) => format!(
                "put that schema in {}; the gate reads it from the base, so merge it first",
                context.project.join(schemas_directory.0.as_str())
            ),
            None => "pass that loop's file with --graph".to_owned(),
        };
        Box::new(finding.help(format!("name one of {}; or {alternative_help}", join_with_commas(known_names))))
    }
}

impl VariantRule {
    fn matches_item(&self, item: &Item<'_>) -> bool {
        let has_artifact = |name: &ArtifactName| name.patterns().iter().any(|file| item.contains_path(file.as_str()));
        self.has.iter().all(has_artifact)
            && !self.lacks.iter().any(has_artifact)
            && self.kind.as_ref().is_none_or(|kind| self.has_first_file_type(item, kind))
    }

    fn has_first_file_type(&self, item: &Item<'_>, kind: &str) -> bool {
        let files = self.has.first().map(|name| item.resolve_artifact(name).artifacts).unwrap_or_default();
        let mut front_matters = files.iter().filter_map(|file| file.document.parse_front_matter(&["type"]).ok());
        front_matters.any(|fields| fields.get("type").is_some_and(|field| field.matches(kind)))
    }
}

/// Returns a file of `item` that `default_graph` requires and `graph` never reads, or `None` if there is none.
pub(crate) fn find_unevaluated_spec<'a>(item: &Item<'_>, default_graph: &'a Graph, graph: &Graph) -> Option<&'a str> {
    if default_graph.name == graph.name || graph.source.is_from_schema {
        return None;
    }
    let required_artifacts = default_graph
        .nodes
        .iter()
        .filter(|node| !node.optional && !default_graph.is_added_by_settings(node))
        .flat_map(|node| &node.produces);
    let mut files = required_artifacts.flat_map(ArtifactName::patterns).map(|file| file.as_str());
    files.find(|file| item.contains_path(file) && !graph.accepts_file(file))
}

/// Converts the first of `errors` to a finding, so that a graph that does not compile blocks only the items that use
/// it.
fn create_invalid_graph_error(errors: Vec<Finding>, fallback_path: RepoPath) -> GraphSelectionError {
    let mut finding = Finding::new(Rule::ProcessUnknown, fallback_path, "the item's process is not valid");
    if let Some(error) = errors.into_iter().next() {
        (finding.message, finding.path, finding.span) =
            (format!("{}: {}", finding.message, error.message), error.path, error.span);
    }
    Box::new(finding.help("fix that file; until then the item is not evaluated"))
}
