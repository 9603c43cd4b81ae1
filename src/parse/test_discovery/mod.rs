//! Finds the comments and tests in source files by partial parsing. Nothing is compiled or run.

mod calls;
mod comments;
mod declarations;
mod language;
mod lexer;
mod lines;
mod paths;
mod source_files;
mod source_walker;

use std::ops::Range;

pub(crate) use comments::Comment;
pub use comments::CommentScope;
pub(crate) use language::{JunitNaming, ProgrammingLanguage, is_runner_config};
pub use language::{detect_language, load_languages};
pub(crate) use paths::{find_file_paths, is_path_suffix};
pub(crate) use source_files::is_source_file;
pub(crate) use source_walker::{
    MAX_SOURCE_FILE_BYTES, ScanResult, decode_source, detect_scannable_language, list_source_files,
};

use self::lexer::MaskedSource;
use crate::base::util::path::RepoPath;

/// Replaces the part of a test title that is generated at run time.
pub(crate) const TITLE_WILDCARD: char = '\u{1}';

pub struct SourceFile {
    pub path: RepoPath,
    pub language: &'static ProgrammingLanguage,
    pub is_test_file: bool,
    /// The package name, if the language declares one.
    pub namespace: String,
    /// In source order, so each node follows its parent.
    pub test_nodes: Vec<TestNode>,
    pub comments: Vec<Comment>,
}

/// A test, or a group of tests such as a class.
#[derive(Debug)]
pub struct TestNode {
    /// The identifier or the title.
    pub name: String,
    pub is_test: bool,
    pub parent_index: Option<usize>,
    /// The byte range from the declaring keyword or call to the end of the body.
    pub span: Range<usize>,
    /// The offset at which the preceding comments and attributes begin.
    pub preamble_start: usize,
    /// The byte range of `name`.
    pub name_span: Range<usize>,
    /// Whether `name` is a string literal, not an identifier.
    pub has_title: bool,
    /// Whether the test is not yet written, or is expected to fail. Some runners report that as a pass.
    pub is_pending: bool,
}

impl SourceFile {
    pub fn parse(path: RepoPath, text: &str, language: &'static ProgrammingLanguage, is_test_file: bool) -> Self {
        let masked_source = MaskedSource::new(text, language);
        let lines = lines::split_logical_lines(text, &masked_source, language);
        let mut test_nodes = Vec::new();
        if is_test_file || language.has_inline_tests {
            test_nodes.extend(declarations::find_test_declarations(text, &masked_source, &lines, language));
            test_nodes.extend(calls::find_test_calls(text, &masked_source, &lines, language));
        }
        let test_nodes = assign_parents(test_nodes);
        let comments = comments::find_comments(text, &masked_source, &lines, &test_nodes, language);
        let namespace = declarations::find_namespace(text, &lines, language);
        Self { path, language, is_test_file, namespace, test_nodes, comments }
    }

    /// Yields `node_index`, then the indexes of its ancestors, innermost first.
    pub fn iter_ancestors(&self, node_index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node_index), |&index| self.test_nodes.get(index)?.parent_index)
    }

    /// Returns the names of the ancestors of `node_index`, outermost first, followed by its own name.
    pub fn get_name_path(&self, node_index: usize) -> Vec<&str> {
        let mut names: Vec<_> =
            self.iter_ancestors(node_index).map(|index| self.test_nodes[index].name.as_str()).collect();
        names.reverse();
        names
    }

    /// Returns the indexes of the tests that a citation in `scope` applies to.
    pub fn list_tests_in_scope(&self, scope: CommentScope) -> Vec<usize> {
        let (first_index, end_offset) = match scope {
            CommentScope::TestNode(node_index) if self.test_nodes[node_index].is_test => return vec![node_index],
            CommentScope::TestNode(group_index) => (group_index, self.test_nodes[group_index].span.end),
            CommentScope::File if self.is_test_file => (0, usize::MAX),
            CommentScope::File | CommentScope::Unscoped => return Vec::new(),
        };
        let indexes_in_scope =
            (first_index..self.test_nodes.len()).take_while(|&index| self.test_nodes[index].span.start < end_offset);
        // A subtest counts as part of its parent test.
        let is_subtest = |index: usize| {
            self.test_nodes[index].parent_index.is_some_and(|parent_index| self.test_nodes[parent_index].is_test)
        };
        indexes_in_scope.filter(|&index| self.test_nodes[index].is_test && !is_subtest(index)).collect()
    }
}

/// Sorts `test_nodes` by start offset and sets the `parent_index` of each.
fn assign_parents(mut test_nodes: Vec<TestNode>) -> Vec<TestNode> {
    /// Deeper nodes are dropped, since the name path of each node repeats the names of all its ancestors.
    const MAX_DEPTH: usize = 32;
    test_nodes.sort_by_key(|node| node.span.start);
    let (mut retained_nodes, mut open_indexes): (Vec<TestNode>, Vec<usize>) = (Vec::new(), Vec::new());
    for node in test_nodes {
        while open_indexes.pop_if(|outer_index| retained_nodes[*outer_index].span.end <= node.span.start).is_some() {}
        if open_indexes.len() < MAX_DEPTH {
            retained_nodes.push(TestNode { parent_index: open_indexes.last().copied(), ..node });
            open_indexes.push(retained_nodes.len() - 1);
        }
    }
    retained_nodes
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
