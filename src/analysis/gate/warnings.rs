//! The warnings of a gate run, which never fail it.

use std::collections::{BTreeSet, HashSet};

use super::changeset::{Changeset, GateContext, LayoutContext};
use crate::analysis::discovery::{self, members};
use crate::base::diagnostic::{Result, Warnings};
use crate::base::util::path::RepoPath;
use crate::model::approvals::SIGNERS_FILE;
use crate::model::layout::CONFIG_FILE;
use crate::model::settings::Settings;

/// Returns the warnings about templates, signers and layouts.
pub(super) fn collect_layout_warnings(context: &GateContext<'_>) -> Vec<String> {
    let (changeset, layouts) = (context.changeset, &context.layouts);
    let mut warnings = Vec::new();
    let template_directories =
        layouts.iter().map(|layout| layout.item_root.project.join(layout.evaluator.graph.templates_directory.as_str()));
    for path in template_directories
        .chain([RepoPath::root().join(SIGNERS_FILE)])
        .filter(|path| changeset.has_changes_under(path))
    {
        warnings.push(format!("{path} is read from the base; this change to it takes effect once merged"));
    }
    let layouts_by_graph = layouts.chunk_by(|a, b| a.evaluator.graph.name == b.evaluator.graph.name);
    for layout in layouts_by_graph
        .filter(|layouts| layouts.iter().all(LayoutContext::is_spec_directory_missing))
        .flat_map(<[_]>::first)
    {
        let searched_patterns = if context.item_roots.is_fallback {
            discovery::format_searched_locations(&changeset.head_tree)
        } else {
            layout.head_layout.to_string()
        };
        warnings.push(format!(
            "there is no {searched_patterns}; if work items are elsewhere, set workflow.specDir in {CONFIG_FILE}"
        ));
    }
    warnings.extend(layouts.iter().filter_map(LayoutContext::format_unrecognized_item_warning));
    warnings.dedup();
    warnings
}

/// Returns a warning for each `ignore` entry that matches nothing. This lists every item, so call it only if the
/// settings changed.
pub(super) fn collect_unused_ignore_warnings(changeset: &Changeset, settings: &Settings) -> Result<Vec<String>> {
    let mut directories = Vec::new();
    let members = members::find_members_on_disk(
        changeset.root(),
        members::MAX_MEMBER_DEPTH,
        HashSet::new(),
        &Warnings::default(),
    );
    for project in std::iter::once(RepoPath::root()).chain(members) {
        let item_roots = discovery::discover_item_roots(&changeset.head_tree, settings, &project)?;
        directories
            .extend(item_roots.iter().flat_map(|item_root| item_root.iter_item_directories(&changeset.head_tree)));
    }
    Ok(settings.find_unused_ignores(&changeset.head_tree, directories.iter()))
}

impl LayoutContext<'_> {
    /// Returns a warning about changed artifacts that are nested too deeply to belong to an item, as in a directory
    /// that groups several items.
    fn format_unrecognized_item_warning(&self) -> Option<String> {
        let (layout, tree) = (&self.head_layout, &self.changeset.head_tree);
        let changed_item_files = self
            .changeset
            .paths
            .keys()
            .filter(|path| layout.is_item_file(path.name()) && tree.get_entry_kind(path).is_ok());
        let directories: BTreeSet<_> =
            changed_item_files.filter_map(|path| layout.find_matching_directory(path)).collect();
        layout.format_non_item_warning(tree, &directories)
    }

    fn is_spec_directory_missing(&self) -> bool {
        self.changeset.head_tree.get_entry_kind(self.head_layout.parent()).is_err()
            && self.changeset.base_tree.get_entry_kind(self.base_layout.parent()).is_err()
    }
}
