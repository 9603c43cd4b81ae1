//! `explain`: extracts a rule's documentation from `docs/rules.md`.

use crate::base::diagnostic::{Error, Result, Rule, SourceText};
use crate::parse::markdown::Document;

const RULES_MARKDOWN: &str = include_str!("../../docs/rules.md");

pub(crate) struct RuleExplanation {
    pub rule: Rule,
    /// The rule's meaning and fix, followed by a failing and a passing example.
    pub paragraphs: Vec<String>,
}

pub(crate) fn explain_rule(rule_id: &str) -> Result<RuleExplanation> {
    let rule = Rule::try_from(rule_id.to_owned())
        .map_err(|message| Error::new(message, "`the-loop explain` lists the rules"))?;
    Ok(RuleExplanation::from_document(rule, &parse_rules_document()?))
}

pub(crate) fn explain_all_rules() -> Result<Vec<RuleExplanation>> {
    let document = parse_rules_document()?;
    Ok(Rule::ALL.iter().map(|&rule| RuleExplanation::from_document(rule, &document)).collect())
}

fn parse_rules_document() -> Result<Document> {
    Document::parse(SourceText::from_named_text("docs/rules.md", RULES_MARKDOWN))
        .map_err(|error| Error::new(format!("the rules could not be read: {error}"), "install the-loop again"))
}

impl RuleExplanation {
    fn from_document(rule: Rule, document: &Document) -> Self {
        let headings = document.headings().iter().filter(|heading| document.get_heading_text(heading) == rule.id());
        let blocks = headings.flat_map(|heading| document.get_section_blocks(heading));
        Self {
            rule,
            paragraphs: blocks
                .map(|block| document.restore_original_text(block, 0, document.get_block_text(block)).into_owned())
                .collect(),
        }
    }
}
