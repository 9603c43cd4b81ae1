//! Chooses the directory and the initial graph of a new work item.

use std::path::Path;

use super::item_lookup::parse_ticket_directory;
use super::{ItemRef, ItemRoot, Repository, members};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_with_commas, truncate_for_message};
use crate::model::graph::{BundledGraph, LAYOUT_BUNDLES};

impl Repository {
    /// Returns the existing item that `query` identifies, or else the location of a new item with that name.
    pub(crate) fn resolve_item_or_new(&self, query: &str) -> Result<ItemRef> {
        let ticket_directory = parse_ticket_directory(query);
        let query = ticket_directory.as_deref().unwrap_or(query);
        // `104` is an abbreviation, but `login` is more likely a new item than a part of `12-login-form`.
        let is_abbreviation = query.contains(|c: char| c.is_ascii_digit() || "/.".contains(c));
        let is_path = query.contains('/');
        // If the root has no item, `query` refers to a member's item of that name, not to the first item of a new
        // layout.
        let has_no_item = self.item_roots.iter().all(|item_root| item_root.candidates.is_empty()) && self.is_at_root();
        let is_in_scope = |item: &ItemRef| {
            is_path || (has_no_item && item.directory.name() == query) || self.is_current_project(&item.project)
        };
        if (is_abbreviation
            || has_no_item
            || self
                .list_item_directories(self.iter_work_item_roots())
                .iter()
                .any(|(_, directory)| directory.name() == query))
            && let Some(existing_item) = self.find_item(query)?.filter(is_in_scope)
        {
            return Ok(existing_item);
        }
        let paths: Vec<_> = [self.resolve_repo_path(Path::new(query)), RepoPath::parse(query)]
            .into_iter()
            .flatten()
            .filter(|_| is_path)
            .collect();
        let mut item_roots = self.item_roots.clone();
        for member in members::infer_members_from_paths(paths.iter()) {
            item_roots.extend(self.discover_roots_or_default(&member)?);
        }
        let locations = item_roots.iter().filter(|item_root| !item_root.graph.is_reference).filter_map(|item_root| {
            let mut directories = paths.iter().cloned().chain(item_root.layout.parent().resolve_relative(query));
            Some((item_root, directories.find(|directory| self.is_valid_item_directory(item_root, directory))?))
        });
        match locations.collect::<Vec<_>>().as_slice() {
            [] => Err(Error::new(
                format!("\"{}\" cannot name a work item in {}", truncate_for_message(query), self.format_layouts()),
                self.format_name_help(&paths),
            )),
            [(first_root, directory), others @ ..]
                if first_root.graph.name == BundledGraph::DEFAULT.name
                    || others.iter().all(|(other, _)| other.graph.name == first_root.graph.name) =>
            {
                self.locate_for_evaluation(first_root, directory.clone())
            }
            candidates => Err(Error::new(
                format!("a new item could go in any of {}", self.format_layouts()),
                format!(
                    "choose with --graph: {}",
                    join_with_commas(candidates.iter().map(|(item_root, _)| &item_root.graph.name))
                ),
            )),
        }
    }

    /// Returns the new `item` with the graph that its layout defines for `new --small`.
    pub(crate) fn select_small_graph(&self, item: ItemRef) -> Result<ItemRef> {
        let item_roots = self.discover_roots_or_default(&item.project)?;
        let variants = item_roots
            .iter()
            .find(|item_root| item_root.layout.find_matching_directory(&item.directory).is_some())
            .and_then(|item_root| item_root.variants.as_ref());
        let Some(bundle) = variants.and_then(|variants| BundledGraph::from_name(variants.small_graph.as_deref()?))
        else {
            return Err(Error::new(
                format!("graph {} has no lighter process for small work", item.graph.name),
                "leave out --small",
            ));
        };
        if self.tree.list_directory(&item.directory).is_ok_and(|files| !files.is_empty())
            && item.graph.name != bundle.name
        {
            return Err(Error::new(
                format!("{} was already started with graph {}", item.directory, item.graph.name),
                "leave out --small",
            ));
        }
        Ok(ItemRef { graph: self.settings.load_bundled_graph(bundle)?, ..item })
    }

    /// Returns whether `directory` has a portable name, and matches the layout of `item_root` or is in one of its
    /// groups.
    fn is_valid_item_directory(&self, item_root: &ItemRoot, directory: &RepoPath) -> bool {
        let name = directory.name();
        let is_portable = !name.starts_with(['-', '.'])
            && name.trim() == name
            && !name.contains(|c: char| c.is_control() || "\\:*?\"<>|".contains(c));
        let is_group = |parent: RepoPath| {
            item_root.layout.matches_directory(&parent) && item_root.layout.is_group(&self.tree, &parent)
        };
        is_portable
            && !item_root.layout.is_group(&self.tree, directory)
            && (item_root.layout.matches_directory(directory) || directory.parent().is_some_and(is_group))
    }

    /// Returns help for an item name that matches no layout in use. One of `paths` may match a layout that has no item
    /// yet.
    fn format_name_help(&self, paths: &[RepoPath]) -> String {
        let mut bundled_graphs =
            LAYOUT_BUNDLES.iter().filter(|bundle| bundle.parent_layout.is_none()).flat_map(BundledGraph::compile_graph);
        match bundled_graphs.find(|graph| paths.iter().any(|path| graph.layout.matches_directory(path))) {
            Some(intended_graph) if self.iter_default_graphs().all(|graph| graph.name != intended_graph.name) => {
                format!("to begin that layout here, add --graph {}", intended_graph.name)
            }
            _ => "use a plain directory name, such as issue-12".to_owned(),
        }
    }
}
