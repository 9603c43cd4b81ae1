//! A rule violation, with its message, location and suggested fix.

use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::{Rule, Severity};
use crate::base::util::path::RepoPath;

/// A longer subject, which can be a whole file, is stored as a hash.
const MAX_SUBJECT_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    severity: Severity,
    pub message: String,
    pub help: String,
    pub path: SourcePath,
    /// `None` for a finding about a whole file or directory.
    pub span: Option<Span>,
    /// Identifies the finding, together with `rule` and `path`, independently of line numbers.
    pub subject: String,
    /// The files that were not evaluated because of this finding.
    pub unread_paths: Vec<RepoPath>,
    pub suppression: Option<Suppression>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SourcePath {
    /// A file or directory in the repository under evaluation.
    Repo(RepoPath),
    /// A user-supplied or bundled file.
    External(PathBuf),
}

/// A range of a file, with an excerpt of its first line for display.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub start: Position,
    /// The position just after the last character.
    pub end: Position,
    pub excerpt: String,
    /// The bytes of `excerpt` that the finding is about.
    pub highlight: Range<usize>,
}

/// A 1-based line and column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The reason that the pre-merge gate reports a finding without failing on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Suppression {
    /// The finding also exists at the base.
    Inherited,
    /// The finding is about open tasks of work that spans several changesets.
    InProgress,
}

impl Finding {
    /// Creates a finding with the default severity of `rule`. `evaluate::severity` resolves the final severity.
    pub fn new(rule: Rule, path: impl Into<SourcePath>, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            message: message.into(),
            help: String::new(),
            path: path.into(),
            span: None,
            subject: String::new(),
            unread_paths: Vec::new(),
            suppression: None,
        }
    }

    pub fn with_span(self, span: Option<Span>) -> Self {
        Self { span, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn with_subject(self, subject: impl AsRef<str>) -> Self {
        let subject = match subject.as_ref() {
            long_subject if long_subject.len() > MAX_SUBJECT_BYTES => {
                format!("{:032x}", xxhash_rust::xxh3::xxh3_128(long_subject.as_bytes()))
            }
            short_subject => short_subject.to_owned(),
        };
        Self { subject, ..self }
    }

    pub fn unread_paths(self, unread: Vec<RepoPath>) -> Self {
        Self { unread_paths: unread, ..self }
    }

    /// Limits the initial severity to a warning, for a harmless or uncertain case of a rule that is otherwise an error.
    pub fn cap_at_warning(self) -> Self {
        Self { severity: self.severity.min(Severity::Warning), ..self }
    }

    /// Sets the initial severity of an informational finding to a note, which `--strict` does not raise.
    pub fn downgrade_to_note(self) -> Self {
        Self { severity: Severity::Note, ..self }
    }

    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Sets the final severity. Only `evaluate::severity` may call this.
    pub(crate) fn set_severity(&mut self, severity: Severity) {
        self.severity = severity;
    }

    pub fn is_blocking(&self) -> bool {
        self.severity == Severity::Error && self.suppression.is_none()
    }

    pub fn start(&self) -> Option<Position> {
        self.span.as_ref().map(|span| span.start)
    }

    pub fn line(&self) -> Option<usize> {
        self.start().map(|start| start.line)
    }

    /// Returns `path`, or `path:line`.
    pub fn format_location(&self) -> String {
        match self.line() {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.to_string(),
        }
    }

    /// Returns a key that is equal for the copies of one finding that several nodes or hooks report, regardless of
    /// severity.
    pub fn deduplication_key(&self) -> impl Hash + Eq + '_ {
        (self.rule, &self.path, self.start(), &self.message)
    }

    /// Returns a key that is equal for copies of one finding that are both blocking or both non-blocking.
    pub fn deduplication_key_with_blocking(&self) -> impl Hash + Eq + '_ {
        (self.deduplication_key(), self.is_blocking())
    }

    /// Keeps one copy of each finding, preferring a blocking copy, so that a missing artifact is not reported by every
    /// hook.
    pub fn deduplicate(findings: Vec<Self>) -> Vec<Self> {
        let blocking_keys: HashSet<_> =
            findings.iter().filter(|finding| finding.is_blocking()).map(Self::deduplication_key).collect();
        let mut seen_keys = HashSet::new();
        let mut keep_flags = Vec::new();
        for finding in &findings {
            let has_blocking_duplicate = !finding.is_blocking() && blocking_keys.contains(&finding.deduplication_key());
            keep_flags.push(!has_blocking_duplicate && seen_keys.insert(finding.deduplication_key()));
        }
        drop((blocking_keys, seen_keys));
        findings.into_iter().zip(keep_flags).filter(|(_, is_kept)| *is_kept).map(|(finding, _)| finding).collect()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.message, self.format_location())
    }
}

impl SourcePath {
    pub fn as_repo_path(&self) -> Option<&RepoPath> {
        match self {
            Self::Repo(path) => Some(path),
            Self::External(_) => None,
        }
    }
}

impl From<RepoPath> for SourcePath {
    fn from(path: RepoPath) -> Self {
        Self::Repo(path)
    }
}

impl From<&RepoPath> for SourcePath {
    fn from(path: &RepoPath) -> Self {
        Self::Repo(path.clone())
    }
}

impl From<&Path> for SourcePath {
    fn from(path: &Path) -> Self {
        Self::External(path.to_path_buf())
    }
}

impl fmt::Display for SourcePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repo(path) => path.fmt(formatter),
            Self::External(path) => path.display().fmt(formatter),
        }
    }
}

impl Serialize for SourcePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
