//! CLI tests of deleted sentences, struck text, link targets and common ids.

use pretty_assertions::assert_eq;

use super::{FIRST_REQUIREMENT, SECOND_REQUIREMENT, SPEC, SPEC_KIT_TASKS, create_spec_kit_repo, list_changes};
use crate::support::*;

const PROHIBITION: &str = " An expired card MUST NOT be accepted.";

/// Returns [`create_spec_kit_repo`] with `from` replaced by `to` in the base spec, and a code change.
fn create_repo_with_base(from: &str, to: &str) -> Repo {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, from, to).commit().git(&["branch", "--force", "main"]).write_code();
    repo
}

#[test]
fn deleted_mandatory_sentence_or_clause_fails() {
    for (text, replacement) in [(format!("week.{PROHIBITION}"), "week."), ("week and MUST log it.".to_owned(), "week.")]
    {
        let repo = create_repo_with_base("week.", &text);
        repo.replace_text(SPEC, &text, replacement)
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains("FR-001 is weakened, because mandatory text is deleted");
    }
}

#[test]
fn moved_or_reworded_sentence_is_not_a_deletion() {
    let create_repo = || create_repo_with_base("week.", &format!("week.{PROHIBITION}"));
    let repo = create_repo();
    repo.replace_text(SPEC, PROHIBITION, "").replace_text(SPEC, "returns.", &format!("returns.{PROHIBITION}"));
    repo.run_gate("").assert_exit_code(0).assert_output_excludes("weakened");
    create_repo()
        .replace_text(SPEC, PROHIBITION, " The desk refuses a card that has expired.")
        .run_gate("")
        .assert_exit_code(0)
        .assert_output_excludes("weakened");
    let repo = create_repo();
    repo.replace_text(SPEC, PROHIBITION, "")
        .write("specs/002-cards/spec.md", format!("- **FR-001**: It MUST scan.{PROHIBITION}\n"));
    repo.run_gate("").assert_output_excludes("mandatory text is deleted");
}

#[test]
fn mandatory_sentence_replaced_by_unrelated_text_is_a_warning() {
    let repo = create_repo_with_base("week.", &format!("week.{PROHIBITION}"));
    repo.replace_text(SPEC, PROHIBITION, " Staff decide.")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("mandatory text is deleted");
}

#[test]
fn html_strikethrough_removes_a_requirement() {
    for tag in ["del", "s", "strike"] {
        let inline = format!("- <{tag}>{}</{tag}>\n", SECOND_REQUIREMENT.trim_start_matches("- ").trim_end());
        assert_eq!(
            list_changes(create_spec_kit_repo().replace_text(SPEC, SECOND_REQUIREMENT, &inline)),
            ["removed FR-002:14"],
            "{tag}"
        );
    }
    assert_eq!(
        list_changes(create_spec_kit_repo().replace_text(
            SPEC,
            SECOND_REQUIREMENT,
            &format!("\n<del>\n\n{SECOND_REQUIREMENT}\n</del>\n")
        )),
        ["removed FR-002:14"]
    );
    assert!(list_changes(create_spec_kit_repo().replace_text(SPEC, "MUST mail", "<s>MUST mail")).is_empty());
}

#[test]
fn changed_link_target_is_a_rewording() {
    for link in ["[a week](v1.md)", "<a href=\"v1.md\">a week</a>", "a week ![chart](v1.md)"] {
        let repo = create_repo_with_base("a week", link);
        assert_eq!(list_changes(repo.replace_text(SPEC, "v1.md", "v2.md")), ["reworded FR-001:13"], "{link}");
        repo.run("diff --base main").assert_stdout_contains("[-v1.md-]{+v2.md+}");
    }
}

#[test]
fn removed_mandatory_requirement_fails_a_complete_gate_with_code() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC_KIT_TASKS, "[ ]", "[x]")
        .replace_text(SPEC_KIT_TASKS, " (FR-001)", "")
        .commit()
        .git(&["branch", "--force", "main"]);
    repo.replace_text(SPEC, FIRST_REQUIREMENT, "").run_gate("--complete").assert_exit_code(0);
    repo.write_code().run_gate("").assert_exit_code(0);
    for option in ["--complete", "--require-tests"] {
        repo.run_gate(option).assert_exit_code(1).assert_stdout_contains("FR-001 is removed");
    }
}

#[test]
fn source_file_under_companion_glob_counts_as_code() {
    for (path, expected_status) in [("docs/tool/main.rb", 1), ("specs/run.sh", 1), ("docs/site.css", 0)] {
        create_spec_kit_repo()
            .replace_text(SPEC, "MUST keep", "MAY keep")
            .write(path, "x\n")
            .run_gate("")
            .assert_exit_code(expected_status);
    }
}

#[test]
fn completed_requirement_with_common_id_requires_test() {
    for (id, test) in [
        ("REQ-001", "def test_req_001():"),
        ("FR-PRINT-001", "def test_fr_print_001():"),
        ("R1", "# Requirement: specs/001-holds R1\ndef test_print():"),
    ] {
        let repo = create_spec_kit_repo();
        repo.write_code().replace_text(
            SPEC,
            FIRST_REQUIREMENT,
            &format!("{FIRST_REQUIREMENT}- **{id}**: The kiosk MUST print a receipt.\n"),
        );
        repo.append(SPEC_KIT_TASKS, &format!("- [x] T003 [US1] Print ({id})\n"));
        repo.run_gate("--require-tests").assert_exit_code(1).assert_stdout_contains(id);
        repo.write("tests/test_print.py", format!("{test}\n    assert receipt()\n"))
            .run_gate("--require-tests")
            .assert_exit_code(0);
    }
}
