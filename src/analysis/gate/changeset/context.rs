//! The immutable inputs of the gate's rules under one set of settings.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::changed_items::find_changed_items;
use super::{ActiveItemRoots, ChangedItem, Changeset, ItemStatus, LayoutContext};
use crate::analysis::evaluate::severity::SeverityConfig;
use crate::analysis::gate::policy::GatePolicy;
use crate::base::diagnostic::Result;
use crate::base::util::path::RepoPath;
use crate::model::settings::Settings;

pub(crate) struct GateContext<'a> {
    pub changeset: &'a Changeset,
    pub settings: &'a Settings,
    pub policy: &'a GatePolicy,
    pub severity_config: SeverityConfig,
    pub item_roots: &'a ActiveItemRoots,
    /// One layout for each of `item_roots`.
    pub layouts: Vec<LayoutContext<'a>>,
    /// The changed items of each of `layouts`.
    changed_items: Vec<Vec<ChangedItem>>,
    /// `None` if the changeset contains no code.
    pub first_code_file: Option<RepoPath>,
    code_files: OnceLock<Vec<RepoPath>>,
}

impl<'a> GateContext<'a> {
    pub(crate) fn new(
        changeset: &'a Changeset,
        settings: &'a Settings,
        policy: &'a GatePolicy,
        item_roots: &'a ActiveItemRoots,
    ) -> Result<Self> {
        let layouts = item_roots
            .iter()
            .map(|item_root| LayoutContext::new(changeset, settings, item_root, &item_root.graph, policy))
            .collect::<Result<Vec<_>>>()?;
        let changed_items = find_distinct_changed_items(&layouts)?;
        let first_code_file = filter_code_paths(changeset, &layouts, &changed_items).next();
        Ok(Self {
            changeset,
            settings,
            policy,
            severity_config: SeverityConfig { rule_levels: settings.rule_levels().clone(), strict: policy.strict },
            item_roots,
            layouts,
            changed_items,
            first_code_file,
            code_files: OnceLock::new(),
        })
    }

    /// Returns each layout with its changed items.
    pub(crate) fn iter_layouts(&self) -> impl Iterator<Item = (&LayoutContext<'a>, &[ChangedItem])> {
        self.layouts.iter().zip(self.changed_items.iter().map(Vec::as_slice))
    }

    /// Returns the changed files that count as code. The first call classifies every changed path.
    pub(crate) fn code_files(&self) -> &[RepoPath] {
        self.code_files.get_or_init(|| filter_code_paths(self.changeset, &self.layouts, &self.changed_items).collect())
    }
}

fn filter_code_paths(
    changeset: &Changeset,
    layouts: &[LayoutContext<'_>],
    changed_items: &[Vec<ChangedItem>],
) -> impl Iterator<Item = RepoPath> {
    let is_code = |path: &&RepoPath| {
        layouts.iter().zip(changed_items.iter()).all(|(layout, changed_items)| layout.is_code(path, changed_items))
    };
    changeset.paths.keys().filter(is_code).cloned()
}

/// Returns the changed items of each of `layouts`. A directory that two item roots contain is listed once, as a renamed
/// item if one of them detects a rename.
fn find_distinct_changed_items(layouts: &[LayoutContext<'_>]) -> Result<Vec<Vec<ChangedItem>>> {
    let find_items = |layout: &LayoutContext<'_>| {
        find_changed_items(layout.changeset, &layout.evaluator, &layout.base_layout, &layout.head_layout)
    };
    let mut items_by_layout = layouts.iter().map(find_items).collect::<Result<Vec<_>>>()?;
    let is_renamed = |item: &ChangedItem| matches!(item.status, ItemStatus::Renamed { .. });
    let create_key =
        |layout: &LayoutContext<'_>, item: &ChangedItem| (layout.item_root.graph.name.clone(), item.directory.clone());
    let mut seen_keys: HashSet<(String, RepoPath)> = HashSet::new();
    for (layout, changed_items) in layouts.iter().zip(&items_by_layout) {
        seen_keys.extend(changed_items.iter().filter(|item| is_renamed(item)).map(|item| create_key(layout, item)));
    }
    for (layout, changed_items) in layouts.iter().zip(&mut items_by_layout) {
        changed_items.retain(|item| is_renamed(item) || seen_keys.insert(create_key(layout, item)));
    }
    Ok(items_by_layout)
}
