//! Files that are not valid UTF-8 or UTF-16.

use crate::support::*;

const LATIN1_COMMENT: &[u8] = b"# caf\xe9\n";

fn append_invalid_line(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\nCaf\xe9.\n"].concat()
}

fn convert_to_utf8(repo: &Repo, path: &str) {
    let bytes = std::fs::read(repo.root.join(path)).unwrap();
    repo.write(path, bytes.into_iter().map(char::from).collect::<String>());
}

#[test]
fn finding_has_the_line_of_the_first_invalid_byte() {
    let repo = Repo::with_complete_item();
    repo.write(TASKS, [valid_artifact_text(TASKS).as_bytes(), b"\n\x95 [ ] Order paper\n"].concat());
    repo.run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("invalid UTF-8 at line 11; save the file as UTF-8 (docs/specs/issue-1/tasks.md:11)");
}

#[test]
fn approve_and_skip_reject_unreadable_artifact() {
    let repo = Repo::with_complete_item();
    repo.write(DESIGN, append_invalid_line(&valid_artifact_text(DESIGN)));
    repo.run_and_assert_unchanged("approve issue-1 design-approval")
        .assert_exit_code(1)
        .assert_stderr_contains("save the file as UTF-8");
    repo.run_and_assert_unchanged("skip issue-1 design --reason unneeded")
        .assert_exit_code(1)
        .assert_stderr_contains("save the file as UTF-8");
}

#[test]
fn unreadable_artifact_invalidates_an_approval_but_not_a_rejection() {
    let repo = Repo::with_complete_item();
    repo.write(REQUIREMENTS, append_invalid_line(&valid_artifact_text(REQUIREMENTS)));
    repo.run("approve issue-1 requirements-approval --reject --reason wrong").assert_exit_code(0);
    assert!(repo.read(EVENT_LOG).contains("\"unreadable\""));
    repo.check_node("requirements-approval").assert_summary("block changes-requested:1");
    repo.replace_text(EVENT_LOG, "changes-requested", "approved");
    repo.check_node("requirements-approval").assert_summary("wait approval-stale:1");
}

#[test]
fn converting_an_artifact_passes_the_gate_and_keeps_inherited_findings() {
    let repo = Repo::with_complete_item();
    repo.write(DESIGN, append_invalid_line(&valid_artifact_text(DESIGN).replace("## Testing strategy", "## Tests")));
    repo.write(TASKS, append_invalid_line(&(valid_artifact_text(TASKS) + "- [ ] Announce it\n")));
    let repo = repo.init_git_and_branch();
    convert_to_utf8(&repo, DESIGN);
    convert_to_utf8(&repo, TASKS);
    repo.run_gate("--complete")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited: required section is missing: Testing strategy");
    repo.replace_text(DESIGN, "## Architecture", "## Other")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("missing: Architecture");
}

#[test]
fn unreadable_artifact_finding_is_inherited_only_if_changeset_does_not_depend_on_artifact() {
    let repo = Repo::with_complete_item();
    repo.append(TASKS, "- [ ] Announce it\n").write(DESIGN, append_invalid_line(&valid_artifact_text(DESIGN)));
    let repo = repo.init_git_and_branch();
    repo.replace_text(TASKS, "[ ]", "[x]")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited: artifact could not be read");
    repo.run_gate("--complete").assert_exit_code(1);
    repo.write_code().run_gate("").assert_exit_code(1).assert_stdout_contains("save the file as UTF-8");
    repo.remove("src").write(DESIGN, append_invalid_line("Edited.\n")).run_gate("").assert_exit_code(1);
}

#[test]
fn non_utf8_configuration_file_exits_2_and_conversion_passes_gate() {
    for path in [".the-loop/settings.yaml", SIGNERS, ".the-loop/harness-config.yaml", ".the-loop/templates/design.md"] {
        let repo = Repo::with_complete_item().init_git_and_branch();
        repo.write(path, LATIN1_COMMENT)
            .run("check --all")
            .assert_exit_code(2)
            .assert_stderr_contains("invalid UTF-8 at line 1");
        repo.run_gate("").assert_exit_code(2).assert_stderr_contains("save the file as UTF-8");
        repo.git(&["branch", "--force", "main"])
            .write_code()
            .run_gate("")
            .assert_exit_code(2)
            .assert_stderr_contains(path);
        convert_to_utf8(&repo, path);
        repo.run_gate("").assert_exit_code(0);
    }
}

#[test]
fn non_utf8_graph_file_exits_2_and_conversion_passes_gate() {
    let repo = Repo::with_complete_item();
    repo.write("process.yaml", [LATIN1_COMMENT, b"extends: pdlc\n"].concat());
    let repo = repo.init_git_and_branch();
    repo.run("check --all --graph process.yaml").assert_exit_code(2).assert_stderr_contains("invalid UTF-8 at line 1");
    convert_to_utf8(&repo, "process.yaml");
    repo.run_gate("--graph process.yaml").assert_exit_code(0);
}

#[test]
fn intake_rejects_non_utf8_brief() {
    let repo = Repo::empty();
    repo.write("plan.md", append_invalid_line("# Plan\n"));
    repo.run_and_assert_unchanged("intake plan.md")
        .assert_exit_code(2)
        .assert_stderr_contains("invalid UTF-8 at line 3");
}

#[test]
fn invalid_byte_in_event_log_blocks_unless_event_is_truncated() {
    let repo = Repo::with_complete_item();
    repo.run("approve issue-1 requirements-approval --reject --reason caf~").assert_exit_code(0);
    let event_line = repo.read(EVENT_LOG);
    repo.write(EVENT_LOG, [event_line.as_bytes(), b"{\"reason\": \"\xc3"].concat())
        .run("check issue-1")
        .assert_stdout_contains("truncated");
    repo.write(EVENT_LOG, event_line.bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect::<Vec<_>>());
    let repo = repo.init_git_and_branch();
    repo.run("check issue-1")
        .assert_exit_code(1)
        .assert_stdout_contains("invalid UTF-8 at line 1; save the file as UTF-8");
    convert_to_utf8(&repo, EVENT_LOG);
    repo.run_gate("").assert_output_excludes("removes or alters").assert_output_excludes("UTF-8");
}
