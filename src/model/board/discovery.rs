//! Finds the files under `tasks/` that define work packages.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::package::{self, ID_KEYS, OWNED_FILES_KEY, PackageFile, TASKS_DIRECTORY};
use super::parse_cycle_number;
use crate::base::diagnostic::{Finding, ReadError, Rule};
use crate::base::util::path::{RepoPath, is_markdown};
use crate::model::event_log::PackageId;
use crate::model::item::{Artifact, Item};

type PackageFilesById = BTreeMap<PackageId, PackageFile>;

/// A Markdown file that is not at the conventional path, `tasks/WP01-NAME.md`.
struct CandidatePackageFile {
    file: Rc<Artifact>,
    id: Option<PackageId>,
    /// The front matter has keys that only a package uses, so the file is not a note about one.
    is_definition: bool,
}

/// Returns every file below the item's `tasks` directory. A directory that cannot be listed is added to `errors`.
pub(crate) fn list_files(item: &Item<'_>, errors: &mut Vec<Finding>) -> Vec<RepoPath> {
    let directory = item.directory.join(TASKS_DIRECTORY);
    let mut report_error = |path: RepoPath, cause: &str| {
        let finding =
            Finding::new(Rule::ArtifactUnreadable, &path, format!("work packages could not be listed: {cause}"));
        errors.push(finding.help("make it, and each directory in it, a readable directory").unread_paths(vec![path]));
    };
    let listing = item
        .tree
        .resolve_symlinks(&directory, &item.directory)
        .and_then(|real_directory| Ok((item.tree.walk_files(&real_directory)?, real_directory)));
    let (files, real_directory) = match listing {
        Ok(listing) => listing,
        Err(ReadError::NotFound) => return Vec::new(),
        Err(error) => {
            report_error(directory, &error.to_string());
            return Vec::new();
        }
    };
    let mut paths = Vec::new();
    for file in files {
        let path = directory.join(file.strip_prefix(&real_directory).unwrap_or(file.name()));
        if !is_markdown(file.name()) && item.tree.may_be_directory(&file) {
            report_error(path, "path is a symbolic link that does not resolve to a file");
        } else {
            paths.push(path);
        }
    }
    paths
}

/// `paths` is the result of [`list_files`].
pub(crate) fn read_packages(item: &Item<'_>, paths: &[RepoPath], errors: &mut Vec<Finding>) -> PackageFilesById {
    let directory = item.directory.join(TASKS_DIRECTORY);
    let mut packages = PackageFilesById::new();
    let mut other_paths = Vec::new();
    for path in paths {
        match PackageId::from_file_name(path.name()).filter(|_| path.parent().as_ref() == Some(&directory)) {
            Some(id) => add_package(item, path, id, &mut packages, errors),
            None => other_paths.push(path),
        }
    }
    other_paths.retain(|path| may_define_package(path, &directory, &packages));

    // These are reported only if the item has packages, because `tasks/` may otherwise have an unrelated use.
    let mut unidentified = Vec::new();
    let mut candidates = Vec::new();
    for path in other_paths {
        let id_in_path = PackageId::from_file_name(path.name()).or_else(|| find_directory_id(path, &directory));
        match read_candidate(item, path, id_in_path.clone()) {
            Ok(candidate) => candidates.push(candidate),
            Err(error) if id_in_path.is_some() => errors.push(*error),
            Err(error) => unidentified.push(*error),
        }
    }
    candidates.sort_by_key(|candidate| !candidate.is_definition);
    for CandidatePackageFile { file, id, is_definition } in candidates {
        match id {
            Some(id) if is_definition || !packages.contains_key(&id) => {
                add_package(item, &file.path, id, &mut packages, errors);
            }
            None if is_definition => unidentified.push(
                Finding::new(Rule::PackageInvalid, &file.path, "work package has no id")
                    .help("add `work_package_id`, such as WP01, to its front matter, or move the file out of tasks/"),
            ),
            _ => {}
        }
    }
    if !packages.is_empty() {
        errors.append(&mut unidentified);
    }
    packages
}

fn add_package(
    item: &Item<'_>,
    path: &RepoPath,
    id: PackageId,
    packages: &mut PackageFilesById,
    errors: &mut Vec<Finding>,
) {
    let (id, package) =
        item.read_artifact(path).and_then(|file| package::parse_package_file(&file, &id)).unwrap_or_else(|error| {
            errors.push(*error);
            (id, PackageFile { path: Some(path.clone()), ..PackageFile::default() })
        });
    match packages.get(&id).and_then(|first_definition| {
        first_definition.path.as_ref()?.strip_prefix(&item.directory.join(TASKS_DIRECTORY))
    }) {
        Some(first_definition) => errors.push(
            Finding::new(Rule::PackageInvalid, path, format!("{id} is also defined by {first_definition}"))
                .help("give each package an id of its own, in its file's name and its work_package_id")
                .with_subject(id.as_str()),
        ),
        None => drop(packages.insert(id, package)),
    }
}

/// The directory of a known package contains its reviews and notes. There, only a file named after a new id counts.
fn may_define_package(path: &RepoPath, tasks_directory: &RepoPath, packages: &PackageFilesById) -> bool {
    let is_in_package_directory = find_directory_id(path, tasks_directory).is_some_and(|id| packages.contains_key(&id));
    let has_new_id = PackageId::from_file_name(path.name()).is_some_and(|id| !packages.contains_key(&id));
    is_markdown(path.name())
        && parse_cycle_number(&path.name().to_lowercase()).is_none()
        && (has_new_id || !is_in_package_directory)
}

/// The id in the name of the nearest directory between `tasks_directory` and `path` that has one.
pub(crate) fn find_directory_id(path: &RepoPath, tasks_directory: &RepoPath) -> Option<PackageId> {
    path.strip_prefix(tasks_directory)?.rsplit('/').skip(1).find_map(PackageId::parse_prefix)
}

fn read_candidate(
    item: &Item<'_>,
    path: &RepoPath,
    id_in_path: Option<PackageId>,
) -> Result<CandidatePackageFile, Box<Finding>> {
    let file = item.read_artifact(path)?;
    let document = &file.document;
    let fields = match document.parse_front_matter(&ID_KEYS) {
        Ok(fields) => fields,
        Err(error) if ID_KEYS.iter().any(|key| document.source.text().contains(key)) => return Err(error),
        Err(_) => Default::default(),
    };
    let find_title_id = || PackageId::from_title(document.get_heading_text(document.headings().first()?));
    let id = package::parse_declared_id(&fields).or(id_in_path).or_else(find_title_id);
    let is_definition = [OWNED_FILES_KEY, "subtasks"].iter().any(|key| !fields.get_list(key).is_empty());
    Ok(CandidatePackageFile { file, id, is_definition })
}
