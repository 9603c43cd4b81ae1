//! The letters before the number of an id: its kind, as in `FR-001`, and any qualifiers, as in `FR-PRINT-001`.

use super::get_keywords;

const COMMON_KINDS: [&str; 4] = ["REQ", "FR", "NFR", "R"];
pub(super) const MAX_QUALIFIER_COUNT: usize = 3;
/// The maximum length of the prefix of a qualified id, such as `FR-PRINT-`.
pub(super) const MAX_PREFIX_BYTES: usize = 64;

/// The spelling of an id kind in one language, such as `FR`.
#[derive(Clone, Copy)]
pub(super) struct IdPrefix<'a> {
    pub letters: &'a str,
    pub requires_hyphen: bool,
}

pub(super) fn get_common_id_prefixes() -> Vec<IdPrefix<'static>> {
    let spellings = COMMON_KINDS.into_iter().flat_map(|kind| get_keywords().get_spellings(kind));
    spellings
        .map(|spelling| IdPrefix { letters: spelling.trim_end_matches('-'), requires_hyphen: spelling.ends_with('-') })
        .collect()
}

/// Returns `kind` without its qualifiers: `FR` for `FR-PRINT`.
pub(super) fn get_base_prefix(kind: &str) -> &str {
    kind.split('-').next().unwrap_or(kind)
}

/// Returns `FR-PRINT` if `text` starts with `FR-PRINT-001`, or `None` for an id with no qualifier.
pub(super) fn get_qualified_prefix(text: &str) -> Option<&str> {
    let truncated_text = text.get(..text.floor_char_boundary(MAX_PREFIX_BYTES))?;
    let mut prefix_length = 0;
    for (index, segment) in truncated_text.split('-').enumerate().take(MAX_QUALIFIER_COUNT + 2) {
        if index > 1 && segment.starts_with(|c: char| c.is_ascii_digit()) {
            return text.get(..prefix_length - 1);
        }
        let is_allowed = |c: char| if index == 0 { c.is_ascii_uppercase() } else { c.is_ascii_alphanumeric() };
        if !segment.starts_with(|c: char| c.is_ascii_uppercase()) || !segment.chars().all(is_allowed) {
            return None;
        }
        prefix_length += segment.len() + 1;
    }
    None
}

/// Whether `prefix` is one of `kinds` with a qualifier. A single-letter kind cannot be qualified, because `R-POST-1` is
/// too ambiguous.
pub(super) fn is_qualified_kind(prefix: &str, kinds: &[IdPrefix<'_>]) -> bool {
    let base_kind = get_base_prefix(prefix);
    base_kind.len() > 1 && base_kind.len() < prefix.len() && kinds.iter().any(|kind| kind.letters == base_kind)
}

#[cfg(test)]
mod tests {
    use super::get_qualified_prefix;

    #[test]
    fn qualified_prefix_requires_qualifier_and_number() {
        for (text, expected) in [
            ("FR-PRINT-001: a", Some("FR-PRINT")),
            ("REQ-I18N-Ui-2", Some("REQ-I18N-Ui")),
            ("FR-001-002", None),
            ("FR-PRINT", None),
            ("FR-based-2", None),
            ("Non-FR-001", None),
            ("FR--1", None),
            ("FR-A-B-C-D-1", None),
            ("", None),
        ] {
            assert_eq!(get_qualified_prefix(text), expected, "{text}");
        }
    }
}
