//! Requirement definitions and citations in each syntax that a graph can configure.

use pretty_assertions::assert_eq;

use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::base::yaml;
use crate::model::item::Item;
use crate::model::spec::language::parse_keywords;
use crate::model::spec::{CitationConfidence, Spec, SpecFiles, TraceConfig};

const KIRO: &str =
    "definedAs: [requirement-heading, clause-line], criteria: true, citedAs: [label, phrase], prefixes: ['', R]";
const SPEC_KIT: &str =
    "definedAs: [story-heading, id-heading, id-line], kinds: [FR-], citedAs: [tag, mention], prefixes: [US]";
const KIRO_WITH_COMMON_IDS: &str =
    "definedAs: [requirement-heading, clause-line, common-id], criteria: true, citedAs: [label], prefixes: ['', R]";
const SPEC_KIT_WITH_COMMON_IDS: &str =
    "definedAs: [id-heading, id-line, common-id], kinds: [FR-], citedAs: [mention], prefixes: [US]";
const PDLC: &str = "definedAs: [id-line, trailing-id], kinds: [R, AC], citedAs: [brackets], prefixes: [R]";
const THREE_REQUIREMENTS: &str =
    "### Requirement 1\n\n1. a\n2. b\n\n### Requirement 2\n\n1. c\n\n### Requirement 10\n\nProse.\n";

fn parse_spec(conventions: &str, requirements: &str, tasks: &str) -> Spec {
    let parameters = yaml::parse(&format!("{{upstream: a.md, {conventions}}}")).unwrap();
    let conventions: TraceConfig = yaml::deserialize(&parameters, &mut Vec::new()).unwrap();
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("item")).unwrap();
    std::fs::write(root.path().join("item/a.md"), requirements).unwrap();
    std::fs::write(root.path().join("item/b.md"), tasks).unwrap();
    let tree = FileTree::from_disk(root.path());
    let item = Item::new(&tree, RepoPath::root().join("item"));
    let load_file = |name: &str| [item.read_artifact(&item.directory.join(name)).unwrap()];
    Spec::parse(
        &SpecFiles {
            defining_artifacts: &load_file("a.md"),
            citing_artifacts: &load_file("b.md"),
            package_artifacts: &[],
        },
        &conventions,
    )
}

fn list_defined_ids(conventions: &str, requirements: &str) -> String {
    let spec = parse_spec(conventions, requirements, "");
    spec.requirements.all().iter().map(|requirement| requirement.label.as_str()).collect::<Vec<_>>().join(" ")
}

/// Returns the labels of the requirements that `task` cites, with `?` for each certain citation of an undefined id.
fn list_cited_ids(conventions: &str, requirements: &str, task: &str) -> String {
    let spec = parse_spec(conventions, requirements, &format!("- [ ] {task}\n"));
    let mut labels = Vec::new();
    for citation in &spec.citations {
        match citation.requirement_range.clone() {
            Some(index_range) => {
                labels.extend(spec.requirements.all()[index_range].iter().map(|requirement| requirement.label.as_str()))
            }
            None if citation.confidence == CitationConfidence::Certain => labels.push("?"),
            None => {}
        }
    }
    labels.join(" ")
}

#[test]
fn requirements_are_sorted_numerically_before_their_criteria() {
    assert_eq!(list_defined_ids(KIRO, THREE_REQUIREMENTS), "1 1.1 1.2 2 2.1 10");
    let spec = parse_spec(KIRO, THREE_REQUIREMENTS, "");
    let requirements = spec.requirements.all();
    assert_eq!(
        requirements.iter().map(|requirement| requirement.parent_index).collect::<Vec<_>>(),
        [None, Some(0), Some(0), None, Some(3), None]
    );
    let criterion = &requirements[2];
    assert_eq!(
        (criterion.text.as_str(), criterion.artifact.document.source.get_line_number(criterion.span.start)),
        ("b", 4)
    );
}

#[test]
fn each_definition_syntax_defines_ids() {
    for (conventions, text, expected_ids) in [
        (KIRO, "## Requisito 3: Login\n\n## 需求 4\n\n## Requirements\n", "3 4"),
        (KIRO, "2.1 WHEN it rains THEN stop\n\n2.3 IF dry THEN go\n\nVersion 2.2 is old.\n", "2.1 2.3"),
        (KIRO, "## 要件1APIの提供\n\n## Exigence 2\n\n## Criteres d'acceptation\n\n1. a\n", "1 2 2.1"),
        (PDLC, "EF6 migration\n", ""),
        (KIRO, "2.5 MB at most\n", ""),
        (
            SPEC_KIT,
            "### User Story 2 - Renew\n\n- **FR-001**: Keep\n\n| FR-002 | Mail |\n|-|-|\n\n### FR-003\n",
            "US2 FR-001 FR-002 FR-003",
        ),
        (SPEC_KIT, "See FR-001.\n\nFR001: no hyphen\n\n```\nFR-002: code\n```\n\n<!-- FR-003: hidden -->\n", ""),
        (PDLC, "R1: Keep\n\n- It is mailed (AC3)\n\nRust 2 is no id.\n", "R1 AC3"),
    ] {
        assert_eq!(list_defined_ids(conventions, text), expected_ids, "{text:?}");
    }
}

#[test]
fn id_list_supports_ranges_and_conjunctions() {
    for (task, expected) in [
        ("_Requirements: 1.2, 2.1_", "1.2 2.1"),
        ("Requirements: 1.1 and 10", "1.1 10"),
        ("Requirements: 1.1-1.2", "1.1 1.2"),
        ("Requirements: 2", "2 2.1"),
        ("Validates: Requirements 2.1", "2.1"),
        ("Requirements: 10.4", "10"),
        ("Requirements: 1.3, 7", "? ?"),
        ("Requirements: ~~7~~ 2.1", "2.1"),
        ("Check the port requirements: 80", ""),
        ("`Requirements: 7`", ""),
        ("PCI DSS: requirement 7 applies", ""),
        ("Read\n  Anforderung 17 der DSGVO", ""),
        ("Validiert: Anforderungen 2.1", "2.1"),
    ] {
        assert_eq!(list_cited_ids(KIRO, THREE_REQUIREMENTS, task), expected, "{task}");
    }
}

#[test]
fn tags_mentions_and_brackets_are_citations() {
    let stories = "### User Story 1\n\n- FR-001: Keep\n- FR-002: Mail\n";
    assert_eq!(list_cited_ids(SPEC_KIT, stories, "T001 [P] [US1] Store it, as FR-002 asks"), "US1 FR-002");
    assert_eq!(list_cited_ids(SPEC_KIT, stories, "T001 [US4] Store it"), "?");
    assert_eq!(
        list_cited_ids("definedAs: id-line, kinds: AC, citedAs: mention", "AC1: Keep\n", "AC1 and AC9 in MAC1"),
        "AC1 ?"
    );
    assert_eq!(list_cited_ids(PDLC, "R1: Keep\n\nR2: Mail\n", "Store it (R1, R2) in S3 (maybe)"), "R1 R2");
}

#[test]
fn bundled_languages_load_and_unknown_key_is_rejected() {
    assert!(parse_keywords(include_str!("../../../graph/languages.yaml")).is_ok());
    assert!(parse_keywords("dutch: {requirment: Eis}").is_err());
}

#[test]
fn common_ids_are_defined_in_each_position() {
    for conventions in [KIRO_WITH_COMMON_IDS, SPEC_KIT_WITH_COMMON_IDS] {
        for (text, expected) in [
            ("- **REQ-001**: Print\n- [REQ-002] Scan\n- REQ-003 (P1): Mail", "REQ-001 REQ-002 REQ-003"),
            ("- FR-PRINT-001: Print\n- NFR-AUTH-002 — Fast", "FR-PRINT-001 NFR-AUTH-002"),
            ("| Id | Text |\n|-|-|\n| REQ-001 | print |", "REQ-001"),
            ("### 3.1 FR-PRINT-001: Print", "FR-PRINT-001"),
            ("- R1: Print\n- R2：列印", "R1 R2"),
            ("- UTF-8: text\n- ISO-8601: dates\n- T001: Task\n- REQ-014 of billing applies", ""),
            ("- REQ-001: Print\n\n## Risks\n\n- R1: Jams\n\n## Dependencies\n\n- REQ-014: Billing", "REQ-001"),
            ("- REQ-001: Print\n\n## Review\n\n- R1: Approved", "REQ-001"),
        ] {
            assert_eq!(list_defined_ids(conventions, &format!("## Requirements\n\n{text}\n")), expected, "{text:?}");
        }
        assert_eq!(list_defined_ids(conventions, "# Kiosk\n\n- R1: Print\n"), "R1");
    }
}

#[test]
fn irregularly_formatted_criteria_are_defined() {
    for marker in ["2.\u{a0}", "2.", "2．", "２．", "2、", "\n2."] {
        let text = format!("### Requirement 1\n\n1. WHEN a THEN it SHALL b\n{marker}WHEN c THEN it SHALL d\n");
        assert_eq!(list_defined_ids(KIRO_WITH_COMMON_IDS, &text), "1 1.1 1.2", "{marker:?}");
    }
    for line in ["2.5 MB", "2.x releases", "404.Then retry", "   2.WHEN nested"] {
        assert_eq!(
            list_defined_ids(KIRO_WITH_COMMON_IDS, &format!("### Requirement 1\n\n1. It SHALL send\n{line}\n")),
            "1 1.1",
            "{line}"
        );
    }
    assert_eq!(list_defined_ids(KIRO_WITH_COMMON_IDS, "2.1WHEN a THEN it SHALL b\n"), "2.1");
}

#[test]
fn tasks_cite_common_ids() {
    let spec = "## Requirements\n\n- REQ-001: A\n- FR-PRINT-001: B\n- FR-PRINT-002: C\n- R1: D\n";
    for conventions in [KIRO_WITH_COMMON_IDS, SPEC_KIT_WITH_COMMON_IDS] {
        for (task, expected) in [
            ("Print (REQ-001)", "REQ-001"),
            ("Print (R1)", "R1"),
            ("Print FR-PRINT-001–FR-PRINT-002", "FR-PRINT-001 FR-PRINT-002"),
            ("Print (REQ-009)", "?"),
            ("Print, Requirements: FR-PRINT-009", "?"),
            ("T001 Store UTF-8 in R2, as FR-BILLING-004 does", ""),
        ] {
            assert_eq!(list_cited_ids(conventions, spec, task), expected, "{task}");
        }
    }
}

#[test]
fn long_citation_list_is_parsed_completely() {
    let task = format!("Requirements: {}9", "1, ".repeat(2000));
    assert!(list_cited_ids(KIRO_WITH_COMMON_IDS, "### Requirement 1\n", &task).ends_with('?'));
}
