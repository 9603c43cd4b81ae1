//! Determines whether an OpenSpec delta specifies a change to a main spec. If so, the delta is evaluated instead.

use std::collections::{BTreeSet, HashSet};

use crate::analysis::gate::changeset::LayoutContext;
use crate::base::util::path::RepoPath;
use crate::model::item::Item;
use crate::model::spec::diff::{ChangeKind, SpecChange, compute_fingerprint};
use crate::model::spec::openspec::{Delta, DeltaFile};
use crate::model::spec::outline;

/// The requirements that OpenSpec deltas remove or modify, each keyed by the path of its main spec.
#[derive(Default)]
pub(super) struct DeltaChanges {
    removed: HashSet<(RepoPath, String)>,
    modified: HashSet<(RepoPath, String)>,
    /// The fingerprints of the requirement texts in the deltas.
    text_fingerprints: HashSet<(RepoPath, u64)>,
}

/// Collects the deltas for `capability_directory` from the `changes` directory beside the main specs: the open
/// ones, and those that the changeset archives or deletes.
pub(super) fn collect_delta_changes(layout: &LayoutContext<'_>, capability_directory: &RepoPath) -> DeltaChanges {
    let main_specs_directory = layout.head_layout.parent();
    let changes_directory = main_specs_directory.parent().unwrap_or_default().join("changes");
    let change_entries = layout.changeset.head_tree.list_directory(&changes_directory).unwrap_or_default();
    let open_spec_directories = change_entries
        .iter()
        .filter(|entry| entry.name != "archive")
        .map(|entry| changes_directory.join(&entry.name).join("specs"));
    let mut files: BTreeSet<_> = open_spec_directories
        .flat_map(|spec_directory| {
            layout.changeset.head_tree.walk_files(&spec_directory.join(capability_directory.name())).unwrap_or_default()
        })
        .collect();
    files.extend(layout.changeset.iter_changes_under(&changes_directory).map(|(path, _)| path.clone()));
    let mut delta_changes = DeltaChanges::default();
    for path in files {
        let Some((change_name, file)) =
            path.strip_prefix(&changes_directory).and_then(|relative_path| relative_path.split_once("/specs/"))
        else {
            continue;
        };
        let main_spec_path = main_specs_directory.join(file);
        let tree = if layout.changeset.head_tree.get_entry_kind(&path).is_ok() {
            &layout.changeset.head_tree
        } else {
            &layout.changeset.base_tree
        };
        if main_spec_path.is_within(capability_directory)
            && let Ok(delta) = Item::new(tree, changes_directory.join(change_name)).read_artifact(&path)
        {
            let delta = DeltaFile::parse(delta);
            let Delta { removed, renamed, modified, .. } = delta.delta();
            // The diff may not match a requirement that is both renamed and rewritten, so its old name counts as
            // removed.
            let rewritten = renamed
                .iter()
                .filter(|rename| modified.iter().any(|requirement| requirement.name.text == rename.to.text));
            let removed_names = removed.iter().chain(rewritten.map(|rename| &rename.from));
            delta_changes.removed.extend(removed_names.map(|name| (main_spec_path.clone(), name.text.to_owned())));
            delta_changes
                .modified
                .extend(modified.iter().map(|requirement| (main_spec_path.clone(), requirement.name.text.to_owned())));
            delta_changes.text_fingerprints.extend(
                outline::parse_delta_entries(&delta)
                    .iter()
                    .map(|entry| (main_spec_path.clone(), compute_fingerprint(&entry.text))),
            );
        }
    }
    delta_changes
}

impl DeltaChanges {
    pub(crate) fn covers_change(&self, change: &SpecChange) -> bool {
        let entry = &change.entry;
        let contains_name = |names: &HashSet<_>, name: &Option<String>| {
            name.clone().is_some_and(|name| names.contains(&(entry.path.clone(), name)))
        };
        match change.kind {
            ChangeKind::Weakened => {
                self.text_fingerprints.contains(&(entry.path.clone(), compute_fingerprint(&entry.text)))
            }
            _ => {
                contains_name(&self.removed, &entry.id)
                    || contains_name(&self.removed, &entry.parent_id)
                    || contains_name(&self.modified, &entry.parent_id)
            }
        }
    }
}
