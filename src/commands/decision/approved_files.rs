//! The code files that the final approval covers.

use super::DecisionRequest;
use crate::analysis::discovery::{ItemRef, Repository};
use crate::analysis::gate::{self, BaseSelector, Changeset};
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::commands::Invocation;
use crate::workflow::board::Mission;
use crate::workflow::merge::{MergeGraphs, MergeOperation, MergeOptions};

pub(super) struct ApprovedCodeFiles {
    pub changeset: Changeset,
    pub files: Vec<RepoPath>,
}

impl ApprovedCodeFiles {
    /// Returns the changed code files, or `None` if there is no base to compare with, as outside git. The approval then
    /// covers no code.
    pub(crate) fn collect(
        invocation: &Invocation,
        repository: &Repository,
        item: &ItemRef,
        request: &DecisionRequest,
        has_board: bool,
    ) -> Result<Option<Self>> {
        let find_checkout_changeset = |base| {
            Changeset::from_working_tree(&repository.root, base, &invocation.ci_variables, &request.output_files)
        };
        let changeset = match request.base.as_deref() {
            Some(base) => find_checkout_changeset(BaseSelector::Named(base))?,
            None => {
                let lane_changeset =
                    if has_board { find_unmerged_changeset(invocation, repository, item) } else { Ok(None) };
                match lane_changeset.transpose().unwrap_or_else(|| find_checkout_changeset(BaseSelector::RemoteOrLocal))
                {
                    Ok(changeset) => changeset,
                    Err(error) => {
                        invocation.warnings.add(format!("this approval covers no code: {error}"));
                        return Ok(None);
                    }
                }
            }
        };
        if request.base.is_none() && changeset.base.name == "HEAD" {
            invocation
                .warnings
                .add("no base was found, so this approval covers only uncommitted code; name one with --base");
        }
        Ok(Some(Self { files: gate::list_changed_code_files(&changeset, &repository.settings)?, changeset }))
    }
}

/// Returns the changeset that `merge` would apply, since a mission's code is in its lanes. Returns `None` if the merge
/// cannot be computed or changes nothing.
fn find_unmerged_changeset(
    invocation: &Invocation,
    repository: &Repository,
    item: &ItemRef,
) -> Result<Option<Changeset>> {
    let mission = Mission::open(repository.root.clone(), item.directory.clone(), invocation.warnings.clone())?;
    let graphs = MergeGraphs { graph: &item.graph, graph_override: repository.settings.graph_override() };
    let Ok(merge) = MergeOperation::new(&mission, graphs, MergeOptions::default()) else { return Ok(None) };
    let Some((base, head)) = merge.predict_result_commit()? else { return Ok(None) };
    let changeset = Changeset::from_commits(&repository.root, &base, &head)?;
    // An empty changeset means that there are no lanes, and that the work was done in the checkout.
    Ok((!changeset.paths.is_empty()).then_some(changeset))
}
