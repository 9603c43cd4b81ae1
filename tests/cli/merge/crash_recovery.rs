//! Tests for recovery after `merge` receives SIGKILL at each git call.

use pretty_assertions::assert_eq;

use super::assert_merged;
use crate::support::*;

/// The exit code that a shell reports for a process killed by SIGKILL (128 + 9).
const SIGKILL_EXIT_CODE: i32 = 137;

/// Kills `merge` at each git call in turn, or at a sample of them in a quick run, in a fresh copy of the repository, until a merge completes. `timing` is
/// "before" or "after" the call. After each kill, calls `verify_recovery` with the repository, the original commit of
/// `main` and the original branch tips.
fn kill_at_each_git_call(timing: &str, verify_recovery: impl Fn(&Repo, &str, &[String])) {
    let repo = Repo::with_approved_packages("coord");
    let git_path = repo.run_shell("command -v git").stdout;
    let build_kill_command =
        |position: &str| if position == timing { "[ $n = $AT ] && kill -9 $PPID && exit" } else { "" };
    let counting_script = format!(
        "read n < $COUNT; n=$((n + 1)); echo $n > $COUNT\n{}\n{} \"$@\"; code=$?\n{}\nexit $code",
        build_kill_command("before"),
        git_path.trim(),
        build_kill_command("after")
    );
    // `cat-file --batch` runs until its caller exits, so the wrapper does not count it.
    repo.write_script(
        "../bin/git",
        &format!("case \"$*\" in *--batch*) exec {} \"$@\";; esac\n{counting_script}", git_path.trim()),
    );
    let (old_target_commit, branch_tips) =
        (repo.read_git_output("rev-parse main"), repo.read_git_output("for-each-ref --format=%(objectname)"));
    let branch_tips: Vec<_> = branch_tips.lines().map(str::to_owned).collect();
    repo.run_shell("cp -a . ../fresh").assert_exit_code(0);
    for call_number in (1..).step_by(select_by_effort(19, 1)) {
        let command_line = format!(
            "echo 0 > ../count; AT={call_number} COUNT=$PWD/../count PATH=$PWD/../bin:$PATH the-loop merge --strategy merge"
        );
        let merge = repo.run_shell(&format!("{command_line}; exit $?"));
        if merge.exit_code == 0 {
            return assert!(call_number > 30);
        }
        // Any other failure would repeat at every call, and the loop would not terminate.
        merge.assert_exit_code(SIGKILL_EXIT_CODE);
        verify_recovery(&repo, &old_target_commit, &branch_tips);
        repo.run_shell("cd .. && rm -rf repo && cp -a fresh repo").assert_exit_code(0);
    }
}

fn assert_resume_recovers(timing: &str) {
    let expected_state = std::cell::OnceCell::new();
    kill_at_each_git_call(timing, |repo, _, branch_tips| {
        repo.run("merge --resume").assert_exit_code(0).assert_output_excludes("warning");
        assert_merged(repo);
        // Exclude the event log, because `done` events have run-specific timestamps and ids.
        let files = repo.run_shell("git ls-tree -r main | grep -v events.jsonl; git branch; git worktree list | wc -l; git status --porcelain").stdout;
        let state = (
            files,
            repo.read_events()
                .iter()
                .map(|event| format!("{} {}", event["wp_id"], event["to_lane"]))
                .collect::<Vec<_>>(),
        );
        assert_eq!(&state, expected_state.get_or_init(|| state.clone()));
        assert_eq!(repo.read_git_output(&format!("rev-list {} ^main", branch_tips.join(" "))), "");
        assert_eq!(repo.read_git_output("branch"), "* main");
    });
}

fn assert_abort_recovers(timing: &str) {
    kill_at_each_git_call(timing, |repo, old_target_commit, branch_tips| {
        repo.run("merge --abort").assert_exit_code(0);
        let is_target_unchanged = repo.read_git_output("rev-parse main") == old_target_commit;
        if !is_target_unchanged {
            assert_merged(repo);
        }
        assert_eq!(repo.read_lanes(), [if is_target_unchanged { "approved" } else { "done" }; 3]);
        assert_eq!(
            repo.read_git_output(&format!("rev-list {} --not --branches", branch_tips.join(" ")))
                + &repo.read_git_output("status --porcelain"),
            ""
        );
        assert!(!repo.read_git_output("worktree list").contains("workspace"));
    });
}

#[test]
fn resume_completes_merge_killed_before_any_git_call() {
    assert_resume_recovers("before");
}

#[test]
fn resume_completes_merge_killed_after_any_git_call() {
    assert_resume_recovers("after");
}

#[test]
fn abort_restores_consistency_of_merge_killed_before_any_git_call() {
    assert_abort_recovers("before");
}

#[test]
fn abort_restores_consistency_of_merge_killed_after_any_git_call() {
    assert_abort_recovers("after");
}
