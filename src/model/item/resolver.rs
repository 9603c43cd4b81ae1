//! Resolves an artifact name to its files, or to findings that explain the failure.

use std::rc::Rc;

use super::{Artifact, ArtifactName, ArtifactPattern, Item};
use crate::base::diagnostic::{Finding, MIB, ReadError, Rule};
use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::parse::markdown::MAX_BYTES;

/// The result of resolving an artifact name. If `artifacts` is empty, `errors` is not.
#[derive(Debug, Default)]
pub struct ResolvedArtifacts {
    pub artifacts: Vec<Rc<Artifact>>,
    pub errors: Vec<Finding>,
    /// Whether a file exists for the artifact, even if it has the wrong letter case or is unreadable.
    pub is_present: bool,
}

impl Item<'_> {
    pub fn resolve_artifact(&self, name: &ArtifactName) -> ResolvedArtifacts {
        let mut matches = Vec::new();
        for pattern in name.patterns() {
            match self.find_matching_files(pattern) {
                Ok(files) if files.is_empty() || matches.contains(&files) => {}
                Ok(files) => matches.push(files),
                Err(error) => return build_error_result(self.build_unreadable_finding(&self.directory, &error), true),
            }
        }
        match matches.as_slice() {
            [] => self.build_missing_result(name),
            [files] => self.load_artifacts(files),
            ambiguous_matches => {
                let message = format!(
                    "{} artifacts present where one is expected — keep one of: {}",
                    ambiguous_matches.len(),
                    name.format_alternatives()
                );
                let finding = Finding::new(Rule::ArtifactAmbiguous, &self.directory, message).help(
                    "merge the files into one and delete the other: with both present, the authoritative file is ambiguous",
                );
                build_error_result(
                    finding.with_subject(name.to_string()).unread_paths(ambiguous_matches.concat()),
                    true,
                )
            }
        }
    }

    /// Resolves each of `names`, and concatenates the artifacts and errors.
    pub fn resolve_artifacts(&self, names: &[&ArtifactName]) -> ResolvedArtifacts {
        let mut merged = ResolvedArtifacts::default();
        for ResolvedArtifacts { artifacts, errors, is_present } in names.iter().map(|name| self.resolve_artifact(name))
        {
            merged.artifacts.extend(artifacts);
            merged.errors.extend(errors);
            merged.is_present |= is_present;
        }
        merged
    }

    fn find_matching_files(&self, pattern: &ArtifactPattern) -> Result<Vec<RepoPath>, ReadError> {
        match pattern {
            ArtifactPattern::File(name) => {
                let path = self.directory.join(name);
                let is_absent = matches!(self.tree.resolve_symlinks(&path, &self.directory), Err(ReadError::NotFound));
                Ok(if is_absent { Vec::new() } else { vec![path] })
            }
            ArtifactPattern::Glob(glob) => {
                let mut files = self.tree.walk_files(&self.directory)?;
                files.retain(|path| {
                    path.strip_prefix(&self.directory)
                        .is_some_and(|file| pattern.matches_path(file) || self.may_hide_matches(glob, path, file))
                });
                Ok(files)
            }
        }
    }

    /// Whether `path` may be a symbolic link to a directory below which `glob` could match. Such a link is not walked,
    /// so it is reported.
    fn may_hide_matches(&self, glob: &Glob, path: &RepoPath, file: &str) -> bool {
        let last_segment = glob.as_str().rsplit('/').next().unwrap_or_default();
        glob.matches(&format!("{file}/{last_segment}")) && self.tree.may_be_directory(path)
    }

    fn load_artifacts(&self, files: &[RepoPath]) -> ResolvedArtifacts {
        let mut resolved = ResolvedArtifacts { is_present: true, ..ResolvedArtifacts::default() };
        for path in files {
            match self.load_cached(path) {
                Ok(artifact) => resolved.artifacts.push(artifact),
                Err(error) => resolved.errors.push(self.build_unreadable_finding(path, &error)),
            }
        }
        resolved
    }

    fn build_missing_result(&self, name: &ArtifactName) -> ResolvedArtifacts {
        let (path, mut message) = match name.patterns() {
            [pattern] => (self.directory.join(pattern.as_str()), "required artifact is missing".to_owned()),
            _ => (
                self.directory.clone(),
                format!("required artifact is missing — write one of: {}", name.format_alternatives()),
            ),
        };
        let case_mismatches: Vec<_> =
            name.patterns().iter().filter_map(|pattern| self.find_path_ignoring_case(pattern.as_str())).collect();
        let mut help = "write the artifact; `the-loop new` starts an item's next artifact from its template";
        if !case_mismatches.is_empty() {
            message += &format!(
                " — {} differs only in letter case",
                join_with_commas(case_mismatches.iter().filter_map(|path| path.strip_prefix(&self.directory)))
            );
            help = "rename the file with `git mv`: names match exactly on every platform";
        }
        let is_present = !case_mismatches.is_empty();
        build_error_result(
            Finding::new(Rule::ArtifactMissing, path, message)
                .help(help)
                .with_subject(name.to_string())
                .unread_paths(case_mismatches),
            is_present,
        )
    }

    fn find_path_ignoring_case(&self, file: &str) -> Option<RepoPath> {
        file.split('/').try_fold(self.directory.clone(), |directory, segment| {
            let lowercase_segment = segment.to_lowercase();
            let entries = self.tree.list_directory(&directory).ok()?;
            Some(directory.join(&entries.iter().find(|entry| entry.name.to_lowercase() == lowercase_segment)?.name))
        })
    }

    pub(super) fn build_unreadable_finding(&self, path: &RepoPath, error: &ReadError) -> Finding {
        let unreadable_paths =
            std::iter::once(path.clone()).chain(self.tree.resolve_symlinks(path, &RepoPath::root())).collect();
        let help = match error {
            ReadError::MemoryLimitExceeded(_) => {
                "split the item, or move generated files out of its directory".to_owned()
            }
            ReadError::InvalidEncoding { .. } => {
                "reopen the file in an editor with the encoding that it was written in, then save it as UTF-8"
                    .to_owned()
            }
            _ => format!(
                "make the artifact a regular Markdown file in the item's directory, in UTF-8, of at most {} MiB",
                MAX_BYTES / MIB
            ),
        };
        Finding::new(Rule::ArtifactUnreadable, path, format!("artifact could not be read: {error}"))
            .with_span(error.span())
            .help(help)
            .unread_paths(unreadable_paths)
    }
}

fn build_error_result(finding: Finding, is_present: bool) -> ResolvedArtifacts {
    ResolvedArtifacts { artifacts: Vec::new(), errors: vec![finding], is_present }
}
