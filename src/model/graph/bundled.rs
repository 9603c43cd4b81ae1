//! The graphs that ship in the binary, each with its manifest and templates.

use super::compiler::compile_graph_source;
use super::{Graph, GraphConfigError, GraphSource, patch};
use crate::base::diagnostic::{ReadError, Result, SourceText};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::layout;
use crate::model::templates::{Template, TemplateSource};

#[derive(Debug)]
pub struct BundledGraph {
    pub name: &'static str,
    /// The name of the layout that this graph belongs to. `None` if the graph is itself a layout.
    pub parent_layout: Option<&'static str>,
    /// The YAML rules that select a variant graph for an item.
    pub variant_rules: Option<&'static str>,
    marker_directory: &'static str,
    /// The first component of the path to the items.
    pub top_directory: &'static str,
    graph_yaml: &'static str,
    manifest_yaml: &'static str,
    templates: &'static [TemplateSource],
}

/// Defines a bundled graph. Templates are grouped by their subdirectory of `templates/`, because graphs share some.
macro_rules! bundle {
    ($name:literal $(, $directory:literal: [$($template:literal),*])*) => {
        BundledGraph {
            name: $name,
            parent_layout: None,
            variant_rules: None,
            marker_directory: "docs/specs",
            top_directory: "docs",
            graph_yaml: include_str!(concat!("../../../graph/", $name, ".yaml")),
            manifest_yaml: include_str!(concat!("../../../templates/", $name, "/manifest.yaml")),
            templates: &[$($(($template, include_str!(concat!("../../../templates/", $directory, "/", $template))),)*)*],
        }
    };
}

const PDLC: BundledGraph = BundledGraph {
    variant_rules: Some(include_str!("../../../graph/pdlc.variants.yaml")),
    ..bundle!("pdlc", "pdlc": ["brainstorm.md", "requirements.md", "bugfix.md", "design.md", "tasks.md", "execution-log.md"])
};

/// The graphs that are detected by their marker directories.
pub const LAYOUT_BUNDLES: &[BundledGraph] = &[
    PDLC,
    bundle!("spec-kit", "spec-kit": ["spec.md", "plan.md", "tasks.md", "checklists/requirements.md"])
        .with_directories(".specify", "specs"),
    bundle!("kiro", "kiro": ["requirements.md", "bugfix.md", "design.md", "tasks.md"])
        .with_directories(".kiro/specs", ".kiro"),
    BundledGraph {
        variant_rules: Some(include_str!("../../../graph/openspec.variants.yaml")),
        ..bundle!("openspec", "openspec": ["proposal.md", "specs/capability/spec.md", "design.md", "tasks.md"])
    }
    .with_directories("openspec/changes", "openspec"),
    bundle!("openspec-specs").with_directories("openspec/specs", "openspec").with_parent_layout("openspec"),
    bundle!("spec-kitty", "spec-kitty": ["spec.md", "plan.md", "tasks.md", "tasks/WP01-first.md"])
        .with_directories("kitty-specs", "kitty-specs"),
];

/// The graphs that an item can use instead of its layout's own graph.
pub(crate) const VARIANT_BUNDLES: &[BundledGraph] = &[
    bundle!("pdlc-11",
        "pdlc": ["brainstorm.md", "requirements.md", "bugfix.md", "design.md", "tasks.md", "execution-log.md"],
        "pdlc-work-item-loop": ["testing-plan.md"])
    .with_parent_layout("pdlc"),
    bundle!("pdlc-work-item-loop",
    "pdlc": ["brainstorm.md", "requirements.md", "bugfix.md", "design.md", "tasks.md"],
    "pdlc-work-item-loop": [
        "testing-plan.md", "evidence/design-critic-review.md", "evidence/spec-explainer.md",
        "evidence/verification.md", "evidence/self-review.md", "evidence/critic-review.md",
        "evidence/security-review.md", "evidence/explainer.md", "evidence/final-validation.md",
        "evidence/documentation.md", "evidence/pull-requests.md"
    ])
    .with_parent_layout("pdlc"),
    bundle!("pdlc-contribution-loop",
    "pdlc-contribution-loop": ["contribution.md"],
    "pdlc-work-item-loop": [
        "evidence/verification.md", "evidence/self-review.md", "evidence/critic-review.md",
        "evidence/security-review.md", "evidence/pull-requests.md"
    ])
    .with_parent_layout("pdlc"),
    bundle!("pdlc-small", "pdlc-small": ["contribution.md"]).with_parent_layout("pdlc"),
    bundle!("pdlc-adhoc-loop").with_parent_layout("pdlc"),
    bundle!("pdlc-review-loop").with_parent_layout("pdlc"),
    bundle!("pdlc-pr-loop",
    "pdlc-work-item-loop": [
        "evidence/self-review.md", "evidence/critic-review.md", "evidence/security-review.md",
        "evidence/pull-requests.md"
    ])
    .with_parent_layout("pdlc"),
];

impl BundledGraph {
    /// The graph used when none is named.
    pub const DEFAULT: &'static Self = &PDLC;

    const fn with_directories(self, marker_directory: &'static str, top_directory: &'static str) -> Self {
        Self { marker_directory, top_directory, ..self }
    }

    const fn with_parent_layout(self, parent_layout: &'static str) -> Self {
        Self { parent_layout: Some(parent_layout), ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        LAYOUT_BUNDLES.iter().chain(VARIANT_BUNDLES)
    }

    pub fn from_name(name: &str) -> Option<&'static Self> {
        Self::all().find(|bundle| bundle.name == name)
    }

    /// Returns the bundle of the parent layout, or `self` if there is none.
    pub fn layout_bundle(&self) -> &Self {
        self.parent_layout.and_then(Self::from_name).unwrap_or(self)
    }

    /// Returns the bundle that provides the manifest and templates for `graph`, or the default if `graph` extends no
    /// bundled graph.
    pub fn from_graph(graph: &Graph) -> &'static Self {
        Self::from_name(graph.source.bundle_name.unwrap_or(&graph.name)).unwrap_or(Self::DEFAULT)
    }

    pub fn compile_graph(&self) -> Result<Graph, GraphConfigError> {
        compile_graph_source(self.parse_source()?, self.name)
    }

    pub fn parse_source(&self) -> Result<GraphSource, GraphConfigError> {
        let mut source =
            GraphSource::parse(SourceText::from_named_text(&format!("graph/{}.yaml", self.name), self.graph_yaml))?;
        if let Some(base) = source.root.get_text("extends").and_then(Self::from_name) {
            source = patch::extend_graph(base.parse_source()?, &source)?;
        }
        Ok(GraphSource { bundle_name: Some(self.name), is_patched: false, ..source })
    }

    /// Whether the marker directory exists, or might exist, under `project_directory` in `tree`.
    pub fn may_be_used_in(&self, tree: &FileTree, project_directory: &RepoPath) -> Result<bool> {
        let directory = layout::resolve_spec_directory(tree, &project_directory.join(self.marker_directory))?;
        Ok(!matches!(tree.resolve_symlinks(&directory, &RepoPath::root()), Err(ReadError::NotFound)))
    }

    /// Returns the directory that indicates that a repository uses this layout. It is stored outside the graph, so that
    /// unused graphs are never parsed.
    pub fn marker_directory(&self) -> RepoPath {
        RepoPath::root().join(self.marker_directory)
    }

    pub fn manifest_source(&self) -> SourceText {
        SourceText::from_named_text(&format!("templates/{}/manifest.yaml", self.name), self.manifest_yaml)
    }

    pub fn load_templates(&self) -> Result<Vec<Template>> {
        Template::load_bundled(&format!("templates/{}", self.name), self.templates)
    }
}
