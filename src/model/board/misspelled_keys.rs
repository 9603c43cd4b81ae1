//! Detects a misspelled key in a work package's front matter. Its value would otherwise be ignored.

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::base::yaml;
use crate::parse::markdown::{Document, FrontMatter};

const MAX_EDIT_DISTANCE: usize = 2;

/// Each element of `key_groups` lists the accepted spellings of one key, the canonical one first. A key is reported
/// only if `fields` has no accepted spelling of the key that it resembles.
pub(crate) fn find_misspelled_key(
    document: &Document,
    fields: &FrontMatter,
    key_groups: &[&[&str]],
) -> Option<Finding> {
    let absent_groups: Vec<_> =
        key_groups.iter().filter(|group| group.iter().all(|key| fields.get(key).is_none())).collect();
    if absent_groups.is_empty() {
        return None;
    }
    // `fields` was parsed from the same text, so this cannot fail.
    let root = yaml::parse(document.source.slice(document.front_matter_span()?)).ok()?;
    root.entries().iter().find_map(|(key, _)| {
        let key = key.text()?;
        let expected = absent_groups.iter().find(|group| group.iter().any(|known| is_similar(key, known)))?.first()?;
        let finding = document
            .source
            .create_finding(Rule::PackageInvalid, format!("unknown key \"{}\"", truncate_for_message(key)));
        let span = fields.get(key).map(|field| document.source.resolve_span(field.span.clone()));
        Some(finding.with_span(span).help(format!("rename it to `{expected}`")).with_subject(key))
    })
}

fn is_similar(key: &str, known_key: &str) -> bool {
    let [key, known_key] = [key, known_key].map(|name| name.to_lowercase().replace(['_', '-', ' '], ""));
    // `dependents` is the inverse relation, not a misspelling.
    !key.starts_with("dependent") && strsim::osa_distance(&key, &known_key) <= MAX_EDIT_DISTANCE
}

#[cfg(test)]
mod tests {
    use super::is_similar;

    #[test]
    fn separators_case_and_two_edits_are_tolerated() {
        for (key, known_key) in
            [("ownedFiles", "owned_files"), ("sub-task", "subtasks"), ("dependancies", "dependencies")]
        {
            assert!(is_similar(key, known_key), "{key}");
        }
    }

    #[test]
    fn unrelated_keys_are_not_similar() {
        for (key, known_key) in [("subtitle", "subtasks"), ("tasks", "subtasks"), ("dependents", "dependency")] {
            assert!(!is_similar(key, known_key), "{key}");
        }
    }
}
