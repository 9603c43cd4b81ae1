//! Attribution of a citation to a work item when several features define FR-001.

use pretty_assertions::assert_eq;

use super::*;

const TEST_FILE: &str = "tests/test_x.py";

fn create_repo_with_two_features(text: &str) -> Repo {
    let repo = create_spec_kit_repo();
    add_feature(&repo, "002-fees");
    repo.write(TEST_FILE, text);
    repo
}

#[track_caller]
fn list_tests_per_feature(repo: &Repo) -> [Vec<String>; 2] {
    ["001-holds", "002-fees"].map(|item| list_citing_tests(repo, item))
}

#[test]
fn citation_is_attributed_to_nearest_named_item() {
    for name in ["specs/002-fees/spec.md", "Feature: 002-fees,", "spec 002", "spec/002", "002-fees"] {
        let text = format!(
            "\"\"\"specs/001-holds\"\"\"\nimport os\n\n# FR-001\ndef test_a(): ...\n\n# {name} FR-002\ndef test_b(): ...\n"
        );
        assert_eq!(
            list_tests_per_feature(&create_repo_with_two_features(&text)),
            [["FR-001 test_a"], ["FR-002 test_b"]],
            "{name}"
        );
    }
}

#[test]
fn unqualified_id_is_ambiguous_until_suggested_citation_is_used() {
    let repo = create_repo_with_two_features("import os\n\n# FR-001\ndef test_a(): ...\n");
    assert_eq!(list_tests_per_feature(&repo), [EMPTY, EMPTY]);
    let citation = "Requirement: specs/002-fees FR-001";
    repo.run("trace 002-fees")
        .assert_stdout_contains("ambiguous: FR-001 at tests/test_x.py:3")
        .assert_stdout_contains(citation);
    repo.run("trace --all").assert_stdout_contains("1 citation(s) in tests: 0 attributed, 1 ambiguous");
    assert_eq!(
        list_tests_per_feature(repo.replace_text(TEST_FILE, "FR-001", citation)),
        [vec![], vec!["FR-001 test_a"]]
    );
}

#[test]
fn unqualified_id_is_attributed_to_sole_defining_item_or_item_with_task_naming_file() {
    let repo =
        create_repo_with_two_features("import os\n\n# FR-010\ndef test_a(): ...\n\n# FR-001\ndef test_b(): ...\n");
    repo.replace_text(SPEC, "- **FR-009**", "- **FR-010**");
    assert_eq!(list_tests_per_feature(&repo), [vec!["FR-010 test_a"], vec![]]);
    repo.append(SPEC_KIT_TASKS, "- [x] T002 [US1] Test it in tests/test_x.py\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-001 test_b", "FR-010 test_a"]);
    repo.append("specs/002-fees/tasks.md", "- [x] T002 [US1] Add to `tests/test_x.py`\n");
    assert_eq!(list_tests_per_feature(&repo), [vec!["FR-010 test_a"], vec![]]);
}

#[test]
fn id_of_deleted_item_is_not_attributed_to_another_item() {
    let repo = create_spec_kit_repo();
    repo.write(TEST_FILE, "import os\n\n# specs/007-gone/spec.md FR-001\ndef test_a(): ...\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), EMPTY);
    repo.run("trace 001-holds").assert_stdout_contains("it names an item that is not here");
}

#[test]
fn shared_file_header_requires_keyword_overlap_when_there_are_many_items() {
    let repo = create_repo_with_two_features(
        "\"\"\"specs/001-holds\"\"\"\nimport os\n\n# FR-001\ndef test_fee(): ...\n\n# FR-002\ndef test_mails_the_member(): ...\n",
    );
    (3..30).for_each(|number| add_feature(&repo, &format!("{number:03}-more")));
    repo.replace_text(SPEC, "follow rule 2", "send mails to the member");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-001 test_fee", "FR-002 test_mails_the_member"]);
    repo.append(TEST_FILE, "\n# specs/002-fees FR-003\ndef test_later(): ...\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-002 test_mails_the_member"]);
    repo.replace_text(TEST_FILE, "# FR-002", &format!("{}# FR-002", "\n".repeat(500)));
    assert_eq!(list_citing_tests(&repo, "001-holds"), EMPTY);
}

#[test]
fn citation_of_dotted_criterion_does_not_cover_siblings() {
    let repo = Repo::empty();
    let criteria = "1.1 WHEN a tool returns THEN it SHALL be held.\n\n1.2 WHEN a week passes THEN it SHALL lapse.\n";
    repo.write(REQUIREMENTS, format!("## Requirements\n\n### Requirement 1: holds\n\n{criteria}"));
    repo.write(TEST_FILE, "# Requirement: docs/specs/issue-1 R1.2\ndef test_lapses(): ...\n");
    let report = repo.run("trace issue-1 --json").assert_exit_code(0).json();
    let test_statuses: Vec<_> = report["requirements"].as_array().unwrap().iter().map(|row| &row["proof"]).collect();
    assert_eq!(test_statuses, ["untested", "untested", "cited"]);
}

#[test]
fn kiro_citation_of_parent_requirement_covers_its_criteria() {
    let repo = Repo::empty();
    let format_requirement =
        |number| format!("### Requirement {number}\n\n1. WHEN a THEN it SHALL b\n2. WHEN c THEN it SHALL d\n\n");
    for name in ["holds", "fees"] {
        repo.write(&format!(".kiro/specs/{name}/requirements.md"), format_requirement(1) + &format_requirement(2));
    }
    let text = "import x from 'x';\n\n// Feature: holds, Property 2: order\n// Validates: Requirements 1.2, 2\nit('a', () => { wait(1.1); });\n";
    assert_eq!(list_citing_tests(repo.write("x.test.ts", text), "holds"), ["1 a", "1.2 a", "2 a", "2.1 a", "2.2 a"]);
    assert_eq!(list_citing_tests(&repo, "fees"), EMPTY);
}

#[test]
fn openspec_citation_matches_requirement_name_or_scenario_title() {
    let repo = Repo::empty();
    let format_requirement = |name: &str, scenario: &str| {
        format!("### Requirement: {name}\nIt SHALL.\n\n#### Scenario: {scenario}\n- **WHEN** a\n- **THEN** b\n\n")
    };
    let delta = format_requirement("Keep holds", "A week passes") + &format_requirement("Mail members", "Tool returns");
    repo.write("openspec/changes/add-holds/specs/holds/spec.md", format!("## ADDED Requirements\n\n{delta}"));
    repo.write("x.test.ts", "it('a week passes', () => {});\n// Requirement: Mail members\nit('b', () => {});\n");
    let actual = list_citing_tests(&repo, "add-holds");
    assert_eq!([&actual[0], &actual[2]], ["Keep holds a week passes", "Mail members b"]);
    let short_title_test = "it('tool returns', () => {});\n";
    assert_eq!(list_citing_tests(repo.write("x.test.ts", short_title_test), "add-holds"), EMPTY);
    assert_eq!(
        list_citing_tests(repo.write("mail.test.ts", short_title_test), "add-holds")[0],
        "Mail members tool returns"
    );
}

#[test]
fn sentence_starting_with_id_does_not_shadow_definition() {
    for opening in ["FR-002's week is short.", "FR-002, FR-003 and FR-004 go together."] {
        let repo = create_spec_kit_repo();
        repo.replace_text(SPEC, "A member reserves a tool.", opening);
        repo.run("trace 001-holds").assert_stdout_contains("follow rule 2").assert_output_excludes("defined");
    }
}
