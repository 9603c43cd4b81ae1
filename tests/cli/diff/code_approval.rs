//! The final approval becomes stale if and only if the code changes.

use crate::support::*;

const SHARED_FILE: &str = "src/shared.rs";
const STALE_MESSAGE: &str = "approval is stale: the code changed since";

/// Creates a branch with a complete work item, an added file and a modified file, and approves every node with `flags`.
fn create_approved_repo(flags: &str) -> Repo {
    let repo = Repo::empty();
    repo.write(SHARED_FILE, "one\ntwo\nthree\nfour\nfive\nsix\n")
        .write("src/other.rs", "other\n")
        .generate_ssh_key("ines", "ed25519");
    if !flags.is_empty() {
        repo.write(SIGNERS, format!("ines@example.com {}", repo.read("../ines.pub")));
    }
    let repo = repo.init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS, DESIGN, TASKS, EXECUTION_LOG]).write_code().replace_text(
        SHARED_FILE,
        "two\n",
        "two\ncheck\n",
    );
    repo.approve_all(flags).run_gate("--require-approvals").assert_exit_code(0);
    repo
}

fn edit_main_and_merge(repo: &Repo, file: &str, from: &str, to: &str) {
    repo.git(&["switch", "--quiet", "main"]).replace_text(file, from, to).commit();
    repo.git(&["switch", "--quiet", "change"]).git(&["merge", "--quiet", "--no-edit", "main"]);
}

#[test]
fn code_change_after_approval_makes_approval_stale() {
    let cases: [(&str, &str); 5] = [
        ("echo > src/renew.rs", "src/renew.rs"),
        ("rm src/renew.rs", "src/renew.rs"),
        ("echo more > src/more.rs", "src/more.rs"),
        ("git checkout main src/shared.rs", SHARED_FILE),
        ("rm src/other.rs && ln -s renew.rs src/other.rs", "src/other.rs"),
    ];
    for (edit_script, file) in cases {
        let repo = create_approved_repo("");
        repo.run_shell(edit_script).assert_exit_code(0);
        repo.run_gate("")
            .assert_exit_code(0)
            .assert_stdout_contains("WAIT   human-approval")
            .assert_stdout_contains(&format!("{STALE_MESSAGE}, in {file}"));
        repo.run_gate("--require-approvals").assert_exit_code(1);
        repo.run("check issue-1").assert_exit_code(0);
        repo.run("approve issue-1 human-approval")
            .assert_exit_code(0)
            .assert_stdout_contains(&format!("changed since the last approval: {file}"));
        repo.run_gate("--require-approvals").assert_exit_code(0);
    }
}

#[test]
fn merging_base_keeps_approval_valid_even_in_approved_file() {
    let repo = create_approved_repo("");
    edit_main_and_merge(&repo, "src/other.rs", "other", "another");
    edit_main_and_merge(&repo, SHARED_FILE, "five", "five and a half");
    repo.write("README.md", "Renewals.\n").write(SHARED_FILE, repo.read(SHARED_FILE).replace('\n', "\r\n"));
    repo.run_gate("--require-approvals").assert_exit_code(0);
    repo.replace_text(SHARED_FILE, "check\r\n", "")
        .append(SHARED_FILE, "check\r\n")
        .run_gate("--require-approvals")
        .assert_exit_code(1)
        .assert_stdout_contains(STALE_MESSAGE);
}

#[test]
fn approval_in_base_ignores_later_code_changes() {
    let repo = create_approved_repo("");
    repo.git(&["branch", "--force", "main"])
        .write("src/renew.rs", "later work\n")
        .write("docs/specs/issue-1/notes.md", "Later.\n");
    repo.run_gate("--require-approvals").assert_exit_code(0).assert_output_excludes("stale");
}

#[test]
fn only_code_approval_uses_format_2_and_signature_covers_code() {
    let repo = create_approved_repo("--key ../ines");
    let uses_format_2: Vec<_> = repo
        .read(EVENT_LOG)
        .lines()
        .map(|event_line| event_line.contains("\"format\":2") && event_line.contains("\"code\":{\"src/renew.rs\""))
        .collect();
    assert_eq!(uses_format_2, [false, false, true]);
    repo.replace_text(EVENT_LOG, "\"format\":2", "\"format\":1")
        .run_gate("--require-approvals")
        .assert_exit_code(1)
        .assert_stdout_contains("does not count");
}

#[test]
fn approval_before_tasks_covers_no_code() {
    let repo = Repo::empty().init_git_and_branch();
    let graph = "start: a\nnodes:\n  - {id: a, produces: [spec.md], exit: [lint]}\n  - {id: ok, actor: human}\n  - {id: work, produces: [spec.md], exit: [lint]}\n  - {id: end, terminal: true}\n\
        edges: [{from: a, to: ok}, {from: ok, to: work, on: approved}, {from: work, to: end}]\n";
    repo.write("../g.yaml", graph).write("docs/specs/issue-1/spec.md", "Renew.\n");
    repo.run("approve issue-1 ok --graph ../g.yaml").assert_exit_code(0).assert_output_excludes("code");
    repo.write_code().run_gate("--graph ../g.yaml --require-approvals").assert_exit_code(0);
}

#[test]
fn approval_without_base_warns_that_no_code_is_covered() {
    let repo = Repo::with_complete_item();
    repo.run("approve issue-1 human-approval")
        .assert_exit_code(0)
        .assert_stderr_contains("this approval covers no code");
    repo.run("approve issue-1 human-approval --base main").assert_exit_code(2);
}
