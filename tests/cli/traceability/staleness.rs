//! Results that are older than an edit to the code or the tests.

use std::fs::File;
use std::time::{Duration, SystemTime};

use pretty_assertions::assert_eq;

use super::*;

const CHECK: &str = "check 001-holds --test-results out.xml";
/// Times in seconds since the Unix epoch.
const BEFORE_RUN: u64 = 1_700_000_000;
const RUN: u64 = BEFORE_RUN + 100;
const AFTER_RUN: u64 = RUN + 100;

fn set_modified_time(repo: &Repo, path: &str, seconds: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    File::open(repo.root.join(path)).unwrap().set_modified(time).unwrap();
}

fn write_at(repo: &Repo, path: &str, text: &str, seconds: u64) {
    set_modified_time(repo.write(path, text), path, seconds);
}

fn commit_at(repo: &Repo, seconds: u64) {
    repo.git(&["add", "--all"]);
    let mut commit = repo.build_command("git");
    ProcessOutput::capture(
        commit.args(["commit", "--quiet", "-m", "work"]).env("GIT_COMMITTER_DATE", format!("@{seconds} +0000")),
    )
    .assert_exit_code(0);
}

fn create_directory() -> Repo {
    let repo = create_spec_kit_repo();
    write_at(&repo, "test_x.py", "x = 1\n# FR-001\ndef test_a(): ...\n", BEFORE_RUN);
    write_at(&repo, "src/loans.py", "DAYS = 7\n", BEFORE_RUN);
    write_at(&repo, "rates.json", "{}", BEFORE_RUN);
    write_at(&repo, "specs/001-holds/meta.json", "{}", BEFORE_RUN);
    write_at(&repo, "out.xml", &format_junit(&[("test_x", "test_a", "")]), RUN);
    repo
}

fn create_repository() -> Repo {
    let repo = create_directory();
    repo.write(".gitignore", "out.xml\n").git(&["init", "--quiet", "--initial-branch=main"]);
    commit_at(&repo, BEFORE_RUN);
    repo
}

#[test]
fn edit_after_the_run_is_stale_whether_or_not_it_is_committed() {
    for path in ["src/loans.py", "src/new.kt", "rates.json"] {
        let repo = create_repository();
        write_at(&repo, path, "edited", AFTER_RUN);
        let expected = format!("test results are stale: {path} changed after out.xml was written");
        repo.run(CHECK).assert_exit_code(1).assert_stdout_contains(&expected);
        commit_at(&repo, AFTER_RUN);
        repo.run("gate --base main --test-results out.xml").assert_exit_code(1).assert_stdout_contains(&expected);
        set_modified_time(&repo, path, AFTER_RUN + 100);
        assert_eq!(list_test_statuses(&repo, "out.xml"), ["FR-001 inconclusive"]);
    }
}

#[test]
fn deleting_a_source_file_after_the_run_is_stale() {
    let repo = create_repository();
    repo.remove("src/loans.py").run(CHECK).assert_exit_code(1).assert_stdout_contains("src/loans.py changed after");
    repo.write("src/run.log", "").run(CHECK).assert_exit_code(0);
    repo.remove("src/run.log");
    set_modified_time(&repo, "src", BEFORE_RUN);
    repo.run(CHECK).assert_exit_code(0);
}

#[test]
fn commit_after_the_run_is_not_an_edit() {
    let repo = create_repository();
    write_at(&repo, "src/loans.py", "DAYS = 14\n", RUN - 1);
    repo.run(CHECK).assert_exit_code(0);
    commit_at(&repo, AFTER_RUN);
    repo.run(CHECK).assert_exit_code(0);
}

#[test]
fn checkout_after_the_run_is_not_an_edit() {
    let repo = create_repository();
    repo.remove("src").remove("test_x.py").git(&["checkout", "--quiet", "."]);
    assert_eq!(list_test_statuses(&repo, "out.xml"), ["FR-001 passed"]);
}

#[test]
fn specs_documents_and_reports_are_not_code() {
    let repo = create_repository();
    repo.append(SPEC_KIT_TASKS, "- [x] T002 Mail\n")
        .write("specs/001-holds/meta.json", "{ }")
        .write("coverage.xml", "<coverage/>");
    repo.write("coverage/prettify.js", "").write("README.md", "Loans.\n").run(CHECK).assert_exit_code(0);
    repo.commit().run(CHECK).assert_exit_code(0);
}

#[test]
fn staleness_uses_modification_times_outside_git() {
    let repo = create_directory();
    repo.run(CHECK).assert_exit_code(0);
    set_modified_time(&repo, "src/loans.py", AFTER_RUN);
    repo.run(CHECK).assert_exit_code(1).assert_stdout_contains("test results are stale");
}

#[test]
fn current_pass_counts_despite_stale_results_file() {
    let repo = create_repository();
    write_at(&repo, "src/loans.py", "DAYS = 14\n", AFTER_RUN);
    repo.write("fresh.xml", repo.read("out.xml"));
    assert_eq!(list_test_statuses(&repo, "*.xml"), ["FR-001 passed"]);
    repo.run("check 001-holds --test-results *.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("after out.xml was written");
}

#[test]
fn switching_to_other_code_after_the_run_is_stale() {
    let repo = create_repository();
    repo.git(&["switch", "--quiet", "--create", "other"]).write("src/loans.py", "DAYS = 14\n");
    commit_at(&repo, BEFORE_RUN);
    repo.git(&["switch", "--quiet", "main"]).write("out.xml", repo.read("out.xml")).run(CHECK).assert_exit_code(0);
    // The reflog has whole seconds, so the merge is dated explicitly.
    let later = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs() + 100;
    repo.run_shell(&format!("GIT_COMMITTER_DATE='@{later} +0000' git merge --quiet other")).assert_exit_code(0);
    repo.run(CHECK).assert_exit_code(1).assert_stdout_contains("src/loans.py changed after");
}
