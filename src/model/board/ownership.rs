//! An entry of `owned_files`: a file, a directory or a glob.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::file_names::is_file_name;
use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;

/// If braces have more expansions than this, they are treated as matching anything.
const MAX_BRACE_EXPANSION_COUNT: usize = 64;
const WILDCARDS: [char; 2] = ['*', '?'];

#[derive(Debug, Clone)]
pub struct OwnershipPattern {
    path: RepoPath,
    ends_in_slash: bool,
    /// `None` for a literal path. Brackets are not wildcards, because of routes such as `app/[id]/page.tsx`.
    glob: Option<Glob>,
}

/// The path segments of each brace expansion of an `OwnershipPattern`.
pub struct ExpandedPattern(Vec<Vec<String>>);

impl OwnershipPattern {
    pub fn covers(&self, path: &RepoPath) -> bool {
        self.matches_path(path) || self.find_matching_directory(path).is_some()
    }

    /// Returns whether the pattern covers `path` only through a directory that is named like a file, such as
    /// `chart.js`. The overlap check cannot detect that before the directory exists.
    pub fn covers_only_through_file_name(&self, path: &RepoPath) -> bool {
        !self.ends_in_slash
            && !self.matches_path(path)
            && self.find_matching_directory(path).is_some_and(|directory| is_file_name(directory.name()))
    }

    pub fn expand(&self, root: &Path) -> ExpandedPattern {
        let split_segments = |pattern: String| {
            let path = RepoPath::root().join(&pattern);
            // A brace that remains was not expanded, so anything may follow.
            let mut segments: Vec<_> =
                path.segments().take_while(|segment| !segment.contains('{')).map(str::to_owned).collect();
            if pattern.contains('{') || self.may_be_directory(&path, root) {
                segments.push("**".to_owned());
            }
            segments
        };
        ExpandedPattern(expand_braces(self.path.as_str()).into_iter().map(split_segments).collect())
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        *path == self.path || self.glob.as_ref().is_some_and(|glob| glob.matches(path.as_str()))
    }

    /// The ancestor of `path` that this entry names.
    fn find_matching_directory(&self, path: &RepoPath) -> Option<RepoPath> {
        if path.is_within(&self.path) {
            return Some(self.path.clone());
        }
        let glob = self.glob.as_ref().filter(|_| self.can_match_directories())?;
        std::iter::successors(path.parent(), RepoPath::parent).find(|directory| glob.matches(directory.as_str()))
    }

    /// `packages/*/src` and `src/*/` match directories. `src/*` matches only files.
    fn can_match_directories(&self) -> bool {
        self.ends_in_slash || !self.path.name().contains(WILDCARDS)
    }

    /// `path` is one brace expansion of this entry. If it does not exist under `root`, its name decides.
    fn may_be_directory(&self, path: &RepoPath, root: &Path) -> bool {
        let metadata = path.to_absolute(root).metadata();
        let is_file = metadata.map_or_else(|_| is_file_name(path.name()), |metadata| !metadata.is_dir());
        self.ends_in_slash || (self.can_match_directories() && !is_file)
    }
}

impl ExpandedPattern {
    /// Returns whether some file could match both `self` and `other`.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().any(|left| other.0.iter().any(|right| has_path_overlap(left, right)))
    }
}

fn expand_braces(pattern: &str) -> Vec<String> {
    let expand_first_group = |pattern: &String| {
        let (before, after) = pattern.split_once('}')?;
        let (before, alternatives) = before.rsplit_once('{')?;
        Some(alternatives.split(',').map(|alternative| format!("{before}{alternative}{after}")).collect::<Vec<_>>())
    };
    let mut expansions = vec![pattern.to_owned()];
    while let Some(next_expansions) = expansions
        .iter()
        .map(expand_first_group)
        .collect::<Option<Vec<_>>>()
        .map(|next_expansions| next_expansions.concat())
    {
        if next_expansions.len() > MAX_BRACE_EXPANSION_COUNT {
            break;
        }
        expansions = next_expansions;
    }
    expansions
}

fn has_path_overlap(left: &[String], right: &[String]) -> bool {
    // If one is a literal prefix of the other, the shorter one is a directory.
    let is_prefix = left.iter().zip(right).all(|(a, b)| a == b && !a.contains(WILDCARDS));
    is_prefix || has_common_match(left, right, |segment| segment == "**", |a, b| has_segment_overlap(a, b))
}

fn has_segment_overlap(a: &str, b: &str) -> bool {
    if !a.contains(WILDCARDS) && !b.contains(WILDCARDS) {
        return a == b;
    }
    let [a, b] = [a, b].map(|name| name.chars().collect::<Vec<_>>());
    has_common_match(&a, &b, |character| *character == '*', |a, b| a == b || *a == '?' || *b == '?')
}

/// Whether some sequence matches both patterns. An element for which `is_star` is true matches zero or more elements.
fn has_common_match<T>(
    left: &[T],
    right: &[T],
    is_star: impl Fn(&T) -> bool,
    is_compatible: impl Fn(&T, &T) -> bool,
) -> bool {
    // reachable[i][j]: some sequence matches both `left[..i]` and `right[..j]`.
    let mut reachable = vec![vec![false; right.len() + 2]; left.len() + 2];
    reachable[0][0] = true;
    for i in 0..=left.len() {
        for j in 0..=right.len() {
            if !reachable[i][j] {
                continue;
            }
            let (a, b) = (left.get(i), right.get(j));
            if a.is_some_and(&is_star) || b.is_some_and(&is_star) {
                (reachable[i + 1][j], reachable[i][j + 1]) = (true, true);
            } else if let (Some(a), Some(b)) = (a, b) {
                reachable[i + 1][j + 1] |= is_compatible(a, b);
            }
        }
    }
    reachable[left.len()][right.len()]
}

impl FromStr for OwnershipPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim_start().starts_with('!') {
            return Err(format!("\"{}\" is a negated pattern, which is not supported", truncate_for_message(text)));
        }
        let path = RepoPath::parse(text.trim().replace('\\', "/").trim_start_matches('/'))
            .filter(|_| !text.trim().is_empty() && text.len() <= 1024)
            .ok_or_else(|| format!("\"{}\" names nothing in the repository", truncate_for_message(text)))?;
        let pattern = path.as_str().replace('[', "[[]");
        let ends_in_slash = text.trim_end().ends_with(['/', '\\']);
        Ok(Self { ends_in_slash, glob: pattern.contains(['*', '?', '{']).then(|| pattern.parse()).transpose()?, path })
    }
}

impl fmt::Display for OwnershipPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_entry(text: &str) -> OwnershipPattern {
        text.parse().unwrap()
    }

    fn has_overlap(root: &Path, left: &str, right: &str) -> bool {
        let [left, right] = [left, right].map(|entry| parse_entry(entry).expand(root));
        assert_eq!(left.overlaps(&right), right.overlaps(&left));
        left.overlaps(&right)
    }

    #[test]
    fn entries_that_cover_a_common_file_overlap() {
        let root = tempfile::tempdir().unwrap();
        for (left, right, file) in [
            ("src/profile", "src/**/*.ts", "src/profile/a.ts"),
            ("src/API", "src/**/*.ts", "src/API/a.ts"),
            ("src/v1.2", "src/**/*.ts", "src/v1.2/a.ts"),
            (".github", "**/*.yml", ".github/ci.yml"),
            (".", "src/a.ts", "src/a.ts"),
            ("src/{auth,profile}", "src/**/*.ts", "src/auth/a.ts"),
            ("packages/*/src", "packages/a/src/index.ts", "packages/a/src/index.ts"),
            ("src/*/", "src/a/b/c.ts", "src/a/b/c.ts"),
            ("app/[id]*.tsx", "app/[id].tsx", "app/[id].tsx"),
            ("app/[id].js", "app/[id].js/page.tsx", "app/[id].js/page.tsx"),
            ("src/a*.ts", "src/*b.ts", "src/ab.ts"),
            ("src/*/a.ts", "src/b/*.ts", "src/b/a.ts"),
            ("{a/b,c}/{0,1,2,3,4,5,6,7}{0,1,2,3,4,5,6,7}{x/y,z}.ts", "c/00x/y.ts", "c/00x/y.ts"),
        ] {
            let file = RepoPath::root().join(file);
            assert!(parse_entry(left).covers(&file) && parse_entry(right).covers(&file), "{left} {right}");
            assert!(has_overlap(root.path(), left, right), "{left} {right}");
        }
    }

    #[test]
    fn disjoint_entries_do_not_overlap() {
        let root = tempfile::tempdir().unwrap();
        for (left, right) in [
            ("src/a.py", "src/**/*.ts"),
            ("Makefile", "**/*.ts"),
            (".gitignore", "**/*.ts"),
            ("src/profile", "src/profiles"),
            ("src/profile", "src/*.ts"),
            ("src/*", "src/a/b.ts"),
            ("src/?.ts", "src/??.ts"),
            ("**/*.ts", "**/*.tsx"),
            ("**/conftest.py", "src/**/*.ts"),
            ("app/[id].tsx", "app/[id]*.ts"),
        ] {
            assert!(!has_overlap(root.path(), left, right), "{left} {right}");
        }
    }

    #[test]
    fn file_type_on_disk_takes_precedence_over_name() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("chart.js")).unwrap();
        std::fs::write(root.path().join("run"), "").unwrap();
        assert!(has_overlap(root.path(), "chart.js", "**/*.ts"));
        assert!(!has_overlap(root.path(), "run", "**/*.ts"));
    }

    #[test]
    fn wildcard_in_last_segment_matches_no_directory() {
        assert!(!parse_entry("src/*").covers(&RepoPath::root().join("src/a/b.ts")));
    }

    #[test]
    fn negated_pattern_is_rejected() {
        assert!("!src/secret.ts".parse::<OwnershipPattern>().unwrap_err().contains("negated"));
    }
}
