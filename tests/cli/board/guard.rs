use crate::support::*;

#[test]
fn guard_resolves_active_package_on_each_commit() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    repo.write_script(".git/hooks/pre-commit", &format!("exec {BINARY} guard"));
    let lane_directory = repo.start_package("WP01").display().to_string();
    let commit_file = |file: &str| {
        let run = repo.run_shell(&format!(
            "cd {lane_directory} && mkdir -p $(dirname {file}) && echo x >> {file} && git add -N . && git commit -qam x"
        ));
        repo.run_shell(&format!("cd {lane_directory} && git reset -q --hard && git clean -qfd")).assert_exit_code(0);
        run
    };
    commit_file("src/WP01/a.txt").assert_exit_code(0);
    commit_file("src/WP02/a.txt")
        .assert_exit_code(1)
        .assert_stderr_contains("scope violation: WP01 does not own src/WP02/a.txt");
    repo.submit_for_review("WP01").review_and_approve("WP01");
    commit_file("src/WP01/a.txt")
        .assert_exit_code(1)
        .assert_stderr_contains("guard context error")
        .assert_output_excludes("scope violation");
    repo.start_package("WP02");
    commit_file("src/WP02/a.txt").assert_exit_code(0);
    commit_file("src/WP01/a.txt").assert_exit_code(1).assert_stderr_contains("WP02 does not own");
    repo.force_transition("WP01", "in_progress");
    commit_file("src/WP02/a.txt").assert_exit_code(1).assert_stderr_contains("WP01, WP02 are all in progress");
    repo.write("README.md", "Any change in the primary checkout.\n").commit();
}

#[test]
fn context_error_exits_2_and_scope_violation_exits_1() {
    let repo = Repo::with_finalized_mission("single_branch", &["", ""]);
    repo.start_package("WP01");
    repo.write("src/WP02/a.txt", "").git(&["add", "."]).run("guard").assert_exit_code(1);
    repo.run("guard --wp WP02").assert_exit_code(2).assert_stderr_contains("WP02 is not in progress");
    repo.start_package("WP02");
    repo.run("guard").assert_exit_code(0).assert_stdout_contains("WP02 owns");
    Repo::empty().init_git_and_branch().write_code().git(&["add", "."]).run("guard").assert_exit_code(0);
}
