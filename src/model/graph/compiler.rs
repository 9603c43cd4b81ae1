//! Compiles YAML into a graph, or reports every error in it.

use super::patch::PATCH_DIRECTIVE_KEYS;
use super::raw::{RawEdge, RawGraph, RawHook, RawNode};
use super::runner_hooks::{FEEDBACK_HOOKS, UNSUPPORTED_HOOKS};
use super::topology::{self, UnresolvedEdge, UnresolvedNode};
use super::{Actor, Edge, ExitHook, Graph, GraphConfigError, GraphSource, Node, OptInTrigger, RuleLevels};
use crate::base::diagnostic::{MIB, Severity};
use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{format_suggestion, truncate_for_message};
use crate::base::yaml::{self, NonEmpty, Value, YamlError};
use crate::model::hooks::{self, HookKind};
use crate::model::layout::{ItemsPattern, Layout};

pub(crate) const MAX_GRAPH_BYTES: u64 = MIB;
/// Some checks compare every node, or every artifact name, with every other.
const MAX_NODE_COUNT: usize = 500;
const MAX_EDGE_COUNT: usize = 5000;
const MAX_ENTRIES_PER_NODE: usize = 32;
const MAX_ARTIFACT_NAME_COUNT: usize = 1000;

const DEFAULT_TEMPLATES_DIRECTORY: &str = ".the-loop/templates";
const DEFAULT_COMPANION_GLOBS: [&str; 4] = ["**/*.md", "docs/**", "specs/**", ".the-loop/**"];

/// Compiles `source` into a graph. `default_name` is used if `source` has no `name`.
pub(super) fn compile_graph_source(mut source: GraphSource, default_name: &str) -> Result<Graph, GraphConfigError> {
    let mut errors = std::mem::take(&mut source.patch_errors);
    let root = &source.root;
    ensure_within_limits(root).map_err(|error| source.create_config_error(vec![error]))?;
    let header = yaml::deserialize::<RawGraph>(root, &mut errors).unwrap_or_default();
    for key in ["start", "nodes"].into_iter().filter(|key| root.get(key).is_none()) {
        errors.push(root.create_error(format!("\"{key}\" is missing")));
    }
    let unresolved_nodes: Vec<_> =
        root.get_list("nodes").iter().filter_map(|yaml| compile_node(yaml, header.skippable, &mut errors)).collect();
    let edges: Vec<_> = root.get_list("edges").iter().filter_map(|yaml| compile_edge(yaml, &mut errors)).collect();
    let is_fully_loaded =
        unresolved_nodes.len() == root.get_list("nodes").len() && edges.len() == root.get_list("edges").len();
    let start = header.start.as_ref().map(|id| (id, root.get_or_self("start")));
    let (nodes, side_exits) =
        topology::validate_and_sort_nodes(unresolved_nodes, &edges, start, is_fully_loaded, &mut errors);
    if errors.is_empty() && nodes.iter().all(|node| node.actor == Actor::Agent && node.exit_hooks.is_empty()) {
        errors
            .push(root.get_or_self("nodes").create_error("the graph checks nothing: it has no hook and no human node"));
    }
    if !errors.is_empty() {
        return Err(source.create_config_error(errors));
    }
    let names = nodes.iter().flat_map(Node::artifact_names).flat_map(|name| name.patterns()).map(|name| name.as_str());
    let mut marker_files: Vec<_> = names
        .filter_map(|name| name.split('/').next())
        .filter(|first_component| !Glob::is_pattern(first_component))
        .map(str::to_owned)
        .collect();
    marker_files.extend_from_slice(NonEmpty::slice_or_empty(&header.signs));
    let create_layout = |pattern: &ItemsPattern| Layout {
        pattern: pattern.clone(),
        required_marker: header.beside.clone().map(|path| path.0),
        identifying_files: NonEmpty::slice_or_empty(&header.signs).to_vec(),
        marker_names: marker_files.clone(),
        archive_directory: header.archive.clone().map(|path| path.0),
    };
    let mut layouts = NonEmpty::slice_or_empty(&header.items).iter().map(create_layout);
    Ok(Graph {
        layout: layouts.next().unwrap_or_else(|| create_layout(&ItemsPattern::default())),
        additional_layouts: layouts.collect(),
        rule_levels: RuleLevels::new(),
        is_reference: header.reference,
        current_item_key: header.current_in,
        name: header.name.unwrap_or_else(|| default_name.to_owned()),
        templates_directory: header
            .templates
            .map_or_else(|| RepoPath::root().join(DEFAULT_TEMPLATES_DIRECTORY), |path| path.0),
        companion_globs: header
            .companions
            .unwrap_or_else(|| DEFAULT_COMPANION_GLOBS.iter().flat_map(|glob| glob.parse()).collect()),
        edges: edges.into_iter().map(|unresolved| unresolved.edge).collect(),
        nodes,
        side_exits,
        source,
    })
}

fn ensure_within_limits(root: &yaml::Node) -> Result<(), YamlError> {
    let nodes = root.get_list("nodes");
    let count_validated = |node: &yaml::Node| {
        node.get_list("exit").iter().map(|hook| hook.get_or_self("with").get_list("validates").len()).sum::<usize>()
    };
    let count_artifact_names = |node: &yaml::Node| node.get_list("produces").len() + count_validated(node);
    let graph_limits = [
        (root.get_or_self("nodes"), nodes.len(), MAX_NODE_COUNT, "nodes"),
        (root.get_or_self("edges"), root.get_list("edges").len(), MAX_EDGE_COUNT, "edges"),
        (
            root.get_or_self("nodes"),
            nodes.iter().map(count_artifact_names).sum(),
            MAX_ARTIFACT_NAME_COUNT,
            "artifact names",
        ),
    ];
    let node_limits = nodes.iter().flat_map(|node| {
        [
            (node, node.get_list("exit").len(), MAX_ENTRIES_PER_NODE, "hooks in a node"),
            (node, count_artifact_names(node), MAX_ENTRIES_PER_NODE, "artifact names in a node"),
        ]
    });
    for (yaml, count, limit, description) in graph_limits.into_iter().chain(node_limits) {
        if count > limit {
            return Err(yaml.create_error(format!("{count} {description} are more than the limit of {limit}")));
        }
    }
    if !matches!(root.value, Value::Map(_)) {
        return Err(root.create_error("a graph is a mapping with the keys start, nodes and edges"));
    }
    Ok(())
}

fn compile_node<'a>(
    yaml: &'a yaml::Node,
    is_skippable: bool,
    all_errors: &mut Vec<YamlError>,
) -> Option<UnresolvedNode<'a>> {
    let mut errors = Vec::new();
    let unresolved =
        yaml::deserialize::<RawNode>(yaml, &mut errors).map(|raw| build_node(raw, yaml, is_skippable, &mut errors));
    let name = yaml
        .get("id")
        .and_then(yaml::Node::text)
        .map_or("a node".to_owned(), |id| format!("node {}", truncate_for_message(id)));
    all_errors.extend(prefix_errors(&name, errors));
    unresolved
}

/// Builds a node from `raw`. `is_skippable` is the graph-level default for `skippable`.
fn build_node<'a>(
    raw: RawNode,
    yaml: &'a yaml::Node,
    is_skippable: bool,
    errors: &mut Vec<YamlError>,
) -> UnresolvedNode<'a> {
    let (mut exit_hooks, mut hook_entries) = (Vec::new(), Vec::new());
    for entry in yaml.get_list("exit") {
        if let Some(hook) = compile_exit_hook(entry, raw.actor, errors) {
            exit_hooks.push(hook);
            hook_entries.push(entry);
        }
    }
    for (key, value) in PATCH_DIRECTIVE_KEYS.into_iter().filter_map(|key| Some((key, yaml.get(key)?))) {
        errors.push(value.create_error(format!("`{key}` is for settings, and for a graph with `extends`")));
    }
    // A runner's node with no exit hook is complete when its agent reports completion.
    if exit_hooks.is_empty()
        && yaml.get("entry").is_some()
        && yaml.get("exit").is_some_and(|list| matches!(&list.value, Value::List(hooks) if hooks.is_empty()))
        && raw.actor == Actor::Agent
        && !raw.terminal
    {
        exit_hooks.extend(create_not_checked_hook(yaml, "the agent's work at this node", None, None, errors));
        hook_entries.push(yaml);
    }
    let opt_in = match (raw.opt_in, raw.requires_handoff) {
        (_, true) => Some(OptInTrigger::ByHandoff),
        (true, _) => Some(OptInTrigger::BySelection),
        _ => None,
    };
    // The Python the-loop has this key on a hook.
    let hook_when_present = yaml.get_list("exit").iter().find_map(|entry| entry.get("with")?.get("whenPresent"));
    let node = Node {
        skippable: !raw.required && (raw.skippable.unwrap_or(is_skippable) || opt_in.is_some()),
        opt_in,
        when_present: raw.when_present.or_else(|| yaml::deserialize(hook_when_present?, errors)),
        id: raw.id,
        description: raw.description,
        phase: raw.phase,
        actor: raw.actor,
        produces: raw.produces,
        exit_hooks,
        optional: raw.optional,
        optional_if: raw.optional_if,
        required: raw.required,
        terminal: raw.terminal,
        span: yaml.get_or_self("id").span.clone(),
        parents: Vec::new(),
        ancestors: Vec::new(),
    };
    // Skip the check for missing entries if an entry was dropped because of its own error.
    let has_error = |value: &yaml::Node| errors.iter().any(|error| value.contains_error(error));
    let is_valid =
        !["produces", "exit", "actor", "terminal"].into_iter().filter_map(|key| yaml.get(key)).any(has_error);
    let unresolved = UnresolvedNode { node, yaml, hook_entries };
    if (unresolved.node.optional || unresolved.node.optional_if.is_some()) && unresolved.node.required {
        errors.push(yaml.get_or_self("optional").create_error("a node cannot be both optional and required"));
    }
    if is_valid {
        errors.extend(validate_node_has_checks(&unresolved));
    }
    unresolved
}

fn validate_node_has_checks(UnresolvedNode { node, yaml, hook_entries, .. }: &UnresolvedNode<'_>) -> Vec<YamlError> {
    if node.exit_hooks.is_empty() && node.actor == Actor::Agent && !node.terminal {
        return vec![
            yaml.get_or_self("id").create_error("an agent node needs an exit hook, or it would pass unchecked"),
        ];
    }
    let hooks_without_artifacts = node
        .exit_hooks
        .iter()
        .zip(hook_entries)
        .filter(|(exit_hook, _)| exit_hook.description.needs_artifacts && node.artifact_names().is_empty());
    hooks_without_artifacts
        .map(|(exit_hook, entry)| {
            entry.create_error(format!(
                "{} has nothing to check: give the node `produces`, or validate-artifacts `validates`",
                exit_hook.kind.name()
            ))
        })
        .collect()
}

fn compile_exit_hook(entry: &yaml::Node, actor: Actor, errors: &mut Vec<YamlError>) -> Option<ExitHook> {
    let (name, severity) = match entry.text() {
        Some(name) => (name.to_owned(), None),
        None => yaml::deserialize::<RawHook>(entry, errors).map(|raw| (raw.hook, raw.severity))?,
    };
    if let Some(hook) = UNSUPPORTED_HOOKS.iter().find(|hook| hook.name == name) {
        return create_not_checked_hook(entry, hook.description, hook.if_present, severity, errors);
    }
    let Some(kind) = HookKind::from_name(&name) else {
        let known_names = hooks::HOOK_KINDS.iter().flat_map(|kind| kind.names).copied();
        if !FEEDBACK_HOOKS.contains(&name.as_str()) {
            errors.push(entry.get_or_self("hook").create_error(format!(
                "unknown hook \"{}\" — {}",
                truncate_for_message(&name),
                format_suggestion(&name, known_names)
            )));
        } else if severity.is_some() {
            errors.push(
                entry.get_or_self("severity").create_error(format!("{name} finds nothing, so it can have no severity")),
            );
        } else if actor == Actor::Agent {
            errors
                .push(entry.get_or_self("hook").create_error(format!("{name} belongs on a node with `actor: human`")));
        }
        return None;
    };
    let empty_parameters = yaml::Node { value: Value::Null, span: entry.span.clone() };
    let mut parameter_errors = Vec::new();
    let hook = (kind.load)(entry.get("with").unwrap_or(&empty_parameters), &mut parameter_errors);
    errors.extend(prefix_errors(&name, parameter_errors));
    Some(ExitHook::new(kind, hook?, severity))
}

fn create_not_checked_hook(
    span_node: &yaml::Node,
    description: &str,
    if_present: Option<&str>,
    severity: Option<Severity>,
    errors: &mut Vec<YamlError>,
) -> Option<ExitHook> {
    let parameters: Vec<_> =
        [("what", description)].into_iter().chain(if_present.map(|path| ("ifPresent", path))).collect();
    let kind = HookKind::from_name("not-checked")?;
    Some(ExitHook::new(kind, (kind.load)(&span_node.create_mapping(&parameters), errors)?, severity))
}

fn compile_edge<'a>(yaml: &'a yaml::Node, all_errors: &mut Vec<YamlError>) -> Option<UnresolvedEdge<'a>> {
    let mut errors = Vec::new();
    let raw = yaml::deserialize::<RawEdge>(yaml, &mut errors);
    if raw.as_ref().is_some_and(|raw| raw.remove) {
        errors.push(yaml.get_or_self("remove").create_error("`remove` is for a graph with `extends`"));
    }
    let is_valid = errors.is_empty();
    let name = yaml
        .get("from")
        .and_then(yaml::Node::text)
        .map_or("an edge".to_owned(), |from| format!("edge from {}", truncate_for_message(from)));
    all_errors.extend(prefix_errors(&name, errors));
    raw.map(|RawEdge { from, to, on: condition, .. }| UnresolvedEdge {
        edge: Edge { from, to, condition },
        yaml,
        is_valid,
    })
}

fn prefix_errors(context: &str, errors: Vec<YamlError>) -> impl Iterator<Item = YamlError> {
    errors.into_iter().map(move |error| YamlError { message: format!("{context}: {}", error.message), ..error })
}
