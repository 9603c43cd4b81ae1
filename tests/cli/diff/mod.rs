//! Spec diffs: how `diff` matches entries in each layout, and how each format renders them.

mod code_approval;
mod formats;
mod openspec;
mod placeholders;
mod rules;
mod weakenings;

use pretty_assertions::assert_eq;

use crate::support::*;

const SPEC: &str = "specs/001-holds/spec.md";
const SPEC_KIT_TASKS: &str = "specs/001-holds/tasks.md";
const FIRST_REQUIREMENT: &str = "- **FR-001**: The system MUST keep a hold for a week.\n";
const SECOND_REQUIREMENT: &str = "- **FR-002**: The system MUST mail the member when the tool returns.\n";
const OPEN_TASK: &str = "- [ ] T002 [US1] Send mail to the waiting member (FR-002)\n";

/// Creates a repository with a Spec Kit feature on `main` that has one open task.
fn create_spec_kit_repo() -> Repo {
    let repo = Repo::empty();
    let story = "### User Story 1 - Reserve\n\nA member reserves a tool.\n\n1. **Given** a lent tool, **Then** a hold is offered\n";
    let spec = format!(
        "# Holds\n\n## User Scenarios\n\n{story}\n## Requirements\n\n{FIRST_REQUIREMENT}{SECOND_REQUIREMENT}\n## Success Criteria\n\nMost are collected.\n"
    );
    repo.write(".specify/memory/constitution.md", "# Constitution\n").write(SPEC, spec);
    repo.write("specs/001-holds/plan.md", "# Plan\n\nOne table of holds.\n");
    repo.write(SPEC_KIT_TASKS, format!("# Tasks\n\n- [x] T001 [US1] Store holds (FR-001)\n{OPEN_TASK}"));
    repo.init_git_and_branch()
}

/// Runs `diff` and returns each change as `kind id:line`.
#[track_caller]
fn list_changes(repo: &Repo) -> Vec<String> {
    let report = repo.run_and_assert_unchanged("diff --base main --json").assert_exit_code(0).json();
    let change_lists =
        report["items"].as_array().unwrap().iter().flat_map(|item| [&item["requirements"], &item["tasks"]]);
    let format_change = |change: &serde_json::Value| {
        format!("{} {}:{}", change["change"].as_str().unwrap(), change["id"].as_str().unwrap_or("-"), change["line"])
    };
    change_lists.flat_map(|list| list.as_array().unwrap()).map(format_change).collect()
}

/// Returns the changes that result from replacing `from` with `to` in `file` of a new [`create_spec_kit_repo`].
#[track_caller]
fn list_changes_after_edit(file: &str, from: &str, to: &str) -> Vec<String> {
    list_changes(create_spec_kit_repo().replace_text(file, from, to))
}

const NO_CHANGES: [&str; 0] = [];

#[test]
fn optional_keyword_is_weakening_only_if_sentence_is_otherwise_similar() {
    for to in ["MAY keep", "should keep", "~~MUST~~ MAY keep", "SHOULD, where it can, keep", "**MAY**\n  keep"] {
        assert_eq!(list_changes_after_edit(SPEC, "MUST keep", to), ["weakened FR-001:13"], "{to}");
    }
    for to in ["SHALL keep", "MUST, and staff MAY, keep", "MUST NOT drop"] {
        assert_eq!(list_changes_after_edit(SPEC, "MUST keep", to), ["reworded FR-001:13"], "{to}");
    }
    assert_eq!(
        list_changes_after_edit(
            SPEC,
            "The system MUST keep a hold for a week.",
            "Staff MAY cancel any hold on request."
        ),
        ["reworded FR-001:13"]
    );
    assert_eq!(
        list_changes_after_edit(SPEC, "for a week.", "for a week. Staff MAY extend it."),
        ["reworded FR-001:13"]
    );
}

#[test]
fn weakening_is_detected_anywhere_in_requirement_text() {
    let long_text = "It holds. ".repeat(200);
    for suffix in [
        format!("{long_text}It MUST lapse."),
        "Also:\n  - it MUST lapse".to_owned(),
        "Also:\n\n  It MUST lapse.".to_owned(),
    ] {
        let repo = create_spec_kit_repo();
        repo.git(&["switch", "--quiet", "main"])
            .replace_text(SPEC, "for a week.", &format!("for a week. {suffix}"))
            .commit();
        assert_eq!(
            list_changes(repo.replace_text(SPEC, "MUST lapse", "MAY lapse")),
            ["weakened FR-001:13"],
            "{suffix}"
        );
    }
}

#[test]
fn renumbering_is_not_a_change_and_does_not_mask_removal() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, "FR-002", "FR-007").replace_text(SPEC_KIT_TASKS, "FR-002", "FR-007").replace_text(
        SPEC_KIT_TASKS,
        "T002",
        "T009",
    );
    assert_eq!(list_changes(&repo), NO_CHANGES);
    assert_eq!(
        list_changes(
            create_spec_kit_repo().replace_text(SPEC, FIRST_REQUIREMENT, "").replace_text(SPEC, "FR-002", "FR-001")
        ),
        ["removed FR-001:13"]
    );
}

#[test]
fn commented_struck_or_fenced_requirement_is_removed() {
    for to in [
        format!("<!--\n{SECOND_REQUIREMENT}-->\n"),
        format!("- ~~{}~~\n", SECOND_REQUIREMENT.trim_start_matches("- ").trim_end()),
        format!("\n```\n{SECOND_REQUIREMENT}```\n"),
    ] {
        assert_eq!(list_changes_after_edit(SPEC, SECOND_REQUIREMENT, &to), ["removed FR-002:14"], "{to}");
    }
    assert_eq!(
        list_changes_after_edit(SPEC, "1. **Given** a lent tool, **Then** a hold is offered\n", ""),
        ["removed -:9"]
    );
}

#[test]
fn task_edit_is_reported_with_its_change_kind() {
    let cases = [
        (OPEN_TASK.replace("[ ]", "[x]"), "ticked T002:4"),
        (
            OPEN_TASK
                .replace("[ ]", "[x]")
                .replace('\n', " — done with a queue, two retries and a digest each night\n"),
            "ticked T002:4",
        ),
        (OPEN_TASK.replace("waiting", "first"), "reworded T002:4"),
        ("- [ ] ~~T002 [US1] Send mail to the waiting member (FR-002)~~ (no server)\n".to_owned(), "waived T002:4"),
        (String::new(), "dropped T002:4"),
    ];
    for (to, expected) in cases {
        assert_eq!(list_changes_after_edit(SPEC_KIT_TASKS, OPEN_TASK, &to), [expected]);
    }
    assert_eq!(
        list_changes_after_edit(SPEC_KIT_TASKS, OPEN_TASK, "- [x] T002 [US1] Think about it (FR-002)\n"),
        ["dropped T002:4", "added T002:4"]
    );
    assert_eq!(list_changes_after_edit(SPEC_KIT_TASKS, "[x]", "[ ]"), ["reopened T001:3"]);
}

#[test]
fn split_task_is_not_reported_as_dropped() {
    let subtasks = "- [x] T003 Find which member is waiting longest\n- [ ] T004 Send the mail through the queue\n";
    let kinds = list_changes_after_edit(SPEC_KIT_TASKS, OPEN_TASK, subtasks);
    assert!(kinds.len() == 2 && !kinds.iter().any(|kind| kind.starts_with("dropped")), "{kinds:?}");
}

#[test]
fn requirements_without_ids_are_matched_by_text() {
    let repo = Repo::with_complete_item();
    let requirements =
        "The system SHALL renew a loan once.\n\n- Members see their due dates\n- Staff can waive any fine";
    repo.replace_text(REQUIREMENTS, "R1: Members can renew a loan.", requirements);
    let repo = repo.init_git_and_branch();
    repo.replace_text(REQUIREMENTS, "SHALL", "MAY").replace_text(REQUIREMENTS, "- Members see their due dates\n", "");
    repo.replace_text(REQUIREMENTS, "renewal form", "form");
    assert_eq!(list_changes(&repo), ["weakened -:7", "removed -:9"]);
}

#[test]
fn kiro_criteria_are_matched_after_renumbering() {
    let (repo, file, tasks) = (Repo::empty(), ".kiro/specs/holds/requirements.md", ".kiro/specs/holds/tasks.md");
    repo.write(file, "### Requirement 1\n\n#### Acceptance Criteria\n\n1. 系统 SHALL 保留预约一周\n2. It shall send mail\n3. It SHALL log each hold\n");
    repo.write(tasks, "- [ ] 1. Send mail\n  - _Requirements: 1.2_\n- [ ] 2. Log holds\n");
    let repo = repo.init_git_and_branch();
    repo.replace_text(file, "1. 系统 SHALL 保留预约一周\n2. It shall", "1. It may").replace_text(file, "3. ", "2. ");
    repo.replace_text(tasks, "1.2", "1.1").replace_text(tasks, "[ ] 2.", "[ ]* 2.");
    assert_eq!(list_changes(&repo), ["weakened 1.1:5", "removed 1.1:5", "waived 2:3"]);
}

#[test]
fn work_packages_are_diffed_as_tasks() {
    let repo = Repo::empty();
    repo.write("kitty-specs/holds/spec.md", "| ID | Requirement |\n|---|---|\n| FR-001 | It MUST keep holds |\n");
    for (file, title) in [("WP01-store.md", "Store holds"), ("WP02-mail.md", "Send mail")] {
        repo.write(&format!("kitty-specs/holds/tasks/{file}"), format!("---\ntitle: {title}\n---\n\nDo it.\n"));
    }
    let repo = repo.init_git_and_branch();
    repo.replace_text("kitty-specs/holds/spec.md", "MUST", "MAY").remove("kitty-specs/holds/tasks/WP02-mail.md");
    assert_eq!(list_changes(&repo), ["weakened FR-001:3", "dropped WP02:1"]);
}

#[test]
fn bom_line_endings_and_bullet_style_are_not_changes() {
    let repo = create_spec_kit_repo();
    for file in [SPEC, SPEC_KIT_TASKS] {
        repo.write(
            file,
            format!(
                "\u{feff}{}",
                repo.read(file).replace('\n', "  \r\n").replace("- ", "* ").replace("1 * R", "1 - R")
            ),
        );
    }
    assert_eq!(list_changes(&repo), NO_CHANGES);
    repo.run("diff").assert_exit_code(0).assert_stdout_contains("no requirement or task changes, against main");
}

#[test]
fn unreadable_base_or_head_spec_is_reported() {
    let repo = create_spec_kit_repo();
    let valid_text = repo.read(SPEC);
    repo.write(SPEC, "\0")
        .run("diff --base main")
        .assert_exit_code(1)
        .assert_stdout_contains("could not be compared: in this change")
        .assert_output_excludes("removed");
    repo.commit().git(&["branch", "--force", "main"]).write(SPEC, valid_text);
    repo.run("diff --base main")
        .assert_exit_code(1)
        .assert_stdout_contains("could not be compared: at the base")
        .assert_output_excludes("added");
    repo.run_gate("").assert_exit_code(0).assert_stdout_contains("WARN   work item");
    repo.write_code().run_gate("").assert_exit_code(1).assert_stdout_contains("could not be compared");
}

#[test]
fn diff_fails_above_entry_limit() {
    let repo = create_spec_kit_repo();
    repo.append(SPEC_KIT_TASKS, &"- [x] Go\n".repeat(100_000))
        .run("diff --base main")
        .assert_exit_code(1)
        .assert_stdout_contains("over 100000");
}

#[test]
fn deleting_first_line_of_requirement_is_removal() {
    let repo = create_spec_kit_repo();
    repo.git(&["switch", "--quiet", "main"]).replace_text(SPEC, "MUST mail", "MUST\n  mail").commit();
    repo.replace_text(SPEC, "- **FR-002**: The system MUST\n", "");
    assert_eq!(list_changes(&repo), ["removed FR-002:14", "reworded FR-001:13"]);
}

#[test]
fn requirement_with_replaced_text_or_moved_out_of_scope_is_removed() {
    let text = "The system MUST keep a hold for a week.";
    for to in [format!("~~{text}~~"), "Removed.".to_owned(), "The system MUST show a logo.".to_owned()] {
        assert_eq!(list_changes_after_edit(SPEC, text, &to), ["removed FR-001:13", "added FR-001:13"], "{to}");
    }
    assert_eq!(
        list_changes(
            create_spec_kit_repo()
                .replace_text(SPEC, FIRST_REQUIREMENT, "")
                .append(SPEC, &format!("\n## Out of Scope\n\n{FIRST_REQUIREMENT}"))
        ),
        ["removed FR-001:13"]
    );
}

#[test]
fn open_task_without_checkbox_or_struck_out_is_not_completed() {
    assert_eq!(list_changes_after_edit(SPEC_KIT_TASKS, "- [ ] T002", "- T002"), ["dropped T002:4"]);
    assert_eq!(
        list_changes_after_edit(SPEC_KIT_TASKS, "- [ ] T002", "  - T002"),
        ["dropped T002:4", "reworded T001:3"]
    );
    assert_eq!(
        list_changes_after_edit(
            SPEC_KIT_TASKS,
            OPEN_TASK,
            "- [x] T002 ~~Send mail to the waiting member~~ (descoped)\n"
        ),
        ["waived T002:4"]
    );
    let repo = create_spec_kit_repo();
    repo.git(&["switch", "--quiet", "main"])
        .append(SPEC_KIT_TASKS, "  - Retry twice, through the nightly queue\n")
        .commit();
    repo.replace_text(SPEC_KIT_TASKS, OPEN_TASK, "- [x] T002 Think about it\n");
    assert_eq!(list_changes(&repo), ["dropped T002:4", "added T002:4"]);
}

#[test]
fn weakening_is_detected_despite_duplicate_text_or_long_clause() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, "MUST keep", "MAY keep")
        .append(SPEC, "\n## History\n\nThe system MUST keep a hold for a week.\n");
    assert_eq!(list_changes(&repo), ["weakened FR-001:13", "added -:22"]);
    let clause =
        "MAY keep a hold for a week, if there is room on the shelf and nobody has asked us for anything else that day.";
    assert_eq!(list_changes_after_edit(SPEC, "MUST keep a hold for a week.", clause), ["weakened FR-001:13"]);
    for (to, kind) in [("keeps a hold for a week in May.", "reworded"), ("may not keep a hold for a week.", "weakened")]
    {
        assert_eq!(
            list_changes_after_edit(SPEC, "MUST keep a hold for a week.", to),
            [format!("{kind} FR-001:13")],
            "{to}"
        );
    }
}
