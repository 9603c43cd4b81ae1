//! `evidence-paths-exist`: checks that the test files named in the evidence exist.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput, truncate_findings};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::base::yaml::NonEmpty;
use crate::parse::markdown::{Block, Document, SectionName};
use crate::parse::test_discovery::{detect_language, find_file_paths};

/// Evidence that contains one of these keywords does not claim that the file exists.
const REMOVAL_KEYWORDS: [&str; 6] = ["delet", "remov", "renam", "replac", "moved", "no longer"];

/// Each test file that these sections name with a directory must exist in the repository. Findings are warnings.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EvidencePathsHook {
    /// The headings of the evidence sections.
    #[serde(rename = "under")]
    sections: NonEmpty<SectionName>,
}

impl Hook for EvidencePathsHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let check_document = |document: &Document| {
            let blocks =
                self.sections.iter().flat_map(|name| document.find_sections(name)).flat_map(|(_, blocks)| blocks);
            truncate_findings(blocks.flat_map(|block| find_missing_test_files(input, document, block)), document)
        };
        input.documents().flat_map(check_document).collect()
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([Rule::EvidencePathMissing])
    }
}

fn find_missing_test_files(input: &HookInput<'_>, document: &Document, block: &Block) -> Vec<Finding> {
    let text = document.get_block_text(block);
    // Check existence first: most files exist, and then no language patterns need to be loaded.
    let missing_paths = find_file_paths(text).filter(|(_, path)| {
        path.contains('/') && !path.starts_with('/') && !path.contains("..") && !input.may_have_file(path)
    });
    let is_test_path = |path: &str| {
        RepoPath::parse(path)
            .zip(detect_language(path))
            .is_some_and(|(path, language)| language.is_test_file(&path, &[]))
    };
    let claims_existence = || !REMOVAL_KEYWORDS.iter().any(|word| text.to_lowercase().contains(word));
    let create_finding = |(offset, path): (usize, &str)| {
        let start = document.get_source_offset(block, offset);
        let message =
            format!("the evidence names a test file that is not in the repository: {}", truncate_for_message(path));
        let finding = document.source.create_finding_at(Rule::EvidencePathMissing, start..start + path.len(), message);
        finding.help("write the test, or correct the path").with_subject(path)
    };
    let missing_tests: Vec<_> = missing_paths.filter(|(_, path)| is_test_path(path)).collect();
    if missing_tests.is_empty() || !claims_existence() {
        Vec::new()
    } else {
        missing_tests.into_iter().map(create_finding).collect()
    }
}
