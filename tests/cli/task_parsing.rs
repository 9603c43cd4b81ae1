//! Task parsing: tasks are detected regardless of formatting, and other text is not parsed as a task.

use pretty_assertions::assert_eq;

use crate::support::*;

const KIRO_ITEM_DIRECTORY: &str = ".kiro/specs/holds";

/// Creates a Kiro item with two requirements and `tasks` as the contents of `tasks.md`.
fn create_kiro_repo(tasks: &str) -> Repo {
    let repo = Repo::empty();
    repo.write(
        &format!("{KIRO_ITEM_DIRECTORY}/requirements.md"),
        "### Requirement 1\n\n1. Keep it\n\n### Requirement 2\n\n1. Mail it\n",
    )
    .write(&format!("{KIRO_ITEM_DIRECTORY}/design.md"), "One table.\n")
    .write(&format!("{KIRO_ITEM_DIRECTORY}/tasks.md"), tasks);
    repo
}

#[test]
fn nonstandard_checkbox_after_optional_task_is_required() {
    create_kiro_repo("- [x] 1. Store\n- [ ]* 2. Optional\n-[ ] 3. Print\n")
        .run("check holds")
        .assert_exit_code(1)
        .assert_stdout_contains("1 task(s) still unticked");
}

#[test]
fn unclosed_comment_blocks_only_when_followed_by_content() {
    let hooks = "{hook: validate-artifacts, with: {checkmarks: complete}}";
    for (text, expected_summary) in [
        ("<!-- later\n\n- [ ] Print\n", "block unclosed-comment:3"),
        ("<!-- later\n- [ ] Print\n\n<!-- a note -->\n", "block unclosed-comment:3"),
        ("<!-- later\n- [ ] Print\n-->\n", "pass"),
        ("<!-- the end\n", "pass"),
    ] {
        Repo::empty().check_with_hooks(hooks, &format!("- [x] Store\n\n{text}")).assert_summary(expected_summary);
    }
}

#[test]
fn forbid_regex_matches_normalized_and_original_unicode_text() {
    let check_forbidden_pattern = |pattern: &str, text| {
        Repo::empty().check_with_hooks(&format!("{{hook: lint, with: {{forbid: '{pattern}'}}}}"), text)
    };
    check_forbidden_pattern("TO DO: x", "（a）\nTO\u{a0}DO：\u{200b} x").assert_summary("block forbidden-text:2");
    check_forbidden_pattern("（要確認）", "ａ：\nｂ（要確認）")
        .assert_summary("block forbidden-text:2")
        .assert_message_contains("（要確認）");
    check_forbidden_pattern("：", "a: b").assert_summary("pass");
}

#[test]
fn oversized_regex_is_rejected() {
    let hooks = format!("{{hook: lint, with: {{forbid: 'TODO|{}'}}}}", r"\D".repeat(5000));
    Repo::empty()
        .write("g.yaml", build_graph_yaml(&hooks))
        .run("graph check g.yaml")
        .assert_exit_code(2)
        .assert_stderr_contains("regex is too large");
}

#[test]
fn underscores_and_asterisks_in_path_are_not_parsed_as_emphasis() {
    let repo = create_kiro_repo(
        "- [x] 1. Create src/a/__init__.py (Req 1.1)\n- [x] 2. Create __tests__/b.ts (Req 2.1)\n- [x] 3. Create a/*/b.ts and c/*/d.ts\n",
    );
    repo.run("check holds --strict")
        .assert_exit_code(1)
        .assert_stdout_contains("src/a/__init__.py")
        .assert_stdout_contains("__tests__/b.ts");
    repo.write("src/a/__init__.py", "")
        .write("apps/web/__tests__/b.ts", "")
        .run("check holds --strict")
        .assert_exit_code(0);
}

#[test]
fn duplicate_requirement_id_is_warning() {
    let repo = create_kiro_repo("- [x] 1. Store (Req 1.1)\n- [x] 2. Mail (Req 2.1)\n");
    repo.append(&format!("{KIRO_ITEM_DIRECTORY}/requirements.md"), "\n### Requirement 2\n\nAgain.\n");
    repo.run("check holds")
        .assert_exit_code(0)
        .assert_stdout_contains("requirement 2 is defined twice: first at line 5");
}

#[test]
fn numbered_task_without_checkbox_is_warning_and_counts_as_open() {
    for task_without_checkbox in
        ["- 2. Mail\n  - _Requirements: 2.1_", "2. Mail\n   - _Requirements: 2.1_", "- **2.** Mail (Req 2.1)"]
    {
        let repo = create_kiro_repo(&format!("- [x] 1. Store\n  - _Requirements: 1.1_\n{task_without_checkbox}\n"));
        repo.run("check holds").assert_exit_code(0).assert_stdout_contains("task 2 has no checkbox");
        repo.run("trace holds").assert_stdout_contains("1 done, 1 open");
    }
}

#[test]
fn id_at_start_of_wrapped_line_is_not_definition() {
    let list_requirement_ids = |spec: &str| {
        let repo = Repo::empty();
        repo.write("kitty-specs/a/spec.md", spec).write("kitty-specs/a/tasks/WP01.md", "Do it.\n");
        let trace = repo.run("trace a --json").json();
        trace["requirements"]
            .as_array()
            .unwrap()
            .iter()
            .map(|requirement| requirement["id"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    for wrapped_text in [
        "in its\nFR-021, and stays",
        "see\nFR-021: loans",
        "another mission's\nFR-021 (loans)",
        "done.\nFR-021 covers it",
    ] {
        assert_eq!(
            list_requirement_ids(&format!("FR-001: Keep it, as {wrapped_text}.\n")),
            ["FR-001"],
            "{wrapped_text:?}"
        );
    }
    for definitions in [
        "FR-001: Keep\nFR-002: Mail",
        "FR-001 keep it\nFR-002 mail it",
        "**Needs**\n**FR-001**： Keep\nＦＲ－００２ - Mail",
    ] {
        assert_eq!(list_requirement_ids(definitions), ["FR-001", "FR-002"], "{definitions:?}");
    }
}

#[test]
fn numeric_selector_matches_item_with_leading_zeros() {
    let repo = Repo::empty();
    for name in ["004-holds", "040-fines", "2026-04-loans"] {
        repo.write(&format!("docs/specs/{name}/design.md"), "");
    }
    repo.run("check 4").assert_stdout_contains("004-holds: UNMET");
}

#[test]
fn misplaced_spec_dir_key_is_rejected() {
    let config = ".the-loop/harness-config.yaml";
    for (file, text) in [
        (config, "specDir: work\n"),
        (config, "workflow:\nspecDir: work\n"),
        (config, "workflow:\n\u{a0}\u{a0}specDir: work\n"),
        (config, "workflow:\n  phases:\n    specDir: work\n"),
        (config, "workflow:\n  notes: |\n    specDir: work\n"),
        (config, "workflow: {spec_dir: work}\n"),
        (config, "workflow.specDir: work\n"),
        (".the-loop/harness-config.yml", "workflow:\n  specDir: work\n"),
    ] {
        Repo::with_complete_item()
            .write(file, text)
            .run("check --all --fail-on block")
            .assert_exit_code(2)
            .assert_stderr_contains("misplaced specDir");
    }
    for text in ["# specDir: work\n", "specDir: docs/specs\n", "run: \"tool {specDir}: x\"\n"] {
        Repo::with_complete_item().write(config, text).run("check --all --fail-on block").assert_exit_code(0);
    }
}

#[test]
fn intake_brief_is_not_code_change() {
    let repo = Repo::empty().init_git_and_branch();
    repo.run_shell("echo 'Members want holds.' | the-loop intake -").assert_exit_code(0);
    assert_eq!(
        repo.write_valid_artifacts(&[REQUIREMENTS]).run_gate("--json").assert_exit_code(0).json()["hasCode"],
        false
    );
}

#[test]
fn approval_remains_valid_after_checking_nonstandard_checkbox_and_with_legacy_digest() {
    let repo = Repo::with_complete_item();
    repo.append(REQUIREMENTS, "\n-[ ] Ask the members\n")
        .run("approve issue-1 requirements-approval")
        .assert_exit_code(0);
    repo.replace_text(REQUIREMENTS, "-[ ]", "-[x]").check_node("requirements-approval").assert_summary("pass");

    // Release 0.1.0 computed the digest without normalizing checkboxes in this syntax.
    let checksum_output = repo.run_shell(&format!("sha256sum {REQUIREMENTS} || shasum -a 256 {REQUIREMENTS}")).stdout;
    let mut event: serde_json::Value = serde_json::from_str(&repo.read(EVENT_LOG)).unwrap();
    event["digests"]["requirements.md"] = checksum_output.split(' ').next().unwrap().into();
    repo.write(EVENT_LOG, format!("{event}\n")).check_node("requirements-approval").assert_summary("pass");
}
