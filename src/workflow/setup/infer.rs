//! Infers a legacy package's execution mode and owned files from the paths that its text mentions.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::util::path::RepoPath;
use crate::model::board::{OwnershipPattern, PackageMode};
use crate::parse::markdown::Document;

const COMMON_SOURCE_DIRECTORIES: [&str; 6] = ["src", "lib", "app", "test", "tests", "docs"];
const PLANNING_FILES: [&str; 6] = ["spec.md", "plan.md", "tasks.md", "research.md", "data-model.md", "quickstart.md"];

pub(crate) fn infer_ownership(
    root: &Path,
    item_directory: &RepoPath,
    package_document: &Document,
) -> (PackageMode, Vec<String>) {
    let texts = package_document.blocks().iter().map(|block| package_document.get_block_text(block));
    let words = texts
        .flat_map(|text| text.split(|character: char| character.is_whitespace() || "`'\"()[],;:|".contains(character)));
    let (mut code_patterns, mut mentions_planning_files) = (BTreeSet::new(), false);
    for word in words.map(|word| word.trim_end_matches('.')) {
        let Some(path) =
            RepoPath::parse(word).filter(|_| word.parse::<OwnershipPattern>().is_ok() && !word.contains(['<', '$']))
        else {
            continue;
        };
        let first_segment = path.segments().next().unwrap_or_default();
        if item_directory.segments().next() == Some(first_segment) && word.contains('/')
            || PLANNING_FILES.contains(&word)
        {
            mentions_planning_files = true;
        } else if word.contains('/')
            && !first_segment.starts_with('.')
            && (COMMON_SOURCE_DIRECTORIES.contains(&first_segment) || root.join(first_segment).is_dir())
        {
            code_patterns.insert(if path.name().contains(['.', '*']) {
                path.to_string()
            } else {
                format!("{path}/**")
            });
        }
    }
    if code_patterns.is_empty() && mentions_planning_files {
        return (PackageMode::PlanningArtifact, vec![format!("{item_directory}/**")]);
    }
    (PackageMode::CodeChange, code_patterns.into_iter().collect())
}
