//! Computes a verdict from a graph and a work item's files, event log and board. This module never calls git.

mod decisions;
mod diff;
mod missing_ids;
mod node_verdict;
mod nodes;
mod runner_state;
mod scaffold;
pub(crate) mod severity;
mod started;
mod trace;
mod verdict;

pub(crate) use decisions::format_approval_help;
pub use diff::ItemRevision;
pub(crate) use diff::SpecDiff;
pub use node_verdict::NodeStatus;
pub(crate) use node_verdict::NodeVerdict;
pub(crate) use scaffold::ArtifactScaffold;
pub(crate) use trace::ItemTrace;
pub(crate) use verdict::{FailOn, Verdict};

use self::severity::SeverityConfig;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::approvals::ApprovalVerifier;
use crate::model::graph::{BundledGraph, Graph};
pub(crate) use crate::model::hooks::TaskCounts;
use crate::model::spec::Project;
use crate::model::templates::{Boilerplate, Template};

/// Evaluates work items against a graph, with the templates, signers and rule levels of one tree.
pub struct Evaluator<'graph> {
    pub graph: &'graph Graph,
    pub project: Project,
    pub severity_config: SeverityConfig,
    pub approvals: ApprovalVerifier<'graph>,
    /// The repository's templates, followed by the bundled ones.
    pub templates: Vec<Template>,
    pub boilerplate: Boilerplate,
}

impl<'graph> Evaluator<'graph> {
    pub fn load(graph: &'graph Graph, tree: &FileTree) -> Result<Self> {
        Self::load_for_project(graph, tree, &RepoPath::root())
    }

    /// Loads an evaluator for the items of the project in `project_directory`, which has its own templates.
    pub fn load_for_project(graph: &'graph Graph, tree: &FileTree, project_directory: &RepoPath) -> Result<Self> {
        let mut templates =
            Template::load_from_tree(tree, &project_directory.join(graph.templates_directory.as_str()))?;
        templates.extend(BundledGraph::from_graph(graph).load_templates()?);
        let boilerplate = Boilerplate::from_templates(&templates);
        Ok(Self {
            graph,
            project: Project::new(project_directory.clone(), graph.layout.archive_directory.as_ref()),
            severity_config: SeverityConfig { rule_levels: graph.rule_levels.clone(), strict: false },
            approvals: ApprovalVerifier::load(graph, tree)?,
            templates,
            boilerplate,
        })
    }
}
