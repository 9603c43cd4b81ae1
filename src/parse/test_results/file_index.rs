//! Finds the source files that a result names, for results that match no single test.

use std::collections::HashMap;

use super::TestCase;
use crate::parse::test_discovery::{SourceFile, is_path_suffix};

pub(super) struct SourceFileIndex<'a> {
    files: &'a [&'a SourceFile],
    /// File indexes, keyed by the file name up to its first dot.
    indexes_by_stem: HashMap<&'a str, Vec<usize>>,
}

impl<'a> SourceFileIndex<'a> {
    pub(crate) fn new(files: &'a [&'a SourceFile]) -> Self {
        let mut indexes_by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            indexes_by_stem.entry(get_stem(file.path.as_str())).or_default().push(index);
        }
        Self { files, indexes_by_stem }
    }

    /// Returns the indexes of the files that have `name` as their path or Python module name. A runner gives that name
    /// to the single result of a file that fails to load, or that is skipped as a whole.
    pub(crate) fn find_named_files(&self, name: &str) -> Vec<usize> {
        [name.to_owned(), format!("{}.py", name.replace('.', "/"))]
            .iter()
            .flat_map(|path| self.find_by_path(path))
            .collect()
    }

    /// Returns the files that `case` names by its source path, or else by a component of its class name.
    pub(crate) fn find_containing_files(&self, case: &TestCase) -> Vec<usize> {
        if let Some(path) = &case.source_path {
            return self.find_by_path(path);
        }
        let file_indexes =
            case.class_name.rsplit(['.', '$', '+']).find_map(|component| self.indexes_by_stem.get(component));
        file_indexes
            .into_iter()
            .flatten()
            .copied()
            .filter(|&file_index| case.class_name.starts_with(&self.files[file_index].namespace))
            .collect()
    }

    /// `path` may be absolute, or relative to a package directory.
    fn find_by_path(&self, path: &str) -> Vec<usize> {
        let matches_path = |&index: &usize| {
            let file_path = &self.files[index].path;
            is_path_suffix(path, file_path)
                || path.strip_suffix(file_path.as_str()).is_some_and(|root| root.ends_with('/'))
        };
        self.indexes_by_stem.get(get_stem(path)).into_iter().flatten().copied().filter(matches_path).collect()
    }
}

fn get_stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
}
