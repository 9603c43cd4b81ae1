//! Tests for a write failure at each step of the target branch update. After any recovery command, either the code is
//! merged or no package is marked `done`.

use pretty_assertions::assert_eq;

use super::assert_merged;
use crate::mission::*;
use crate::support::*;

/// Commands that a user might run after a failed merge. The first two are recommended; the third is not.
const RECOVERY_COMMANDS: [&str; 3] = [
    "the-loop merge --resume",
    "the-loop merge --abort && the-loop merge --resume",
    "git add -A; git commit -qm mine; the-loop merge --resume",
];

/// Asserts that `merge_command` fails, runs `repair_command`, then verifies each of `RECOVERY_COMMANDS` in a fresh copy
/// of the resulting repository.
fn assert_merge_recovers(repo: &Repo, merge_command: &str, repair_command: &str) {
    let failure = repo.run_shell(merge_command);
    assert!(matches!(failure.exit_code, 1 | 2), "{merge_command}: {failure:?}");
    assert!(!failure.stderr.contains("commit them") && !failure.stderr.contains("stash"), "{}", failure.stderr);
    repo.run_shell(&format!("{repair_command}; rm -rf ../failed; cp -a . ../failed")).assert_exit_code(0);
    for recovery_command in RECOVERY_COMMANDS {
        let run = repo.run_shell(recovery_command);
        let has_done_event =
            repo.run_shell(&format!("git show main:{MISSION_EVENT_LOG}")).stdout.contains("\"to_lane\":\"done\"");
        if run.exit_code == 0 || has_done_event || !recovery_command.contains("git commit") {
            run.assert_exit_code(0);
            assert_merged(repo);
            assert_eq!(
                (repo.read_git_output("status --porcelain"), repo.read_lanes()),
                (String::new(), vec!["done".into(); 3])
            );
        }
        repo.run_shell("cd .. && rm -rf repo && cp -a failed repo").assert_exit_code(0);
    }
    repo.run_shell("cd .. && rm -rf repo && cp -a fresh repo").assert_exit_code(0);
}

fn create_mission_with_backup() -> Repo {
    let repo = Repo::with_approved_packages("lanes");
    repo.run_shell("cp -a . ../fresh").assert_exit_code(0);
    repo
}

#[test]
fn merge_recovers_when_git_is_killed_at_each_checkout_file() {
    let repo = create_mission_with_backup();
    for file in ["src/WP01/*", "src/WP03/*", "status.events.jsonl"] {
        // `.git` is a directory only in the primary checkout.
        let kill_filter = "if test -d .git; then kill $PPID; fi; cat";
        repo.write(".git/info/attributes", format!("{file} filter=stop\n")).git(&[
            "config",
            "filter.stop.smudge",
            kill_filter,
        ]);
        assert_merge_recovers(&repo, "the-loop merge", "rm .git/info/attributes");
    }
}

/// Simulates a full disk: from call number `AT`, every git command that writes fails, and the first failure leaves
/// truncated files.
#[test]
fn merge_recovers_from_persistent_disk_full_error_at_each_write() {
    let repo = create_mission_with_backup();
    let git = repo.run_shell("command -v git").stdout;
    let script = format!(
        r#"case " $* " in *" read-tree "*|*" write-tree "*|*" update-index "*|*" --ff-only "*|*" reset "*|*" checkout "*) ;;
  *) exec {git} "$@";; esac
test -d .git || exec {git} "$@"
read n < ../count; n=$((n + 1)); echo $n > ../count
test $n -lt $AT && exec {git} "$@"
if test $n = $AT; then case " $* " in
  *" -u "*) mkdir -p src/WP01; {git} show kitty/mission-{MISSION_SLUG}-lane-a:src/WP01/code.txt | head -c 5 > src/WP01/code.txt;;
  *" --ff-only "*) head -c 700 {MISSION_EVENT_LOG} > ../part; cat ../part > {MISSION_EVENT_LOG};;
esac; fi
echo 'fatal: No space left on device' >&2; exit 128"#,
        git = git.trim()
    );
    repo.write_script("../bin/git", &script);
    let build_merge_command =
        |failing_call: u32| format!("echo 0 > ../count; AT={failing_call} PATH=$PWD/../bin:$PATH the-loop merge");
    repo.run_shell(&build_merge_command(1000)).assert_exit_code(0);
    let write_count: u32 = repo.read("../count").trim().parse().unwrap();
    assert!(write_count >= 5);
    repo.run_shell("cd .. && rm -rf repo && cp -a fresh repo").assert_exit_code(0);
    for failing_call in (1..=write_count).step_by(select_by_effort(5, 1)) {
        assert_merge_recovers(&repo, &build_merge_command(failing_call), "true");
    }
}

#[test]
fn board_write_fails_on_partially_merged_checkout() {
    let repo = create_mission_with_backup();
    repo.write_script(
        ".git/hooks/reference-transaction",
        "grep -q refs/heads/main && kill -9 $(ps -o ppid= -p $PPID) $PPID; exit 0",
    );
    repo.run("merge");
    repo.run_shell("rm .git/hooks/reference-transaction; rm -f .git/*.lock .git/refs/heads/*.lock").assert_exit_code(0);
    repo.run("mark-status TWP01")
        .assert_exit_code(1)
        .assert_stderr_contains("stopped while it was writing the checkout");
    repo.run("merge --resume").assert_exit_code(0);
    assert_merged(&repo);
}
