//! The inputs for evaluating the changed work items of one item root against one graph.

use super::Changeset;
use crate::analysis::discovery::ItemRoot;
use crate::analysis::evaluate::Evaluator;
use crate::analysis::gate::policy::GatePolicy;
use crate::base::diagnostic::Result;
use crate::model::graph::Graph;
use crate::model::layout::Layout;
use crate::model::settings::Settings;

pub(crate) struct LayoutContext<'a> {
    pub changeset: &'a Changeset,
    pub settings: &'a Settings,
    pub item_root: &'a ItemRoot,
    /// Loaded from the base, so that a changeset cannot relax the rules that evaluate it.
    pub evaluator: Evaluator<'a>,
    pub base_layout: Layout,
    pub head_layout: Layout,
    pub policy: &'a GatePolicy,
    pub last_node_index: Option<usize>,
}

impl<'a> LayoutContext<'a> {
    pub(crate) fn new(
        changeset: &'a Changeset,
        settings: &'a Settings,
        item_root: &'a ItemRoot,
        graph: &'a Graph,
        policy: &'a GatePolicy,
    ) -> Result<Self> {
        let mut evaluator =
            changeset.wrap_base_error(Evaluator::load_for_project(graph, &changeset.base_tree, &item_root.project))?;
        evaluator.severity_config.strict = policy.strict;
        Ok(Self {
            base_layout: changeset.wrap_base_error(item_root.declared_layout.resolve(&changeset.base_tree))?,
            head_layout: item_root.declared_layout.resolve(&changeset.head_tree)?,
            last_node_index: graph.find_node_index(policy.last_node_id.as_deref()),
            changeset,
            settings,
            item_root,
            evaluator,
            policy,
        })
    }
}
