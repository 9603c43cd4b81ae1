use pretty_assertions::assert_eq;
use serde_json::json;

use super::assert_findings;
use crate::support::{Repo, TASKS as PDLC_TASKS};

const REQUIREMENTS: &str = ".kiro/specs/holds/requirements.md";
pub const TASKS: &str = ".kiro/specs/holds/tasks.md";

pub fn write_item(repo: &Repo) {
    repo.write(
        REQUIREMENTS,
        "## Introduction\n\n1. Members queue.\n\n### Requirement 1: Holds\n\n#### Acceptance Criteria\n\n\
         1. It SHALL queue.\n2. It SHALL tell.\n3. It SHALL lapse.\n\n### Requirement 2\n\n1. It SHALL cancel.\n",
    )
    .write(".kiro/specs/holds/design.md", "One table.\n")
    .write(TASKS, "- [x] 1. Queue\n  - _Requirements: 1.1_\n- [x] 2. Cancel\n  - _Requirements: 2.1_\n");
}

fn create_repo() -> Repo {
    let repo = Repo::empty();
    write_item(&repo);
    repo
}

fn create_repo_with_citation(citation: &str) -> Repo {
    let repo = create_repo();
    repo.replace_text(TASKS, "_Requirements: 1.1_", citation);
    repo
}

#[test]
fn unknown_citation_blocks_at_its_line() {
    let lists =
        ["1.4", "1.1, 7.1", "1.1-1.9", "1.1–9", "1, 7", "1.1 and 1.4", "1.1、1.4", "1, Requirement 7", "1.4 telling"];
    for list in lists {
        let repo = create_repo_with_citation(&format!("_Requirements: 1.2, {list}_"));
        assert_findings(&repo, &["error trace-unknown tasks.md:2"]);
    }
    for citation in [
        "**Validates: Requirements 1.1, 1.4**",
        "_Requirements 1.1, 1.4_",
        "Queue _Requirements: 1.1, 1.4_",
        "Queue _requirements: 1.1, 1.4_",
        "_Requirements: 1.1, all of Requirement 9_",
        "_要件： 1.1, 1.4_",
        "_Exigences : 1.1, 1.4_",
    ] {
        assert_findings(&create_repo_with_citation(citation), &["error trace-unknown tasks.md:2"]);
    }
    assert_findings(&create_repo_with_citation("_Requirements: 1.1,\n    1.4_"), &["error trace-unknown tasks.md:3"]);
}

#[test]
fn criteria_under_heading_at_requirement_level_are_validated() {
    for title in ["Acceptance Criteria", "Critérios de Aceitação", "受け入れ基準"] {
        let repo = create_repo_with_citation("_Requirements: 1.3_");
        repo.replace_text(REQUIREMENTS, "#### Acceptance Criteria", &format!("### {title}"));
        assert_findings(&repo, &[]);
        repo.replace_text(TASKS, "1.3", "1.3, 1.4");
        assert_findings(&repo, &["error trace-unknown tasks.md:2"]);
    }
    // A list in another section does not define criteria of the preceding requirement.
    let repo = create_repo_with_citation("_Requirements: 1.4_");
    repo.replace_text(REQUIREMENTS, "#### Acceptance Criteria", "### Rollout");
    assert_findings(&repo, &[]);
}

#[test]
fn prose_in_citation_is_not_reported() {
    for list in [
        "1",
        "Requirement 1",
        "1.1-1.3",
        "1.1 to 1.3",
        "1.1~2.1",
        "1.1-3",
        "Groundwork for 1.1, 1.2",
        "1.1, 500 members, 99.9% uptime",
        "1.1 (at most 3, see 9.9)",
        "1.1 - 5 tries",
        "1.1; design §8.1, DP6",
        "1.1, NFR 4.1, 4.2",
        "1.1, Property 7, OAuth 3.0",
        "1.1_\n    _Depends: 8.1, 8.2",
        "1.1, ~~1.9~~",
        "1.1 - answers 401, 403",
        "1.1, works 24/7",
        "1.1, 10-second timeout",
        "1.1, 3.5 seconds at most",
        "1.1_\n    Tried on versions 3.11, 3.12_",
    ] {
        assert_findings(&create_repo_with_citation(&format!("_Requirements: {list}_")), &[]);
    }
}

#[test]
fn unrelated_requirement_labels_and_numbers_are_not_reported() {
    for note in [
        "Port Requirements: 80, 443",
        "Python Requirements: 3.11+",
        "Score it (R2 > 0.9)",
        "Target: R8 shrinker",
        "**Requirements:** 12/12 covered",
    ] {
        assert_findings(create_repo().append(TASKS, &format!("  - {note}\n")), &[]);
    }
    for heading in ["Requirement\u{a0}2", "Requirement\t2", "Requirement: 2", "要件２"] {
        assert_findings(create_repo().replace_text(REQUIREMENTS, "Requirement 2", heading), &[]);
    }
    let repo = create_repo();
    assert_findings(
        repo.replace_text(REQUIREMENTS, "Requirement ", "").append(REQUIREMENTS, "\n2.5 MB at most\n"),
        &["warning trace-undefined requirements.md"],
    );
}

#[test]
fn uncited_requirement_warns_and_blocks_under_strict() {
    let repo = create_repo_with_citation("_Requirements: All_");
    assert_findings(&repo, &["warning trace-uncovered requirements.md:5"]);
    repo.run("check holds --strict").assert_exit_code(1);
    assert_findings(repo.write(TASKS, "- [x] Do it all\n"), &["warning trace-uncovered tasks.md"]);
}

#[test]
fn headings_in_unknown_language_produce_one_warning() {
    let repo = create_repo_with_citation("_Requirements: 9.9_");
    assert_findings(
        repo.replace_text(REQUIREMENTS, "Requirement ", "Vaatimus "),
        &["warning trace-undefined requirements.md"],
    );
    assert_findings(create_repo_with_citation("_需求: 1.3_").replace_text(REQUIREMENTS, "Requirement ", "需求"), &[]);
}

#[test]
fn criteria_match_source_or_rendered_numbers() {
    assert_findings(
        create_repo_with_citation("_Requirements: 1.3_").replace_text(REQUIREMENTS, "2. It", "1. It").replace_text(
            REQUIREMENTS,
            "3. It",
            "1. It",
        ),
        &[],
    );
    assert_findings(create_repo_with_citation("_Requirements: 1.5_").replace_text(REQUIREMENTS, "3. It", "5. It"), &[]);
    assert_findings(create_repo().replace_text(REQUIREMENTS, "1. It SHALL cancel", "- It SHALL cancel"), &[]);
}

#[test]
fn bugfix_clauses_define_ids_and_defect_clauses_need_no_citation() {
    let repo = create_repo();
    let clauses = "### Current Behavior (Defect)\n\n1.1 It drops holds\n1.2 It says nothing\n\n### Expected\n\n2.1 It keeps them\n";
    assert_findings(repo.remove(REQUIREMENTS).write(".kiro/specs/holds/bugfix.md", clauses), &[]);
    assert_findings(repo.replace_text(TASKS, "2.1_", "2.1, 2.2_"), &["error trace-unknown tasks.md:4"]);
}

#[test]
fn open_task_blocks_unless_optional() {
    for optional_task in [
        "- [ ]* 3. Test\n  - [ ] 3.1 Fuzz\n",
        "- [ ]\\* 3. Test\n",
        "- [ ] 3.1\\* Test\n",
        "- [ ] 3. (Optional) Test\n",
        "- [ ]*\t3. Test\n",
        "- [ ]*Test\n",
    ] {
        assert_findings(create_repo().append(TASKS, optional_task), &[]);
    }
    for open_task in [
        "- [ ] 3. Test\n",
        "- [-] 3. Test\n",
        "- [ ] *Test* it\n",
        "- [ ] 3. Add a phone (optional)\n",
        "- [ ] **3. Test**\n",
        "### [ ] 3. Test\n",
    ] {
        assert_findings(create_repo().append(TASKS, open_task), &["error tasks-open tasks.md:5"]);
    }
    assert_findings(create_repo().append(TASKS, "\n\\[ ] 3. Test\n"), &["warning forbidden-text tasks.md:6"]);
}

#[test]
fn tasks_under_headings_with_blank_lines_pass() {
    let tasks =
        "## 1. Queue\n\n- [x] 1.1 Table\n\n\n_Requirements: 1_\n\n## 2. Cancel\n\n_Requirements: 2_\n\n- [x] Button\n";
    assert_findings(create_repo().write(TASKS, tasks), &[]);
}

#[test]
fn partially_completed_tasks_pass_gate_unless_complete_is_required() {
    let repo = create_repo();
    repo.replace_text(TASKS, "[x]", "[ ]");
    let repo = repo.init_git_and_branch();
    repo.replace_text(TASKS, "[ ] 1.", "[x] 1.")
        .write_code()
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("1/2 tasks done");
    repo.run_gate("--complete").assert_exit_code(1);
}

#[test]
fn trace_lists_citing_tasks_per_requirement() {
    let repo = create_repo();
    repo.replace_text(TASKS, "[x] 2.", "[ ] 2.")
        .run("trace holds")
        .assert_exit_code(0)
        .assert_stdout_contains("2 requirement(s): 1 done, 1 open, 0 uncovered");
    let rows = repo.run("trace holds --format json").json()["requirements"].clone();
    let statuses: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["id"], row["status"]).replace('"', ""))
        .collect();
    assert_eq!(statuses, ["1 done", "1.1 done", "1.2 uncovered", "1.3 uncovered", "2 open", "2.1 open"]);
    assert_eq!(rows[5]["tasks"], json!([{"text": "2. Cancel", "done": false, "path": TASKS, "line": 3}]));
    repo.remove(REQUIREMENTS)
        .run("trace holds")
        .assert_exit_code(2)
        .assert_stderr_contains("required artifact is missing");
}

#[test]
fn unknown_citation_is_warning_in_pdlc() {
    let repo = Repo::with_complete_item();
    repo.append(PDLC_TASKS, "  - _Requirements:_ R1–R4\n")
        .check_node("tasks-breakdown")
        .assert_summary("pass trace-unknown:10");
}

#[test]
fn new_in_uninitialized_layout_suggests_graph_option() {
    create_repo().run("new openspec/changes/fines").assert_exit_code(2).assert_stderr_contains("--graph openspec");
}
