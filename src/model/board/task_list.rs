//! Applies an item's `tasks.md` to its work packages.

use std::collections::{BTreeMap, HashSet};

use super::declared_dependencies;
use super::package::{PackageFile, collect_checked_ids};
use crate::base::diagnostic::{Finding, Rule};
use crate::model::event_log::PackageId;
use crate::model::item::Item;
use crate::parse::markdown::Document;

pub(crate) const TASK_LIST_FILE: &str = "tasks.md";

/// Copies checked subtasks and dependencies into `packages`. Returns a warning for each package that has a heading and
/// is not in `known_ids`, or an error if the file exists and cannot be read.
pub(crate) fn apply_task_list<'a>(
    item: &Item<'_>,
    packages: &mut BTreeMap<PackageId, PackageFile>,
    known_ids: impl Iterator<Item = &'a PackageId>,
) -> Result<Vec<Finding>, Box<Finding>> {
    if packages.is_empty() || !item.contains_path(TASK_LIST_FILE) {
        return Ok(Vec::new());
    }
    let task_list = item.read_artifact(&item.directory.join(TASK_LIST_FILE))?;
    let checked_ids = collect_checked_ids(&task_list.document);
    let mut dependencies = declared_dependencies::parse_declared_dependencies(&task_list.document);
    for (id, package) in packages {
        package.mark_checked_subtasks(&checked_ids);
        if package.dependencies.is_empty() {
            package.dependencies = dependencies.remove(id).unwrap_or_default();
        }
    }
    Ok(find_undefined_packages(&task_list.document, known_ids))
}

fn find_undefined_packages<'a>(task_list: &Document, known_ids: impl Iterator<Item = &'a PackageId>) -> Vec<Finding> {
    let mut seen_numbers: HashSet<_> = known_ids.map(|id| id.number().to_owned()).collect();
    let mut warnings = Vec::new();
    for heading in task_list.headings() {
        let Some(id) = PackageId::from_title(task_list.get_heading_text(heading)) else { continue };
        let is_struck_out = task_list.source.slice(heading.span()).contains("~~");
        if seen_numbers.insert(id.number().to_owned()) && !is_struck_out {
            let message = format!("{id} has a heading in {TASK_LIST_FILE} and no file, so it is not on the board");
            let finding = task_list.source.create_finding_at(Rule::PackageInvalid, heading.span(), message);
            let help = format!("write tasks/{id}-NAME.md; if the package was dropped, strike out its heading with ~~");
            warnings.push(finding.help(help).with_subject(id.as_str()).cap_at_warning());
        }
    }
    warnings
}
