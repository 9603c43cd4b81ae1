//! The findings for a work item or an artifact that a changeset deletes.

use crate::analysis::evaluate::severity;
use crate::analysis::gate::changeset::{ItemComparison, ItemSnapshot, LayoutContext};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::model::graph::Node;

/// Reports the deleted item `base`. The finding is a warning, so that a revert passes, unless the item was rejected
/// and the changeset contains code.
pub(crate) fn check_deleted_item(
    layout: &LayoutContext<'_>,
    base: &ItemSnapshot<'_>,
    first_code_file: Option<&RepoPath>,
) -> Finding {
    let item_directory = &base.item.directory;
    let was_rejected =
        || base.log.is_corrupt() || base.verdict.all_findings().any(|finding| finding.rule == Rule::ChangesRequested);
    match first_code_file {
        _ if layout.evaluator.graph.is_reference => create_deletion_warning(item_directory, "spec is deleted"),
        Some(first_code_file) if was_rejected() => {
            create_deletion_error(item_directory, "work item that a human rejected is deleted", first_code_file)
        }
        _ => create_deletion_warning(item_directory, "work item is deleted"),
    }
}

/// Reports an artifact that the changeset deletes while also setting the key that makes it optional.
pub(crate) fn check_deleted_waived_artifact(layout: &LayoutContext<'_>, item: &ItemComparison<'_>) -> Option<Finding> {
    let (base, head) = (item.base.as_ref()?, &item.head);
    let is_waived = |node: &Node, snapshot: &ItemSnapshot<'_>| {
        node.optional_if.as_ref().is_some_and(|optional_if| optional_if.is_satisfied(&snapshot.item).unwrap_or(false))
    };
    let newly_waived_nodes =
        layout.evaluator.graph.nodes.iter().filter(|node| is_waived(node, head) && !is_waived(node, base));
    let is_deleted =
        |name: &&_| base.item.resolve_artifact(name).is_present && !head.item.resolve_artifact(name).is_present;
    let name = newly_waived_nodes.flat_map(|node| &node.produces).find(is_deleted)?;
    let summary = format!("{name} is deleted and declared optional");
    match item.first_code_file {
        Some(first_code_file) => Some(create_deletion_error(&head.item.directory, &summary, first_code_file)),
        None => Some(create_deletion_warning(&head.item.directory, &summary)),
    }
}

fn create_deletion_warning(item_directory: &RepoPath, summary: &str) -> Finding {
    Finding::new(Rule::ItemDeleted, item_directory, summary).help("nothing to do, if that is intended")
}

fn create_deletion_error(item_directory: &RepoPath, summary: &str, first_code_file: &RepoPath) -> Finding {
    let finding = Finding::new(
        Rule::ItemDeleted,
        item_directory,
        format!("{summary} by a change that has code, such as {first_code_file}"),
    );
    severity::escalate_to_error(finding.help("restore it, or delete it in a change of its own"))
}
