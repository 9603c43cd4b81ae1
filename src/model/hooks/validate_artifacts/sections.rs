//! Checks that required sections are present and have content.

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::join_with_commas;
use crate::model::spec::get_keywords;
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Block, BlockKind, Document, SectionName};

pub(crate) fn check_required_sections(
    document: &Document,
    names: &[SectionName],
    boilerplate: &Boilerplate,
) -> Vec<Finding> {
    names.iter().filter_map(|name| check_section(document, name, boilerplate)).collect()
}

/// Like [`check_required_sections`], but accepts any text as content, including template text.
pub(crate) fn check_nonempty_sections(
    document: &Document,
    names: &[SectionName],
    boilerplate: &Boilerplate,
) -> Vec<Finding> {
    let is_blank = |name: &&SectionName| document.find_sections(name).all(|(_, blocks)| blocks.is_empty());
    names.iter().filter(is_blank).filter_map(|name| check_section(document, name, boilerplate)).collect()
}

/// Returns a finding for each section in `names` that contains only "None.", "N/A" or an equivalent.
pub(crate) fn check_always_applicable_sections(
    document: &Document,
    names: &[SectionName],
    boilerplate: &Boilerplate,
) -> Vec<Finding> {
    let check_applicability = |name: &SectionName| {
        let blocks = document.find_sections(name).flat_map(|(_, blocks)| blocks);
        let mut content = blocks.filter(|block| boilerplate.has_authored_content(document, block)).peekable();
        let first_block = *content.peek()?;
        let message = format!("required section says only that nothing applies: {name}");
        let help = "this section applies to every item: write it, if only in a sentence";
        let create_finding =
            || document.source.create_finding_at(Rule::SectionEmpty, first_block.span(), message).help(help);
        content
            .all(|block| document.is_not_applicable_marker(block))
            .then(|| create_finding().with_subject(name.to_string()))
    };
    names.iter().filter_map(check_applicability).collect()
}

/// Like [`check_required_sections`], but accepts headings in any known language. If `document` is in an unknown
/// language, the missing sections are reported as one warning.
pub(crate) fn check_translatable_sections(
    document: &Document,
    names: &[SectionName],
    boilerplate: &Boilerplate,
) -> Vec<Finding> {
    let add_translations = |name: &SectionName| {
        let translations = get_keywords().sections.get(&name.to_string());
        name.with_aliases(translations.map_or(&[], Vec::as_slice))
    };
    let findings =
        check_required_sections(document, &names.iter().map(add_translations).collect::<Vec<_>>(), boilerplate);
    let is_missing = |finding: &Finding| finding.rule == Rule::SectionMissing;
    let english_heading_count = names.iter().filter(|name| document.has_heading_with_canonical_name(name)).count();
    if !findings.iter().any(is_missing) || english_heading_count * 2 >= names.len() || !document.is_non_english() {
        return findings;
    }
    let (missing_findings, mut other_findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_missing);
    let unchecked_names = join_with_commas(missing_findings.iter().map(|finding| &finding.subject));
    let message = format!("the headings seem translated, so these sections were not checked: {unchecked_names}");
    let help = "keep the English name in each of those headings, with yours in brackets after it";
    other_findings.push(document.source.create_finding(Rule::SectionMissing, message).help(help).cap_at_warning());
    other_findings
}

fn check_section(document: &Document, name: &SectionName, boilerplate: &Boilerplate) -> Option<Finding> {
    let is_content = |block: &Block| boilerplate.has_authored_content(document, block);
    if document.find_sections(name).any(|(_, blocks)| blocks.iter().any(is_content)) {
        return None;
    }
    let finding = match document.find_sections(name).next() {
        Some((heading, blocks)) => {
            let help = if blocks
                .iter()
                .any(|block| block.kind != BlockKind::Heading && boilerplate.contains_block(document, block))
            {
                "the section contains only template text; write your own, or say why nothing applies"
            } else {
                "write the section, or say why nothing applies; comments, placeholders and bare headings are not content"
            };
            document
                .source
                .create_finding_at(Rule::SectionEmpty, heading.span(), format!("required section is empty: {name}"))
                .help(help)
        }
        None => document
            .source
            .create_finding(Rule::SectionMissing, format!("required section is missing: {name}"))
            .help(document.format_missing_section_help(name)),
    };
    Some(finding.with_subject(name.to_string()))
}
