use super::assert_findings;
use crate::support::Repo;

pub const SPEC: &str = "specs/001-renewal/spec.md";
const TASKS: &str = "specs/001-renewal/tasks.md";
const CHECKLIST: &str = "specs/001-renewal/checklists/quality.md";

pub fn write_item(repo: &Repo) {
    repo.write(".specify/memory/constitution.md", "Be kind.\n")
        .write(
            SPEC,
            "## User Scenarios & Testing *(mandatory)*\n\n### User Story 1 - Renew (Priority: P1)\n\nA member renews.\n\n\
             ## Requirements\n\n- **FR-001**: It MUST renew.\n- **FR-002**: It MUST refuse.\n\n## Success Criteria\n\nFewer fines.\n",
        )
        .write("specs/001-renewal/plan.md", "One route.\n")
        .write(TASKS, "- [X] T001 [P] [US1] Handle renewals (FR-001)\n");
}

fn create_repo() -> Repo {
    let repo = Repo::empty();
    write_item(&repo);
    repo
}

#[test]
fn clarification_markers_placeholders_and_open_tasks_block_at_their_lines() {
    for text in [
        "How long? [NEEDS\nCLARIFICATION: days?]",
        "[需要澄清：几天]",
        "[NEEDS CLARIFICATION - days?]",
        "# Spec: [FEATURE NAME]",
        "[NEEDS\tCLARIFICATION: days?]",
        "It MUST [specific capability, e.g., renew]",
        "Given [initial state], it renews",
        "Language: [e.g., Go or NEEDS CLARIFICATION]",
    ] {
        assert_findings(create_repo().append(SPEC, &format!("\n{text}\n")), &["error forbidden-text spec.md:16"]);
    }
    assert_findings(
        create_repo().append(SPEC, "\nFor [NEEDS CLARIFICATION] days, from [DATE].\n"),
        &["warning forbidden-text spec.md:16"],
    );
    assert_findings(create_repo().append(TASKS, "- [ ] T002 Tell members\n"), &["error tasks-open tasks.md:2"]);
    assert_findings(create_repo().replace_text(SPEC, "Success Criteria", "Notes"), &["error section-missing spec.md"]);
}

#[test]
fn mentioned_marker_does_not_block() {
    let repo = create_repo();
    repo.write(CHECKLIST, "- [x] No [NEEDS CLARIFICATION: …] markers are left\n");
    let mentions = "\n- [x] No [NEEDS CLARIFICATION] markers remain\n- Mark doubts as `[NEEDS CLARIFICATION: why]`\n\
                    - Write [NEEDS CLARIFICATION: specific question] if unsure\n- ~~[NEEDS CLARIFICATION: days?]~~ Ten.\n";
    assert_findings(repo.append(SPEC, mentions), &[]);
    assert_findings(
        repo.append(SPEC, "- No [NEEDS CLARIFICATION: why] markers remain\n- Titles begin with [FEATURE]\n"),
        &[],
    );
}

#[test]
fn open_checklist_warns_and_does_not_start_node() {
    let repo = create_repo();
    assert_findings(repo.write(CHECKLIST, "- [x] Clear\n- [ ] Testable\n"), &["warning tasks-open quality.md:2"]);
    repo.remove(TASKS).remove("specs/001-renewal/plan.md").run("check 001 --so-far").assert_exit_code(0);
}

#[test]
fn unknown_and_uncited_ids_warn() {
    assert_findings(
        create_repo().append(TASKS, "- [x] T002 [US4] Tell members\n"),
        &["warning trace-unknown tasks.md:2"],
    );
    assert_findings(create_repo().replace_text(TASKS, "FR-001", "FR-001/009"), &["warning trace-unknown tasks.md:1"]);
    assert_findings(create_repo().append(SPEC, "### User Story 2\n"), &["warning trace-uncovered spec.md:15"]);
}

#[test]
fn translated_headings_and_original_template_do_not_block() {
    let repo = create_repo();
    assert_findings(
        repo.replace_text(SPEC, "Requirements", "要件 *（必須）*").replace_text(
            SPEC,
            "Success Criteria",
            "3. Critères de réussite",
        ),
        &[],
    );
    let finnish = "## Käyttötapaukset\n\nJäsen uusii lainansa verkossa eikä joudu jonottamaan tiskille.\n\n\
                   ## Vaatimukset\n\n- FR-001: Järjestelmä uusii lainan kolmeksi viikoksi kerrallaan.\n";
    assert_findings(repo.write(SPEC, finnish).replace_text(TASKS, "[US1] ", ""), &["warning section-missing spec.md"]);
    let dutch = "## Gebruik\n\nEen lid verlengt online of per telefoon, **And** het is snel.\n\n\
                 ## Vereisten\n\n- FR-001: Het systeem MUST verlengen als er geen boete is.\n";
    assert_findings(repo.write(SPEC, dutch), &["warning section-missing spec.md"]);
    let terse_english = "## Overview\n\n- FR-001: Members renew loans online.\n- System MUST refuse renewals after five tries.\n\
                 - Loans expire in 30 days.\n";
    assert_findings(repo.write(SPEC, terse_english), &["error section-missing spec.md"; 3]);
    let original_template = "## User Scenarios\n\nA member renews.\n\n## Requirements\n\n- FR-001: Renew.\n\n## Execution Status\n\n- [x] Parsed\n";
    assert_findings(repo.write(SPEC, original_template), &[]);
}

#[test]
fn checked_task_with_missing_created_file_warns() {
    let create_repo_with_task = |task: &str| {
        let repo = create_repo();
        repo.write("packages/web/src/loan.ts", "").append(TASKS, task);
        repo
    };
    for task in [
        "Create the model in src/fine.ts",
        "Add `app/(desk)/[id]/page.tsx`: a form",
        "Create the service: `src/fine.ts`",
        "Create FineService (`src/fine.ts`)",
        "[P] Create new file `src/fine.ts`.",
    ] {
        assert_findings(
            &create_repo_with_task(&format!("- [x] T002 {task}\n")),
            &["warning ticked-path-missing tasks.md:2"],
        );
    }
    assert_findings(
        &create_repo_with_task("- [x] T002 Fines\n  - Create `src/fine.ts`\n"),
        &["warning ticked-path-missing tasks.md:3"],
    );
    for task in [
        "Create the model in src/loan.ts",
        "Create `src/fine.ts` (or `src/loan.ts`)",
        "Create `src/fine.ts`\n- [x] T003 Move `src/fine.ts` into the model",
        "Delete `src/fine.ts`",
        "Create React/Next.js app (FR-001 – 100 members, FR-002/200ms)",
        "Create web/.env.local",
        "Create a form like the one of `src/fine.ts`",
        "Create `db/<time>_fines/up.sql`",
        "Create a page at https://example.com/a.html",
        "Create a starter in Next.js/Nuxt.js",
        "Add `.changeset/fines.md`",
    ] {
        assert_findings(&create_repo_with_task(&format!("- [x] T002 {task}\n")), &[]);
    }
    assert_findings(&create_repo_with_task("- [ ] T002 Create src/fine.ts\n"), &["error tasks-open tasks.md:2"]);
}

#[test]
fn failed_or_incomplete_constitution_check_warns() {
    for (check, is_unmet) in [
        ("- [x] Tests first: PASS", false),
        ("No VIOLATION, and tests must FAIL first.", false),
        ("| Rule | PASS/FAIL |\n|-|-|\n| Old failures untouched | ✅ |", false),
        ("- [ ] Tests first", true),
        ("| Rule | Status |\n|-|-|\n| Privacy | ⚠️ VIOLATION |", true),
        ("Tests first: ❌", true),
        ("*GATE: Must pass before research.*\n\n[Gates from the constitution]", true),
    ] {
        let repo = create_repo();
        let run = repo
            .append("specs/001-renewal/plan.md", &format!("\n## Constitution Check\n\n{check}\n"))
            .run("check 001 --json");
        assert_eq!(run.assert_exit_code(0).stdout.contains("check-unmet"), is_unmet, "{check}");
    }
}

#[test]
fn current_feature_is_read_from_feature_json() {
    let repo = create_repo();
    repo.write("specs/002-fees/spec.md", "Soon.\n").run("check").assert_exit_code(2);
    repo.write(".specify/feature.json", r#"{"feature_directory": "specs/001-renewal"}"#)
        .run("check")
        .assert_exit_code(0)
        .assert_stdout_contains("001-renewal");
    repo.run_in_directory(repo.root.join("specs/002-fees"), "check").assert_exit_code(1);
}

#[test]
fn next_task_number_without_a_checkbox_is_reported_at_any_depth_and_in_any_case() {
    for line in ["  - T002 Send mail", "\n## Later\n\n- T002 add mail"] {
        let repo = Repo::empty();
        repo.write(".specify/memory/constitution.md", "# Rules\n").write("specs/001-a/spec.md", "# A\n\nHolds.\n");
        repo.write("specs/001-a/tasks.md", format!("- [x] T001 Store holds\n{line}\n"));
        repo.run("check 001-a --json").assert_stdout_contains("task-unboxed");
    }
}
