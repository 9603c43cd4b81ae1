//! `new`: creates an item's next artifact from its template.

use super::Invocation;
use crate::analysis::evaluate::Evaluator;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::workflow::setup::{self, ArtifactSelector};

pub(crate) struct NewOutput {
    pub item_id: String,
    /// `None` if no artifact was missing.
    pub written_path: Option<RepoPath>,
}

pub(crate) fn scaffold_artifact(
    invocation: &Invocation,
    item_name: &str,
    selector: ArtifactSelector<'_>,
    is_small: bool,
) -> Result<NewOutput> {
    let repository = invocation.open_repository()?;
    let mut item_ref = repository.resolve_item_or_new(item_name)?.ensure_evaluable()?;
    if is_small {
        item_ref = repository.select_small_graph(item_ref)?;
    }
    let (evaluator, item) = (
        Evaluator::load_for_project(&item_ref.graph, &repository.tree, &item_ref.project)?,
        repository.open_item(&item_ref),
    );
    let written_path = setup::scaffold_artifact(&evaluator, &repository.root, &item, selector)?;
    let layout = item_ref.graph.layout.with_prefix(&item_ref.project);
    if layout.is_required_marker_missing(&repository.tree) {
        let marker_directory = layout.marker_directory();
        invocation
            .warnings
            .add(format!("{layout} is found only beside {marker_directory}; create that, or pass --graph each time"));
    }
    Ok(NewOutput { item_id: item.id().to_owned(), written_path })
}
