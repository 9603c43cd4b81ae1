//! Formats the explanation of one rule, and the list of all rules.

use crate::base::diagnostic::{Rule, Severity};
use crate::commands::explain::RuleExplanation;
use crate::model::settings;

pub(crate) fn format_rule_explanation(RuleExplanation { rule, paragraphs }: &RuleExplanation) -> Vec<String> {
    let (id, settings_file) = (rule.id(), settings::SETTINGS_FILE);
    let level_help = match rule.severity() {
        Severity::Note => "This rule is informational, so its level cannot be configured.".to_owned(),
        Severity::Warning => {
            format!("To silence this rule, put `rules: {{{id}: off}}` in {settings_file}; to make it block, `error`.")
        }
        Severity::Error => format!(
            "Settings cannot lower this rule's level. Where a graph has it only as a warning, `rules: {{{id}: off}}` in {settings_file} silences that, and `error` makes it block."
        ),
    };
    let mut lines = vec![format!("{id} ({})", format_default_severity(*rule))];
    for paragraph in paragraphs.iter().chain([&level_help]) {
        lines.extend([String::new(), paragraph.clone()]);
    }
    lines
}

pub(crate) fn format_rule_list() -> Vec<String> {
    Rule::ALL
        .iter()
        .map(|&rule| format!("{:<24} {:<8} {}", rule.id(), format_default_severity(rule), rule.summary()))
        .collect()
}

fn format_default_severity(rule: Rule) -> &'static str {
    match rule.severity() {
        Severity::Note => "note",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}
