//! Sorts work packages by their dependencies, and reports unknown dependencies and cycles.

use std::collections::BTreeSet;

use super::{Board, WorkPackage};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::sort;
use crate::base::util::text::{format_suggestion, join_with_commas};
use crate::model::event_log::PackageId;

impl Board {
    /// Returns the packages in dependency order, with ties ordered by id. Packages that are in a cycle, or depend on
    /// one, are omitted.
    pub fn sort_topologically(&self) -> Vec<&WorkPackage> {
        let list_dependency_indexes = |package: &WorkPackage| {
            package.file.dependencies.iter().filter_map(|id| self.find_package_index(id)).collect()
        };
        let dependency_indexes: Vec<BTreeSet<usize>> = self.packages.iter().map(list_dependency_indexes).collect();
        sort::sort_topologically(&dependency_indexes)
            .into_iter()
            .map(|package_index| &self.packages[package_index])
            .collect()
    }

    /// Yields the direct dependencies of `package` that exist on the board.
    pub fn iter_dependencies<'a>(&'a self, package: &'a WorkPackage) -> impl Iterator<Item = &'a WorkPackage> {
        package.file.dependencies.iter().filter_map(|id| self.get_package(id))
    }

    pub fn collect_transitive_dependencies<'a>(&'a self, package: &'a WorkPackage) -> BTreeSet<&'a PackageId> {
        let (mut dependency_ids, mut pending) = (BTreeSet::new(), vec![package]);
        while let Some(next) = pending.pop() {
            pending.extend(self.iter_dependencies(next).filter(|dependency| dependency_ids.insert(&dependency.id)));
        }
        dependency_ids
    }

    /// Formats each dependency of `package` that is not approved or done, with its lane.
    pub fn list_unmet_dependencies(&self, package: &WorkPackage) -> Vec<String> {
        let format_if_unmet = |id: &PackageId| match self.get_package(id).map(WorkPackage::lane) {
            Some(lane) if lane.is_accepted() => None,
            Some(lane) => Some(format!("{id} ({lane})")),
            None => Some(format!("{id} (no such package)")),
        };
        package.file.dependencies.iter().filter_map(format_if_unmet).collect()
    }

    /// Returns a finding for each unknown dependency, and one for each cycle.
    pub fn check_dependencies(&self) -> Vec<Finding> {
        let create_finding = |package: &WorkPackage, rule, message: String| {
            package
                .create_finding(self, rule, message.clone())
                .with_span(package.file.dependencies_span.clone())
                .with_subject(message)
        };
        let mut errors = Vec::new();
        for package in &self.packages {
            for unknown_id in package.file.dependencies.iter().filter(|id| self.get_package(id).is_none()) {
                let help = format_suggestion(
                    unknown_id.as_str(),
                    self.packages.iter().take(100).map(|known| known.id.as_str()),
                );
                let message = format!("{} depends on {unknown_id}, and there is no such package", package.id);
                errors.push(create_finding(package, Rule::DependencyUnknown, message).help(help));
            }
        }
        let sorted_ids: BTreeSet<_> = self.sort_topologically().into_iter().map(|package| &package.id).collect();
        let mut visited = BTreeSet::new();
        for start in self.packages.iter().filter(|package| !sorted_ids.contains(&package.id)) {
            // Each unsorted package depends on another unsorted package, so following those dependencies must reach a
            // cycle.
            let find_unsorted_dependency =
                |package| self.iter_dependencies(package).find(|dependency| !sorted_ids.contains(&dependency.id));
            let dependency_chain = std::iter::successors(Some(start), |package| find_unsorted_dependency(package));
            let path: Vec<_> = dependency_chain.take_while(|package| visited.insert(&package.id)).collect();
            let cycle_start = path.last().and_then(|last| find_unsorted_dependency(last));
            let cycle: Vec<_> = path
                .into_iter()
                .skip_while(|package| cycle_start.is_none_or(|cycle_start| cycle_start.id != package.id))
                .collect();
            if let Some(first) = cycle.first() {
                let ids =
                    join_with_commas(cycle.iter().chain([first]).map(|package| &package.id)).replace(", ", " -> ");
                let finding = create_finding(first, Rule::DependencyCycle, format!("dependency cycle: {ids}"));
                errors.push(finding.help("remove one of those dependencies, or merge the packages into one"));
            }
        }
        errors
    }
}
