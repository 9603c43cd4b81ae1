//! A repository's settings, and the graphs with those settings applied.

mod misplaced;
mod raw;
mod relaxations;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use schemars::Schema;

pub(crate) use self::misplaced::{ensure_no_misplaced_settings, is_settings_file_name};
pub(crate) use self::raw::GateOptions;
use self::raw::RawSettings;
use crate::base::diagnostic::{Error, Finding, MIB, ReadError, Result, Rule, Severity, SourceText};
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::util::text::{find_closest_match, format_suggestion, truncate_for_message};
use crate::base::vfs::FileTree;
use crate::base::yaml::{self, NonEmpty, YamlError};
use crate::model::graph::{
    self, BundledGraph, Graph, GraphConfigError, GraphSource, LAYOUT_BUNDLES, RuleLevel, RuleLevels, VARIANT_BUNDLES,
};

pub(crate) const SETTINGS_FILE: &str = ".the-loop/settings.yaml";

pub(crate) struct Settings {
    /// Empty if the repository has no settings file.
    source: Arc<SourceText>,
    root: yaml::Node,
    raw: RawSettings,
    /// The graph that `--graph` names, without the settings applied.
    graph_override: Option<Arc<Graph>>,
    /// `graph_override` with the settings applied.
    patched_graph_override: Option<Arc<Graph>>,
    /// A cache of the bundled graphs, with the settings applied.
    compiled_graphs: Mutex<HashMap<&'static str, Arc<Graph>>>,
}

pub(crate) fn generate_schema() -> Schema {
    graph::generate_schema::<RawSettings>()
}

/// Returns the source of the settings file in `tree`, which is empty if the file does not exist.
pub(crate) fn read_source(tree: &FileTree) -> Result<SourceText> {
    let path = RepoPath::root().join(SETTINGS_FILE);
    match tree.read_source(&path, &RepoPath::root(), MIB) {
        Ok(source) => Ok(source),
        Err(ReadError::NotFound) => Ok(SourceText::new(path, "")),
        Err(error) => {
            Err(Error::new(format!("{SETTINGS_FILE} could not be read: {error}"), "make it a plain YAML file"))
        }
    }
}

/// Returns `gate.base`, which is needed before there is a changeset to load settings from. `None` if it is unset or the
/// file is invalid.
pub(crate) fn read_configured_base(tree: &FileTree) -> Option<String> {
    // Errors in the file are reported when it is loaded.
    let source = tree.read_source_lossy(&RepoPath::root().join(SETTINGS_FILE), &RepoPath::root(), MIB).ok()?;
    let root = yaml::parse(source.text()).ok()?;
    root.get("gate")?.get_text("base").map(str::to_owned)
}

impl Settings {
    /// Loads and validates the settings in `tree`. `graph_override` is the graph that `--graph` names.
    pub(crate) fn load(tree: &FileTree, graph_override: Option<Arc<Graph>>) -> Result<Self> {
        Self::load_with_options(tree, graph_override, true)
    }

    /// Like [`Self::load`], but accepts unknown graph names: the base settings can refer to `graph_override` by a name
    /// that the changeset has replaced.
    pub(crate) fn load_at_base(tree: &FileTree, graph_override: Option<Arc<Graph>>) -> Result<Self> {
        Self::load_with_options(tree, graph_override, false)
    }

    fn load_with_options(
        tree: &FileTree,
        graph_override: Option<Arc<Graph>>,
        validate_graph_names: bool,
    ) -> Result<Self> {
        let source = Arc::new(read_source(tree)?);
        let root =
            yaml::parse(source.text()).map_err(|error| create_settings_error(vec![error.into_finding(&source)]))?;
        let mut errors = Vec::new();
        let raw = yaml::deserialize(&root, &mut errors).unwrap_or_default();
        let mut settings =
            Self { source, root, raw, graph_override, patched_graph_override: None, compiled_graphs: Mutex::default() };
        let mut findings = settings.patch_graphs();
        errors.extend(settings.validate_graph_keys().into_iter().filter(|_| validate_graph_names));
        errors.extend(settings.validate_default_graphs());
        errors.extend(settings.validate_rule_levels(tree)?);
        findings.extend(errors.into_iter().map(|error| error.into_finding(&settings.source)));
        findings.sort_by_key(Finding::line);
        if findings.is_empty() { Ok(settings) } else { Err(create_settings_error(Finding::deduplicate(findings))) }
    }

    pub(crate) fn text(&self) -> &str {
        self.source.text()
    }

    pub(crate) fn gate_options(&self) -> &GateOptions {
        &self.raw.gate
    }

    pub(crate) fn rule_levels(&self) -> &RuleLevels {
        &self.raw.rules
    }

    pub(crate) fn test_file_patterns(&self) -> &[PathPattern] {
        NonEmpty::slice_or_empty(&self.raw.tests.files)
    }

    /// Returns the graph that `--graph` names, with the settings applied.
    pub(crate) fn patched_graph_override(&self) -> Option<&Arc<Graph>> {
        self.patched_graph_override.as_ref()
    }

    pub(crate) fn graph_override(&self) -> Option<&Arc<Graph>> {
        self.graph_override.as_ref()
    }

    /// Returns the bundled layout that `--graph` names. `None` if there is no override, or it is a custom graph file.
    pub(crate) fn find_override_layout(&self) -> Option<&'static BundledGraph> {
        let graph_source = &self.graph_override.as_ref()?.source;
        LAYOUT_BUNDLES.iter().find(|bundle| graph_source.bundle_name == Some(bundle.name) && !graph_source.is_patched)
    }

    /// Returns the graph of `bundle`, with the settings applied.
    pub(crate) fn load_bundled_graph(&self, bundle: &BundledGraph) -> Result<Arc<Graph>> {
        let mut compiled_graphs = lock_ignoring_poison(&self.compiled_graphs);
        if let Some(graph) = compiled_graphs.get(bundle.name) {
            return Ok(Arc::clone(graph));
        }
        let graph = self.compile_graph(bundle.parse_source()?, bundle.name)?;
        Ok(Arc::clone(compiled_graphs.entry(bundle.name).or_insert(graph)))
    }

    /// Compiles `graph_source` with the settings applied.
    pub(crate) fn compile_graph(&self, graph_source: GraphSource, name: &str) -> Result<Arc<Graph>, GraphConfigError> {
        let graph = graph_source.compile_with_settings(name, &self.source)?;
        Ok(Arc::new(Graph { rule_levels: self.raw.rules.clone(), ..graph }))
    }

    pub(crate) fn adds_item_patterns_to(&self, bundle: &BundledGraph) -> bool {
        self.root.get("graphs").and_then(|graphs| graphs.get(bundle.name)?.get("items")).is_some()
    }

    /// Returns the configured graph for items of `layout_name` that do not indicate their own, if there is one.
    pub(crate) fn find_default_variant(&self, layout_name: &str) -> Option<&'static BundledGraph> {
        BundledGraph::from_name(self.raw.graphs.get(layout_name)?.default.as_deref()?)
    }

    /// Returns the reason for ignoring the item in `item_directory`, or `None` if it is not ignored.
    pub(crate) fn find_ignore_reason(&self, item_directory: &RepoPath) -> Option<&str> {
        self.raw.ignore.iter().find(|ignore| ignore.item.matches(item_directory)).map(|ignore| ignore.reason.0.as_str())
    }

    /// Returns a warning for each `ignore` entry that matches none of `item_directories`, and is not the path of a
    /// directory in `tree`.
    pub(crate) fn find_unused_ignores<'a>(
        &self,
        tree: &FileTree,
        item_directories: impl Iterator<Item = &'a RepoPath> + Clone,
    ) -> Vec<String> {
        let unused = self
            .raw
            .ignore
            .iter()
            .filter(|ignore| !item_directories.clone().any(|item_directory| ignore.item.matches(item_directory)));
        let unused = unused.filter(|ignore| tree.list_directory(&ignore.item.0).is_err());
        let format_warning = |name: &RepoPath| {
            let suggestion = find_closest_match(name.name(), item_directories.clone().map(RepoPath::name));
            let help = suggestion.map(|suggestion| format!(" — did you mean {suggestion}?")).unwrap_or_default();
            format!(
                "{SETTINGS_FILE} ignores {}, and there is no such work item{help}",
                truncate_for_message(name.as_str())
            )
        };
        unused.map(|ignore| format_warning(&ignore.item.0)).collect()
    }

    /// Applies the entries under `graphs`, and returns the errors that they cause.
    fn patch_graphs(&mut self) -> Vec<Finding> {
        let patched_bundles = BundledGraph::all().filter(|bundle| self.raw.graphs.contains_key(bundle.name));
        let mut findings: Vec<_> = patched_bundles
            .filter_map(|bundle| self.load_bundled_graph(bundle).err())
            .flat_map(|error| error.findings)
            .collect();
        self.patched_graph_override = match self.graph_override.clone() {
            Some(graph) if !self.raw.rules.is_empty() || !self.raw.graphs.is_empty() => self
                .compile_graph(graph.source.clone(), &graph.name)
                .map_err(|error| findings.extend(error.findings))
                .ok(),
            unchanged => unchanged,
        };
        findings
    }

    fn validate_graph_keys(&self) -> Vec<YamlError> {
        let override_name = self.graph_override.iter().map(|graph| graph.name.as_str());
        let known_names = BundledGraph::all().map(|bundle| bundle.name).chain(override_name);
        let mut errors = Vec::new();
        for (key, _) in self.root.get("graphs").map_or(&[][..], yaml::Node::entries) {
            if let Some(name) = key.text().filter(|name| !known_names.clone().any(|known_name| known_name == *name)) {
                let help = format_suggestion(name, known_names.clone());
                errors.push(key.create_error(format!(
                    "unknown graph \"{}\" (for one of your own, pass --graph) — {help}",
                    truncate_for_message(name)
                )));
            }
        }
        errors
    }

    fn validate_default_graphs(&self) -> Vec<YamlError> {
        let mut errors = Vec::new();
        for (layout_name, graph_patch) in &self.raw.graphs {
            let variant_names = VARIANT_BUNDLES
                .iter()
                .filter(|variant| variant.parent_layout == Some(layout_name))
                .map(|variant| variant.name);
            let known_names = variant_names.chain([layout_name.as_str()]);
            if let Some(name) =
                graph_patch.default.as_deref().filter(|name| !known_names.clone().any(|known_name| known_name == *name))
            {
                let default_node = self.root.get_or_self("graphs").get_or_self(layout_name).get_or_self("default");
                errors.push(default_node.create_error(format!(
                    "unknown graph \"{}\" — {}",
                    truncate_for_message(name),
                    format_suggestion(name, known_names)
                )));
            }
        }
        errors
    }

    fn validate_rule_levels(&self, tree: &FileTree) -> Result<Vec<YamlError>> {
        let mut errors = Vec::new();
        for (&rule, &level) in &self.raw.rules {
            let reason = match rule.severity() {
                Severity::Note => "is informational, and has no level; see `gate.requireApprovals`",
                _ if level == RuleLevel::Error || self.is_warning_rule(rule, tree)? => continue,
                _ => "is an error here, and settings cannot lower an error",
            };
            errors.push(
                self.root.get_or_self("rules").get_or_self(rule.id()).create_error(format!("{} {reason}", rule.id())),
            );
        }
        Ok(errors)
    }

    /// Whether `rule` is only a warning in some graph that might be in use. In graphs where it is an error, it remains
    /// an error.
    fn is_warning_rule(&self, rule: Rule, tree: &FileTree) -> Result<bool> {
        let is_warning_in =
            |graph: &Graph| graph.find_max_severity(rule).unwrap_or(rule.severity()) == Severity::Warning;
        if let Some(graph) = &self.patched_graph_override {
            return Ok(is_warning_in(graph));
        }
        if rule.severity() == Severity::Warning {
            return Ok(true);
        }
        let mut is_any_in_use = false;
        for bundle in LAYOUT_BUNDLES {
            if self.adds_item_patterns_to(bundle) || bundle.may_be_used_in(tree, &RepoPath::root())? {
                is_any_in_use = true;
                if self.load_bundled_graph(bundle).is_ok_and(|graph| is_warning_in(&graph)) {
                    return Ok(true);
                }
            }
        }
        Ok(!is_any_in_use
            && LAYOUT_BUNDLES.iter().flat_map(BundledGraph::compile_graph).any(|graph| is_warning_in(&graph)))
    }
}

fn create_settings_error(findings: Vec<Finding>) -> Error {
    let help =
        "`the-loop graph schema --settings` lists every key, and `the-loop explain RULE` shows the level of a rule";
    Error::new(format!("{SETTINGS_FILE} has {} error(s)", findings.len()), help).with_findings(findings)
}
