//! Checks the lock status and the other front matter values that a graph requires.

use std::collections::BTreeMap;

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::parse::markdown::{Document, FrontMatter};

const LOCK_KEY: &str = "status";
const LOCK_VALUE: &str = "approved";

pub(crate) fn check_front_matter(
    document: &Document,
    requires_lock: bool,
    expected_values: &BTreeMap<String, String>,
) -> Vec<Finding> {
    let keys: Vec<&str> = expected_values.keys().map(String::as_str).chain(requires_lock.then_some(LOCK_KEY)).collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let fields = match document.parse_front_matter(&keys) {
        Ok(fields) => fields,
        Err(finding) => return vec![*finding],
    };
    let mut findings = Vec::new();
    if requires_lock {
        findings.extend(check_field_value(document, &fields, Rule::NotLocked, LOCK_KEY, LOCK_VALUE));
    }
    for (key, expected) in expected_values {
        findings.extend(check_field_value(document, &fields, Rule::FrontMatter, key, expected));
    }
    findings
}

fn check_field_value(
    document: &Document,
    fields: &FrontMatter,
    rule: Rule,
    key: &str,
    expected: &str,
) -> Option<Finding> {
    let field = fields.get(key);
    if field.is_some_and(|field| field.matches(expected)) {
        return None;
    }
    let prefix = if rule == Rule::NotLocked { "artifact is not locked — " } else { "" };
    let actual = fields.get_text(key).map_or("(unset)".to_owned(), truncate_for_message);
    let message = format!("{prefix}front-matter says {key}: {actual}, expected {key}: {expected}");
    let help =
        format!("when the text is final, put `{key}: {expected}` between two lines of --- at the top of the file");
    let span = field.map(|field| document.source.resolve_span(field.span.clone()));
    Some(document.source.create_finding(rule, message).with_span(span).with_subject(key).help(help))
}
